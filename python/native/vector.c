/* pdrt.Vector: making vectors, viewing them and moving their contents. */
#include "dlpack.h"
#include "loan.h"
#include "lod.h"
#include "operations.h"

int py_to_vector(PyObject *object, void *out_vector) {
  return py_to_handle(object, &py_vector_class, out_vector);
}

bool py_is_on_host(const pdrt_vector *vector) {
  return pdrt_buffer_kind(pdrt_vector_buffer(vector)) != PDRT_MEMORY_DEVICE ||
         pdrt_device_describe(pdrt_vector_device(vector))->host_accessible;
}

bool py_wait_for_contents(pdrt_vector *vector) {
  pdrt_access access = py_is_read_only(vector) ? PDRT_READ : PDRT_WRITE;
  return PY_UNLOCKED(pdrt_buffer_wait(pdrt_vector_buffer(vector), access));
}

static PyObject *create(PyTypeObject *Py_UNUSED(type), PyObject *args, PyObject *kwargs) {
  pdrt_shape shape;
  pdrt_type type = PDRT_F32;
  PyObject *device_object = Py_None;
  pdrt_buffer_options options = {sizeof options};
  int is_pinned = false;
  pdrt_device *device;
  if (!PY_PARSE("O&|O&O$pzO&:Vector",
                PY_NAMES("shape", "dtype", "device", "pinned", "owner", "stream"), py_to_shape,
                &shape, py_to_type, &type, &device_object, &is_pinned, &options.owner, py_to_stream,
                &options.stream) ||
      !py_to_device(device_object, &device)) {
    return NULL;
  }
  options.kind = is_pinned ? PDRT_MEMORY_PINNED : PDRT_MEMORY_DEVICE;
  pdrt_vector *vector;
  if (!PY_UNLOCKED(pdrt_vector_create_with(device, type, shape, &options, &vector))) return NULL;
  return py_adopt(&py_vector_class, vector);
}

static void release(void *vector) {
  pdrt_vector_release(vector);
}

/* ---- Properties ---- */

static PyObject *get_dtype(PyObject *self, void *Py_UNUSED(closure)) {
  return PyUnicode_FromString(pdrt_type_name(pdrt_vector_type(py_handle_of(self))));
}

static PyObject *get_shape(PyObject *self, void *Py_UNUSED(closure)) {
  pdrt_shape shape = pdrt_vector_shape(py_handle_of(self));
  return py_from_shape(&shape);
}

static PyObject *get_size(PyObject *self, void *Py_UNUSED(closure)) {
  return PyLong_FromSize_t(pdrt_vector_size(py_handle_of(self)));
}

static PyObject *get_nbytes(PyObject *self, void *Py_UNUSED(closure)) {
  return PyLong_FromSize_t(pdrt_vector_bytes(py_handle_of(self)));
}

static PyObject *get_device(PyObject *self, void *Py_UNUSED(closure)) {
  pdrt_device *device = pdrt_vector_device(py_handle_of(self));
  pdrt_device_retain(device);
  return py_adopt(&py_device_class, device);
}

static PyObject *get_read_only(PyObject *self, void *Py_UNUSED(closure)) {
  return PyBool_FromLong(py_is_read_only(py_handle_of(self)));
}

/* Leaves out the contents, so that it never waits. */
static PyObject *represent(PyObject *self) {
  pdrt_vector *vector = py_handle_of(self);
  pdrt_device *device = pdrt_vector_device(vector);
  PyObject *shape = get_shape(self, NULL);
  if (!shape) return NULL;
  PyObject *text =
      PyUnicode_FromFormat("<pdrt.Vector %s %R on %s:%u>", pdrt_type_name(pdrt_vector_type(vector)),
                           shape, pdrt_device_backend(device), pdrt_device_index(device));
  Py_DECREF(shape);
  return text;
}

/* ---- Views ---- */

static PyObject *reshape(PyObject *self, PyObject *shape_object) {
  pdrt_shape shape;
  pdrt_vector *view;
  if (!py_to_shape(shape_object, &shape) ||
      !py_check(pdrt_vector_reshape(py_handle_of(self), shape, &view))) {
    return NULL;
  }
  return py_adopt(&py_vector_class, view);
}

static PyObject *cut(PyObject *self, PyObject *args, PyObject *kwargs,
                     pdrt_status (*make)(pdrt_vector *, size_t, size_t, pdrt_vector **)) {
  size_t start, count;
  pdrt_vector *view;
  if (!PY_PARSE("O&O&", PY_NAMES("start", "count"), py_to_size, &start, py_to_size, &count) ||
      !py_check(make(py_handle_of(self), start, count, &view))) {
    return NULL;
  }
  return py_adopt(&py_vector_class, view);
}

static PyObject *slice(PyObject *self, PyObject *args, PyObject *kwargs) {
  return cut(self, args, kwargs, pdrt_vector_slice);
}

static PyObject *slice_rows(PyObject *self, PyObject *args, PyObject *kwargs) {
  return cut(self, args, kwargs, pdrt_vector_slice_rows);
}

/* ---- Contents ---- */

