/* pdrt.Lod, and what vectors do with one. */
#include "lod.h"

#include "operations.h"
#include "scratch.h"

static bool read_level(py_scratch *scratch, PyObject *item, void *out_level) {
  pdrt_lod_level *level = out_level;
  size_t count;
  if (!(level->offsets = py_scratch_integers(scratch, item, &count))) return false;
  level->sequence_count = count - 1;
  return count || PY_FAIL(PDRT_INVALID_ARGUMENT, "a level has no offsets; an empty one is [0]");
}

static PyObject *create(PyTypeObject *Py_UNUSED(type), PyObject *args, PyObject *kwargs) {
  PyObject *given;
  if (!PY_PARSE("O:Lod", PY_NAMES("levels"), &given)) return NULL;
  py_scratch scratch = {0};
  size_t count;
  pdrt_lod_level *levels = py_scratch_map(&scratch, given, sizeof *levels, read_level, &count);
  pdrt_lod *lod;
  bool succeeded = levels && py_check(pdrt_lod_create(levels, count, &lod));
  py_scratch_end(&scratch);
  return succeeded ? py_adopt(&py_lod_class, lod) : NULL;
}

static void release(void *lod) {
  pdrt_lod_release(lod);
}

static PyObject *list_offsets(const pdrt_lod_level *level) {
  PyObject *offsets = PyList_New(0);
  for (size_t i = 0; offsets && i <= level->sequence_count; i++) {
    py_append(&offsets, PyLong_FromLongLong(level->offsets[i]));
  }
  return offsets;
}

static PyObject *get_levels(PyObject *self, void *Py_UNUSED(closure)) {
  const pdrt_lod *lod = py_handle_of(self);
  PyObject *levels = PyList_New(0);
  for (size_t i = 0; levels && i < pdrt_lod_level_count(lod); i++) {
    py_append(&levels, list_offsets(&pdrt_lod_levels(lod)[i]));
  }
  return levels;
}

static PyObject *get_rows(PyObject *self, void *Py_UNUSED(closure)) {
  return PyLong_FromSize_t(pdrt_lod_rows(py_handle_of(self)));
}

static PyObject *longest(PyObject *self, PyObject *args, PyObject *kwargs) {
  size_t level = 0, rows;
  if (!PY_PARSE("|O&:longest", PY_NAMES("level"), py_to_size, &level) ||
      !py_check(pdrt_lod_longest(py_handle_of(self), level, &rows))) {
    return NULL;
  }
  return PyLong_FromSize_t(rows);
}

static PyObject *number_rows(PyObject *self, PyObject *args, PyObject *kwargs,
                             pdrt_status (*fill)(const pdrt_lod *, size_t, pdrt_vector *,
                                                 pdrt_stream *)) {
  PyObject *target;
  pdrt_vector *vector;
  size_t level = 0;
  pdrt_stream *stream = NULL;
  bool is_queued = PY_PARSE("O|O&O&", PY_NAMES("target", "level", "stream"), &target, py_to_size,
                            &level, py_to_stream, &stream) &&
                   py_to_target(target, &vector) &&
                   PY_UNLOCKED(fill(py_handle_of(self), level, vector, stream));
  return is_queued ? Py_NewRef(target) : NULL;
}

static PyObject *positions(PyObject *self, PyObject *args, PyObject *kwargs) {
  return number_rows(self, args, kwargs, pdrt_lod_positions);
}

static PyObject *sequence_ids(PyObject *self, PyObject *args, PyObject *kwargs) {
  return number_rows(self, args, kwargs, pdrt_lod_sequence_ids);
}

static PyObject *pad_ids(PyObject *self, PyObject *args, PyObject *kwargs) {
  PyObject *target;
  pdrt_vector *vector;
  long long pad_id;
  size_t level = 0;
  pdrt_stream *stream = NULL;
  bool is_queued = PY_PARSE("OL|O&O&:pad_ids", PY_NAMES("target", "pad_id", "level", "stream"),
                            &target, &pad_id, py_to_size, &level, py_to_stream, &stream) &&
                   py_to_target(target, &vector) &&
                   PY_UNLOCKED(pdrt_lod_pad_ids(py_handle_of(self), level, pad_id, vector, stream));
  return is_queued ? Py_NewRef(target) : NULL;
}

static PyObject *unpad_ids(PyObject *self, PyObject *args, PyObject *kwargs) {
  PyObject *target;
  pdrt_vector *vector;
  size_t length, level = 0;
  pdrt_stream *stream = NULL;
  bool is_queued =
      PY_PARSE("OO&|O&O&:unpad_ids", PY_NAMES("target", "length", "level", "stream"), &target,
               py_to_size, &length, py_to_size, &level, py_to_stream, &stream) &&
      py_to_target(target, &vector) &&
      PY_UNLOCKED(pdrt_lod_unpad_ids(py_handle_of(self), level, length, vector, stream));
  return is_queued ? Py_NewRef(target) : NULL;
}

