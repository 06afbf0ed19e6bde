/* pdrt.Program. */
#include "loan.h"
#include "lod.h"
#include "operations.h"
#include "scratch.h"

/* The GIL guards all but the handle. */
typedef struct program_object {
  py_handle base;
  PyObject *persistent_names; /* a list */
  size_t runs;                /* in progress, without the GIL */
  bool is_body;               /* of another program */
} program_object;

static PyObject *create(PyTypeObject *Py_UNUSED(type), PyObject *args, PyObject *kwargs) {
  static const char *const modes[] = {
      [PDRT_MODE_PLAN] = "plan", [PDRT_MODE_COLLECT] = "collect", [PDRT_MODE_KEEP] = "keep", NULL};
  PyObject *device_object = Py_None;
  const char *word = "plan";
  pdrt_device *device;
  int mode;
  if (!PY_PARSE("|O$s:Program", PY_NAMES("device", "mode"), &device_object, &word) ||
      !py_choose(word, modes, "mode", &mode) || !py_to_device(device_object, &device)) {
    return NULL;
  }
  pdrt_program_options options = {sizeof options, mode};
  pdrt_program *program;
  if (!py_check(pdrt_program_create(device, &options, &program))) return NULL;
  PyObject *self = py_adopt(&py_program_class, program);
  if (self && !(((program_object *)self)->persistent_names = PyList_New(0))) Py_CLEAR(self);
  return self;
}

static void release(void *program) {
  pdrt_program_release(program);
}

static void destroy(PyObject *self) {
  Py_XDECREF(((program_object *)self)->persistent_names);
  py_handle_free(self);
}

/* ---- Building ---- */

static bool may_change(PyObject *object) {
  const program_object *self = (program_object *)object;
  if (self->is_body) return PY_FAIL(PDRT_INVALID_ARGUMENT, "the program is the body of another");
  return !self->runs || PY_FAIL(PDRT_INVALID_ARGUMENT, "another thread is running the program");
}

/* Makes a call that adds to the program, with the GIL, and gives the method's result. */
#define ADD(self, function, ...) \
  py_none_if(may_change(self) && py_check(function(py_handle_of(self), __VA_ARGS__)))

static PyObject *declare(PyObject *self, PyObject *args, PyObject *kwargs,
                         pdrt_status (*add)(pdrt_program *, const char *, pdrt_type,
                                            const char *)) {
  const char *names, *shape;
  pdrt_type type;
  if (!PY_PARSE("sO&s", PY_NAMES("names", "dtype", "shape"), &names, py_to_type, &type, &shape)) {
    return NULL;
  }
  return ADD(self, add, names, type, shape);
}

static PyObject *input(PyObject *self, PyObject *args, PyObject *kwargs) {
  return declare(self, args, kwargs, pdrt_program_input);
}

static PyObject *variable(PyObject *self, PyObject *args, PyObject *kwargs) {
  return declare(self, args, kwargs, pdrt_program_variable);
}

static PyObject *persistent(PyObject *self, PyObject *names_object) {
  const char *names = py_text(names_object);
  PyObject *spaced = names ? PyObject_CallMethod(names_object, "replace", "ss", ",", " ") : NULL;
  PyObject *each = spaced ? PyUnicode_Split(spaced, NULL, -1) : NULL;
  PyObject *result = each ? ADD(self, pdrt_program_persistent, names) : NULL;
  if (result && PyList_SetSlice(((program_object *)self)->persistent_names, 0, 0, each) < 0) {
    Py_CLEAR(result);
  }
  Py_XDECREF(each);
  Py_XDECREF(spaced);
  return result;
}

static PyObject *scalar(PyObject *self, PyObject *names_object) {
  const char *names = py_text(names_object);
  return names ? ADD(self, pdrt_program_scalar, names) : NULL;
}

static PyObject *fetch(PyObject *self, PyObject *names_object) {
  const char *names = py_text(names_object);
  return names ? ADD(self, pdrt_program_fetch, names) : NULL;
}

static PyObject *reshape(PyObject *self, PyObject *args, PyObject *kwargs) {
  const char *view, *source, *shape;
  if (!PY_PARSE("sss:reshape", PY_NAMES("view", "source", "shape"), &view, &source, &shape)) {
    return NULL;
  }
  return ADD(self, pdrt_program_reshape, view, source, shape);
}

static PyObject *slice_rows(PyObject *self, PyObject *args, PyObject *kwargs) {
  const char *view, *source, *start, *count;
  if (!PY_PARSE("ssss:slice_rows", PY_NAMES("view", "source", "start", "count"), &view, &source,
                &start, &count)) {
    return NULL;
  }
  return ADD(self, pdrt_program_slice_rows, view, source, start, count);
}

