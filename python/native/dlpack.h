/* DLPack 1.x: the layout of its structs, and the Python protocol around them. */
#ifndef PDRT_PYTHON_DLPACK_H
#define PDRT_PYTHON_DLPACK_H

#include "array.h"

enum { DLPACK_MAJOR = 1, DLPACK_MINOR = 0 };
enum { DLPACK_READ_ONLY = 1, DLPACK_IS_COPIED = 2 };
enum { DLPACK_CPU = 1, DLPACK_CUDA, DLPACK_CUDA_HOST, DLPACK_ROCM = 10, DLPACK_ROCM_HOST };
enum { DLPACK_INT, DLPACK_UINT, DLPACK_FLOAT, DLPACK_BFLOAT = 4, DLPACK_COMPLEX, DLPACK_BOOL };

/* A capsule's name. Its consumer puts "used_" in front. */
#define DLPACK_CAPSULE "dltensor_versioned"
#define DLPACK_LEGACY_CAPSULE "dltensor"

typedef struct dlpack_tensor {
  void *data;
  int32_t device_type, device_index;
  int32_t rank;
  uint8_t type_code, type_bits;
  uint16_t type_lanes;
  int64_t *shape;
  int64_t *strides; /* in elements; NULL is row-major */
  uint64_t byte_offset;
} dlpack_tensor;

typedef struct dlpack_managed {
  uint32_t major, minor;
  void *context;
  void (*deleter)(struct dlpack_managed *self);
  uint64_t flags;
  dlpack_tensor tensor;
} dlpack_managed;

/* From before version 1. */
typedef struct dlpack_legacy {
  dlpack_tensor tensor;
  void *context;
  void (*deleter)(struct dlpack_legacy *self);
} dlpack_legacy;

static inline uint8_t dlpack_type_code(pdrt_type type) {
  if (pdrt_type_is_float(type)) return type == PDRT_BF16 ? DLPACK_BFLOAT : DLPACK_FLOAT;
  if (type == PDRT_BOOL) return DLPACK_BOOL;
  return type == PDRT_U8 ? DLPACK_UINT : DLPACK_INT;
}

/* The destructor of a capsule of either name. It deletes a tensor that nobody has consumed. */
void py_dlpack_free_capsule(PyObject *capsule);

/* As py_array_open, for an object with __dlpack__. */
bool py_dlpack_import(PyObject *object, const char *role, py_array *out_array);

/* Vector's __dlpack__ and __dlpack_device__. */
PyObject *py_dlpack_export(PyObject *self, PyObject *args, PyObject *kwargs);
PyObject *py_dlpack_device(PyObject *self, PyObject *unused);

#endif
