/* Writes each section: the stages that fill the streams it reads, one compute stage for all of its
 * arithmetic (and one more before each indexed load, for the index), then those that drain it. */
#include <string.h>

#include "kernel/compile/draft.h"

static const pdrt_ir_instruction *instruction_at(const plan_draft *draft, uint32_t value) {
  return &draft->code->instructions[value];
}

static bool is_immediate(const pdrt_ir_instruction *instruction) {
  return instruction->opcode == PDRT_IR_CONSTANT || instruction->opcode == PDRT_IR_SCALAR;
}

/* Whether the current section has yet to produce the value. */
static bool is_pending(const plan_draft *draft, uint32_t value) {
  const pdrt_ir_instruction *instruction = instruction_at(draft, value);
  return instruction->level == draft->level && !is_immediate(instruction) &&
         !draft->values[value].ready;
}

/* Marks what it takes to produce `value`. An index of a lower level is read where it lies. */
static void mark_arguments(const plan_draft *draft, uint32_t value, bool *marks) {
  const pdrt_ir_instruction *instruction = instruction_at(draft, value);
  for (unsigned k = 0; k < arity_of(instruction); k++) {
    uint16_t argument = instruction->arguments[k];
    bool is_index = form_of(instruction) == PDRT_IR_FORM_SOURCE || k == 1 ||
                    instruction->opcode == PDRT_IR_COUNT;
    if (is_arithmetic(instruction) || !is_index ||
        instruction_at(draft, argument)->level == draft->level) {
      marks[argument] = true;
    }
  }
}

/* ---- Compute stages ---- */

static void add_output(plan_draft *draft, uint16_t value, uint16_t stream) {
  for (uint32_t i = 0; i < draft->output_count; i++) {
    if (draft->outputs[i].stream == stream) return;
  }
  draft->outputs[draft->output_count++] = (draft_output){value, stream};
}

/* The stream that will hold a value of this level, widened, after the next compute stage. */
static uint16_t hold(plan_draft *draft, uint16_t value) {
  const draft_value *state = &draft->values[value];
  if (state->ready && !is_narrow(draft->plan->streams[state->ready].type)) return state->ready;
  uint16_t stream = pdrt_cpu_draft_stream(draft, value, state->kept ? ROLE_KEPT : ROLE_HELD);
  add_output(draft, value, stream);
  return stream;
}

static void mark_computed(plan_draft *draft) {
  bool *computed = draft->computed;
  memset(computed, 0, draft->code->instruction_count);
  for (uint32_t i = 0; i < draft->output_count; i++) computed[draft->outputs[i].value] = true;
  for (uint32_t i = draft->code->instruction_count; i-- > 0;) {
    computed[i] = computed[i] && is_pending(draft, i);
    if (computed[i]) mark_arguments(draft, i, computed);
  }
}

static bool is_uniform(const plan_draft *draft) {
  for (uint32_t i = 1; i <= draft->node_count; i++) {
    if (draft->nodes[i].kind == NODE_MEMORY) return false;
  }
  return draft->output_count == 1 && draft->plan->streams[draft->outputs[0].stream].written;
}

static void compute_outputs(plan_draft *draft) {
  if (!draft->output_count) return;
  kernel_plan *plan = draft->plan;
  plan_stage stage = {.kind = STAGE_COMPUTE, .compute = {plan->step_count, plan->edge_count}};
  stage.compute.block = draft_is_bytewise(draft) ? plan->block : draft->kernel->isa->block;
  mark_computed(draft);
  pdrt_cpu_draft_lower(draft);
  pdrt_cpu_draft_emit(draft);
  if (draft->level == PDRT_IR_PER_ELEMENT && !plan->first_pass_compute) {
    plan->first_pass_compute = plan->stage_count;
  }
  stage.compute.edge_count = plan->edge_count - stage.compute.first_edge;
  stage.compute.is_uniform = is_uniform(draft);
  pdrt_cpu_draft_add_stage(draft, stage);

  for (uint32_t i = 0; i < draft->output_count; i++) {
    draft_value *state = &draft->values[draft->outputs[i].value];
    uint16_t stream = draft->outputs[i].stream;
    if (stream == state->streams[ROLE_HELD] || stream == state->streams[ROLE_KEPT]) {
      state->ready = stream;
    }
  }
  draft->output_count = 0;
}

/* ---- Sources ---- */

static void hold_index(plan_draft *draft, uint16_t value) {
  if (instruction_at(draft, value)->level == draft->level) hold(draft, value);
}

static plan_index read_index(plan_draft *draft, uint16_t value) {
  const pdrt_ir_instruction *instruction = instruction_at(draft, value);
  plan_index index = {pdrt_cpu_draft_place(draft, value), draft->schedule[value].largest,
                      instruction->type, instruction->level};
  draft_note_read(draft, index.place.stream);
  return index;
}

