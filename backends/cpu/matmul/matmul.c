/* Chooses which way round to compute a product, and shares it among threads.  */
#include "matmul.h"

#include "blocks.h"
#include "relay.h"

/* Costs are rough counts of cycles, for a core that does two fused multiply-adds in each. */
#define LEAST_COST_PER_THREAD 6000.0
#define COST_PER_BYTE_READ (1.0 / 16)

PDRT_CPU_DECLARE_PER_ISA(const pdrt_cpu_strip_code, pdrt_cpu_strip_f32);
PDRT_CPU_DECLARE_PER_ISA(const pdrt_cpu_strip_code, pdrt_cpu_strip_f64);
static const pdrt_cpu_strip_code *const f32_code[] = PDRT_CPU_ISA_TABLE(pdrt_cpu_strip_f32);
static const pdrt_cpu_strip_code *const f64_code[] = PDRT_CPU_ISA_TABLE(pdrt_cpu_strip_f64);

/* Into how many parts each dimension is cut. */
typedef struct grid {
  uint32_t batch, rows, columns;
} grid;

typedef struct job {
  pdrt_cpu_product first;
  size_t batch, a_step, b_step, c_step;
  size_t lanes;
  grid parts;
} job;

/* `columns` are the view's. A single one counts as adjacent, whatever the stride. */
static pdrt_cpu_view make_view(const pdrt_backend_matrix *matrix, size_t element, size_t columns,
                               bool flip) {
  size_t stride = matrix->row_stride * element;
  if (matrix->transposed == flip) return (pdrt_cpu_view){matrix->address, stride, element};
  return (pdrt_cpu_view){matrix->address, element, columns == 1 ? element : stride};
}

/* Of `m` rows times `n` columns, which lie along the registers. */
static double compute_cost(size_t lanes, size_t m, size_t n, size_t k, bool transposes_b) {
  double vectors = (double)divide_up(n, lanes);
  double step =
      (double)m * (vectors > 1 ? 0.5 * vectors : 0.65); /* one register is bound by loads */
  if (step < 4) step = 4;                               /* the latency of a chain */
  if (transposes_b) step += 4 * vectors;
  return step * (double)k + (double)m * vectors;
}

/* A narrow c fills the registers better as the transpose of b's transpose times a's. */
static bool should_flip(const pdrt_backend_matmul *product, size_t lanes) {
  size_t m = product->m, n = product->n, k = product->k;
  if (n >= m || n > 2 * lanes) return false;
  double flipped = compute_cost(lanes, n, m, k, !product->a.transposed);
  if (product->c.row_stride != 1) flipped += 2 * (double)m * (double)n;
  return flipped < compute_cost(lanes, m, n, k, product->b.transposed);
}

static job make_job(const pdrt_backend_matmul *product, pdrt_cpu_isa isa) {
  const pdrt_cpu_strip_code *code = (product->type == PDRT_F32 ? f32_code : f64_code)[isa];
  const size_t element = code->element_bytes, lanes = code->lanes;
  const bool flip = should_flip(product, lanes);
  const pdrt_backend_matrix *a = flip ? &product->b : &product->a;
  const pdrt_backend_matrix *b = flip ? &product->a : &product->b;
  const size_t m = flip ? product->n : product->m, n = flip ? product->m : product->n;
  job work = {
      .first = {code, m, n, product->k, product->alpha, product->beta,
                make_view(a, element, product->k, flip), make_view(b, element, n, flip),
                make_view(&product->c, element, n, flip)},
      .batch = product->batch,
      .a_step = a->batch_stride * element,
      .b_step = b->batch_stride * element,
      .c_step = product->c.batch_stride * element,
      .lanes = lanes,
      .parts = {1, 1, 1},
  };
  if (product->k == 0) {
    /* Nothing is read of a or b, whose addresses may be NULL. */
    work.first.a = work.first.b = (pdrt_cpu_view){product->c.address, 0, element};
    work.a_step = work.b_step = 0;
  }
  return work;
}

