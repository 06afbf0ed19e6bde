#include "cpu/kernel/comparison.h"

#include <inttypes.h>
#include <math.h>
#include <stdalign.h>

#include <pdrt/kernel_math.h>

#include "cpu/host.h"
#include "reference/evaluate.h"
#include "reference/value.h"

#define GUARD_ELEMENTS 19

/* An operand's memory, with its guards and the gaps between its elements. */
typedef struct region {
  pdrt_type type;
  size_t count, origin; /* in elements */
  int64_t row_stride, column_stride;
  char *initial, *expected, *actual;
} region;

static void *allocate(size_t bytes) {
  void *memory = bytes ? calloc(1, bytes) : NULL;
  if (!memory) fail_test("no memory for %zu bytes", bytes);
  return memory;
}

comparison *comparison_create(uint64_t seed, uint64_t rows, uint64_t columns) {
  comparison *test = allocate(sizeof *test);
  test->launch = (pdrt_ir_launch){sizeof(pdrt_ir_launch), rows, columns};
  test->seed = test->random = seed;
  return test;
}

uint16_t comparison_operand(comparison *test, pdrt_type stored, operand_setup setup) {
  uint16_t slot = writer_operand(&test->writer, stored);
  test->operands[slot] = setup;
  return slot;
}

writer_value comparison_input(comparison *test, pdrt_type stored, pdrt_ir_level level) {
  operand_setup setup = {.has_one_column = level != PDRT_IR_PER_ELEMENT, .is_tame = true};
  return writer_load(&test->writer, comparison_operand(test, stored, setup), level);
}

void comparison_output(comparison *test, writer_value value, pdrt_ir_level level) {
  operand_setup setup = {.has_one_column = level != PDRT_IR_PER_ELEMENT};
  uint16_t slot = comparison_operand(test, test->writer.instructions[value].type, setup);
  writer_store(&test->writer, slot, level, value);
}

uint64_t comparison_sample(comparison *test, pdrt_type stored, operand_setup setup) {
  static const double specials[] = {0.0, -0.0, 1, -1, INFINITY, -INFINITY, NAN, 1e-40, 3e38, 0.5};
  uint64_t bits = test_random(&test->random);
  bool is_wild = !setup.is_tame && bits % 61 == 0;
  bits = bits >> 8 | bits << 56;
  if (!pdrt_type_is_float(stored)) {
    if (is_wild) return bits;
    if (stored == PDRT_BOOL) return bits % 2 * (bits >> 8);
    return setup.bound ? bits % setup.bound : bits % 41 - 20;
  }
  double real = ldexp((double)(int64_t)(bits << 8), (int)(bits % 8) - 67);
  if (is_wild) real = specials[bits % COUNT_OF(specials)];
  if (stored == PDRT_F16) return pdrt_math_f16_from_f32((float)real);
  if (stored == PDRT_BF16) return pdrt_math_bf16_from_f32((float)real);
  return value_from_real(stored, real);
}

static void choose_strides(operand_layout layout, int64_t rows, int64_t columns, region *memory) {
  const int64_t strides[LAYOUT_COUNT][2] = {[LAYOUT_DENSE] = {columns, 1},
                                            [LAYOUT_PADDED] = {columns + 3, 1},
                                            [LAYOUT_STRIDED] = {2 * columns + 1, 2},
                                            [LAYOUT_REVERSED] = {-columns, -1},
                                            [LAYOUT_TRANSPOSED] = {1, rows},
                                            [LAYOUT_ONE_ROW] = {0, 1},
                                            [LAYOUT_ONE_COLUMN] = {1, 0},
                                            [LAYOUT_ONE_ELEMENT] = {0, 0}};
  memory->row_stride = strides[layout][0];
  memory->column_stride = strides[layout][1];
  memory->count =
      llabs((rows - 1) * memory->row_stride + (columns - 1) * memory->column_stride) + 1;
  memory->origin = layout == LAYOUT_REVERSED ? memory->count - 1 : 0;
}

/* Some operands end where their allocation does, so that a sanitizer sees a read past the end. */
static region make_region(comparison *test, uint32_t slot) {
  operand_setup setup = test->operands[slot];
  region memory = {.type = test->writer.operand_types[slot]};
  choose_strides(setup.layout, (int64_t)(setup.height ? setup.height : test->launch.rows),
                 setup.has_one_column ? 1 : (int64_t)test->launch.columns, &memory);
  size_t before = test_random_below(&test->random, GUARD_ELEMENTS);
  memory.origin += before;
  memory.count += before + (test_random_below(&test->random, 4) ? GUARD_ELEMENTS : 0);

  size_t size = pdrt_type_size(memory.type);
  memory.initial = allocate(memory.count * size);
  memory.expected = allocate(memory.count * size);
  memory.actual = allocate(memory.count * size);
  for (size_t i = 0; i < memory.count; i++) {
    element_write(memory.type, memory.initial + i * size,
                  comparison_sample(test, memory.type, setup));
  }
  return memory;
}