/* The operand of a kernel's one sink, where that stores its last value, a gather, as it is; else
 * -1. */
static int8_t find_only_store(const plan_draft *draft, uint16_t gather) {
  const pdrt_ir_kernel *code = draft->code;
  const pdrt_ir_instruction *store = instruction_at(draft, gather + 1);
  if (gather + 2u != code->instruction_count || store->opcode != PDRT_IR_STORE ||
      store->arguments[0] != gather || store->level != draft->level ||
      draft->schedule[gather].phase != draft->schedule[gather + 1].phase) {
    return -1;
  }
  pdrt_type stored = code->operand_types[store->slot];
  bool fits =
      stored == code->operand_types[instruction_at(draft, gather)->slot] && stored != PDRT_BOOL;
  return (int8_t)(fits ? store->slot : -1);
}

static void add_source(plan_draft *draft, uint16_t value) {
  const pdrt_ir_instruction *instruction = instruction_at(draft, value);
  const uint16_t *arguments = instruction->arguments;
  plan_stage stage = {.kind = STAGE_COUNT_UP,
                      .stream = pdrt_cpu_draft_stream(draft, value, ROLE_SOURCE),
                      .operand = instruction->slot};
  if (instruction->opcode == PDRT_IR_LOAD) {
    stage.kind = STAGE_FETCH;
  } else if (instruction->opcode == PDRT_IR_LOAD_AT) {
    hold_index(draft, arguments[0]);
    compute_outputs(draft);
    stage.kind = STAGE_GATHER;
    stage.index = read_index(draft, arguments[0]);
    stage.index.only_store = find_only_store(draft, value);
  } else if (instruction->opcode == PDRT_IR_RANDOM) {
    stage.kind = STAGE_RANDOM;
    stage.random.key = pdrt_cpu_draft_place(draft, arguments[0]);
    stage.random.counter = pdrt_cpu_draft_place(draft, arguments[1]);
  }
  pdrt_cpu_draft_add_stage(draft, stage);
  draft->values[value].ready = stage.stream;
}

static void add_local(plan_draft *draft, uint16_t value) {
  bool packed = draft->plan->kind == PLAN_PACKED;
  plan_stage stage = {.kind = packed ? STAGE_SPREAD : STAGE_PICK,
                      .stream = pdrt_cpu_draft_stream(draft, value, ROLE_LOCAL),
                      .source = draft->values[value].ready};
  pdrt_cpu_draft_add_stage(draft, stage);
  draft->values[value].local_ready = true;
}

static void add_sources(plan_draft *draft) {
  for (uint32_t i = 0; i < draft->code->instruction_count; i++) {
    const pdrt_ir_instruction *instruction = instruction_at(draft, i);
    const draft_value *state = &draft->values[i];
    if (!draft->needed[i]) continue;
    if (state->kept && draft->plan->kind == PLAN_KEEPING) {
      uint16_t stream = pdrt_cpu_draft_stream(draft, i, ROLE_KEPT);
      pdrt_cpu_draft_add_stage(draft, (plan_stage){.kind = STAGE_RECALL, .stream = stream});
    } else if (instruction->level == PDRT_IR_PER_ROW && draft->level == PDRT_IR_PER_ELEMENT) {
      if (!state->local_ready) add_local(draft, i);
    } else if (is_pending(draft, i) && form_of(instruction) == PDRT_IR_FORM_SOURCE) {
      add_source(draft, i);
    }
  }
}

/* ---- Sinks and reductions, together called drains ---- */

/* The phase in which an instruction is a drain at the current level, or -1. */
static int64_t drain_phase(const plan_draft *draft, uint32_t value) {
  const pdrt_ir_instruction *instruction = instruction_at(draft, value);
  const schedule_entry *entry = &draft->schedule[value];
  if (is_sink(instruction) && instruction->level == draft->level) return entry->phase;
  bool reduces = form_of(instruction) == PDRT_IR_FORM_ROW && draft->level == PDRT_IR_PER_ELEMENT;
  return reduces && entry->live ? (int64_t)entry->phase - 1 : -1;
}

/* A stream that a store can copy as it is, or 0. Bools in memory have to be made 0 or 1 first. */
static uint16_t storable_stream(const plan_draft *draft, const pdrt_ir_instruction *store) {
  uint16_t value = store->arguments[0];
  uint16_t ready = draft->values[value].ready;
  pdrt_type stored = draft->code->operand_types[store->slot];
  bool fits = ready && instruction_at(draft, value)->level == draft->level &&
              draft->plan->streams[ready].type == stored && stored != PDRT_BOOL;
  return fits ? ready : 0;
}