static PyObject *get_element(PyObject *self, PyObject *index_object) {
  size_t index;
  pdrt_scalar value;
  if (!py_to_size(index_object, &index) ||
      !PY_UNLOCKED(pdrt_vector_get(py_handle_of(self), index, &value))) {
    return NULL;
  }
  return py_from_scalar(value);
}

static PyObject *set_element(PyObject *self, PyObject *args) {
  pdrt_vector *vector = py_handle_of(self);
  size_t index;
  pdrt_scalar value;
  return py_none_if(PyArg_ParseTuple(args, "O&O&:set", py_to_size, &index, py_to_scalar, &value) &&
                    py_check_writable(vector, "vector") &&
                    PY_UNLOCKED(pdrt_vector_set(vector, index, value)));
}

static PyObject *copy_from(PyObject *self, PyObject *args, PyObject *kwargs) {
  pdrt_vector *vector = py_handle_of(self);
  PyObject *data;
  pdrt_stream *stream = NULL;
  if (!PY_PARSE("O|O&:copy_from", PY_NAMES("data", "stream"), &data, py_to_stream, &stream) ||
      !py_check_writable(vector, "vector")) {
    return NULL;
  }
  PyObject *source = py_wrap(data, NULL, true);
  if (!source) return NULL;
  bool is_queued = PY_UNLOCKED(py_copy(vector, py_handle_of(source), source != data, stream));
  Py_DECREF(source);
  return py_none_if(is_queued);
}

static PyObject *to_host(PyObject *self, PyObject *Py_UNUSED(unused)) {
  pdrt_vector *vector;
  if (!PY_UNLOCKED(pdrt_vector_to_host(py_handle_of(self), &vector))) return NULL;
  return py_adopt(&py_vector_class, vector);
}

static PyObject *to_numpy(PyObject *self, PyObject *Py_UNUSED(unused)) {
  PyObject *on_host = py_is_on_host(py_handle_of(self)) ? Py_NewRef(self) : to_host(self, NULL);
  if (!on_host) return NULL;
  PyObject *array = py_wait_for_contents(py_handle_of(on_host)) ? py_numpy_view(on_host) : NULL;
  Py_DECREF(on_host);
  return array;
}

/* NumPy comes here only where the buffer protocol has failed. Without it, the result would be an
 * array of one object. */
static PyObject *as_array(PyObject *self, PyObject *args, PyObject *kwargs) {
  PyObject *dtype = Py_None, *copy = Py_None;
  if (!PY_PARSE("|OO:__array__", PY_NAMES("dtype", "copy"), &dtype, &copy)) return NULL;
  if (copy == Py_False && !py_is_on_host(py_handle_of(self))) {
    return PY_FAIL(PDRT_INVALID_ARGUMENT, "NumPy needs a copy of a vector in device memory");
  }
  PyObject *array = to_numpy(self, NULL);
  if (array && copy == Py_True) Py_SETREF(array, PyObject_CallMethod(array, "copy", NULL));
  return array;
}

/* ---- The buffer protocol ---- */

typedef struct buffer_geometry {
  Py_ssize_t shape[PDRT_MAX_RANK], strides[PDRT_MAX_RANK];
} buffer_geometry;

static bool has_flags(int flags, int wanted) {
  return (flags & wanted) == wanted;
}

static void free_buffer(PyObject *Py_UNUSED(self), Py_buffer *view) {
  PyMem_Free(view->internal);
}

static bool describe_buffer(pdrt_vector *vector, const char *format, int flags, Py_buffer *view) {
  buffer_geometry *geometry = view->internal = PyMem_Malloc(sizeof *geometry);
  if (!geometry) return PyErr_NoMemory();
  if (!has_flags(flags, PyBUF_ND)) return true;
  pdrt_shape shape = pdrt_vector_shape(vector);
  Py_ssize_t stride = view->itemsize = (Py_ssize_t)pdrt_type_size(pdrt_vector_type(vector));
  for (size_t i = shape.rank; i--; stride *= geometry->shape[i]) {
    geometry->shape[i] = (Py_ssize_t)shape.dims[i];
    geometry->strides[i] = stride;
  }
  view->ndim = (int)shape.rank;
  view->shape = shape.rank ? geometry->shape : NULL;
  view->strides = shape.rank && has_flags(flags, PyBUF_STRIDES) ? geometry->strides : NULL;
  if (has_flags(flags, PyBUF_FORMAT)) view->format = (char *)format;
  return !has_flags(flags, PyBUF_F_CONTIGUOUS) || PyBuffer_IsContiguous(view, 'F') ||
         PyErr_Format(PyExc_BufferError, "a vector is row-major");
}

