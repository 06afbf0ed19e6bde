#include "operations.h"

#include "loan.h"
#include "scratch.h"

int py_to_target(PyObject *object, void *out_vector) {
  return py_to_vector(object, out_vector) && py_check_writable(py_handle_of(object), "target");
}

static PyObject *overwrite(PyObject *self, PyObject *args, PyObject *kwargs,
                           pdrt_status (*operation)(pdrt_vector *, pdrt_stream *)) {
  pdrt_vector *vector;
  pdrt_stream *stream = NULL;
  bool is_queued = PY_PARSE("|O&", PY_NAMES("stream"), py_to_stream, &stream) &&
                   py_to_target(self, &vector) && PY_UNLOCKED(operation(vector, stream));
  return is_queued ? Py_NewRef(self) : NULL;
}

PyObject *py_vector_zero(PyObject *self, PyObject *args, PyObject *kwargs) {
  return overwrite(self, args, kwargs, pdrt_vector_zero);
}

PyObject *py_vector_sequence(PyObject *self, PyObject *args, PyObject *kwargs) {
  return overwrite(self, args, kwargs, pdrt_vector_sequence);
}

PyObject *py_vector_fill(PyObject *self, PyObject *args, PyObject *kwargs) {
  pdrt_vector *vector;
  pdrt_scalar value;
  pdrt_stream *stream = NULL;
  bool is_queued = PY_PARSE("O&|O&:fill", PY_NAMES("value", "stream"), py_to_scalar, &value,
                            py_to_stream, &stream) &&
                   py_to_target(self, &vector) &&
                   PY_UNLOCKED(pdrt_vector_fill(vector, value, stream));
  return is_queued ? Py_NewRef(self) : NULL;
}

PyObject *py_vector_reduce(PyObject *self, PyObject *args, PyObject *kwargs) {
  static const char *const reductions[] = {[PDRT_SUM] = "sum",         [PDRT_ABS_SUM] = "abs_sum",
                                           [PDRT_MIN] = "min",         [PDRT_MAX] = "max",
                                           [PDRT_ABS_MAX] = "abs_max", [PDRT_ARGMIN] = "argmin",
                                           [PDRT_ARGMAX] = "argmax",   NULL};
  const char *word;
  int reduction;
  pdrt_stream *stream = NULL;
  pdrt_scalar result;
  if (!PY_PARSE("s|O&:reduce", PY_NAMES("reduction", "stream"), &word, py_to_stream, &stream) ||
      !py_choose(word, reductions, "reduction", &reduction) ||
      !PY_UNLOCKED(pdrt_vector_reduce(py_handle_of(self), reduction, stream, &result))) {
    return NULL;
  }
  return py_from_scalar(result);
}

static PyObject *gather(PyObject *Py_UNUSED(module), PyObject *args, PyObject *kwargs) {
  pdrt_vector *target, *source, *ids;
  pdrt_stream *stream = NULL;
  return py_none_if(PY_PARSE("O&O&O&|O&:gather", PY_NAMES("target", "source", "ids", "stream"),
                             py_to_target, &target, py_to_vector, &source, py_to_vector, &ids,
                             py_to_stream, &stream) &&
                    PY_UNLOCKED(pdrt_vector_gather(target, source, ids, stream)));
}

static PyObject *scatter(PyObject *Py_UNUSED(module), PyObject *args, PyObject *kwargs) {
  pdrt_vector *target, *source;
  PyObject *ids_object;
  int adds = false;
  pdrt_stream *stream = NULL;
  size_t count;
  if (!PY_PARSE("O&O&O|O&$p:scatter", PY_NAMES("target", "source", "ids", "stream", "add"),
                py_to_target, &target, py_to_vector, &source, &ids_object, py_to_stream, &stream,
                &adds)) {
    return NULL;
  }
  py_scratch scratch = {0};
  int64_t *ids = py_scratch_integers(&scratch, ids_object, &count);
  pdrt_scatter_mode mode = adds ? PDRT_SCATTER_ADD : PDRT_SCATTER_ASSIGN;
  bool is_queued =
      ids && PY_UNLOCKED(pdrt_vector_scatter(target, source, ids, count, mode, stream));
  py_scratch_end(&scratch);
  return py_none_if(is_queued);
}

static PyObject *matmul(PyObject *Py_UNUSED(module), PyObject *args, PyObject *kwargs) {
  pdrt_vector *c, *a, *b;
  pdrt_stream *stream = NULL;
  int transpose_a = false, transpose_b = false;
  double alpha = 1, beta = 0;
  if (!PY_PARSE("O&O&O&|O&$ppdd:matmul",
                PY_NAMES("c", "a", "b", "stream", "transpose_a", "transpose_b", "alpha", "beta"),
                py_to_target, &c, py_to_vector, &a, py_to_vector, &b, py_to_stream, &stream,
                &transpose_a, &transpose_b, &alpha, &beta)) {
    return NULL;
  }
  pdrt_matmul_options options = py_matmul_options(transpose_a, transpose_b, alpha, beta);
  return py_none_if(PY_UNLOCKED(pdrt_vector_matmul(c, a, b, &options, stream)));
}

PyMethodDef py_operation_functions[] = {
    {"gather", PY_WITH_KEYWORDS(gather),
     "gather(target, source, ids, stream=None)\n--\n\n"
     "target[i] = source[ids[i]], along the first dimension. An id out of range fails the next\n"
     "wait or read."},
    {"scatter", PY_WITH_KEYWORDS(scatter),
     "scatter(target, source, ids, stream=None, *, add=False)\n--\n\n"
     "Assigns or adds row i of the source to row ids[i] of the target. The ids are on the host."},
    {"matmul", PY_WITH_KEYWORDS(matmul),
     "matmul(c, a, b, stream=None, *, transpose_a=False, transpose_b=False, alpha=1.0, "
     "beta=0.0)\n--\n\n"
     "c = alpha * a @ b + beta * c, in f32 or f64, with NumPy's rules for batches."},
    {NULL}};
