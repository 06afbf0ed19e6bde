/* Walks the operations: outputs take allocations from the pool, then what has died joins it. Names
 * need not be unique, so the pool knows an allocation by the index of its first variable. */
#include <pdrt/reuse_pool.h>
#include <stdio.h>
#include <stdlib.h>

#include "plan/usage.h"
#include "plan/variable.h"
#include "plan/workspace.h"

typedef struct pass {
  pdrt_plan_graph graph;
  pdrt_reuse_pool *pool;
  pdrt_plan_usage *usages;
  pdrt_plan_reuse *reuses; /* `allocation` is PDRT_NO_INDEX until the variable is born */
  size_t *tenants;         /* the latest variable in each allocation */
} pass;

static void move_in(pass *self, size_t variable, size_t allocation) {
  self->reuses[variable].allocation = allocation;
  if (allocation != variable) self->reuses[variable].takes_over = self->tenants[allocation];
  self->tenants[allocation] = variable;
}

static bool is_unborn(const pass *self, size_t storage) {
  return self->usages[storage].reason == PDRT_REASON_NONE &&
         self->reuses[storage].allocation == PDRT_NO_INDEX;
}

static pdrt_status try_overwrite(pass *self, size_t operation, pdrt_plan_overwrite pair) {
  if (!pdrt_plan_may_overwrite(&self->graph, self->usages, operation, pair)) return PDRT_OK;
  const pdrt_plan_variable *variables = self->graph.variables;
  size_t storage = self->usages[pair.input].storage, allocation = self->reuses[storage].allocation;
  if (!is_unborn(self, pair.output) || self->tenants[allocation] != storage) return PDRT_OK;
  pdrt_symbolic_size output, input, whole;
  PDRT_TRY(pdrt_plan_variable_size(&variables[pair.output], &output));
  PDRT_TRY(pdrt_plan_variable_size(&variables[pair.input], &input));
  PDRT_TRY(pdrt_plan_variable_size(&variables[storage], &whole));
  if (variables[pair.output].device == variables[storage].device &&
      pdrt_symbolic_size_equal(&output, &input) && pdrt_symbolic_size_equal(&output, &whole)) {
    move_in(self, pair.output, allocation);
  }
  return PDRT_OK;
}

static pdrt_status allocate(pass *self, size_t storage) {
  if (!is_unborn(self, storage)) return PDRT_OK;
  size_t match;
  PDRT_TRY(pdrt_reuse_pool_match(self->pool, &self->graph.variables[storage], &match));
  if (match == PDRT_NO_INDEX) {
    move_in(self, storage, storage);
    return PDRT_OK;
  }
  pdrt_reuse_entry entry;
  PDRT_TRY(pdrt_reuse_pool_entry(self->pool, match, &entry));
  move_in(self, storage, strtoull(entry.name, NULL, 10));
  return pdrt_reuse_pool_erase(self->pool, entry.name);
}

static pdrt_status free_dead(pass *self, size_t operation, const size_t *operands, size_t count) {
  for (size_t i = 0; i < count; i++) {
    size_t storage = self->usages[operands[i]].storage;
    const pdrt_plan_usage *usage = &self->usages[storage];
    if (usage->reason != PDRT_REASON_NONE || usage->last_use != operation) continue;
    size_t allocation = self->reuses[storage].allocation;
    if (self->tenants[allocation] != storage) continue;
    char name[24];
    snprintf(name, sizeof name, "%zu", allocation);
    pdrt_plan_variable freed = self->graph.variables[allocation];
    freed.name = name;
    PDRT_TRY(pdrt_reuse_pool_insert(self->pool, &freed, operation));
  }
  return PDRT_OK;
}

static pdrt_status run(pass *self) {
  pdrt_plan_find_usages(&self->graph, self->usages);
  for (size_t i = 0; i < self->graph.variable_count; i++) {
    self->reuses[i] = (pdrt_plan_reuse){self->usages[i], PDRT_NO_INDEX, PDRT_NO_INDEX};
  }
  PDRT_TRY(pdrt_reuse_pool_create(&self->pool));
  for (size_t index = 0; index < self->graph.operation_count; index++) {
    const pdrt_plan_operation *operation = &self->graph.operations[index];
    for (size_t i = 0; i < operation->overwrite_count; i++) {
      PDRT_TRY(try_overwrite(self, index, operation->overwrites[i]));
    }
    for (size_t i = 0; i < operation->write_count; i++) {
      PDRT_TRY(allocate(self, self->usages[operation->writes[i]].storage));
    }
    PDRT_TRY(free_dead(self, index, operation->reads, operation->read_count));
    PDRT_TRY(free_dead(self, index, operation->writes, operation->write_count));
  }
  return PDRT_OK;
}

pdrt_status pdrt_plan_reuse_allocations(const pdrt_plan_graph *graph, pdrt_plan_reuse *out_reuses) {
  pass self = {0};
  PDRT_TRY(pdrt_plan_graph_read(graph, &self.graph));
  size_t count = self.graph.variable_count;
  if (count) PDRT_REQUIRE(out_reuses);
  pdrt_workspace workspace = {0};
  self.usages = PDRT_WORK_ARRAY(&workspace, pdrt_plan_usage, count);
  self.reuses = PDRT_WORK_ARRAY(&workspace, pdrt_plan_reuse, count);
  self.tenants = PDRT_WORK_ARRAY(&workspace, size_t, count);
  pdrt_status status = workspace.failed ? PDRT_OUT_OF_HOST_MEMORY : run(&self);
  for (size_t i = 0; status == PDRT_OK && i < count; i++) {
    size_t storage = self.usages[i].storage, allocation = self.reuses[storage].allocation;
    out_reuses[i] = self.reuses[i];
    out_reuses[i].allocation = allocation == PDRT_NO_INDEX ? storage : allocation;
  }
  pdrt_reuse_pool_release(self.pool);
  pdrt_workspace_free(&workspace);
  return status;
}
