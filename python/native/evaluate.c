/* pdrt.evaluate. A small call is dominated by this file, which therefore makes no Python object but
 * the result. */
#include "evaluate.h"

#include "order.h"

enum { CACHED_TEXTS = 256 };
enum { TEXT, LOCAL_DICT, OUT, PARAMETER_COUNT };

/* ---- Compiled texts ---- */

static PyObject *cache; /* from a text to its Expr and the names of its inputs, oldest first */

static bool check_is_pure(const pdrt_expr *expr) {
  bool has_result = false;
  pdrt_expr_name entry;
  for (size_t i = 0; (entry = pdrt_expr_name_at(expr, i)).name; i++) {
    if (entry.is_input && entry.is_assigned) {
      return PY_FAIL(PDRT_INVALID_ARGUMENT,
                     "the text assigns its input '%s', which evaluate never does; use Expr.run",
                     entry.name);
    }
    has_result |= entry.is_assigned && strcmp(entry.name, PDRT_EXPR_RESULT) == 0;
  }
  return has_result || PY_FAIL(PDRT_SYNTAX_ERROR,
                               "evaluate needs text that ends in a bare expression; use Expr.run");
}

static bool remember(PyObject *text, PyObject *entry) {
  PyObject *oldest;
  Py_ssize_t position = 0;
  if (PyDict_Size(cache) >= CACHED_TEXTS && PyDict_Next(cache, &position, &oldest, NULL) &&
      PyDict_DelItem(cache, oldest) < 0) {
    return false;
  }
  return PyDict_SetItem(cache, text, entry) == 0;
}

static PyObject *find_compiled(PyObject *text) {
  if (!cache && !(cache = PyDict_New())) return NULL;
  PyObject *entry = PyUnicode_Check(text) ? PyDict_GetItemWithError(cache, text) : NULL;
  if (entry || PyErr_Occurred()) return Py_XNewRef(entry);
  const char *characters = py_text(text);
  PyObject *expr = characters ? py_expr_compile(characters, true) : NULL;
  if (!expr) return NULL;
  if (check_is_pure(py_handle_of(expr))) {
    entry = Py_BuildValue("(ON)", expr, py_expr_inputs(expr, NULL));
  }
  Py_DECREF(expr);
  if (entry && !remember(text, entry)) Py_CLEAR(entry);
  return entry;
}

/* ---- Variables ---- */

/* Gives NULL and no exception for a name that the mapping lacks. */
static PyObject *look_up(PyObject *mapping, PyObject *name) {
  if (PyDict_CheckExact(mapping)) return Py_XNewRef(PyDict_GetItemWithError(mapping, name));
  PyObject *value = PyObject_GetItem(mapping, name);
  if (!value && PyErr_ExceptionMatches(PyExc_KeyError)) PyErr_Clear();
  return value;
}

static bool add_variable(py_operands *operands, PyObject *name, PyObject *locals) {
  const char *text = PyUnicode_AsUTF8(name);
  PyObject *value = look_up(locals, name);
  if (!value && !PyErr_Occurred() && PyEval_GetGlobals()) {
    value = look_up(PyEval_GetGlobals(), name);
  }
  if (!value) return !PyErr_Occurred() && PY_FAIL(PDRT_NOT_FOUND, "'%s' has no value", text);
  bool is_added = py_operands_add(operands, text, value, false);
  Py_DECREF(value);
  return is_added;
}

static PyObject *open_caller_locals(void) {
#if PY_VERSION_HEX >= 0x030d0000
  return PyEval_GetFrameLocals();
#else
  return Py_XNewRef(PyEval_GetLocals());
#endif
}

/* Before Python 3.13, a function's frame keeps the copy of its variables that was just made, and
 * with it arrays that the function goes on to drop. */
static void close_caller_locals(PyObject *locals) {
#if PY_VERSION_HEX < 0x030d0000
  PyCodeObject *code = PyFrame_GetCode(PyEval_GetFrame());
  bool is_unshared = Py_REFCNT(locals) == 2;
  if (is_unshared && (code->co_flags & CO_OPTIMIZED)) PyDict_Clear(locals);
  Py_DECREF(code);
#endif
  Py_DECREF(locals);
}

static bool add_variables(py_operands *operands, PyObject *names, PyObject *local_dict) {
  PyObject *locals = local_dict == Py_None ? open_caller_locals() : local_dict;
  if (!locals) return false;
  bool succeeded = true;
  for (Py_ssize_t i = 0; succeeded && i < PyTuple_GET_SIZE(names); i++) {
    succeeded = add_variable(operands, PyTuple_GET_ITEM(names, i), locals);
  }
  if (local_dict == Py_None) close_caller_locals(locals);
  return succeeded;
}