/* Resets the expected or the actual memory, and points the operands at it. */
static void bind_operands(const comparison *test, const region *regions, bool is_expected,
                          pdrt_ir_operand *operands) {
  for (uint32_t slot = 0; slot < test->writer.operand_count; slot++) {
    const operand_setup *setup = &test->operands[slot];
    const region *memory = &regions[setup->twin ? setup->twin - 1u : slot];
    size_t size = pdrt_type_size(memory->type);
    char *start = is_expected ? memory->expected : memory->actual;
    if (!start) fail_test("operand %u is the twin of none", slot);
    memcpy(start, memory->initial, memory->count * size);
    operands[slot] = (pdrt_ir_operand){start + memory->origin * size, memory->row_stride,
                                       memory->column_stride, setup->height};
  }
}

static void compare_region(const comparison *test, const region *memory, uint32_t slot,
                           pdrt_cpu_isa isa, uint32_t threads) {
  size_t size = pdrt_type_size(memory->type);
  if (memcmp(memory->expected, memory->actual, memory->count * size) == 0) return;
  for (size_t i = 0; i < memory->count; i++) {
    const char *expected = memory->expected + i * size;
    const char *actual = memory->actual + i * size;
    if (elements_agree(memory->type, expected, actual, 0)) continue;
    fail_test("seed %" PRIu64 ", %" PRIu64 " by %" PRIu64
              ", %s, %u threads: element %td of operand %u is %" PRIx64 ", not %" PRIx64,
              test->seed, test->launch.rows, test->launch.columns, pdrt_cpu_isa_name(isa), threads,
              (ptrdiff_t)(i - memory->origin), slot, element_read(memory->type, actual),
              element_read(memory->type, expected));
  }
}

const pdrt_cpu_context *comparison_context(uint32_t threads) {
  static pdrt_cpu_team team = {.processors = 2};
  static alignas(64) char scratch[PDRT_CPU_SCRATCH_BYTES];
  static pdrt_cpu_context context = {.team = &team, .scratch = scratch};
  context.threads = threads;
  return &context;
}

pdrt_cpu_kernel *comparison_compile(const kernel_writer *writer, pdrt_cpu_isa isa) {
  static test_host host;
  host = test_host_make();
  pdrt_ir_kernel code = writer_kernel(writer);
  pdrt_cpu_kernel *kernel = NULL;
  assert_ok(pdrt_ir_verify(&code));
  assert_ok(pdrt_cpu_kernel_compile(&host.base, isa, &code, &kernel));
  return kernel;
}

void comparison_finish(comparison *test) {
  static const uint32_t thread_counts[] = {1, 2, 7};
  region regions[PDRT_IR_MAX_OPERANDS] = {0};
  pdrt_ir_operand operands[PDRT_IR_MAX_OPERANDS];
  pdrt_ir_kernel code = writer_kernel(&test->writer);
  assert_ok(pdrt_ir_verify(&code));
  for (uint32_t slot = 0; slot < code.operand_count; slot++) {
    regions[slot] = make_region(test, slot);
  }

  uint64_t fault = PDRT_IR_NO_FAULT;
  pdrt_ir_launch launch = test->launch;
  launch.operands = operands;
  launch.scalars = test->scalars;
  launch.fault = &fault;
  bind_operands(test, regions, true, operands);
  assert_true(reference_launch(&code, &launch));
  uint64_t expected_fault = fault;

  for (pdrt_cpu_isa isa = PDRT_CPU_BASELINE; isa <= pdrt_cpu_isa_choose(NULL); isa++) {
    pdrt_cpu_kernel *kernel = comparison_compile(&test->writer, isa);
    for (size_t i = 0; i < COUNT_OF(thread_counts); i++) {
      fault = PDRT_IR_NO_FAULT;
      bind_operands(test, regions, false, operands);
      pdrt_cpu_kernel_run(kernel, comparison_context(thread_counts[i]), &launch);
      for (uint32_t slot = 0; slot < code.operand_count; slot++) {
        compare_region(test, &regions[slot], slot, isa, thread_counts[i]);
      }
      if (fault != expected_fault) {
        fail_test("seed %" PRIu64 ": the fault is at %" PRIu64 ", not %" PRIu64, test->seed, fault,
                  expected_fault);
      }
    }
    pdrt_cpu_kernel_release(kernel);
  }
  for (uint32_t slot = 0; slot < code.operand_count; slot++) {
    free(regions[slot].initial);
    free(regions[slot].expected);
    free(regions[slot].actual);
  }
  free(test);
}
