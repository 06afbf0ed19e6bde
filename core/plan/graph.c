#include "plan/graph.h"

#include "base/error.h"
#include "plan/variable.h"

static pdrt_status check_variable(const pdrt_plan_graph *graph, size_t index) {
  const pdrt_plan_variable *variable = &graph->variables[index];
  PDRT_TRY(pdrt_plan_variable_validate(variable));
  if (!pdrt_plan_is_view(variable)) return PDRT_OK;
  if (variable->view_of >= index) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "%s is a view of variable %zu, which is not before it",
                     pdrt_plan_variable_name(variable), variable->view_of);
  }
  return PDRT_OK;
}

static pdrt_status check_operands(const pdrt_plan_graph *graph, const size_t *operands,
                                  size_t count) {
  if (count) PDRT_REQUIRE(operands);
  for (size_t i = 0; i < count; i++) {
    if (operands[i] < graph->variable_count) continue;
    return pdrt_fail(PDRT_OUT_OF_RANGE, "it names variable %zu of %zu", operands[i],
                     graph->variable_count);
  }
  return PDRT_OK;
}

static bool contains(const size_t *operands, size_t count, size_t variable) {
  for (size_t i = 0; i < count; i++) {
    if (operands[i] == variable) return true;
  }
  return false;
}

static pdrt_status check_operation(const pdrt_plan_graph *graph,
                                   const pdrt_plan_operation *operation) {
  PDRT_TRY(check_operands(graph, operation->reads, operation->read_count));
  PDRT_TRY(check_operands(graph, operation->writes, operation->write_count));
  if (operation->overwrite_count) PDRT_REQUIRE(operation->overwrites);
  for (size_t i = 0; i < operation->overwrite_count; i++) {
    pdrt_plan_overwrite pair = operation->overwrites[i];
    if (!contains(operation->writes, operation->write_count, pair.output) ||
        !contains(operation->reads, operation->read_count, pair.input)) {
      return pdrt_fail(
          PDRT_INVALID_ARGUMENT,
          "to overwrite variable %zu with %zu it must read the one and write the other", pair.input,
          pair.output);
    }
  }
  return PDRT_OK;
}

pdrt_status pdrt_plan_graph_read(const pdrt_plan_graph *given, pdrt_plan_graph *out_graph) {
  if (!given) return pdrt_fail(PDRT_INVALID_ARGUMENT, "the graph is NULL");
  pdrt_plan_graph graph;
  PDRT_TRY(pdrt_options_read("pdrt_plan_graph", given, &graph, sizeof graph));
  if (graph.variable_count) PDRT_REQUIRE(graph.variables);
  if (graph.operation_count) PDRT_REQUIRE(graph.operations);
  for (size_t i = 0; i < graph.variable_count; i++) {
    pdrt_status status = check_variable(&graph, i);
    if (status != PDRT_OK) return pdrt_fail(status, "variable %zu: %s", i, pdrt_last_error());
  }
  for (size_t i = 0; i < graph.operation_count; i++) {
    pdrt_status status = check_operation(&graph, &graph.operations[i]);
    if (status != PDRT_OK) return pdrt_fail(status, "operation %zu: %s", i, pdrt_last_error());
  }
  *out_graph = graph;
  return PDRT_OK;
}
