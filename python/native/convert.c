/* Plain values, to and from Python. */
#include "array.h"

int py_to_type(PyObject *object, void *out_type) {
  for (pdrt_type type = 0; PyUnicode_Check(object) && type < PDRT_TYPE_COUNT; type++) {
    if (PyUnicode_CompareWithASCIIString(object, pdrt_type_name(type)) != 0) continue;
    *(pdrt_type *)out_type = type;
    return true;
  }
  return py_type_from_numpy(object, out_type);
}

int py_to_size(PyObject *object, void *out_size) {
  Py_ssize_t size = PyNumber_AsSsize_t(object, PyExc_OverflowError);
  if (size == -1 && PyErr_Occurred()) return false;
  if (size < 0) return py_check(pdrt_fail(PDRT_INVALID_ARGUMENT, "%zd is negative", size));
  *(size_t *)out_size = (size_t)size;
  return true;
}

int py_to_u64(PyObject *object, void *out_number) {
  PyObject *integer = PyNumber_Index(object);
  if (!integer) return false;
  *(uint64_t *)out_number = PyLong_AsUnsignedLongLong(integer);
  Py_DECREF(integer);
  return !PyErr_Occurred();
}

int py_to_shape(PyObject *object, void *out_shape) {
  pdrt_shape *shape = out_shape;
  shape->rank = 1;
  if (!PySequence_Check(object)) return py_to_size(object, &shape->dims[0]);
  PyObject *dims = PySequence_Tuple(object);
  if (!dims) return false;
  shape->rank = (size_t)PyTuple_GET_SIZE(dims);
  bool succeeded = py_check_rank(shape->rank);
  for (size_t i = 0; succeeded && i < shape->rank; i++) {
    succeeded = py_to_size(PyTuple_GET_ITEM(dims, i), &shape->dims[i]);
  }
  Py_DECREF(dims);
  return succeeded;
}

int py_to_scalar(PyObject *object, void *out_scalar) {
  pdrt_scalar *scalar = out_scalar;
  if (PyBool_Check(object) || py_is_numpy_bool(object)) {
    *scalar = pdrt_boolean(PyObject_IsTrue(object));
    return true;
  }
  if (!PyIndex_Check(object)) {
    *scalar = pdrt_real(PyFloat_AsDouble(object));
    return scalar->real != -1 || !PyErr_Occurred();
  }
  int overflow;
  *scalar = pdrt_integer(PyLong_AsLongLongAndOverflow(object, &overflow));
  if (overflow) return py_check(pdrt_fail(PDRT_OUT_OF_RANGE, "an integer does not fit in i64"));
  return scalar->integer != -1 || !PyErr_Occurred();
}

const char *py_text(PyObject *object) {
  const char *text;
  return PyArg_Parse(object, "s", &text) ? text : NULL;
}

bool py_choose(const char *word, const char *const *choices, const char *what, int *out_index) {
  char known[128] = "";
  for (int i = 0; choices[i]; i++) {
    *out_index = i;
    if (strcmp(word, choices[i]) == 0) return true;
    size_t length = strlen(known);
    snprintf(known + length, sizeof known - length, "%s'%s'", i ? ", " : "", choices[i]);
  }
  return PY_FAIL(PDRT_INVALID_ARGUMENT, "the %s '%s' is not one of %s", what, word, known);
}

PyObject *py_from_scalar(pdrt_scalar scalar) {
  if (scalar.type == PDRT_F64) return PyFloat_FromDouble(scalar.real);
  if (scalar.type == PDRT_BOOL) return PyBool_FromLong(scalar.integer != 0);
  return PyLong_FromLongLong(scalar.integer);
}

PyObject *py_from_shape(const pdrt_shape *shape) {
  PyObject *dims = PyTuple_New((Py_ssize_t)shape->rank);
  for (size_t i = 0; dims && i < shape->rank; i++) {
    PyObject *dim = PyLong_FromSize_t(shape->dims[i]);
    PyTuple_SET_ITEM(dims, i, dim);
    if (!dim) Py_CLEAR(dims);
  }
  return dims;
}

PyObject *py_record(const char *name, PyObject *fields) {
  if (!fields) return NULL;
  PyObject *records = PyImport_ImportModule("pdrt.records");
  PyObject *record = records ? PyObject_CallMethod(records, name, "O", fields) : NULL;
  Py_XDECREF(records);
  Py_DECREF(fields);
  return record;
}

PyObject *py_format(py_formatter format, void *user) {
  for (size_t capacity = 256;;) {
    char *text = PyMem_Malloc(capacity);
    if (!text) return PyErr_NoMemory();
    size_t length = 0;
    bool succeeded = PY_UNLOCKED(format(user, text, capacity, &length));
    bool is_whole = succeeded && length < capacity;
    PyObject *result = is_whole ? PyUnicode_DecodeUTF8(text, (Py_ssize_t)length, "replace") : NULL;
    PyMem_Free(text);
    if (is_whole || !succeeded) return result;
    capacity = length + 1;
  }
}

void py_append(PyObject **list, PyObject *item) {
  if (!item || PyList_Append(*list, item) < 0) Py_CLEAR(*list);
  Py_XDECREF(item);
}
