/* pdrt.pack and pdrt.check_packing. */
#include "planner.h"

static bool read_gap(py_scratch *Py_UNUSED(scratch), PyObject *item, void *out_gap) {
  pdrt_packing_gap *gap = out_gap;
  return PyArg_Parse(item, "(llO&O&);a gap must be a pdrt.Gap", &gap->lower, &gap->upper, py_to_u64,
                     &gap->keep_from, py_to_u64, &gap->keep_to);
}

static bool read_lifetime(py_scratch *scratch, PyObject *item, void *out_buffer) {
  pdrt_packing_buffer *buffer = out_buffer;
  PyObject *fields = py_scratch_keep(scratch, PySequence_Tuple(item));
  PyObject *offset = Py_None, *gaps = NULL;
  if (!fields ||
      !PyArg_ParseTuple(fields, "llO&|O&OO:Lifetime", &buffer->lower, &buffer->upper, py_to_u64,
                        &buffer->size, py_to_u64, &buffer->alignment, &offset, &gaps)) {
    return false;
  }
  buffer->pinned = offset != Py_None;
  if (buffer->pinned && !py_to_u64(offset, &buffer->offset)) return false;
  if (!gaps || (PyTuple_Check(gaps) && !PyTuple_GET_SIZE(gaps))) return true;
  buffer->gaps = py_scratch_map(scratch, gaps, sizeof *buffer->gaps, read_gap, &buffer->gap_count);
  return buffer->gaps != NULL;
}

static bool read_offset(py_scratch *Py_UNUSED(scratch), PyObject *item, void *out_offset) {
  return py_to_u64(item, out_offset);
}

/* In C, 0 stands for no capacity. */
static int to_capacity(PyObject *object, void *out_capacity) {
  if (object == Py_None) return true;
  return py_to_u64(object, out_capacity) &&
         (*(uint64_t *)out_capacity ||
          PY_FAIL(PDRT_INVALID_ARGUMENT, "a capacity must be above 0, or None"));
}

/* Lets Ctrl-C end a long search. */
static bool is_uninterrupted(void *Py_UNUSED(user), const pdrt_packing_result *Py_UNUSED(so_far)) {
  py_relock(PDRT_OK);
  bool goes_on = !PyErr_Occurred() && PyErr_CheckSignals() == 0;
  py_unlock();
  return goes_on;
}

static PyObject *describe(const pdrt_packing_result *result, const uint64_t *offsets,
                          size_t count) {
  bool clashes = result->clash[0] != PDRT_NO_INDEX;
  PyObject *list = PyList_New(0);
  for (size_t i = 0; list && !clashes && i < count; i++) {
    py_append(&list, PyLong_FromUnsignedLongLong(offsets[i]));
  }
  if (!list) return NULL;
  PyObject *clash =
      clashes ? Py_BuildValue("(kk)", result->clash[0], result->clash[1]) : Py_NewRef(Py_None);
  return py_record("Packing",
                   Py_BuildValue("(sNkkklkN)", pdrt_packing_outcome_name(result->outcome), list,
                                 result->height, result->lower_bound, result->peak_bytes,
                                 result->peak_time, result->steps, clash));
}

static PyObject *pack(PyObject *Py_UNUSED(module), PyObject *args, PyObject *kwargs) {
  PyObject *given;
  pdrt_packing_options options = {sizeof options, .progress = is_uninterrupted};
  int minimizes = false;
  if (!PY_PARSE("O|O&$pO&:pack", PY_NAMES("lifetimes", "capacity", "minimize", "effort"), &given,
                to_capacity, &options.capacity, &minimizes, py_to_u64, &options.effort)) {
    return NULL;
  }
  options.minimize = minimizes;
  py_scratch scratch = {0};
  size_t count;
  pdrt_packing_buffer *buffers =
      py_scratch_map(&scratch, given, sizeof *buffers, read_lifetime, &count);
  uint64_t *offsets = buffers ? py_scratch_array(&scratch, count, sizeof *offsets) : NULL;
  pdrt_packing_result result = {sizeof result};
  bool is_solved = offsets &&
                   PY_UNLOCKED(pdrt_packing_solve(buffers, count, &options, offsets, &result)) &&
                   !PyErr_Occurred();
  PyObject *packing = is_solved ? describe(&result, offsets, count) : NULL;
  py_scratch_end(&scratch);
  return packing;
}

static PyObject *check_packing(PyObject *Py_UNUSED(module), PyObject *args, PyObject *kwargs) {
  PyObject *given, *given_offsets;
  uint64_t capacity = 0;
  if (!PY_PARSE("OO|O&:check_packing", PY_NAMES("lifetimes", "offsets", "capacity"), &given,
                &given_offsets, to_capacity, &capacity)) {
    return NULL;
  }
  py_scratch scratch = {0};
  size_t count, offset_count;
  pdrt_packing_buffer *buffers =
      py_scratch_map(&scratch, given, sizeof *buffers, read_lifetime, &count);
  uint64_t *offsets =
      buffers ? py_scratch_map(&scratch, given_offsets, sizeof *offsets, read_offset, &offset_count)
              : NULL;
  bool is_valid =
      offsets &&
      (count == offset_count ||
       PY_FAIL(PDRT_SHAPE_MISMATCH, "%zu offsets for %zu lifetimes", offset_count, count)) &&
      PY_UNLOCKED(pdrt_packing_check(buffers, count, offsets, capacity));
  py_scratch_end(&scratch);
  return py_none_if(is_valid);
}

PyMethodDef py_packing_functions[] = {
    {"pack", PY_WITH_KEYWORDS(pack),
     "pack(lifetimes, capacity=None, *, minimize=False, effort=0)\n--\n\n"
     "Gives each Lifetime, or (lower, upper, size), an offset in one arena.\n\n"
     "With a capacity it stops at the first plan that fits, unless `minimize` is set. `effort`\n"
     "limits the search, in steps of roughly a nanosecond; 0 keeps the call near-linear."},
    {"check_packing", PY_WITH_KEYWORDS(check_packing),
     "check_packing(lifetimes, offsets, capacity=None)\n--\n\n"
     "Raises OutOfRangeError, naming the buffers, unless this is a valid plan."},
    {NULL}};
