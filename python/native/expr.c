/* pdrt.Expr. */
#include "evaluate.h"
#include "operands.h"

PyObject *py_expr_compile(const char *text, bool numpy_types) {
  pdrt_expr_options options = {sizeof options, numpy_types};
  pdrt_expr *expr;
  if (!py_check(pdrt_expr_compile(text, &options, &expr))) return NULL;
  return py_adopt(&py_expr_class, expr);
}

static PyObject *create(PyTypeObject *Py_UNUSED(type), PyObject *args, PyObject *kwargs) {
  const char *text;
  int numpy_types = false;
  if (!PY_PARSE("s|$p:Expr", PY_NAMES("text", "numpy_types"), &text, &numpy_types)) return NULL;
  return py_expr_compile(text, numpy_types);
}

static void release(void *expr) {
  pdrt_expr_release(expr);
}

static PyObject *list_names(PyObject *self, bool wants_inputs) {
  PyObject *names = PyList_New(0);
  pdrt_expr_name entry;
  for (size_t i = 0; names && (entry = pdrt_expr_name_at(py_handle_of(self), i)).name; i++) {
    if (wants_inputs ? entry.is_input : entry.is_assigned) {
      py_append(&names, PyUnicode_InternFromString(entry.name));
    }
  }
  if (names) Py_SETREF(names, PyList_AsTuple(names));
  return names;
}

PyObject *py_expr_inputs(PyObject *expr, void *Py_UNUSED(closure)) {
  return list_names(expr, true);
}

static PyObject *get_assigned(PyObject *self, void *Py_UNUSED(closure)) {
  return list_names(self, false);
}

static bool is_assigned(const pdrt_expr *expr, const char *name) {
  pdrt_expr_name entry;
  for (size_t i = 0; (entry = pdrt_expr_name_at(expr, i)).name; i++) {
    if (strcmp(entry.name, name) == 0) return entry.is_assigned;
  }
  return false;
}

static bool execute(PyObject *self, PyObject *args, PyObject *kwargs, pdrt_vector **out_result) {
  pdrt_expr *expr = py_handle_of(self);
  PyObject *values;
  pdrt_stream *stream = NULL;
  if (!PY_PARSE("O|O&", PY_NAMES("values", "stream"), &values, py_to_stream, &stream)) return false;
  PyObject *items = PyMapping_Items(values);
  if (!items) return false;
  py_operands operands;
  py_operands_start(&operands);
  bool succeeded = true;
  for (Py_ssize_t i = 0; succeeded && i < PyList_GET_SIZE(items); i++) {
    const char *name;
    PyObject *value;
    succeeded = PyArg_ParseTuple(PyList_GET_ITEM(items, i), "sO", &name, &value) &&
                py_operands_add(&operands, name, value, is_assigned(expr, name));
  }
  succeeded = succeeded && py_operands_run(&operands, expr, stream, out_result);
  py_operands_end(&operands);
  Py_DECREF(items);
  return succeeded;
}

static PyObject *run(PyObject *self, PyObject *args, PyObject *kwargs) {
  return py_none_if(execute(self, args, kwargs, NULL));
}

static PyObject *evaluate(PyObject *self, PyObject *args, PyObject *kwargs) {
  pdrt_vector *result;
  return execute(self, args, kwargs, &result) ? py_adopt(&py_vector_class, result) : NULL;
}

static PyGetSetDef properties[] = {
    {"inputs", py_expr_inputs, NULL, "The names that it reads before it assigns them."},
    {"assigned", get_assigned, NULL, "The names that it assigns; '_' for a bare expression."},
    {NULL}};

static PyMethodDef methods[] = {
    {"run", PY_WITH_KEYWORDS(run),
     "run($self, values, stream=None)\n--\n\n"
     "Queues it with names mapped to Vectors, arrays or numbers. An assigned name that is mapped\n"
     "receives its last value."},
    {"evaluate", PY_WITH_KEYWORDS(evaluate),
     "evaluate($self, values, stream=None)\n--\n\n"
     "As run, and gives the bare expression that the text ends in as a new Vector."},
    {NULL}};

py_class py_expr_class = {
    .type = {PyVarObject_HEAD_INIT(NULL, 0).tp_name = "pdrt.Expr",
             .tp_doc =
                 "Expr(text, *, numpy_types=False)\n--\n\n"
                 "Compiled text such as 'm = b*m + g; w = w - rate*m'. Where NumPy would turn\n"
                 "to f64 by itself, it uses f32 unless `numpy_types` is set.",
             .tp_new = create, .tp_getset = properties, .tp_methods = methods},
    .release = release};
