#include "trial.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "mismatch.h"
#include "odd_float_mode.h"
#include "reference/evaluate.h"
#include "reference/value.h"

typedef struct trial_state {
  check_probe *probe;
  const check_subject *subject;
  check_trial trial;
  pdrt_ir_kernel code;
  check_arena arena;
  placement places[PDRT_IR_MAX_OPERANDS];
  size_t offsets_origin;
  uint64_t scalars[PDRT_IR_MAX_SCALARS];
  char circumstances[200];
} trial_state;

typedef struct launch_arguments {
  pdrt_ir_launch launch;
  pdrt_ir_operand operands[PDRT_IR_MAX_OPERANDS];
  uint64_t scalars[PDRT_IR_MAX_SCALARS];
} launch_arguments;

static uint16_t owner_of(const trial_state *state, uint16_t slot) {
  const subject_operand *operand = &state->subject->operands[slot];
  return operand->is_alias ? operand->original : slot;
}

/* Widens the extent of the operand that `access` touches, if it touches one. */
static void measure(trial_state *state, const pdrt_ir_instruction *access) {
  const check_trial *trial = &state->trial;
  bool writes = instruction_is_sink(access);
  if (!writes && access->opcode != PDRT_IR_LOAD && access->opcode != PDRT_IR_LOAD_AT) return;
  uint64_t rows = trial->height;
  if (access->opcode == PDRT_IR_LOAD || access->opcode == PDRT_IR_STORE) {
    rows = access->level == PDRT_IR_PER_LAUNCH ? 1 : trial->rows;
  } else if (pdrt_ir_describe(access->opcode)->form == PDRT_IR_FORM_SEGMENT) {
    rows = trial->segment_count;
  }
  placement *place = &state->places[owner_of(state, access->slot)];
  if (rows > place->rows) place->rows = rows;
  if (access->level == PDRT_IR_PER_ELEMENT && access->opcode != PDRT_IR_COUNT) {
    place->columns = trial->columns;
  }
  place->written |= writes;
}

static void lay_out(trial_state *state) {
  const pdrt_ir_kernel *code = &state->code;
  for (uint32_t slot = 0; slot < code->operand_count; slot++) {
    state->places[slot] = (placement){code->operand_types[slot], .columns = 1};
  }
  for (uint32_t i = 0; i < code->instruction_count; i++) measure(state, &code->instructions[i]);
  for (uint32_t slot = 0; slot < code->operand_count; slot++) {
    if (owner_of(state, slot) == slot) {
      placement_choose(&state->places[slot], state->trial.layout, &state->arena,
                       &state->probe->random);
    } else {
      state->places[slot] = state->places[owner_of(state, slot)];
      state->places[slot].stored = code->operand_types[slot];
      arena_add(&state->arena, 0, 0); /* so that regions keep the numbers of the operands */
    }
  }
  if (state->trial.segment_offsets) {
    size_t bytes = (state->trial.segment_count + 1) * sizeof(int64_t);
    state->offsets_origin = arena_add(&state->arena, bytes, sizeof(int64_t));
  }
}

static void fill_operand(trial_state *state, const placement *place, sampler contents) {
  const check_trial *trial = &state->trial;
  sample_place at = {place->stored,
                     .rows = trial->rows,
                     .columns = trial->columns,
                     .height = trial->height,
                     .bad_indices = trial->bad_indices,
                     .random = &state->probe->random};
  for (at.row = 0; at.row < place->rows; at.row++) {
    for (at.column = 0; at.column < place->columns; at.column++) {
      uint8_t *element = state->arena.before + placement_offset(place, at.row, at.column);
      element_write(place->stored, element, contents(&at));
    }
  }
}

/* The upper half of a 32-bit scalar is not part of it, so it is filled with noise. */
static uint64_t draw_scalar(pdrt_type type, uint64_t *random) {
  uint64_t bits = sample_any(&(sample_place){type, .random = random});
  if (type == PDRT_BOOL) return bits != 0;
  return pdrt_type_size(type) == 8 ? bits : (uint32_t)bits | random_next(random) << 32;
}

static void fill(trial_state *state) {
  const check_trial *trial = &state->trial;
  for (uint32_t slot = 0; slot < state->code.operand_count; slot++) {
    sampler contents = state->subject->operands[slot].contents;
    if (contents) fill_operand(state, &state->places[slot], contents);
  }
  for (uint32_t i = 0; i < state->code.instruction_count; i++) {
    const pdrt_ir_instruction *source = &state->code.instructions[i];
    if (source->opcode != PDRT_IR_SCALAR) continue;
    state->scalars[source->slot] = trial->scalars
                                       ? trial->scalars[source->slot]
                                       : draw_scalar(source->type, &state->probe->random);
  }
  if (trial->segment_offsets) {
    memcpy(state->arena.before + state->offsets_origin, trial->segment_offsets,
           (trial->segment_count + 1) * sizeof(int64_t));
  }
}

