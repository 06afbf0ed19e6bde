#include "array.h"

#include "dlpack.h"
#include "loan.h"

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#include <numpy/arrayobject.h>

static const int numpy_types[PDRT_TYPE_COUNT] = {
    [PDRT_F32] = NPY_FLOAT32, [PDRT_F64] = NPY_FLOAT64, [PDRT_F16] = NPY_FLOAT16,
    [PDRT_BF16] = NPY_NOTYPE, [PDRT_I32] = NPY_INT32,   [PDRT_I64] = NPY_INT64,
    [PDRT_U8] = NPY_UINT8,    [PDRT_BOOL] = NPY_BOOL};

bool py_arrays_start(void) {
  return PyArray_ImportNumPyAPI() == 0;
}

/* Gives PDRT_TYPE_COUNT for a type that pdrt lacks. */
static pdrt_type find_type(const PyArray_Descr *dtype) {
  int number = dtype->type_num == NPY_LONGLONG ? NPY_INT64 : dtype->type_num;
  pdrt_type type = 0;
  while (type < PDRT_TYPE_COUNT && numpy_types[type] != number) type++;
  return type;
}

static bool require_type(PyArray_Descr *dtype, const char *role, pdrt_type *out_type) {
  *out_type = find_type(dtype);
  if (*out_type != PDRT_TYPE_COUNT) return true;
  PyObject *name = PyObject_Str((PyObject *)dtype);
  const char *text = name ? PyUnicode_AsUTF8(name) : NULL;
  if (text) PY_FAIL(PDRT_TYPE_MISMATCH, "'%s' is %s, a type that pdrt lacks", role, text);
  Py_XDECREF(name);
  return false;
}

bool py_type_from_numpy(PyObject *dtype, pdrt_type *out_type) {
  PyArray_Descr *found;
  if (!PyArray_DescrConverter(dtype, &found)) return false;
  bool succeeded = require_type(found, "dtype", out_type);
  Py_DECREF(found);
  return succeeded;
}

bool py_is_numpy_bool(PyObject *object) {
  return PyArray_IsScalar(object, Bool);
}

bool py_check_rank(size_t rank) {
  return rank <= PDRT_MAX_RANK ||
         PY_FAIL(PDRT_LIMIT_EXCEEDED, "%zu dimensions are more than %d", rank, PDRT_MAX_RANK);
}

void py_array_locate(py_array *array, char *origin) {
  pdrt_layout *layout = &array->layout;
  size_t below = 0, above = 0;
  bool is_empty = false;
  for (size_t i = 0; i < layout->shape.rank; i++) {
    size_t reach = (size_t)labs(layout->strides[i]) * (layout->shape.dims[i] - 1);
    *(layout->strides[i] < 0 ? &below : &above) += reach;
    is_empty |= layout->shape.dims[i] == 0;
  }
  layout->start = is_empty ? 0 : below;
  array->extent = is_empty ? 0 : below + above + 1;
  /* An empty tensor may have no address, but pdrt wants one. */
  static max_align_t nowhere;
  array->address = is_empty ? (char *)&nowhere : origin - below * pdrt_type_size(array->type);
}

static bool is_addressable(PyArrayObject *source) {
  return PyArray_ISALIGNED(source) && PyArray_ISNOTSWAPPED(source);
}

/* Takes the reference to `source`. */
static bool open_numpy(PyArrayObject *source, const char *role, py_array *array) {
  if (!source) return false;
  pdrt_shape *shape = &array->layout.shape;
  shape->rank = (size_t)PyArray_NDIM(source);
  if (!require_type(PyArray_DESCR(source), role, &array->type) || !py_check_rank(shape->rank)) {
    Py_DECREF(source);
    return false;
  }
  if (!is_addressable(source)) {
    PyObject *copy = PyArray_CastToType(source, PyArray_DescrFromType(numpy_types[array->type]), 0);
    Py_DECREF(source);
    if (!copy) return false;
    source = (PyArrayObject *)copy;
    array->is_copy = true;
  }
  int element_shift = __builtin_ctzl(pdrt_type_size(array->type));
  for (size_t i = 0; i < shape->rank; i++) {
    shape->dims[i] = (size_t)PyArray_DIMS(source)[i];
    array->layout.strides[i] = PyArray_STRIDES(source)[i] >> element_shift;
  }
  py_array_locate(array, PyArray_DATA(source));
  array->owner = (PyObject *)source;
  array->is_read_only = !PyArray_ISWRITEABLE(source);
  return true;
}

