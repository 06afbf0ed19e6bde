/* Giving vectors to other libraries. */
#include "dlpack.h"
#include "loan.h"

/* It holds nothing of Python's, so any thread may delete it at any time. */
typedef struct exported {
  union {
    dlpack_managed managed;
    dlpack_legacy legacy;
  };
  int64_t shape[PDRT_MAX_RANK], strides[PDRT_MAX_RANK];
} exported;

static void delete_managed(dlpack_managed *self) {
  pdrt_vector_release(self->context);
  free(self);
}

static void delete_legacy(dlpack_legacy *self) {
  pdrt_vector_release(self->context);
  free(self);
}

void py_dlpack_free_capsule(PyObject *capsule) {
  if (PyCapsule_IsValid(capsule, DLPACK_CAPSULE)) {
    dlpack_managed *managed = PyCapsule_GetPointer(capsule, DLPACK_CAPSULE);
    if (managed->deleter) managed->deleter(managed);
  } else if (PyCapsule_IsValid(capsule, DLPACK_LEGACY_CAPSULE)) {
    dlpack_legacy *legacy = PyCapsule_GetPointer(capsule, DLPACK_LEGACY_CAPSULE);
    if (legacy->deleter) legacy->deleter(legacy);
  }
}

typedef struct place {
  int type, index;
} place;

static bool find_place(pdrt_vector *vector, place *out_place) {
  *out_place = (place){DLPACK_CPU, 0};
  if (py_is_on_host(vector)) return true;
  pdrt_device *device = pdrt_vector_device(vector);
  const char *backend = pdrt_device_backend(device);
  bool is_cuda = strcmp(backend, "cuda") == 0;
  *out_place = (place){is_cuda ? DLPACK_CUDA : DLPACK_ROCM, (int)pdrt_device_index(device)};
  return is_cuda || strcmp(backend, "hip") == 0 ||
         PyErr_Format(PyExc_BufferError, "DLPack has no device type for the backend '%s'", backend);
}

PyObject *py_dlpack_device(PyObject *self, PyObject *Py_UNUSED(unused)) {
  place own;
  return find_place(py_handle_of(self), &own) ? Py_BuildValue("(ii)", own.type, own.index) : NULL;
}

/* -1 asks for no ordering. CUDA's default streams are 1 and 2, and ROCm's is 0. */
static bool read_stream(PyObject *stream, int device_type, bool *out_needs_order) {
  long long number = stream == Py_None ? 0 : PyLong_AsLongLong(stream);
  if (number == -1 && PyErr_Occurred()) return false;
  *out_needs_order = number != -1;
  if (stream == Py_None || number == -1 || (device_type == DLPACK_CUDA && number > 0) ||
      (device_type == DLPACK_ROCM && (number == 0 || number > 2))) {
    return true;
  }
  return PY_FAIL(PDRT_INVALID_ARGUMENT, "%lld is no stream of a device of DLPack type %d", number,
                 device_type);
}

static pdrt_status duplicate(pdrt_vector *vector, bool to_host, pdrt_vector **out_copy) {
  pdrt_buffer_options options = {sizeof options, to_host ? PDRT_MEMORY_PINNED : PDRT_MEMORY_DEVICE};
  PDRT_TRY(pdrt_vector_create_with(pdrt_vector_device(vector), pdrt_vector_type(vector),
                                   pdrt_vector_shape(vector), &options, out_copy));
  pdrt_status status = pdrt_vector_copy(*out_copy, vector, NULL);
  if (status != PDRT_OK) pdrt_vector_release(*out_copy);
  return status;
}

static bool describe(pdrt_vector *vector, place where, exported *self, dlpack_tensor *tensor) {
  pdrt_shape shape = pdrt_vector_shape(vector);
  pdrt_type type = pdrt_vector_type(vector);
  int64_t stride = 1;
  for (size_t i = shape.rank; i--; stride *= (int64_t)shape.dims[i]) {
    self->shape[i] = (int64_t)shape.dims[i];
    self->strides[i] = stride;
  }
  /* A view's offset goes into the address, since not all consumers read `byte_offset`. */
  *tensor = (dlpack_tensor){.device_type = where.type,
                            .device_index = where.index,
                            .rank = (int32_t)shape.rank,
                            .type_code = dlpack_type_code(type),
                            .type_bits = (uint8_t)(8 * pdrt_type_size(type)),
                            .type_lanes = 1,
                            .shape = self->shape,
                            .strides = self->strides};
  return py_check(pdrt_vector_address(vector, 0, &tensor->data));
}

