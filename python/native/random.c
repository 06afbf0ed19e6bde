/* pdrt.Generator. */
#include "operations.h"

typedef struct generator_object {
  PyObject ob_base;
  pdrt_generator state;
} generator_object;

static pdrt_generator *state_of(PyObject *self) {
  return &((generator_object *)self)->state;
}

PyObject *py_from_generator(pdrt_generator state) {
  PyObject *self = PyType_GenericAlloc(&py_generator_type, 0);
  if (self) *state_of(self) = state;
  return self;
}

int py_to_generator(PyObject *object, void *out_state) {
  if (!PyArg_Parse(object, "O!", &py_generator_type, &object)) return false;
  *(pdrt_generator *)out_state = *state_of(object);
  return true;
}

static PyObject *create(PyTypeObject *Py_UNUSED(type), PyObject *args, PyObject *kwargs) {
  pdrt_generator state = {0};
  if (!PY_PARSE("|O&O&:Generator", PY_NAMES("seed", "offset"), py_to_u64, &state.seed, py_to_u64,
                &state.offset)) {
    return NULL;
  }
  return py_from_generator(state);
}

static PyObject *get_seed(PyObject *self, void *Py_UNUSED(closure)) {
  return PyLong_FromUnsignedLongLong(state_of(self)->seed);
}

static PyObject *get_offset(PyObject *self, void *Py_UNUSED(closure)) {
  return PyLong_FromUnsignedLongLong(state_of(self)->offset);
}

static PyObject *represent(PyObject *self) {
  return PyUnicode_FromFormat("pdrt.Generator(%lu, %lu)", state_of(self)->seed,
                              state_of(self)->offset);
}

static PyObject *draw(PyObject *self, PyObject *target, pdrt_distribution distribution,
                      pdrt_stream *stream) {
  pdrt_vector *vector;
  pdrt_generator state = *state_of(self);
  if (!py_to_target(target, &vector) ||
      !PY_UNLOCKED(pdrt_vector_random(vector, &state, distribution, stream))) {
    return NULL;
  }
  *state_of(self) = state;
  return Py_NewRef(target);
}

static PyObject *uniform(PyObject *self, PyObject *args, PyObject *kwargs) {
  PyObject *target;
  double low = 0, high = 1;
  pdrt_stream *stream = NULL;
  if (!PY_PARSE("O|ddO&:uniform", PY_NAMES("target", "low", "high", "stream"), &target, &low, &high,
                py_to_stream, &stream)) {
    return NULL;
  }
  return draw(self, target, pdrt_uniform(low, high), stream);
}

static PyObject *normal(PyObject *self, PyObject *args, PyObject *kwargs) {
  PyObject *target;
  double mean = 0, deviation = 1;
  pdrt_stream *stream = NULL;
  if (!PY_PARSE("O|ddO&:normal", PY_NAMES("target", "mean", "deviation", "stream"), &target, &mean,
                &deviation, py_to_stream, &stream)) {
    return NULL;
  }
  return draw(self, target, pdrt_normal(mean, deviation), stream);
}

static PyObject *integers(PyObject *self, PyObject *args, PyObject *kwargs) {
  PyObject *target;
  long long classes;
  pdrt_stream *stream = NULL;
  if (!PY_PARSE("OL|O&:integers", PY_NAMES("target", "classes", "stream"), &target, &classes,
                py_to_stream, &stream)) {
    return NULL;
  }
  return draw(self, target, pdrt_integers(classes), stream);
}

static PyGetSetDef properties[] = {
    {"seed", get_seed, NULL, "The key of its sequence."},
    {"offset", get_offset, NULL, "The next counter. With the seed, it is the whole state."},
    {NULL}};

static PyMethodDef methods[] = {
    {"uniform", PY_WITH_KEYWORDS(uniform),
     "uniform($self, target, low=0.0, high=1.0, stream=None)\n--\n\n"
     "Fills a float vector with numbers in [low, high), and returns it."},
    {"normal", PY_WITH_KEYWORDS(normal),
     "normal($self, target, mean=0.0, deviation=1.0, stream=None)\n--\n\n"
     "Fills a float vector with normal numbers, and returns it."},
    {"integers", PY_WITH_KEYWORDS(integers),
     "integers($self, target, classes, stream=None)\n--\n\n"
     "Fills an integer or bool vector with numbers in [0, classes), and returns it."},
    {NULL}};

PyTypeObject py_generator_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "pdrt.Generator",
    .tp_doc =
        "Generator(seed=0, offset=0)\n--\n\n"
        "Random numbers that are the same on every device. Give each thread its own.",
    .tp_basicsize = sizeof(generator_object),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = create,
    .tp_repr = represent,
    .tp_getset = properties,
    .tp_methods = methods};