/* The memoryview keeps the exporter from resizing, and NumPy from reading bytes as a string. */
static PyObject *numpy_over_buffer(PyObject *object) {
  PyObject *view = PyMemoryView_FromObject(object);
  PyObject *source = view ? PyArray_FROM_O(view) : NULL;
  Py_XDECREF(view);
  return source;
}

/* Its masked elements would pass for values. */
static bool is_masked(PyObject *array) {
  return !PyArray_CheckExact(array) && PyObject_HasAttrString(array, "mask");
}

bool py_array_open(PyObject *object, const char *role, py_array *out_array) {
  out_array->gpu = NULL;
  out_array->is_copy = false;
  PyObject *source;
  if (PyArray_Check(object)) {
    if (is_masked(object)) return PY_FAIL(PDRT_TYPE_MISMATCH, "'%s' has a mask", role);
    source = Py_NewRef(object);
  } else if (PyArray_IsScalar(object, Generic)) {
    source = PyArray_FromScalar(object, NULL);
    out_array->is_copy = true;
  } else if (PyObject_HasAttrString(object, "__dlpack__")) {
    return py_dlpack_import(object, role, out_array);
  } else if (PyObject_CheckBuffer(object)) {
    source = numpy_over_buffer(object);
  } else {
    source = PyArray_FROM_O(object);
    out_array->is_copy = true;
  }
  return open_numpy((PyArrayObject *)source, role, out_array);
}

bool py_takes_results_directly(PyObject *object) {
  if (!PyArray_Check(object)) return true;
  PyArrayObject *target = (PyArrayObject *)object;
  pdrt_type type = find_type(PyArray_DESCR(target));
  return type != PDRT_TYPE_COUNT && is_addressable(target);
}

bool py_numpy_copy(PyObject *target, PyObject *source) {
  PyObject *numpy = PyImport_ImportModule("numpy");
  PyObject *result = numpy ? PyObject_CallMethod(numpy, "copyto", "OO", target, source) : NULL;
  Py_XDECREF(numpy);
  Py_XDECREF(result);
  return result != NULL;
}

PyObject *py_numpy_view(PyObject *vector_object) {
  pdrt_vector *vector = py_handle_of(vector_object);
  int type = numpy_types[pdrt_vector_type(vector)];
  if (type == NPY_NOTYPE) {
    return PY_FAIL(PDRT_TYPE_MISMATCH, "NumPy lacks bf16; cast it with f32(...), or use DLPack");
  }
  void *address;
  if (!py_check(pdrt_vector_address(vector, 0, &address))) return NULL;
  pdrt_shape shape = pdrt_vector_shape(vector);
  npy_intp dims[PDRT_MAX_RANK];
  for (size_t i = 0; i < shape.rank; i++) dims[i] = (npy_intp)shape.dims[i];
  int flags = address && !py_is_read_only(vector) ? NPY_ARRAY_WRITEABLE : 0;
  PyObject *view = PyArray_NewFromDescr(&PyArray_Type, PyArray_DescrFromType(type), (int)shape.rank,
                                        dims, NULL, address, flags, NULL);
  if (view && PyArray_SetBaseObject((PyArrayObject *)view, Py_NewRef(vector_object)) < 0) {
    Py_CLEAR(view);
  }
  return view;
}

static bool is_contiguous(const py_array *array) {
  const pdrt_layout *layout = &array->layout;
  size_t expected = 1;
  for (size_t i = layout->shape.rank; array->extent && i--;) {
    if (layout->shape.dims[i] != 1 && layout->strides[i] != (ptrdiff_t)expected) return false;
    expected *= layout->shape.dims[i];
  }
  return true;
}

static bool compact(const py_array *array, pdrt_vector **out_vector) {
  pdrt_expr *identity;
  pdrt_vector *whole;
  if (!py_loan_wrap(array, NULL, pdrt_shape_1d(array->extent), &whole)) return false;
  bool succeeded = py_check(pdrt_expr_compile("x", NULL, &identity));
  if (succeeded) {
    pdrt_binding binding = {"x", whole, &array->layout};
    succeeded = PY_UNLOCKED(pdrt_expr_evaluate(identity, &binding, 1, NULL, out_vector));
    pdrt_expr_release(identity);
  }
  pdrt_vector_release(whole);
  return succeeded;
}

