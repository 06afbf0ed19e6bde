/* pdrt.plan_arena. */
#include "planner.h"

/* A graph's readers find variables by name. */
typedef struct graph_scratch {
  py_scratch scratch;
  PyObject *positions; /* a dict of the variables read so far */
} graph_scratch;

static bool read_position(py_scratch *scratch, PyObject *name, void *out_position) {
  const char *text = py_text(name);
  if (!text) return false;
  PyObject *position = PyDict_GetItem(((graph_scratch *)scratch)->positions, name);
  if (!position) return PY_FAIL(PDRT_NOT_FOUND, "no earlier variable is named '%s'", text);
  return py_to_size(position, out_position);
}

static bool add_position(graph_scratch *self, PyObject *name, const char *text) {
  if (PyDict_GetItem(self->positions, name)) {
    return PY_FAIL(PDRT_ALREADY_EXISTS, "two variables are named '%s'", text);
  }
  PyObject *next =
      py_scratch_keep(&self->scratch, PyLong_FromSsize_t(PyDict_Size(self->positions)));
  return next && PyDict_SetItem(self->positions, name, next) == 0;
}

/* A number, a symbol, or a tuple of a number and symbols. */
static bool read_dimension(py_scratch *Py_UNUSED(scratch), PyObject *item, void *out_dimension) {
  pdrt_plan_dimension *dimension = out_dimension;
  const char **symbols = dimension->symbols;
  dimension->constant = 1;
  if (PyUnicode_Check(item)) return (symbols[0] = py_text(item)) != NULL;
  if (!PyTuple_Check(item)) return PyArg_Parse(item, "l", &dimension->constant);
  return PyArg_ParseTuple(item, "l|ssss;a dimension is a number times up to four symbols",
                          &dimension->constant, &symbols[0], &symbols[1], &symbols[2], &symbols[3]);
}

static bool read_variable(py_scratch *scratch, PyObject *item, void *out_variable) {
  pdrt_plan_variable *variable = out_variable;
  PyObject *name, *shape, *view_of;
  int is_persistent, is_input, is_fetched, is_on_host;
  if (!PyTuple_Check(item)) return PyErr_Format(PyExc_TypeError, "expected a pdrt.PlanVariable");
  if (!PyArg_ParseTuple(item, "UOO&ppppOO&:PlanVariable", &name, &shape, py_to_type,
                        &variable->type, &is_persistent, &is_input, &is_fetched, &is_on_host,
                        &view_of, py_to_u64, &variable->view_offset) ||
      !(variable->name = py_text(name)) ||
      (view_of != Py_None && !read_position(scratch, view_of, &variable->view_of)) ||
      !add_position((graph_scratch *)scratch, name, variable->name)) {
    return false;
  }
  variable->flags = (is_persistent ? PDRT_PLAN_PERSISTENT : 0) | (is_input ? PDRT_PLAN_INPUT : 0) |
                    (is_fetched ? PDRT_PLAN_FETCHED : 0) | (is_on_host ? PDRT_PLAN_ON_HOST : 0) |
                    (view_of != Py_None ? PDRT_PLAN_VIEW : 0);
  variable->kind = shape == Py_None ? PDRT_PLAN_KIND_SHAPELESS : PDRT_PLAN_KIND_SHAPED;
  return shape == Py_None ||
         (variable->dims = py_scratch_map(scratch, shape, sizeof *variable->dims, read_dimension,
                                          &variable->rank));
}

static bool read_overwrite(py_scratch *scratch, PyObject *item, void *out_overwrite) {
  pdrt_plan_overwrite *overwrite = out_overwrite;
  PyObject *pair = py_scratch_keep(scratch, PySequence_Tuple(item)), *output, *input;
  return pair && PyArg_ParseTuple(pair, "OO;an overwrite is (output, input)", &output, &input) &&
         read_position(scratch, output, &overwrite->output) &&
         read_position(scratch, input, &overwrite->input);
}

static bool read_operation(py_scratch *scratch, PyObject *item, void *out_operation) {
  pdrt_plan_operation *operation = out_operation;
  PyObject *fields = py_scratch_keep(scratch, PySequence_Tuple(item));
  PyObject *reads, *writes, *overwrites = NULL;
  int has_sub_block = false;
  if (!fields || !PyArg_ParseTuple(fields, "OO|Op:PlanOperation", &reads, &writes, &overwrites,
                                   &has_sub_block)) {
    return false;
  }
  operation->has_sub_block = has_sub_block;
  return (operation->reads = py_scratch_map(scratch, reads, sizeof(size_t), read_position,
                                            &operation->read_count)) &&
         (operation->writes = py_scratch_map(scratch, writes, sizeof(size_t), read_position,
                                             &operation->write_count)) &&
         (!overwrites ||
          (operation->overwrites = py_scratch_map(scratch, overwrites, sizeof(pdrt_plan_overwrite),
                                                  read_overwrite, &operation->overwrite_count)));
}