static int get_buffer(PyObject *self, Py_buffer *view, int flags) {
  static const char *const formats[PDRT_TYPE_COUNT] = {
      [PDRT_F32] = "f", [PDRT_F64] = "d", [PDRT_F16] = "e", [PDRT_I32] = "i",
      [PDRT_I64] = "l", [PDRT_U8] = "B",  [PDRT_BOOL] = "?"};
  pdrt_vector *vector = py_handle_of(self);
  const char *format = formats[pdrt_vector_type(vector)];
  view->obj = NULL;
  if (!py_is_on_host(vector) || (!format && has_flags(flags, PyBUF_FORMAT))) {
    PyErr_Format(PyExc_BufferError, "%R cannot be a buffer; use DLPack or a copy", self);
    return -1;
  }
  void *address;
  if (!py_wait_for_contents(vector) || !py_check(pdrt_vector_address(vector, 0, &address)) ||
      PyBuffer_FillInfo(view, self, address ? address : "", (Py_ssize_t)pdrt_vector_bytes(vector),
                        py_is_read_only(vector), flags) < 0) {
    return -1;
  }
  if (describe_buffer(vector, format, flags, view)) return 0;
  PyBuffer_Release(view);
  return -1;
}

static PyGetSetDef properties[] = {
    {"dtype", get_dtype, NULL, "'f32', 'f64', 'f16', 'bf16', 'i32', 'i64', 'u8' or 'bool'."},
    {"shape", get_shape, NULL, "Its dimensions, row-major."},
    {"size", get_size, NULL, "The number of elements."},
    {"nbytes", get_nbytes, NULL, "The bytes of all elements."},
    {"device", get_device, NULL, "The device that it belongs to."},
    {"lod", py_vector_lod, NULL, "The Lod that cuts its rows into sequences, or None."},
    {"read_only", get_read_only, NULL, "Whether it wraps memory that must not be written."},
    {NULL}};

static PyMethodDef methods[] = {
    {"reshape", reshape, METH_O, "reshape($self, shape, /)\n--\n\nA view with another shape."},
    {"slice", PY_WITH_KEYWORDS(slice),
     "slice($self, start, count)\n--\n\nA view of a range of elements, in one dimension."},
    {"slice_rows", PY_WITH_KEYWORDS(slice_rows),
     "slice_rows($self, start, count)\n--\n\nA view of a range of the first dimension."},
    {"with_lod", py_vector_with_lod, METH_O,
     "with_lod($self, lod, /)\n--\n\nA view that has this Lod, or none. Other views drop it."},
    {"slice_sequences", PY_WITH_KEYWORDS(py_vector_slice_sequences),
     "slice_sequences($self, start, count, level=0)\n--\n\n"
     "A view of a range of sequences, whose offsets start at 0 again."},
    {"get", get_element, METH_O, "get($self, index, /)\n--\n\nOne element, in row-major order."},
    {"set", set_element, METH_VARARGS, "set($self, index, value, /)\n--\n\nSets one element."},
    {"copy_from", PY_WITH_KEYWORDS(copy_from),
     "copy_from($self, data, stream=None)\n--\n\n"
     "Copies a Vector or an array of this type and size. The array may then be changed at once."},
    {"to_host", to_host, METH_NOARGS,
     "to_host($self)\n--\n\nA view if it is in host memory, or else a copy there."},
    {"numpy", to_numpy, METH_NOARGS,
     "numpy($self)\n--\n\nWaits for its work, and gives to_host() as a NumPy array."},
    {"zero", PY_WITH_KEYWORDS(py_vector_zero),
     "zero($self, stream=None)\n--\n\nSets every element to 0, and returns the vector."},
    {"fill", PY_WITH_KEYWORDS(py_vector_fill),
     "fill($self, value, stream=None)\n--\n\nSets every element, and returns the vector."},
    {"sequence", PY_WITH_KEYWORDS(py_vector_sequence),
     "sequence($self, stream=None)\n--\n\nFills it with 0, 1, 2, ..., and returns it."},
    {"reduce", PY_WITH_KEYWORDS(py_vector_reduce),
     "reduce($self, reduction, stream=None)\n--\n\n"
     "Its 'sum', 'abs_sum', 'min', 'max', 'abs_max', 'argmin' or 'argmax', as a number."},
    {"__array__", PY_WITH_KEYWORDS(as_array),
     "__array__($self, dtype=None, copy=None)\n--\n\nFor numpy.asarray."},
    {"__dlpack__", PY_WITH_KEYWORDS(py_dlpack_export),
     "__dlpack__($self, *, stream=None, max_version=None, dl_device=None, copy=None)\n--\n\n"
     "A DLPack capsule. Unless `stream` is -1, the vector's work has finished."},
    {"__dlpack_device__", py_dlpack_device, METH_NOARGS,
     "__dlpack_device__($self)\n--\n\nDLPack's device type and index."},
    {NULL}};

static PyBufferProcs buffer_protocol = {get_buffer, free_buffer};

py_class py_vector_class = {
    .type = {PyVarObject_HEAD_INIT(NULL, 0).tp_name = "pdrt.Vector",
             .tp_doc =
                 "Vector(shape, dtype='f32', device=None, *, pinned=False, owner=None, "
                 "stream=None)\n--\n\n"
                 "Typed, contiguous, uninitialised memory. `dtype` is pdrt's name or a NumPy\n"
                 "type, `owner` a name for memory reports, and `stream` its main user.",
             .tp_new = create, .tp_repr = represent, .tp_getset = properties, .tp_methods = methods,
             .tp_as_buffer = &buffer_protocol},
    .release = release};