static bool read_axis(py_scratch *Py_UNUSED(scratch), PyObject *item, void *out_axis) {
  return py_to_size(item, out_axis);
}

static PyObject *transpose(PyObject *self, PyObject *args, PyObject *kwargs) {
  const char *view, *source;
  PyObject *given;
  if (!PY_PARSE("ssO:transpose", PY_NAMES("view", "source", "axes"), &view, &source, &given)) {
    return NULL;
  }
  py_scratch scratch = {0};
  size_t rank;
  const size_t *axes = py_scratch_map(&scratch, given, sizeof *axes, read_axis, &rank);
  PyObject *result = axes ? ADD(self, pdrt_program_transpose, view, source, axes, rank) : NULL;
  py_scratch_end(&scratch);
  return result;
}

static PyObject *pool(PyObject *self, PyObject *args, PyObject *kwargs) {
  const char *target, *source, *sequences;
  pdrt_pooling pooling;
  size_t level = 0;
  if (!PY_PARSE("sssO&|O&:pool", PY_NAMES("target", "source", "sequences", "pooling", "level"),
                &target, &source, &sequences, py_to_pooling, &pooling, py_to_size, &level)) {
    return NULL;
  }
  return ADD(self, pdrt_program_pool, target, source, sequences, level, pooling);
}

static PyObject *for_each_sequence(PyObject *self, PyObject *args, PyObject *kwargs) {
  program_object *body;
  const char *sequences, *renames = NULL;
  size_t level = 0;
  if (!PY_PARSE("O!s|zO&:for_each_sequence", PY_NAMES("body", "sequences", "renames", "level"),
                &py_program_class.type, &body, &sequences, &renames, py_to_size, &level)) {
    return NULL;
  }
  PyObject *result =
      ADD(self, pdrt_program_for_each_sequence, body->base.handle, renames, sequences, level);
  if (result) body->is_body = true;
  return result;
}

static PyObject *expr(PyObject *self, PyObject *args, PyObject *kwargs) {
  const char *text, *renames = NULL;
  if (!PY_PARSE("s|z:expr", PY_NAMES("text", "renames"), &text, &renames)) return NULL;
  return ADD(self, pdrt_program_expr, text, renames);
}

static PyObject *gather(PyObject *self, PyObject *args, PyObject *kwargs) {
  const char *target, *source, *ids;
  if (!PY_PARSE("sss:gather", PY_NAMES("target", "source", "ids"), &target, &source, &ids)) {
    return NULL;
  }
  return ADD(self, pdrt_program_gather, target, source, ids);
}

static PyObject *matmul(PyObject *self, PyObject *args, PyObject *kwargs) {
  const char *c, *a, *b;
  int transpose_a = false, transpose_b = false;
  double alpha = 1, beta = 0;
  if (!PY_PARSE("sss|$ppdd:matmul",
                PY_NAMES("c", "a", "b", "transpose_a", "transpose_b", "alpha", "beta"), &c, &a, &b,
                &transpose_a, &transpose_b, &alpha, &beta)) {
    return NULL;
  }
  pdrt_matmul_options options = py_matmul_options(transpose_a, transpose_b, alpha, beta);
  return ADD(self, pdrt_program_matmul, c, a, b, &options);
}

static PyObject *uniform(PyObject *self, PyObject *args, PyObject *kwargs) {
  const char *target;
  double low = 0, high = 1;
  if (!PY_PARSE("s|dd:uniform", PY_NAMES("target", "low", "high"), &target, &low, &high)) {
    return NULL;
  }
  return ADD(self, pdrt_program_random, target, pdrt_uniform(low, high));
}

static PyObject *normal(PyObject *self, PyObject *args, PyObject *kwargs) {
  const char *target;
  double mean = 0, deviation = 1;
  if (!PY_PARSE("s|dd:normal", PY_NAMES("target", "mean", "deviation"), &target, &mean,
                &deviation)) {
    return NULL;
  }
  return ADD(self, pdrt_program_random, target, pdrt_normal(mean, deviation));
}

static PyObject *integers(PyObject *self, PyObject *args, PyObject *kwargs) {
  const char *target;
  long long classes;
  if (!PY_PARSE("sL:integers", PY_NAMES("target", "classes"), &target, &classes)) return NULL;
  return ADD(self, pdrt_program_random, target, pdrt_integers(classes));
}

static PyObject *get_generator(PyObject *self, PyObject *Py_UNUSED(unused)) {
  pdrt_generator state;
  if (!PY_UNLOCKED(pdrt_program_get_generator(py_handle_of(self), &state))) return NULL;
  return py_from_generator(state);
}

