#include "kernel/compile/draft.h"

#include <string.h>

#include "kernel/compile/ranges.h"

static void *allocate_array(plan_draft *draft, size_t count, size_t item_bytes) {
  void *items = draft->failed ? NULL : draft->kernel->host->allocate(count * item_bytes);
  draft->failed = !items;
  return items;
}

static void free_array(const pdrt_backend_host *host, void *items) {
  if (items) host->free(items);
}

/* Returns the array, which may have moved. */
static void *append(plan_draft *draft, void *items, uint32_t *count, size_t *capacity,
                    const void *item, size_t item_bytes) {
  if (*count == *capacity) {
    size_t larger = 2 * *capacity + 16;
    void *moved = allocate_array(draft, larger, item_bytes);
    if (!moved) return items;
    if (items) memcpy(moved, items, *count * item_bytes);
    free_array(draft->kernel->host, items);
    items = moved;
    *capacity = larger;
  }
  memcpy((char *)items + (*count)++ * item_bytes, item, item_bytes);
  return items;
}

void pdrt_cpu_draft_add_stage(plan_draft *draft, plan_stage stage) {
  kernel_plan *plan = draft->plan;
  stage.run = draft->kernel->isa->stages[stage.kind];
  plan->stages =
      append(draft, plan->stages, &plan->stage_count, &draft->stage_capacity, &stage, sizeof stage);
}

void pdrt_cpu_draft_add_step(plan_draft *draft, machine_step step) {
  kernel_plan *plan = draft->plan;
  plan->steps =
      append(draft, plan->steps, &plan->step_count, &draft->step_capacity, &step, sizeof step);
}

void pdrt_cpu_draft_add_edge(plan_draft *draft, uint16_t stream) {
  kernel_plan *plan = draft->plan;
  plan->edges =
      append(draft, plan->edges, &plan->edge_count, &draft->edge_capacity, &stream, sizeof stream);
}

static plan_stream describe_stream(const plan_draft *draft, uint16_t value, stream_role role) {
  const pdrt_ir_instruction *instruction = &draft->code->instructions[value];
  if (role == ROLE_LANES) {
    uint8_t folded = draft->code->instructions[instruction->arguments[0]].type;
    return (plan_stream){.type = folded, .size = sizeof(double), .fold = instruction->opcode};
  }
  bool loads = instruction->opcode == PDRT_IR_LOAD || instruction->opcode == PDRT_IR_LOAD_AT;
  bool stores = instruction->opcode == PDRT_IR_STORE || instruction->opcode == PDRT_IR_STORE_AT;
  bool per_element = role == ROLE_LOCAL || (role == ROLE_ARGUMENT && !stores);

  plan_stream stream = {.type = instruction->type,
                        .level = per_element ? PDRT_IR_PER_ELEMENT : instruction->level,
                        .ragged = role == ROLE_SOURCE || role == ROLE_LOCAL,
                        .kept = role == ROLE_KEPT && draft->plan->kind == PLAN_KEEPING};
  if (role == ROLE_ARGUMENT) {
    stream.type = draft->code->instructions[instruction->arguments[0]].type;
  }
  if (stream.type == PDRT_BOOL) stream.type = PDRT_I32;
  if ((loads && role == ROLE_SOURCE) || stores) {
    stream.type = draft->code->operand_types[instruction->slot];
  }
  if (instruction->opcode == PDRT_IR_STORE) {
    stream.written = UINT64_C(1) << instruction->slot;
    stream.ragged = true;
  }
  stream.size = (uint8_t)pdrt_type_size(stream.type);
  return stream;
}

uint16_t pdrt_cpu_draft_stream(plan_draft *draft, uint16_t value, stream_role role) {
  uint16_t *stream = &draft->values[value].streams[role];
  if (!*stream) {
    *stream = (uint16_t)draft->plan->stream_count++;
    draft->plan->streams[*stream] = describe_stream(draft, value, role);
  }
  return *stream;
}

machine_place pdrt_cpu_draft_place(const plan_draft *draft, uint16_t value) {
  const pdrt_ir_instruction *instruction = &draft->code->instructions[value];
  if (instruction->opcode == PDRT_IR_CONSTANT) {
    return (machine_place){STREAM_CONSTANTS, 0, value * sizeof(uint64_t)};
  }
  if (instruction->opcode == PDRT_IR_SCALAR) {
    return (machine_place){STREAM_SCALARS, 0, instruction->slot * sizeof(uint64_t)};
  }
  return (machine_place){draft->values[value].ready, 0, 0};
}

static void allocate_tables(plan_draft *draft, uint32_t phase_count) {
  kernel_plan *plan = draft->plan;
  size_t count = draft->code->instruction_count;
  size_t nodes = 1 + count * DRAFT_NODES_PER_VALUE;
  plan->streams =
      allocate_array(draft, STREAM_FIRST_VALUE + count * ROLE_COUNT, sizeof *plan->streams);
  plan->sections = allocate_array(draft, 2 * (size_t)phase_count, sizeof *plan->sections);
  /* A plan may have no edges, and its stages still point into the array. */
  draft->edge_capacity = 16;
  plan->edges = allocate_array(draft, draft->edge_capacity, sizeof *plan->edges);
  draft->values = allocate_array(draft, count, sizeof *draft->values);
  draft->needed = allocate_array(draft, count, sizeof(bool));
  draft->computed = allocate_array(draft, count, sizeof(bool));
  draft->needed_later = allocate_array(draft, count, sizeof(bool));
  draft->outputs = allocate_array(draft, count * DRAFT_OUTPUTS_PER_VALUE, sizeof *draft->outputs);
  draft->lowered = allocate_array(draft, count, sizeof *draft->lowered);
  draft->nodes = allocate_array(draft, nodes, sizeof *draft->nodes);
  draft->free_temporaries = allocate_array(draft, nodes, sizeof *draft->free_temporaries);
}

pdrt_status pdrt_cpu_plan_build(const pdrt_cpu_kernel *kernel, const pdrt_ir_kernel *code,
                                const schedule_entry *schedule, uint32_t phase_count,
                                plan_kind kind, kernel_plan *plan) {
  plan_draft draft = {.kernel = kernel, .code = code, .schedule = schedule, .plan = plan};
  plan->kind = kind;
  plan->is_bytewise = pdrt_cpu_is_bytewise(code, schedule, kind == PLAN_WIDE);
  plan->block = kernel->isa->block * (plan->is_bytewise ? sizeof(uint32_t) : 1);
  plan->stream_count = STREAM_FIRST_VALUE;
  allocate_tables(&draft, phase_count);
  if (!draft.failed) pdrt_cpu_draft_sections(&draft, phase_count);
  if (!draft.failed) pdrt_cpu_plan_lay_out(plan, kernel->isa->block);

  void *tables[] = {draft.values,  draft.needed,  draft.computed, draft.needed_later,
                    draft.outputs, draft.lowered, draft.nodes,    draft.free_temporaries};
  for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) free_array(kernel->host, tables[i]);
  return draft.failed ? PDRT_OUT_OF_HOST_MEMORY : PDRT_OK;
}

void pdrt_cpu_plan_release(const pdrt_backend_host *host, kernel_plan *plan) {
  void *tables[] = {plan->streams, plan->stages, plan->sections, plan->steps, plan->edges};
  for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) free_array(host, tables[i]);
}
