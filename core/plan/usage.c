#include "plan/usage.h"

#include <string.h>

#include "base/host_memory.h"

const char *pdrt_plan_reason_text(pdrt_plan_reason reason) {
#define TEXT(reason, text) text,
  static const char *const texts[] = {PDRT_PLAN_REASONS(TEXT)};
#undef TEXT
  return (size_t)reason < PDRT_COUNT_OF(texts) ? texts[reason] : "unknown";
}

static bool is_reserved(const char *name) {
  return name && name[0] == '@' && name[1] && name[strlen(name) - 1] == '@';
}

static pdrt_plan_reason declared_reason(const pdrt_plan_variable *variable) {
  if (variable->flags & PDRT_PLAN_PERSISTENT) return PDRT_REASON_PERSISTENT;
  if (variable->flags & PDRT_PLAN_INPUT) return PDRT_REASON_INPUT;
  if (variable->flags & PDRT_PLAN_FETCHED) return PDRT_REASON_FETCHED;
  if (variable->kind == PDRT_PLAN_KIND_OTHER) return PDRT_REASON_NOT_VECTOR;
  if (variable->kind == PDRT_PLAN_KIND_SHAPELESS) return PDRT_REASON_NO_SHAPE;
  if (is_reserved(variable->name)) return PDRT_REASON_RESERVED_NAME;
  if (variable->flags & PDRT_PLAN_ON_HOST) return PDRT_REASON_ON_HOST;
  return PDRT_REASON_NONE;
}

static void give_reason(pdrt_plan_usage *usage, pdrt_plan_reason reason) {
  if (usage->reason == PDRT_REASON_NONE) usage->reason = reason;
}

static void extend(pdrt_plan_usage *usage, size_t operation) {
  if (usage->first_use == PDRT_NO_INDEX) usage->first_use = operation;
  usage->last_use = operation;
}

static void note_use(const pdrt_plan_graph *graph, pdrt_plan_usage *usages, size_t operation,
                     size_t variable) {
  if (graph->operations[operation].has_sub_block) {
    give_reason(&usages[variable], PDRT_REASON_SUB_BLOCK);
  }
  extend(&usages[variable], operation);
  extend(&usages[usages[variable].storage], operation);
}

static void note_operation(const pdrt_plan_graph *graph, pdrt_plan_usage *usages, size_t index) {
  const pdrt_plan_operation *operation = &graph->operations[index];
  for (size_t i = 0; i < operation->read_count; i++) {
    pdrt_plan_usage *storage = &usages[usages[operation->reads[i]].storage];
    if (storage->first_use == PDRT_NO_INDEX) give_reason(storage, PDRT_REASON_INPUT);
    note_use(graph, usages, index, operation->reads[i]);
  }
  for (size_t i = 0; i < operation->write_count; i++) {
    note_use(graph, usages, index, operation->writes[i]);
  }
}

void pdrt_plan_find_usages(const pdrt_plan_graph *graph, pdrt_plan_usage *out_usages) {
  pdrt_plan_usage *usages = out_usages;
  for (size_t i = 0; i < graph->variable_count; i++) {
    const pdrt_plan_variable *variable = &graph->variables[i];
    size_t storage = pdrt_plan_is_view(variable) ? usages[variable->view_of].storage : i;
    usages[i] = (pdrt_plan_usage){declared_reason(variable), storage, PDRT_NO_INDEX, PDRT_NO_INDEX};
  }
  for (size_t i = 0; i < graph->operation_count; i++) note_operation(graph, usages, i);
  for (size_t i = 0; i < graph->variable_count; i++) {
    if (usages[i].reason != PDRT_REASON_NONE) {
      give_reason(&usages[usages[i].storage], PDRT_REASON_ALIASED);
    }
  }
  for (size_t i = 0; i < graph->variable_count; i++) {
    const pdrt_plan_usage *storage = &usages[usages[i].storage];
    give_reason(&usages[i], storage->reason);
    if (storage->first_use == PDRT_NO_INDEX) give_reason(&usages[i], PDRT_REASON_UNUSED);
  }
}

pdrt_status pdrt_plan_analyze(const pdrt_plan_graph *graph, pdrt_plan_usage *out_usages) {
  pdrt_plan_graph checked;
  PDRT_TRY(pdrt_plan_graph_read(graph, &checked));
  if (!checked.variable_count) return PDRT_OK;
  PDRT_REQUIRE(out_usages);
  pdrt_plan_find_usages(&checked, out_usages);
  return PDRT_OK;
}

/* Whether an operand other than `allowed` lives in `storage`. */
static bool touches(const pdrt_plan_usage *usages, const size_t *operands, size_t count,
                    size_t storage, size_t allowed) {
  for (size_t i = 0; i < count; i++) {
    if (operands[i] != allowed && usages[operands[i]].storage == storage) return true;
  }
  return false;
}

bool pdrt_plan_may_overwrite(const pdrt_plan_graph *graph, const pdrt_plan_usage *usages,
                             size_t operation, pdrt_plan_overwrite pair) {
  const pdrt_plan_operation *step = &graph->operations[operation];
  const pdrt_plan_usage *output = &usages[pair.output];
  size_t storage = usages[pair.input].storage;
  return output->reason == PDRT_REASON_NONE && output->storage == pair.output &&
         output->first_use == operation && usages[storage].reason == PDRT_REASON_NONE &&
         usages[storage].last_use == operation &&
         !touches(usages, step->reads, step->read_count, storage, pair.input) &&
         !touches(usages, step->writes, step->write_count, storage, PDRT_NO_INDEX);
}