/* A value that goes to memory in any case is reduced faster from there. */
static bool can_fold(const plan_draft *draft, const pdrt_ir_instruction *reduction) {
  uint16_t value = reduction->arguments[0];
  pdrt_type type = instruction_at(draft, value)->type;
  size_t count = 0;
  const draft_value *state = &draft->values[value];
  bool is_widened = state->ready && is_narrow(draft->plan->streams[state->ready].type);
  return draft->plan->kind != PLAN_PACKED && (is_pending(draft, value) || is_widened) &&
         !state->kept && draft->kernel->isa->find_handlers(reduction->opcode, type, &count);
}

/* Has the machine fold what it computes into lanes, which then stand in for the values. */
static uint16_t request_lanes(plan_draft *draft, uint16_t drain) {
  const pdrt_ir_instruction *instruction = instruction_at(draft, drain);
  plan_stage open = {.kind = STAGE_OPEN_LANES,
                     .stream = pdrt_cpu_draft_stream(draft, drain, ROLE_LANES)};
  open.reduce.reducer = draft->kernel->isa->find_reducer(instruction->opcode, instruction->type);
  pdrt_cpu_draft_add_stage(draft, open);
  add_output(draft, instruction->arguments[0], open.stream);
  return open.stream;
}

/* Asks the compute stage for what a drain reads, and returns the stream of its first argument. */
static uint16_t request_input(plan_draft *draft, uint16_t drain) {
  const pdrt_ir_instruction *instruction = instruction_at(draft, drain);
  uint16_t value = instruction->arguments[0];
  if (instruction->opcode == PDRT_IR_COUNT) {
    hold_index(draft, value);
    return 0;
  }
  if (instruction->opcode == PDRT_IR_STORE_AT) hold_index(draft, instruction->arguments[1]);
  if (form_of(instruction) == PDRT_IR_FORM_SINK) {
    uint16_t storable = storable_stream(draft, instruction);
    if (storable) return storable;
  } else if (instruction_at(draft, value)->level == draft->level) {
    return can_fold(draft, instruction) ? request_lanes(draft, drain) : hold(draft, value);
  }

  uint16_t stream = pdrt_cpu_draft_stream(draft, drain, ROLE_ARGUMENT);
  add_output(draft, value, stream);
  if (instruction->opcode == PDRT_IR_STORE) {
    plan_stage bind = {.kind = STAGE_BIND, .stream = stream, .operand = instruction->slot};
    pdrt_cpu_draft_add_stage(draft, bind);
  }
  return stream;
}

static void describe_reduction(plan_draft *draft, uint16_t drain, plan_stage *stage) {
  const pdrt_ir_instruction *instruction = instruction_at(draft, drain);
  unsigned opcode = instruction->opcode;
  if (is_sink(instruction)) {
    stage->reduce.narrows =
        opcode == PDRT_IR_SEGMENT_SUM && draft->code->operand_types[instruction->slot] == PDRT_F32;
    opcode = opcode - PDRT_IR_SEGMENT_SUM + PDRT_IR_ROW_SUM;
  } else {
    stage->stream = pdrt_cpu_draft_stream(draft, drain, ROLE_SOURCE);
    draft->values[drain].ready = stage->stream;
  }
  pdrt_type given = instruction_at(draft, instruction->arguments[0])->type;
  stage->reduce.is_chunk = instruction->flags & PDRT_IR_CHUNK;
  if (draft->plan->streams[stage->source].fold) {
    stage->kind = STAGE_CLOSE_LANES;
    stage->reduce.is_chunk = false;
    given = instruction->type;
  }
  stage->reduce.reducer = draft->kernel->isa->find_reducer(opcode, given);
}

static void add_drain(plan_draft *draft, uint16_t drain) {
  const pdrt_ir_instruction *instruction = instruction_at(draft, drain);
  plan_stage stage = {
      .kind = STAGE_REDUCE, .source = draft->values[drain].input, .operand = instruction->slot};
  draft_note_read(draft, stage.source);
  if (instruction->opcode == PDRT_IR_STORE) {
    stage.kind = STAGE_WRITE;
    draft->written |= UINT64_C(1) << instruction->slot;
  } else if (instruction->opcode == PDRT_IR_STORE_AT) {
    stage.kind = STAGE_SCATTER;
    stage.index = read_index(draft, instruction->arguments[1]);
  } else if (instruction->opcode == PDRT_IR_COUNT) {
    stage.kind = STAGE_TALLY;
    stage.index = read_index(draft, instruction->arguments[0]);
  } else if (instruction->opcode == PDRT_IR_ROW_FIND) {
    stage.kind = STAGE_FIND;
    stage.index = read_index(draft, instruction->arguments[1]);
    stage.stream = draft->values[drain].ready = pdrt_cpu_draft_stream(draft, drain, ROLE_SOURCE);
  } else {
    describe_reduction(draft, drain, &stage);
  }
  pdrt_cpu_draft_add_stage(draft, stage);
}