/* Points the launch into one of the arena's copies. */
static const pdrt_ir_launch *bind(launch_arguments *arguments, const trial_state *state,
                                  uint8_t *copy, uint64_t *fault) {
  const check_trial *trial = &state->trial;
  for (uint32_t slot = 0; slot < state->code.operand_count; slot++) {
    const placement *place = &state->places[slot];
    arguments->operands[slot] = (pdrt_ir_operand){copy + place->origin, place->row_stride,
                                                  place->column_stride, trial->height};
  }
  memcpy(arguments->scalars, state->scalars, sizeof state->scalars);
  arguments->launch = (pdrt_ir_launch){
      .struct_size = sizeof(pdrt_ir_launch),
      .rows = trial->rows,
      .columns = trial->columns,
      .operands = arguments->operands,
      .scalars = arguments->scalars,
      .segment_count = trial->segment_count,
      .segment_rows = trial->segment_rows,
      .segment_offsets = trial->segment_offsets ? (int64_t *)(copy + state->offsets_origin) : NULL,
      .fault = trial->without_fault_word ? NULL : fault,
  };
  return &arguments->launch;
}

static void describe(trial_state *state) {
  const check_trial *trial = &state->trial;
  FILE *text = fmemopen(state->circumstances, sizeof state->circumstances - 1, "w");
  REQUIRE(text, "the check itself has no memory");
  fprintf(text, "%" PRIu64 " rows by %" PRIu64 " columns, %s", trial->rows, trial->columns,
          layout_name(trial->layout));
  if (trial->height) fprintf(text, ", height %" PRIu64, trial->height);
  if (trial->segment_rows) fprintf(text, ", segments of %" PRIu64 " rows", trial->segment_rows);
  if (trial->segment_offsets) fprintf(text, ", %" PRIu64 " ragged segments", trial->segment_count);
  if (trial->threads) fprintf(text, ", %u threads", trial->threads);
  if (trial->stream_flags) fputs(", an inline stream", text);
  fclose(text);
}

/* Returns whether every byte is exactly as expected. */
static bool run_both(trial_state *state, uint64_t *fault, uint64_t *expected_fault) {
  check_probe *probe = state->probe;
  launch_arguments arguments;
  uint8_t *expected = arena_start_expected(&state->arena);
  REQUIRE(reference_launch(&state->code, bind(&arguments, state, expected, expected_fault)),
          "the check itself has no memory");

  if (state->trial.odd_float_mode) odd_float_mode_enter();
  pdrt_backend_stream *stream = probe_stream(probe, state->trial.stream_flags);
  if (state->trial.threads) MUST(probe, stream_set_threads, stream, state->trial.threads);
  arena_send(&state->arena, probe, stream);
  MUST(probe, kernel_launch, stream, state->subject->compiled,
       bind(&arguments, state, state->arena.on_device, fault));
  explicit_bzero(&arguments, sizeof arguments);
  bool exact = arena_fetch(&state->arena, probe, stream);
  if (state->trial.odd_float_mode) odd_float_mode_leave();
  return exact;
}

static void expect_fault(const trial_state *state, const uint64_t *words, uint64_t expected) {
  REQUIRE(words[0] == expected,
          "the fault word is %" PRId64 ", not %" PRId64 " (-1 is PDRT_IR_NO_FAULT); %s",
          (int64_t)words[0], (int64_t)expected, state->circumstances);
  REQUIRE(words[-1] == 0 && words[1] == 0, "a word beside the fault word was written; %s",
          state->circumstances);
}

void trial_run(check_probe *owner, const check_subject *subject, check_trial trial) {
  check_probe probe = probe_borrow(owner);
  if (!probe.table.host_run) trial.threads = 0;
  if (trial.segment_rows) trial.segment_count = (trial.rows - 1) / trial.segment_rows + 1;
  trial_state state = {&probe, subject, trial, writer_kernel(&subject->writer)};
  describe(&state);
  lay_out(&state);
  arena_allocate(&state.arena, &probe);
  fill(&state);

  uint64_t *fault = (uint64_t *)probe_allocate(&probe, PDRT_MEMORY_PINNED, 3 * sizeof *fault) + 1;
  uint64_t expected_fault = *fault = trial.earlier_fault ? trial.earlier_fault : PDRT_IR_NO_FAULT;
  if (!run_both(&state, fault, &expected_fault)) {
    launch_arguments arguments;
    expect_results(&state.code, bind(&arguments, &state, state.arena.before, NULL), state.places,
                   &state.arena, state.circumstances);
    arena_expect_rest(&state.arena, state.circumstances);
  }
  expect_fault(&state, fault, expected_fault);
  probe_release_all(&probe);
}

void trial_run_layouts(check_probe *probe, const check_subject *subject, check_trial trial,
                       check_layout end) {
  for (trial.layout = LAYOUT_DENSE; trial.layout < end; trial.layout++) {
    trial_run(probe, subject, trial);
  }
}