static PyGetSetDef properties[] = {
    {"levels", get_levels, NULL, "A copy of the offsets, outermost level first."},
    {"rows", get_rows, NULL, "The rows that it cuts."},
    {NULL}};

static PyMethodDef methods[] = {
    {"longest", PY_WITH_KEYWORDS(longest),
     "longest($self, level=0)\n--\n\nThe most rows that a sequence of the level covers."},
    {"positions", PY_WITH_KEYWORDS(positions),
     "positions($self, target, level=0, stream=None)\n--\n\n"
     "Fills an i64 vector with each row's position in its sequence, and returns it."},
    {"sequence_ids", PY_WITH_KEYWORDS(sequence_ids),
     "sequence_ids($self, target, level=0, stream=None)\n--\n\n"
     "Fills an i64 vector with the number of each row's sequence, and returns it."},
    {"pad_ids", PY_WITH_KEYWORDS(pad_ids),
     "pad_ids($self, target, pad_id, level=0, stream=None)\n--\n\n"
     "Fills an i64 [sequences, length] with each one's rows and then `pad_id`, and returns it."},
    {"unpad_ids", PY_WITH_KEYWORDS(unpad_ids),
     "unpad_ids($self, target, length, level=0, stream=None)\n--\n\n"
     "Fills an i64 vector with each row's place among the padded rows, and returns it."},
    {NULL}};

py_class py_lod_class = {
    .type = {PyVarObject_HEAD_INIT(NULL, 0).tp_name = "pdrt.Lod",
             .tp_doc =
                 "Lod(levels)\n--\n\n"
                 "Offsets that cut rows into sequences, such as [[0, 2, 5]]. Each level starts\n"
                 "at 0, never decreases, and ends at the count of the next or of the rows.",
             .tp_new = create, .tp_getset = properties, .tp_methods = methods},
    .release = release};

/* ---- Vectors with a LoD ---- */

PyObject *py_vector_lod(PyObject *self, void *Py_UNUSED(closure)) {
  pdrt_lod *lod = pdrt_vector_lod(py_handle_of(self));
  if (!lod) Py_RETURN_NONE;
  pdrt_lod_retain(lod);
  return py_adopt(&py_lod_class, lod);
}

PyObject *py_vector_with_lod(PyObject *self, PyObject *lod_object) {
  pdrt_lod *lod = NULL;
  pdrt_vector *view;
  if ((lod_object != Py_None && !py_to_handle(lod_object, &py_lod_class, &lod)) ||
      !py_check(pdrt_vector_with_lod(py_handle_of(self), lod, &view))) {
    return NULL;
  }
  return py_adopt(&py_vector_class, view);
}

PyObject *py_vector_slice_sequences(PyObject *self, PyObject *args, PyObject *kwargs) {
  size_t start, count, level = 0;
  pdrt_vector *view;
  if (!PY_PARSE("O&O&|O&:slice_sequences", PY_NAMES("start", "count", "level"), py_to_size, &start,
                py_to_size, &count, py_to_size, &level) ||
      !py_check(pdrt_vector_slice_sequences(py_handle_of(self), level, start, count, &view))) {
    return NULL;
  }
  return py_adopt(&py_vector_class, view);
}

int py_to_pooling(PyObject *object, void *out_pooling) {
  static const char *const poolings[] = {
      [PDRT_POOL_SUM] = "sum", [PDRT_POOL_MEAN] = "mean", [PDRT_POOL_MAX] = "max", NULL};
  const char *word = py_text(object);
  int index;
  if (!word || !py_choose(word, poolings, "pooling", &index)) return false;
  *(pdrt_pooling *)out_pooling = index;
  return true;
}

static PyObject *pool(PyObject *Py_UNUSED(module), PyObject *args, PyObject *kwargs) {
  pdrt_vector *target, *source;
  pdrt_pooling pooling;
  size_t level = 0;
  pdrt_stream *stream = NULL;
  return py_none_if(PY_PARSE("O&O&O&|O&O&:pool",
                             PY_NAMES("target", "source", "pooling", "level", "stream"),
                             py_to_target, &target, py_to_vector, &source, py_to_pooling, &pooling,
                             py_to_size, &level, py_to_stream, &stream) &&
                    PY_UNLOCKED(pdrt_vector_pool(target, source, level, pooling, stream)));
}

PyMethodDef py_lod_functions[] = {
    {"pool", PY_WITH_KEYWORDS(pool),
     "pool(target, source, pooling, level=0, stream=None)\n--\n\n"
     "Reduces each sequence of the source to one row, by 'sum', 'mean' or 'max'."},
    {NULL}};