static bool read_graph(graph_scratch *self, PyObject *variables, PyObject *operations,
                       pdrt_plan_graph *graph) {
  py_scratch *scratch = &self->scratch;
  return (self->positions = py_scratch_keep(scratch, PyDict_New())) &&
         (graph->variables = py_scratch_map(scratch, variables, sizeof *graph->variables,
                                            read_variable, &graph->variable_count)) &&
         (graph->operations = py_scratch_map(scratch, operations, sizeof *graph->operations,
                                             read_operation, &graph->operation_count));
}

static bool read_symbol(py_scratch *Py_UNUSED(scratch), PyObject *item, void *out_symbol) {
  pdrt_plan_symbol *symbol = out_symbol;
  return PyArg_ParseTuple(item, "sO&", &symbol->name, py_to_u64, &symbol->value);
}

static bool read_symbols(py_scratch *scratch, PyObject *symbols, pdrt_plan_options *options) {
  return symbols == Py_None ||
         (options->symbols = py_scratch_pairs(scratch, symbols, sizeof *options->symbols,
                                              read_symbol, &options->symbol_count));
}

static PyObject *number_if(bool is_known, uint64_t number) {
  return is_known ? PyLong_FromUnsignedLongLong(number) : Py_NewRef(Py_None);
}

static PyObject *describe_placement(const pdrt_plan_graph *graph, size_t index,
                                    const pdrt_plan_placement *placement) {
  const pdrt_plan_usage *usage = &placement->usage;
  bool is_placed = usage->reason == PDRT_REASON_NONE;
  bool is_used = usage->first_use != PDRT_NO_INDEX;
  bool overwrites = is_placed && placement->overwrites != PDRT_NO_INDEX;
  return py_record(
      "Placement",
      Py_BuildValue("(ssNNNNz)", graph->variables[index].name, pdrt_plan_reason_text(usage->reason),
                    number_if(is_placed, placement->offset), number_if(is_placed, placement->bytes),
                    number_if(is_used, usage->first_use), number_if(is_used, usage->last_use),
                    overwrites ? graph->variables[placement->overwrites].name : NULL));
}

static PyObject *plan(py_scratch *scratch, const pdrt_plan_graph *graph,
                      const pdrt_plan_options *options) {
  pdrt_plan_placement *placements =
      py_scratch_array(scratch, graph->variable_count, sizeof *placements);
  pdrt_packing_result result = {sizeof result};
  if (!placements || !PY_UNLOCKED(pdrt_plan_arena(graph, options, placements, &result))) {
    return NULL;
  }
  PyObject *list = PyList_New(0);
  for (size_t i = 0; list && i < graph->variable_count; i++) {
    py_append(&list, describe_placement(graph, i, &placements[i]));
  }
  return py_record("ArenaPlan", Py_BuildValue("(kkN)", result.height, result.lower_bound, list));
}

static PyObject *plan_arena(PyObject *Py_UNUSED(module), PyObject *args, PyObject *kwargs) {
  PyObject *variables, *operations, *symbols = Py_None;
  pdrt_plan_options options = {sizeof options};
  if (!PY_PARSE("OO|O$O&:plan_arena", PY_NAMES("variables", "operations", "symbols", "alignment"),
                &variables, &operations, &symbols, py_to_u64, &options.alignment)) {
    return NULL;
  }
  graph_scratch self = {0};
  pdrt_plan_graph graph = {sizeof graph};
  bool is_read = read_graph(&self, variables, operations, &graph) &&
                 read_symbols(&self.scratch, symbols, &options);
  PyObject *result = is_read ? plan(&self.scratch, &graph, &options) : NULL;
  py_scratch_end(&self.scratch);
  return result;
}

PyMethodDef py_plan_functions[] = {
    {"plan_arena", PY_WITH_KEYWORDS(plan_arena),
     "plan_arena(variables, operations, symbols=None, *, alignment=64)\n--\n\n"
     "Lays the variables of a straight-line program out in one arena, for an executor of your\n"
     "own. `symbols` maps the names in their shapes to values."},
    {NULL}};