/* ---- Sections ---- */

/* Whether the section must produce a value even if none of its drains reads it. */
static bool is_due(const plan_draft *draft, uint32_t value, uint32_t phase) {
  const pdrt_ir_instruction *instruction = instruction_at(draft, value);
  const schedule_entry *entry = &draft->schedule[value];
  if (!is_pending(draft, value) || entry->phase != phase) return false;
  return instruction->opcode == PDRT_IR_LOAD_AT ||
         (entry->exported && draft->level != PDRT_IR_PER_ELEMENT);
}

static void mark_needed(plan_draft *draft, uint32_t phase) {
  bool *needed = draft->needed;
  memset(needed, 0, draft->code->instruction_count);
  for (uint32_t i = draft->code->instruction_count; i-- > 0;) {
    needed[i] |= is_due(draft, i, phase);
    if (drain_phase(draft, i) == phase || (needed[i] && is_pending(draft, i))) {
      mark_arguments(draft, i, needed);
    }
  }
}

/* Marks as kept the costly values that this section computes and a later one would again. */
static void choose_kept(plan_draft *draft, uint32_t phase) {
  bool *later = draft->needed_later;
  memset(later, 0, draft->code->instruction_count);
  for (uint32_t i = draft->code->instruction_count; i-- > 0;) {
    bool pending = later[i] && is_pending(draft, i);
    if (pending && draft->needed[i] && draft->schedule[i].costly_to_redo) {
      draft->values[i].kept = true;
    } else if (pending || drain_phase(draft, i) > phase) {
      mark_arguments(draft, i, later);
    }
  }
}

static void request_outputs(plan_draft *draft, uint32_t phase) {
  for (uint32_t i = 0; i < draft->code->instruction_count; i++) {
    draft_value *state = &draft->values[i];
    bool exported = draft->level != PDRT_IR_PER_ELEMENT && draft->schedule[i].exported &&
                    instruction_at(draft, i)->level == draft->level;
    if (drain_phase(draft, i) == phase) {
      state->input = request_input(draft, i);
    } else if (draft->needed[i] && !is_immediate(instruction_at(draft, i)) &&
               (exported || state->kept)) {
      hold(draft, i);
    }
  }
}

/* Where a row takes several tiles, a section leaves nothing behind but what it keeps. */
static void forget_tile(plan_draft *draft) {
  for (uint32_t i = 0; i < draft->code->instruction_count; i++) {
    draft_value *state = &draft->values[i];
    state->local_ready = false;
    if (instruction_at(draft, i)->level == PDRT_IR_PER_ELEMENT && !state->kept) state->ready = 0;
  }
}

static plan_section add_section(plan_draft *draft, pdrt_ir_level level, uint32_t phase) {
  kernel_plan *plan = draft->plan;
  uint32_t first_stage = plan->stage_count;
  draft->level = level;
  mark_needed(draft, phase);
  if (level == PDRT_IR_PER_ELEMENT && plan->kind != PLAN_WIDE) choose_kept(draft, phase);
  add_sources(draft);
  request_outputs(draft, phase);
  compute_outputs(draft);

  uint32_t first_drain = plan->stage_count;
  bool has_segments = false;
  for (uint32_t i = 0; i < draft->code->instruction_count; i++) {
    if (drain_phase(draft, i) != phase) continue;
    add_drain(draft, i);
    has_segments = form_of(instruction_at(draft, i)) == PDRT_IR_FORM_SEGMENT;
  }
  if (plan->kind != PLAN_PACKED) forget_tile(draft);
  if (has_segments) plan->segments = (plan_section){first_drain, plan->stage_count - first_drain};
  uint32_t end = has_segments ? first_drain : plan->stage_count;
  return (plan_section){first_stage, end - first_stage, level};
}

void pdrt_cpu_draft_sections(plan_draft *draft, uint32_t phase_count) {
  kernel_plan *plan = draft->plan;
  plan->prologue = add_section(draft, PDRT_IR_PER_LAUNCH, 0);
  for (uint32_t phase = 0; phase < phase_count && !draft->failed; phase++) {
    for (pdrt_ir_level level = PDRT_IR_PER_ROW; level <= PDRT_IR_PER_ELEMENT; level++) {
      plan_section section = add_section(draft, level, phase);
      if (!section.stage_count) continue;
      plan->sections[plan->section_count++] = section;
      plan->pass_count += level == PDRT_IR_PER_ELEMENT;
    }
  }
}
