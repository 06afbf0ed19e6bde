/* The module, and the crossing between Python and pdrt. */
#include "array.h"
#include "evaluate.h"
#include "loan.h"
#include "lod.h"
#include "operations.h"
#include "planner.h"

static PyObject *errors_by_status;
static _Thread_local PyThreadState *unlocked_thread;

PyObject *py_raise(pdrt_status status) {
  PyObject *kind = PyDict_GetItemString(errors_by_status, pdrt_status_name(status));
  return PyErr_Format(kind ? kind : PyExc_SystemError, "%s", pdrt_last_error());
}

void py_unlock(void) {
  unlocked_thread = PyEval_SaveThread();
}

bool py_relock(pdrt_status status) {
  PyEval_RestoreThread(unlocked_thread);
  /* Ending a loan can run any code, and so replace the message. */
  bool succeeded = py_check(status);
  py_loans_settle();
  return succeeded;
}

static bool import_errors(void) {
  PyObject *errors = PyImport_ImportModule("pdrt.errors");
  if (!errors) return false;
  errors_by_status = PyObject_GetAttrString(errors, "BY_STATUS");
  Py_DECREF(errors);
  return errors_by_status != NULL;
}

static bool fill(PyObject *module) {
  py_class *classes[] = {&py_device_class, &py_stream_class, &py_event_class,   &py_vector_class,
                         &py_expr_class,   &py_scope_class,  &py_program_class, &py_lod_class};
  PyMethodDef *functions[] = {py_array_functions, py_evaluate_functions, py_operation_functions,
                              py_lod_functions,   py_packing_functions,  py_plan_functions};
  for (size_t i = 0; i < sizeof classes / sizeof *classes; i++) {
    if (!py_class_add(module, classes[i])) return false;
  }
  for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
    if (PyModule_AddFunctions(module, functions[i]) < 0) return false;
  }
  return PyModule_AddType(module, &py_generator_type) == 0 &&
         PyModule_AddStringConstant(module, "__version__", pdrt_version()) == 0;
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "pdrt._native",
                                   "The C API of pdrt. Use it through the package.", -1};
  if (!import_errors() || !py_arrays_start() || !py_loans_start()) return NULL;
  PyObject *module = PyModule_Create(&definition);
  if (module && !fill(module)) Py_CLEAR(module);
  return module;
}
