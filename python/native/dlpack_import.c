/* Taking tensors from other libraries. */
#include "dlpack.h"

static bool find_gpu(int device_type, int index, const char *role, pdrt_device **out_gpu) {
  *out_gpu = NULL;
  if (device_type == DLPACK_CPU || device_type == DLPACK_CUDA_HOST ||
      device_type == DLPACK_ROCM_HOST) {
    return true;
  }
  if (device_type != DLPACK_CUDA && device_type != DLPACK_ROCM) {
    return PY_FAIL(PDRT_UNSUPPORTED, "'%s' is on a device of DLPack type %d, which pdrt lacks",
                   role, device_type);
  }
  char selector[32];
  snprintf(selector, sizeof selector, "%s:%d", device_type == DLPACK_CUDA ? "cuda" : "hip", index);
  *out_gpu = py_shared_device(selector);
  return *out_gpu != NULL;
}

/* The stream that the producer is to order after its work: None for host memory. */
static PyObject *stream_argument(pdrt_device *gpu) {
  void *native;
  if (!gpu) Py_RETURN_NONE;
  if (!py_check(pdrt_stream_export(pdrt_device_stream(gpu), &native))) return NULL;
  return PyLong_FromVoidPtr(native);
}

static PyObject *call_with(PyObject *object, PyObject *keywords) {
  if (!keywords) return NULL;
  PyObject *method = PyObject_GetAttrString(object, "__dlpack__");
  PyObject *capsule = method ? PyObject_VectorcallDict(method, NULL, 0, keywords) : NULL;
  Py_XDECREF(method);
  Py_DECREF(keywords);
  return capsule;
}

/* A producer from before version 1 does not know `max_version`. */
static PyObject *request_capsule(PyObject *object, pdrt_device *gpu) {
  PyObject *stream = stream_argument(gpu);
  if (!stream) return NULL;
  PyObject *capsule = call_with(object, Py_BuildValue("{sOs(ii)}", "stream", stream, "max_version",
                                                      DLPACK_MAJOR, DLPACK_MINOR));
  if (!capsule && PyErr_ExceptionMatches(PyExc_TypeError)) {
    PyErr_Clear();
    capsule = call_with(object, Py_BuildValue("{sO}", "stream", stream));
  }
  Py_DECREF(stream);
  return capsule;
}

static bool read_type(const dlpack_tensor *tensor, const char *role, pdrt_type *out_type) {
  static const char *const kinds[] = {"int",    "uint",    "float", "handle",
                                      "bfloat", "complex", "bool"};
  for (pdrt_type type = 0; type < PDRT_TYPE_COUNT && tensor->type_lanes == 1; type++) {
    *out_type = type;
    if (tensor->type_code == dlpack_type_code(type) &&
        tensor->type_bits == 8 * pdrt_type_size(type)) {
      return true;
    }
  }
  return PY_FAIL(PDRT_TYPE_MISMATCH, "'%s' is %s%u%s, a type that pdrt lacks", role,
                 kinds[tensor->type_code <= DLPACK_BOOL ? tensor->type_code : DLPACK_FLOAT],
                 tensor->type_bits, tensor->type_lanes == 1 ? "" : " in lanes");
}

static bool read_tensor(const dlpack_tensor *tensor, const char *role, py_array *array) {
  pdrt_layout *layout = &array->layout;
  layout->shape.rank = (size_t)tensor->rank;
  if (!read_type(tensor, role, &array->type) || !py_check_rank(layout->shape.rank)) return false;
  size_t packed = 1;
  for (size_t i = layout->shape.rank; i--;) {
    layout->shape.dims[i] = (size_t)tensor->shape[i];
    layout->strides[i] = tensor->strides ? tensor->strides[i] : (ptrdiff_t)packed;
    packed *= layout->shape.dims[i];
  }
  py_array_locate(array, (char *)((uintptr_t)tensor->data + tensor->byte_offset));
  return true;
}

static bool read_capsule(PyObject *capsule, const char *role, py_array *array) {
  array->is_read_only = false;
  if (PyCapsule_IsValid(capsule, DLPACK_LEGACY_CAPSULE)) {
    dlpack_legacy *legacy = PyCapsule_GetPointer(capsule, DLPACK_LEGACY_CAPSULE);
    return read_tensor(&legacy->tensor, role, array);
  }
  dlpack_managed *managed = PyCapsule_GetPointer(capsule, DLPACK_CAPSULE);
  if (!managed) return false;
  if (managed->major != DLPACK_MAJOR) {
    return PY_FAIL(PDRT_UNSUPPORTED, "'%s' has DLPack version %u.%u, and pdrt reads version %d",
                   role, managed->major, managed->minor, DLPACK_MAJOR);
  }
  array->is_read_only = managed->flags & DLPACK_READ_ONLY;
  array->is_copy = managed->flags & DLPACK_IS_COPIED;
  return read_tensor(&managed->tensor, role, array);
}

/* Moves the tensor to a capsule that nobody else can reach. */
static PyObject *consume(PyObject *capsule) {
  bool is_legacy = PyCapsule_IsValid(capsule, DLPACK_LEGACY_CAPSULE);
  const char *name = is_legacy ? DLPACK_LEGACY_CAPSULE : DLPACK_CAPSULE;
  PyObject *own = PyCapsule_New(PyCapsule_GetPointer(capsule, name), name, py_dlpack_free_capsule);
  if (own) {
    PyCapsule_SetName(capsule, is_legacy ? "used_" DLPACK_LEGACY_CAPSULE : "used_" DLPACK_CAPSULE);
  }
  return own;
}

bool py_dlpack_import(PyObject *object, const char *role, py_array *out_array) {
  int device_type, index;
  PyObject *place = PyObject_CallMethod(object, "__dlpack_device__", NULL);
  bool is_placed = place && PyArg_Parse(place, "(ii)", &device_type, &index);
  Py_XDECREF(place);
  if (!is_placed || !find_gpu(device_type, index, role, &out_array->gpu)) return false;
  PyObject *capsule = request_capsule(object, out_array->gpu);
  if (!capsule) return false;
  out_array->owner = read_capsule(capsule, role, out_array) ? consume(capsule) : NULL;
  Py_DECREF(capsule);
  return out_array->owner != NULL;
}