/* ---- Results ---- */

static PyObject *compute_new(py_operands *operands, pdrt_expr *expr) {
  pdrt_vector *vector;
  pdrt_shape axes;
  bool is_reordered = py_operands_reorder(operands, expr, &axes);
  if (!py_operands_run(operands, expr, NULL, &vector)) return NULL;
  PyObject *result = py_adopt(&py_vector_class, vector);
  if (result && !operands->device) Py_SETREF(result, py_numpy_view(result));
  if (result && is_reordered) {
    Py_SETREF(result, PyObject_CallMethod(result, "transpose", "N", py_from_shape(&axes)));
  }
  return result;
}

/* Only a Vector can be handed back while work on it is still queued. */
static bool finish_out(const py_operands *operands) {
  size_t last = operands->count - 1;
  pdrt_vector *wrapped = operands->arrays[last].owner ? operands->bindings[last].vector : NULL;
  return !wrapped || py_wait_for_contents(wrapped);
}

static bool compute_into(py_operands *operands, pdrt_expr *expr, PyObject *out) {
  if (py_takes_results_directly(out)) {
    pdrt_shape axes;
    if (!py_operands_add(operands, PDRT_EXPR_RESULT, out, true)) return false;
    py_operands_reorder(operands, expr, &axes);
    return py_operands_run(operands, expr, NULL, NULL) && finish_out(operands);
  }
  PyObject *result = compute_new(operands, expr);
  bool is_copied = result && py_numpy_copy(out, result);
  Py_XDECREF(result);
  return is_copied;
}

/* ---- The call ---- */

static bool read_arguments(PyObject *const *args, Py_ssize_t count, PyObject *keywords,
                           PyObject **arguments) {
  static const char *const names[] = {"text", "local_dict", "out"};
  if (count > PARAMETER_COUNT) {
    return PyErr_Format(PyExc_TypeError, "evaluate() takes at most 3 arguments, not %zd", count);
  }
  for (Py_ssize_t i = 0; i < count; i++) arguments[i] = args[i];
  for (Py_ssize_t i = 0; keywords && i < PyTuple_GET_SIZE(keywords); i++) {
    PyObject *keyword = PyTuple_GET_ITEM(keywords, i);
    Py_ssize_t at = count;
    while (at < PARAMETER_COUNT && PyUnicode_CompareWithASCIIString(keyword, names[at])) at++;
    if (at == PARAMETER_COUNT) {
      return PyErr_Format(PyExc_TypeError, "evaluate() got an unexpected argument %R", keyword);
    }
    arguments[at] = args[count + i];
  }
  return true;
}

static PyObject *evaluate(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count,
                          PyObject *keywords) {
  PyObject *arguments[PARAMETER_COUNT] = {Py_None, Py_None, Py_None};
  if (!read_arguments(args, count, keywords, arguments)) return NULL;
  PyObject *compiled = find_compiled(arguments[TEXT]);
  if (!compiled) return NULL;
  pdrt_expr *expr = py_handle_of(PyTuple_GET_ITEM(compiled, 0));
  py_operands operands;
  py_operands_start(&operands);
  PyObject *result = NULL;
  if (add_variables(&operands, PyTuple_GET_ITEM(compiled, 1), arguments[LOCAL_DICT])) {
    if (arguments[OUT] == Py_None) {
      result = compute_new(&operands, expr);
    } else if (compute_into(&operands, expr, arguments[OUT])) {
      result = Py_NewRef(arguments[OUT]);
    }
  }
  py_operands_end(&operands);
  Py_DECREF(compiled);
  return result;
}

PyMethodDef py_evaluate_functions[] = {
    {"evaluate", (PyCFunction)(void (*)(void))evaluate, METH_FASTCALL | METH_KEYWORDS,
     "evaluate(text, local_dict=None, out=None)\n--\n\n"
     "Computes an expression such as '2*a + 3*b*c' in one pass, with NumPy's types and\n"
     "broadcasting.\n\n"
     "Names come from `local_dict`, or else the caller's variables, and then the caller's "
     "globals.\n"
     "The result is a NumPy array, or a Vector if an input is one or is on a GPU. With `out`, it "
     "is\n"
     "stored there under NumPy's `same_kind` rule, and `out` is returned."},
    {NULL}};
