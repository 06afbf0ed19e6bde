#include "operands.h"

#include "loan.h"

/* NumPy's float64 is a kind of Python's float, but keeps its type. It alone is a buffer too. */
static bool is_python_number(PyObject *value) {
  return !PyObject_CheckBuffer(value) && (PyLong_Check(value) || PyFloat_Check(value));
}

static bool add_array(py_operands *self, const char *name, PyObject *value, bool is_written) {
  py_array *array = &self->arrays[self->count];
  if (PyBytes_Check(value)) {
    return PY_FAIL(PDRT_TYPE_MISMATCH, "'%s' is a string of bytes, a type that pdrt lacks", name);
  }
  if (!py_array_open(value, name, array)) return false;
  self->bindings[self->count++] = pdrt_bind_host(name, array->address, array->type, &array->layout);
  if (!self->device) self->device = array->gpu;
  if (is_written && array->is_copy) {
    return PY_FAIL(
        PDRT_INVALID_ARGUMENT,
        "'%s' is assigned, but this %s is not aligned memory in the machine's byte order", name,
        Py_TYPE(value)->tp_name);
  }
  return !is_written || !array->is_read_only || py_fail_read_only(name);
}

bool py_operands_add(py_operands *self, const char *name, PyObject *value, bool is_written) {
  if (self->count == PY_MAX_OPERANDS) {
    return PY_FAIL(PDRT_LIMIT_EXCEEDED, "more than %d names are bound", PDRT_EXPR_MAX_NAMES);
  }
  self->arrays[self->count].owner = NULL;
  if (is_python_number(value)) {
    pdrt_scalar scalar;
    if (!py_to_scalar(value, &scalar)) return false;
    self->bindings[self->count++] = pdrt_bind_scalar(name, scalar);
    return true;
  }
  if (!py_is(value, &py_vector_class)) return add_array(self, name, value, is_written);
  pdrt_vector *vector = py_handle_of(value);
  pdrt_vector_retain(vector);
  self->bindings[self->count++] = pdrt_bind(name, vector);
  if (!self->device) self->device = pdrt_vector_device(vector);
  return !is_written || py_check_writable(vector, name);
}

static pdrt_status upload(const py_array *array, pdrt_device *device, pdrt_vector **out_vector) {
  PDRT_TRY(pdrt_vector_create(device, array->type, pdrt_shape_1d(array->extent), out_vector));
  return pdrt_vector_write(*out_vector, array->address, pdrt_vector_bytes(*out_vector));
}

/* What has been copied anyway, such as a NumPy scalar, goes to where the device can read it. */
static bool make_vector(const py_array *array, pdrt_device *device, pdrt_vector **out_vector) {
  if (array->is_copy && !array->gpu && !pdrt_device_describe(device)->host_accessible) {
    return PY_UNLOCKED(upload(array, device, out_vector));
  }
  return py_loan_wrap(array, device, pdrt_shape_1d(array->extent), out_vector);
}

/* Work that may outlast the call needs vectors that keep the arrays alive. */
static bool wrap_arrays(py_operands *self, pdrt_device *device) {
  for (size_t i = 0; i < self->count; i++) {
    const py_array *array = &self->arrays[i];
    if (array->owner && !make_vector(array, device, &self->bindings[i].vector)) return false;
  }
  return true;
}

bool py_operands_run(py_operands *self, pdrt_expr *expr, pdrt_stream *stream,
                     pdrt_vector **out_result) {
  bool is_host_only = !stream && !self->device;
  pdrt_device *device = stream         ? pdrt_stream_device(stream)
                        : is_host_only ? py_cpu()
                                       : self->device;
  if (!device || (!is_host_only && !wrap_arrays(self, device))) return false;
  if (!stream) stream = pdrt_device_stream(device);
  return PY_UNLOCKED(out_result
                         ? pdrt_expr_evaluate(expr, self->bindings, self->count, stream, out_result)
                         : pdrt_expr_run(expr, self->bindings, self->count, stream));
}

void py_operands_end(py_operands *self) {
  for (size_t i = 0; i < self->count; i++) {
    if (self->bindings[i].vector) pdrt_vector_release(self->bindings[i].vector);
    Py_XDECREF(self->arrays[i].owner);
  }
}