static PyObject *set_generator(PyObject *self, PyObject *generator) {
  pdrt_generator state;
  return py_none_if(py_to_generator(generator, &state) &&
                    PY_UNLOCKED(pdrt_program_set_generator(py_handle_of(self), state)));
}

/* ---- Running ---- */

typedef struct run_request {
  program_object *program;
  pdrt_scope *scope;
  py_scratch scratch;
  pdrt_binding *scalars;
  size_t count;
} run_request;

static void end_request(run_request *request) {
  request->program->runs--;
  py_scratch_end(&request->scratch);
}

static bool read_scalar(py_scratch *Py_UNUSED(scratch), PyObject *item, void *out_binding) {
  pdrt_binding *binding = out_binding;
  binding->is_scalar = true;
  return PyArg_ParseTuple(item, "sO&", &binding->name, py_to_scalar, &binding->scalar);
}

/* The caller ends the request, also after a failure. */
static bool start_request(PyObject *self, PyObject *scope, PyObject *scalars,
                          run_request *request) {
  *request = (run_request){(program_object *)self};
  request->program->runs++;
  if (!py_to_scope(scope, &request->scope)) return false;
  if (scalars == Py_None) return true;
  request->scalars = py_scratch_pairs(&request->scratch, scalars, sizeof *request->scalars,
                                      read_scalar, &request->count);
  return request->scalars != NULL;
}

static bool check_persistent_is_writable(const run_request *request) {
  PyObject *names = request->program->persistent_names;
  for (Py_ssize_t i = 0; py_has_read_only_loans() && i < PyList_GET_SIZE(names); i++) {
    const char *name = PyUnicode_AsUTF8(PyList_GET_ITEM(names, i));
    pdrt_vector *vector;
    if (!name) return false;
    if (pdrt_scope_find_vector(request->scope, name, &vector) != PDRT_OK) continue;
    bool is_read_only = py_is_read_only(vector);
    pdrt_vector_release(vector);
    if (is_read_only) {
      return PY_FAIL(PDRT_INVALID_ARGUMENT,
                     "'%s' is read-only, so it can be an input but not persistent", name);
    }
  }
  return true;
}

static PyObject *run(PyObject *self, PyObject *args, PyObject *kwargs) {
  PyObject *scope, *scalars = Py_None;
  pdrt_stream *stream = NULL;
  if (!PY_PARSE("O|OO&:run", PY_NAMES("scope", "scalars", "stream"), &scope, &scalars, py_to_stream,
                &stream)) {
    return NULL;
  }
  run_request request;
  bool is_queued = start_request(self, scope, scalars, &request) &&
                   check_persistent_is_writable(&request) &&
                   PY_UNLOCKED(pdrt_program_run(py_handle_of(self), request.scope, request.scalars,
                                                request.count, stream));
  end_request(&request);
  return py_none_if(is_queued);
}

static PyObject *inspect(PyObject *self, PyObject *args, PyObject *kwargs,
                         PyObject *(*report)(run_request *)) {
  PyObject *scope, *scalars = Py_None;
  if (!PY_PARSE("O|O", PY_NAMES("scope", "scalars"), &scope, &scalars)) return NULL;
  run_request request;
  PyObject *result = start_request(self, scope, scalars, &request) ? report(&request) : NULL;
  end_request(&request);
  return result;
}

static PyObject *report_memory(run_request *request) {
  pdrt_program_memory memory = {sizeof memory};
  if (!PY_UNLOCKED(pdrt_program_measure(request->program->base.handle, request->scope,
                                        request->scalars, request->count, &memory))) {
    return NULL;
  }
  return py_record("ProgramMemory",
                   Py_BuildValue("(kkkkk)", memory.keep_bytes, memory.collect_bytes,
                                 memory.plan_bytes, memory.arena_bytes, memory.arena_lower_bound));
}

static pdrt_status write_plan(void *user, char *text, size_t capacity, size_t *out_length) {
  const run_request *request = user;
  return pdrt_program_format_plan(request->program->base.handle, request->scope, request->scalars,
                                  request->count, text, capacity, out_length);
}

static PyObject *report_plan(run_request *request) {
  return py_format(write_plan, request);
}

static PyObject *measure(PyObject *self, PyObject *args, PyObject *kwargs) {
  return inspect(self, args, kwargs, report_memory);
}

static PyObject *format_plan(PyObject *self, PyObject *args, PyObject *kwargs) {
  return inspect(self, args, kwargs, report_plan);
}