PyObject *py_wrap(PyObject *object, pdrt_device *device, bool may_copy) {
  if (py_is(object, &py_vector_class)) {
    if (!device || device == pdrt_vector_device(py_handle_of(object))) return Py_NewRef(object);
  }
  py_array array;
  if (!py_array_open(object, "data", &array)) return NULL;
  pdrt_vector *vector = NULL;
  if (!may_copy && (array.is_copy || !is_contiguous(&array))) {
    PY_FAIL(PDRT_INVALID_ARGUMENT,
            "this %s is not contiguous, aligned memory in the machine's byte order, so it cannot "
            "be shared; pdrt.array makes a copy",
            Py_TYPE(object)->tp_name);
  } else if (is_contiguous(&array)) {
    py_loan_wrap(&array, device, array.layout.shape, &vector);
  } else {
    compact(&array, &vector);
  }
  Py_DECREF(array.owner);
  return vector ? py_adopt(&py_vector_class, vector) : NULL;
}

static PyObject *wrap(PyObject *Py_UNUSED(module), PyObject *args, PyObject *kwargs) {
  PyObject *data, *device_object = Py_None;
  pdrt_device *device = NULL;
  if (!PY_PARSE("O|O:wrap", PY_NAMES("data", "device"), &data, &device_object)) return NULL;
  if (device_object != Py_None && !py_to_device(device_object, &device)) return NULL;
  return py_wrap(data, device, false);
}

static PyObject *copy(PyObject *Py_UNUSED(module), PyObject *args, PyObject *kwargs) {
  PyObject *data, *device_object = Py_None;
  pdrt_device *device;
  if (!PY_PARSE("O|O:array", PY_NAMES("data", "device"), &data, &device_object) ||
      !py_to_device(device_object, &device)) {
    return NULL;
  }
  PyObject *source_object = py_wrap(data, NULL, true);
  if (!source_object) return NULL;
  pdrt_vector *source = py_handle_of(source_object), *vector;
  PyObject *result = NULL;
  if (PY_UNLOCKED(pdrt_vector_create(device, pdrt_vector_type(source), pdrt_vector_shape(source),
                                     &vector))) {
    result = py_adopt(&py_vector_class, vector);
  }
  bool is_foreign = !py_is(data, &py_vector_class);
  if (result && !PY_UNLOCKED(py_copy(vector, source, is_foreign, NULL))) Py_CLEAR(result);
  Py_DECREF(source_object);
  return result;
}

pdrt_status py_copy(pdrt_vector *target, pdrt_vector *source, bool is_foreign,
                    pdrt_stream *stream) {
  if (!is_foreign) return pdrt_vector_copy(target, source, stream);
  pdrt_buffer *buffer = pdrt_vector_buffer(source);
  if (!pdrt_device_describe(pdrt_vector_device(source))->host_accessible ||
      pdrt_vector_type(target) != pdrt_vector_type(source)) {
    PDRT_TRY(pdrt_vector_copy(target, source, stream));
    return pdrt_buffer_wait(buffer, PDRT_OVERWRITE);
  }
  void *address;
  PDRT_TRY(pdrt_vector_address(source, 0, &address));
  PDRT_TRY(pdrt_buffer_wait(buffer, PDRT_READ));
  return pdrt_vector_write_async(target, address, pdrt_vector_bytes(source), stream);
}

PyMethodDef py_array_functions[] = {
    {"wrap", PY_WITH_KEYWORDS(wrap),
     "wrap(data, device=None)\n--\n\n"
     "A Vector that shares the memory of a contiguous NumPy array, DLPack tensor or buffer, and\n"
     "keeps it alive. It belongs to the device that the memory is on; host memory can be given\n"
     "to another."},
    {"array", PY_WITH_KEYWORDS(copy),
     "array(data, device=None)\n--\n\n"
     "A new Vector on the device, with a copy of a Vector, an array, a tensor or nested lists."},
    {NULL}};