static double part_cost(const job *work, grid parts) {
  const pdrt_cpu_product *whole = &work->first;
  size_t m = divide_up(whole->m, parts.rows), n = divide_up(whole->n, parts.columns);
  double bytes = (double)(m + n) * (double)whole->k * (double)whole->code->element_bytes;
  double one = compute_cost(work->lanes, m, n, whole->k, false) + bytes * COST_PER_BYTE_READ;
  return one * (double)divide_up(work->batch, parts.batch);
}

/* Ties go to whole matrices and then to whole rows: other work shares arrays that way, so the
 * results stay in the cache of the thread that reads them next. */
static grid choose_grid(const job *work, uint32_t threads) {
  grid best = {1, 1, 1};
  double best_cost = part_cost(work, best);
  double worth = best_cost / LEAST_COST_PER_THREAD;
  if (worth < threads) threads = (uint32_t)worth;
  uint32_t most_batch = work->batch < threads ? (uint32_t)work->batch : threads;
  for (uint32_t batch = most_batch; batch > 0; batch /= 2) {
    uint32_t each = threads / batch;
    for (uint32_t columns = 1; columns <= each; columns++) {
      uint32_t rows = each / columns;
      columns = each / rows; /* skips counts that would leave more threads idle */
      grid parts = {batch, rows, columns};
      double cost = part_cost(work, parts);
      if (cost < best_cost) best = parts, best_cost = cost;
    }
  }
  return best;
}

/* Where a part of `total` starts, if parts are made of whole units. */
static size_t part_start(size_t total, size_t unit, uint32_t index, uint32_t count) {
  size_t start = pdrt_cpu_share_start(divide_up(total, unit), index, count) * unit;
  return start < total ? start : total;
}

static void multiply_batch(const job *work, pdrt_cpu_product product, size_t first, size_t end,
                           void *scratch) {
  const pdrt_cpu_product origin = product;
  for (size_t i = first; i < end; i++) {
    product.a.address = origin.a.address + i * work->a_step;
    product.b.address = origin.b.address + i * work->b_step;
    product.c.address = origin.c.address + i * work->c_step;
    pdrt_cpu_product_compute(&product, scratch);
  }
}

static void multiply_part(void *user, uint32_t index, uint32_t count, void *scratch) {
  const job *work = user;
  if (count == 1 && work->batch == 1) {
    pdrt_cpu_product_compute(&work->first, scratch);
    return;
  }
  pdrt_cpu_product part = work->first;
  const grid parts = work->parts;
  uint32_t across = index % parts.columns, down = index / parts.columns % parts.rows;
  uint32_t along = index / parts.columns / parts.rows;
  size_t row = part_start(part.m, 1, down, parts.rows);
  size_t column = part_start(part.n, work->lanes, across, parts.columns);
  part.m = part_start(part.m, 1, down + 1, parts.rows) - row;
  part.n = part_start(part.n, work->lanes, across + 1, parts.columns) - column;
  if (part.m == 0 || part.n == 0) return;
  part.a = pdrt_cpu_view_from(part.a, row, 0);
  part.b = pdrt_cpu_view_from(part.b, 0, column);
  part.c = pdrt_cpu_view_from(part.c, row, column);
  multiply_batch(work, part, part_start(work->batch, 1, along, parts.batch),
                 part_start(work->batch, 1, along + 1, parts.batch), scratch);
}

/* Spares the smallest products the cost of choosing a grid. */
static bool is_small(const pdrt_backend_matmul *product) {
  return product->batch == 1 && (product->m | product->n | product->k) < 64;
}

void pdrt_cpu_matmul_run(const pdrt_cpu_context *context, const pdrt_backend_matmul *product) {
  job work = make_job(product, context->isa);
  if (!is_small(product)) work.parts = choose_grid(&work, context->threads);
  uint32_t count = work.parts.batch * work.parts.rows * work.parts.columns;
  if (work.batch == 1 && pdrt_cpu_relay_suits(&work.first, count)) {
    pdrt_cpu_relay_run(context, &work.first, count);
    return;
  }
  pdrt_cpu_run(context, count, multiply_part, &work);
}