static PyMethodDef methods[] = {
    {"input", PY_WITH_KEYWORDS(input),
     "input($self, names, dtype, shape)\n--\n\n"
     "Declares vectors that each run finds in its scope and only reads."},
    {"persistent", persistent, METH_O,
     "persistent($self, names, /)\n--\n\n"
     "Declares vectors of any type and shape that each run finds in its scope and may update."},
    {"scalar", scalar, METH_O,
     "scalar($self, names, /)\n--\n\nDeclares numbers that each run is given."},
    {"variable", PY_WITH_KEYWORDS(variable),
     "variable($self, names, dtype, shape)\n--\n\n"
     "Declares uninitialised variables, for operations that cannot infer their output."},
    {"fetch", fetch, METH_O,
     "fetch($self, names, /)\n--\n\nMakes each run leave these variables in its scope."},
    {"reshape", PY_WITH_KEYWORDS(reshape),
     "reshape($self, view, source, shape)\n--\n\nAdds a view with another shape."},
    {"slice_rows", PY_WITH_KEYWORDS(slice_rows),
     "slice_rows($self, view, source, start, count)\n--\n\n"
     "Adds a view of rows. `start` and `count` are text, written as dimensions are."},
    {"transpose", PY_WITH_KEYWORDS(transpose),
     "transpose($self, view, source, axes)\n--\n\n"
     "Adds a view whose dimension i is the source's axes[i], for expressions and products."},
    {"pool", PY_WITH_KEYWORDS(pool),
     "pool($self, target, source, sequences, pooling, level=0)\n--\n\n"
     "Adds pdrt.pool, by the Lod of the input or persistent vector `sequences`."},
    {"for_each_sequence", PY_WITH_KEYWORDS(for_each_sequence),
     "for_each_sequence($self, body, sequences, renames=None, level=0)\n--\n\n"
     "Adds a run of `body` for each sequence of the vector `sequences`. The body's inputs and\n"
     "persistent vectors are that sequence's rows of this program's. It can no longer change."},
    {"expr", PY_WITH_KEYWORDS(expr),
     "expr($self, text, renames=None)\n--\n\n"
     "Adds an expression. `renames`, such as 'w=w1 g=dw1', maps its names to variables."},
    {"gather", PY_WITH_KEYWORDS(gather),
     "gather($self, target, source, ids)\n--\n\nAdds target[i] = source[ids[i]]."},
    {"matmul", PY_WITH_KEYWORDS(matmul),
     "matmul($self, c, a, b, *, transpose_a=False, transpose_b=False, alpha=1.0, beta=0.0)\n--\n\n"
     "Adds c = alpha * a @ b + beta * c."},
    {"uniform", PY_WITH_KEYWORDS(uniform),
     "uniform($self, target, low=0.0, high=1.0)\n--\n\nAdds Generator.uniform."},
    {"normal", PY_WITH_KEYWORDS(normal),
     "normal($self, target, mean=0.0, deviation=1.0)\n--\n\nAdds Generator.normal."},
    {"integers", PY_WITH_KEYWORDS(integers),
     "integers($self, target, classes)\n--\n\nAdds Generator.integers."},
    {"get_generator", get_generator, METH_NOARGS,
     "get_generator($self)\n--\n\nA copy of its generator, which advances with each run."},
    {"set_generator", set_generator, METH_O,
     "set_generator($self, generator, /)\n--\n\nCopies the state for its next run."},
    {"run", PY_WITH_KEYWORDS(run),
     "run($self, scope, scalars=None, stream=None)\n--\n\n"
     "Queues one run. `scalars` maps each declared scalar to a number."},
    {"measure", PY_WITH_KEYWORDS(measure),
     "measure($self, scope, scalars=None)\n--\n\nThe memory that such a run needs in each mode."},
    {"format_plan", PY_WITH_KEYWORDS(format_plan),
     "format_plan($self, scope, scalars=None)\n--\n\n"
     "A line for each variable, with its place in the arena or why it has none."},
    {NULL}};

py_class py_program_class = {
    .type = {PyVarObject_HEAD_INIT(NULL, 0).tp_name = "pdrt.Program",
             .tp_doc = "Program(device=None, *, mode='plan')\n--\n\n"
                       "Operations over named variables, recorded once and run against a Scope.\n\n"
                       "`names` is one name, or several with spaces between them. A shape is text\n"
                       "such as 'batch, 784'. `mode` is 'plan', 'collect' or 'keep'.",
             .tp_basicsize = sizeof(program_object), .tp_new = create, .tp_dealloc = destroy,
             .tp_methods = methods},
    .release = release,
    .release_may_wait = true};
