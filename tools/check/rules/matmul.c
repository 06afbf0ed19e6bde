#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "arena.h"
#include "odd_float_mode.h"
#include "reference/product.h"
#include "reference/value.h"
#include "rule.h"
#include "samples.h"

enum { A, B, C, MATRICES };

typedef struct product_trial {
  pdrt_type type;
  uint64_t m, n, k;
  double alpha, beta;
  uint64_t extra_products; /* in the batch, after the first */
  bool transposed[MATRICES];
  bool broadcast[MATRICES];
  uint64_t padding; /* elements before the first row, and after each row and matrix */
  sampler contents; /* NULL means sample_moderate */
  uint32_t stream_flags;
  uint32_t threads;
  bool odd_float_mode;
} product_trial;

/* A matrix as it lies in memory, where a transposed one has its columns as lines. */
typedef struct matrix_place {
  size_t origin;
  uint64_t count, lines, length;
  uint64_t row_stride, batch_stride;
} matrix_place;

static matrix_place place_matrix(const product_trial *trial, int which, check_arena *arena) {
  uint64_t rows = which == B ? trial->k : trial->m;
  uint64_t columns = which == A ? trial->k : trial->n;
  matrix_place place = {.count = trial->broadcast[which] ? 1 : 1 + trial->extra_products,
                        .lines = trial->transposed[which] ? columns : rows,
                        .length = trial->transposed[which] ? rows : columns};
  place.row_stride = place.length + trial->padding;
  uint64_t span = place.lines * place.row_stride + trial->padding;
  place.batch_stride = trial->broadcast[which] ? 0 : span;
  size_t size = pdrt_type_size(trial->type);
  place.origin = arena_add(arena, place.count * span * size, trial->padding * size);
  return place;
}

static uint64_t element_count(const matrix_place *place) {
  return place->count * place->lines * place->length;
}

static size_t element_offset(const matrix_place *place, pdrt_type type, uint64_t number) {
  uint64_t line = number / place->length;
  uint64_t index = line / place->lines * place->batch_stride +
                   line % place->lines * place->row_stride + number % place->length;
  return place->origin + index * pdrt_type_size(type);
}

static uint64_t sample_nan(const sample_place *place) {
  return value_from_real(place->stored, NAN);
}

static void fill_matrix(check_probe *probe, const product_trial *trial, int which,
                        const matrix_place *place, uint8_t *bytes) {
  sampler contents = trial->contents ? trial->contents : sample_moderate;
  if (which == C && trial->beta == 0) contents = sample_nan;
  sample_place at = {trial->type, .row = which, .random = &probe->random};
  for (uint64_t i = 0; i < element_count(place); i++) {
    element_write(trial->type, bytes + element_offset(place, trial->type, i), contents(&at));
  }
}

static pdrt_backend_matmul bind(const product_trial *trial, const matrix_place *places,
                                uint8_t *copy) {
  pdrt_backend_matrix bound[MATRICES];
  for (int i = 0; i < MATRICES; i++) {
    bound[i] = (pdrt_backend_matrix){copy + places[i].origin, places[i].row_stride,
                                     places[i].batch_stride, trial->transposed[i]};
  }
  return (pdrt_backend_matmul){sizeof(pdrt_backend_matmul),
                               trial->type,
                               1 + trial->extra_products,
                               trial->m,
                               trial->n,
                               trial->k,
                               trial->alpha,
                               trial->beta,
                               bound[A],
                               bound[B],
                               bound[C]};
}

static void expect_product(const product_trial *trial, const matrix_place *result,
                           const check_arena *arena) {
  char circumstances[200];
  snprintf(circumstances, sizeof circumstances,
           "%s, m %" PRIu64 ", n %" PRIu64 ", k %" PRIu64 ", alpha %g, beta %g, padding %" PRIu64
           "%s%s",
           pdrt_type_name(trial->type), trial->m, trial->n, trial->k, trial->alpha, trial->beta,
           trial->padding, trial->transposed[A] ? ", a transposed" : "",
           trial->transposed[B] ? ", b transposed" : "");
  for (uint64_t i = 0; i < element_count(result); i++) {
    size_t offset = element_offset(result, trial->type, i);
    REQUIRE(arena_accept(arena, offset, trial->type, 0),
            "(%" PRIu64 ", %" PRIu64 ") of product %" PRIu64 " is %s, not %s; %s",
            i / trial->n % trial->m, i % trial->n, i / trial->n / trial->m,
            element_format(trial->type, arena->actual + offset).text,
            element_format(trial->type, arena->expected + offset).text, circumstances);
  }
  arena_expect_rest(arena, circumstances);
}