static PyObject *make_capsule(pdrt_vector *vector, place where, bool is_legacy, uint64_t flags) {
  if (is_legacy && (flags & DLPACK_READ_ONLY)) {
    return PyErr_Format(PyExc_BufferError, "a read-only vector needs a consumer of DLPack 1");
  }
  exported *self = malloc(sizeof *self);
  if (!self) return PyErr_NoMemory();
  if (is_legacy) {
    self->legacy = (dlpack_legacy){.context = vector, .deleter = delete_legacy};
  } else {
    self->managed = (dlpack_managed){DLPACK_MAJOR, DLPACK_MINOR, vector, delete_managed, flags};
  }
  PyObject *capsule = NULL;
  if (describe(vector, where, self, is_legacy ? &self->legacy.tensor : &self->managed.tensor)) {
    const char *name = is_legacy ? DLPACK_LEGACY_CAPSULE : DLPACK_CAPSULE;
    capsule = PyCapsule_New(self, name, py_dlpack_free_capsule);
  }
  if (capsule) {
    pdrt_vector_retain(vector);
  } else {
    free(self);
  }
  return capsule;
}

/* Only a copy to the host can change the place. */
static bool choose_place(pdrt_vector *vector, PyObject *wanted, PyObject *copy, place *out_place,
                         bool *out_is_copied) {
  place own;
  if (!find_place(vector, &own)) return false;
  *out_place = own;
  if (wanted != Py_None && !PyArg_Parse(wanted, "(ii)", &out_place->type, &out_place->index)) {
    return false;
  }
  int is_copy_wanted = PyObject_IsTrue(copy);
  if (is_copy_wanted < 0) return false;
  bool is_moved = out_place->type != own.type || out_place->index != own.index;
  bool may_copy = is_copy_wanted || copy == Py_None;
  *out_is_copied = is_moved || is_copy_wanted;
  return !is_moved || (out_place->type == DLPACK_CPU && may_copy) ||
         PyErr_Format(PyExc_BufferError,
                      "a vector on DLPack device (%d, %d) cannot go to (%d, %d)%s", own.type,
                      own.index, out_place->type, out_place->index,
                      may_copy ? "" : " without a copy");
}

PyObject *py_dlpack_export(PyObject *self, PyObject *args, PyObject *kwargs) {
  PyObject *stream = Py_None, *version = Py_None, *wanted = Py_None, *copy = Py_None;
  pdrt_vector *vector = py_handle_of(self);
  int major = 0, minor = 0;
  place where;
  bool is_copied, needs_order;
  if (!PY_PARSE("|$OOOO:__dlpack__", PY_NAMES("stream", "max_version", "dl_device", "copy"),
                &stream, &version, &wanted, &copy) ||
      (version != Py_None && !PyArg_Parse(version, "(ii)", &major, &minor)) ||
      !choose_place(vector, wanted, copy, &where, &is_copied) ||
      !read_stream(stream, where.type, &needs_order)) {
    return NULL;
  }
  pdrt_vector *copied = NULL;
  if (is_copied) {
    if (!PY_UNLOCKED(duplicate(vector, where.type == DLPACK_CPU, &copied))) return NULL;
    vector = copied;
  }
  uint64_t flags = is_copied ? DLPACK_IS_COPIED : py_is_read_only(vector) ? DLPACK_READ_ONLY : 0;
  /* Waiting here orders every stream of the consumer's, and holds on to none that it may destroy.
   */
  bool is_ready = !(needs_order || is_copied) || py_wait_for_contents(vector);
  PyObject *capsule = is_ready ? make_capsule(vector, where, major < DLPACK_MAJOR, flags) : NULL;
  pdrt_vector_release(copied);
  return capsule;
}
