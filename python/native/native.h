/* What all files of the extension share. Unless it says otherwise, a function needs the GIL, and
 * sets an exception when it returns NULL or false. */
#ifndef PDRT_PYTHON_NATIVE_H
#define PDRT_PYTHON_NATIVE_H

/* Python.h defines this again, with another value. */
#undef _GNU_SOURCE
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <pdrt/pdrt.h>

/* ---- Calling pdrt (module.c) ---- */

/* Raises the status's exception with pdrt_last_error(), and returns NULL. */
PyObject *py_raise(pdrt_status status);

static inline bool py_check(pdrt_status status) {
  return status == PDRT_OK || py_raise(status);
}

/* Raises as if pdrt had failed. The format is printf's. */
#define PY_FAIL(status, ...) py_raise(pdrt_fail(status, __VA_ARGS__))

/* As py_check, but makes the call without the GIL. Its arguments must not touch Python. */
#define PY_UNLOCKED(call) (py_unlock(), py_relock(call))
void py_unlock(void);
bool py_relock(pdrt_status status);

static inline PyObject *py_none_if(bool succeeded) {
  return succeeded ? Py_NewRef(Py_None) : NULL;
}

/* ---- Objects that hold one counted handle (handle.c) ---- */

typedef struct py_handle {
  PyObject ob_base;
  void *handle;
} py_handle;

/* Two objects of a class are equal if they hold one handle. */
typedef struct py_class {
  PyTypeObject type;
  void (*release)(void *handle);
  bool release_may_wait; /* so it runs without the GIL */
} py_class;

extern py_class py_device_class, py_stream_class, py_event_class, py_vector_class, py_expr_class,
    py_scope_class, py_lod_class, py_program_class;
extern PyTypeObject py_generator_type;

bool py_class_add(PyObject *module, py_class *class);
void py_handle_free(PyObject *object);

/* Takes over the caller's reference to the handle, also when it fails. */
PyObject *py_adopt(py_class *class, void *handle);

static inline void *py_handle_of(PyObject *object) {
  return ((py_handle *)object)->handle;
}

static inline bool py_is(PyObject *object, py_class *class) {
  return Py_IS_TYPE(object, &class->type);
}

/* Converters for "O&", to borrowed handles. For None, a stream is NULL and a device the default. */
int py_to_handle(PyObject *object, py_class *class, void *out_handle);
int py_to_device(PyObject *object, void *out_device);
int py_to_stream(PyObject *object, void *out_stream);
int py_to_vector(PyObject *object, void *out_vector);
int py_to_scope(PyObject *object, void *out_scope);

/* ---- Devices (device.c). What these give is borrowed, and lasts as long as the process. ---- */

pdrt_device *py_shared_device(const char *selector);
pdrt_device *py_cpu(void);

/* ---- Vectors (vector.c) ---- */

/* Whether the host can address it. */
bool py_is_on_host(const pdrt_vector *vector);

/* Waits until code outside pdrt may read it and, unless it is read-only, write it. */
bool py_wait_for_contents(pdrt_vector *vector);

/* ---- Generators (random.c), which are copied both ways ---- */

int py_to_generator(PyObject *object, void *out_state);
PyObject *py_from_generator(pdrt_generator state);

/* ---- Plain values (convert.c). Those named py_to_ are converters for "O&". ---- */

int py_to_type(PyObject *object, void *out_type);
int py_to_shape(PyObject *object, void *out_shape);
int py_to_size(PyObject *object, void *out_size);
int py_to_u64(PyObject *object, void *out_number);
int py_to_scalar(PyObject *object, void *out_scalar);

/* The text of a str without null characters. It lasts as long as the object. */
const char *py_text(PyObject *object);

/* Finds a word in a list that ends with NULL. `what` names it in the error. */
bool py_choose(const char *word, const char *const *choices, const char *what, int *out_index);

PyObject *py_from_scalar(pdrt_scalar scalar);
PyObject *py_from_shape(const pdrt_shape *shape);

/* Takes the reference to `item`. If that is NULL or does not fit, it clears the list. */
void py_append(PyObject **list, PyObject *item);

/* Makes one of the classes of pdrt.records from a tuple, whose reference it takes. */
PyObject *py_record(const char *name, PyObject *fields);

/* Collects the text of a function that writes as snprintf does, and runs without the GIL. */
typedef pdrt_status (*py_formatter)(void *user, char *text, size_t capacity, size_t *out_length);
PyObject *py_format(py_formatter format, void *user);

/* PyArg_ParseTupleAndKeywords, for the parameters `args` and `kwargs`. */
#define PY_NAMES(...) ((char *[]){__VA_ARGS__, NULL})
#define PY_PARSE(format, names, ...) \
  PyArg_ParseTupleAndKeywords(args, kwargs, format, names, __VA_ARGS__)

/* The middle of a PyMethodDef. */
#define PY_WITH_KEYWORDS(function) \
  (PyCFunction)(void (*)(void))(function), METH_VARARGS | METH_KEYWORDS

#endif