static void run_product(check_probe *owner, const product_trial *trial) {
  check_probe probe = probe_borrow(owner);
  check_arena arena = {0};
  matrix_place places[MATRICES];
  for (int i = 0; i < MATRICES; i++) places[i] = place_matrix(trial, i, &arena);
  arena_allocate(&arena, &probe);
  for (int i = 0; i < MATRICES; i++) fill_matrix(&probe, trial, i, &places[i], arena.before);
  pdrt_backend_matmul product = bind(trial, places, arena_start_expected(&arena));
  reference_matmul(&product);

  product = bind(trial, places, arena.on_device);
  if (trial->odd_float_mode) odd_float_mode_enter();
  pdrt_backend_stream *stream = probe_stream(&probe, trial->stream_flags);
  if (trial->threads && probe.table.host_run) {
    MUST(&probe, stream_set_threads, stream, trial->threads);
  }
  arena_send(&arena, &probe, stream);
  pdrt_status status = CALL(&probe, matmul, stream, &product);
  if (status == PDRT_UNSUPPORTED) skip_unsupported();
  expect_status("matmul", status, PDRT_OK);
  explicit_bzero(&product, sizeof product);
  bool exact = arena_fetch(&arena, &probe, stream);
  if (trial->odd_float_mode) odd_float_mode_leave();

  if (!exact) expect_product(trial, &places[C], &arena);
  probe_release_all(&probe);
}

static void run_both_types(check_probe *probe, product_trial trial) {
  for (trial.type = PDRT_F32; trial.type <= PDRT_F64; trial.type++) run_product(probe, &trial);
}

static void chains_run_in_order(check_probe *probe) {
  static const uint64_t shapes[][3] = {{1, 1, 1},    {2, 3, 4},    {1, 70, 33},   {70, 1, 33},
                                       {7, 17, 600}, {32, 64, 16}, {131, 133, 5}, {1, 1, 5000}};
  for (size_t i = 0; i < COUNT_OF(shapes); i++) {
    run_both_types(probe,
                   (product_trial){.m = shapes[i][0], shapes[i][1], shapes[i][2], .alpha = 1});
  }
  run_product(probe, &(product_trial){PDRT_F32, 50, 100, 300, .alpha = 1, .threads = 3});
}

static void any_layout_works(check_probe *probe) {
  for (int choice = 0; choice < 8; choice++) {
    run_both_types(probe, (product_trial){.m = 13,
                                          37,
                                          21,
                                          .alpha = 1,
                                          .beta = 1,
                                          .transposed = {choice & 1, choice & 2},
                                          .padding = choice & 4 ? 3 : 0});
  }
}

static void batches_have_strides(check_probe *probe) {
  for (int choice = 0; choice < 4; choice++) {
    run_both_types(probe, (product_trial){.m = 5,
                                          19,
                                          7,
                                          .alpha = 1,
                                          .extra_products = 4,
                                          .broadcast = {choice & 1, choice & 2},
                                          .transposed = {choice == 2, choice == 1},
                                          .padding = choice});
  }
}

static void result_is_scaled_once(check_probe *probe) {
  static const double factors[][2] = {{0.3F, 0}, {1, 0.7F}, {-1.1F, -0.3F}, {0, 2}, {-1, -0.0}};
  static const uint64_t depths[] = {0, 9, 300};
  for (size_t i = 0; i < COUNT_OF(factors); i++) {
    for (size_t k = 0; k < COUNT_OF(depths); k++) {
      run_both_types(probe, (product_trial){.m = 7, 18, depths[k], factors[i][0], factors[i][1]});
    }
  }
}

/* Each product underflows to -0, and so does the chain, unless a padded term of +0 is added. The
 * sample's row says which matrix it is for. */
static uint64_t sample_vanishing(const sample_place *place) {
  const uint64_t least_subnormal = 1;
  uint64_t minus = value_from_real(place->stored, -0.0);
  return place->row == C ? minus : least_subnormal | (place->row == A ? minus : 0);
}

static void special_values_are_kept(check_probe *probe) {
  for (uint64_t k = 1; k <= 3; k++) {
    run_both_types(probe, (product_trial){.m = 40, 41, k, 1, 1, .contents = sample_any});
    run_both_types(probe,
                   (product_trial){.m = 7, 18, 8 * k - 5, 1, 1, .contents = sample_vanishing});
  }
  run_both_types(probe, (product_trial){.m = 20, 21, 2, 0, 1, .contents = sample_any});
}

static void caller_mode_does_not_matter(check_probe *probe) {
  product_trial trial = {.m = 40, 41, 2, 1, 1, .contents = sample_any, .odd_float_mode = true};
  run_both_types(probe, trial);
  trial.stream_flags = PDRT_BACKEND_STREAM_INLINE;
  if (probe->info.inline_streams) run_both_types(probe, trial);
}

const check_rule matmul_rules[] = {
    {"matmul.chain", "Each result is one chain of fused multiply-adds, and beta 0 does not read c",
     chains_run_in_order, NEEDS_MATMUL},
    {"matmul.layout", "Matrices may be transposed, padded and unaligned", any_layout_works,
     NEEDS_MATMUL},
    {"matmul.batch", "Each matrix has a batch stride, and 0 broadcasts", batches_have_strides,
     NEEDS_MATMUL},
    {"matmul.scale", "The result is fma(alpha, chain, beta * c), also where k is 0",
     result_is_scaled_once, NEEDS_MATMUL},
    {"matmul.special", "Zeros, subnormals, infinities and NaN pass, and the chain is not padded",
     special_values_are_kept, NEEDS_MATMUL},
    {"matmul.float_mode", "The caller's floating-point mode changes nothing, and is kept",
     caller_mode_does_not_matter, NEEDS_MATMUL},
    {NULL},
};
