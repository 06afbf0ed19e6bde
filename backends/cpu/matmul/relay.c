#include "relay.h"

#include <sched.h>

#define MOST_RUNNERS 16
#define MOST_DEPTH 1024
#define MOST_B_BYTES_PER_RUNNER ((size_t)1 << 20)
#define LEAST_TILES_PER_HANDOVER 16 /* each handover idles the threads for about two */
#define LEAST_DEPTH_PER_ROW 3       /* so that the chains are much smaller than the rows of b */
#define SPINS_BEFORE_YIELDING 2000

/* How many tiles a thread has handed on. */
typedef struct progress {
  _Alignas(2 * PDRT_CPU_LINE_BYTES) atomic_size_t tiles;
} progress;

typedef struct relay {
  pdrt_cpu_product product;
  char *chains; /* of every tile, in order, each in room for a whole one */
  progress runners[MOST_RUNNERS];
} relay;

static size_t count_tiles(const pdrt_cpu_product *product) {
  return divide_up(product->m, PDRT_CPU_TILE_ROWS) *
         divide_up(product->n, product->code->panel_columns);
}

static size_t tile_bytes(const pdrt_cpu_strip_code *code) {
  return PDRT_CPU_TILE_ROWS * code->panel_columns * code->element_bytes;
}

bool pdrt_cpu_relay_suits(const pdrt_cpu_product *product, uint32_t count) {
  if (count < 2 || count > MOST_RUNNERS) return false;
  const size_t element = product->code->element_bytes, depth = divide_up(product->k, count);
  if (product->b.column_step != element || product->c.column_step != element) return false;
  if (depth > MOST_DEPTH || depth < LEAST_DEPTH_PER_ROW * product->m ||
      product->m <= PDRT_CPU_TILE_ROWS) {
    return false;
  }
  size_t tiles = count_tiles(product);
  return product->n <= MOST_B_BYTES_PER_RUNNER / (depth * element) &&
         tiles >= LEAST_TILES_PER_HANDOVER * (size_t)(count - 1) &&
         tiles * tile_bytes(product->code) <= PDRT_CPU_SCRATCH_BYTES;
}

/* Returns how many tiles the runner has handed on, which is at least `tiles`. */
static size_t await(progress *runner, size_t tiles) {
  for (unsigned spins = 0;; spins++) {
    size_t seen = atomic_load_explicit(&runner->tiles, memory_order_acquire);
    if (seen >= tiles) return seen;
    if (spins >= SPINS_BEFORE_YIELDING) sched_yield();
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
  }
}

/* One thread's range of k, and how far it has come. */
typedef struct leg {
  pdrt_cpu_product product;
  progress *before, *own; /* NULL at the two ends of the relay */
  size_t tile, ready;
  pdrt_cpu_strip strip;
} leg;

static void receive_tile(leg *run) {
  if (run->ready <= run->tile) run->ready = await(run->before, run->tile + 1);
  if (run->ready == run->tile + 1) return;
  const size_t bytes = tile_bytes(run->product.code);
  const char *next = run->strip.chains + bytes;
  for (size_t at = 0; at < bytes; at += PDRT_CPU_LINE_BYTES) __builtin_prefetch(next + at);
}

static void run_panel(leg *run, size_t column) {
  const pdrt_cpu_product *product = &run->product;
  const pdrt_cpu_strip_code *code = product->code;
  pdrt_cpu_strip *strip = &run->strip;
  pdrt_cpu_lookahead *next = &strip->next_panel;
  strip->columns = smaller(code->panel_columns, product->n - column);
  strip->b = pdrt_cpu_view_from(product->b, 0, column).address;
  next->address = strip->b + strip->columns * code->element_bytes;
  next->bytes =
      smaller(code->panel_columns, product->n - column - strip->columns) * code->element_bytes;

  for (size_t row = 0; row < product->m; row += PDRT_CPU_TILE_ROWS) {
    strip->rows = smaller(PDRT_CPU_TILE_ROWS, product->m - row);
    strip->a = pdrt_cpu_view_from(product->a, row, 0);
    if (!run->own) strip->c = pdrt_cpu_view_from(product->c, row, column).address;
    if (run->before) receive_tile(run);
    code->multiply(strip);
    run->tile++;
    if (run->own) atomic_store_explicit(&run->own->tiles, run->tile, memory_order_release);

    /* Each tile but the first has prefetched one line of each of the next panel's rows. */
    size_t fetched = strip->b ? 0 : smaller(next->bytes, PDRT_CPU_LINE_BYTES);
    next->address += fetched;
    next->bytes -= fetched;
    strip->b = NULL;
    strip->chains += tile_bytes(code);
  }
}

static void run_leg(void *user, uint32_t index, uint32_t count, void *scratch) {
  relay *shared = user;
  leg run = {
      .product = shared->product,
      .before = index > 0 ? &shared->runners[index - 1] : NULL,
      .own = index + 1 < count ? &shared->runners[index] : NULL,
  };
  pdrt_cpu_product *part = &run.product;
  const size_t start = pdrt_cpu_share_start(part->k, index, count);
  part->k = pdrt_cpu_share_start(part->k, index + 1, count) - start;
  part->a = pdrt_cpu_view_from(part->a, 0, start);
  part->b = pdrt_cpu_view_from(part->b, start, 0);
  run.strip = pdrt_cpu_product_strip(part, scratch, shared->chains);
  run.strip.resume = index > 0;
  run.strip.c = NULL;
  run.strip.next_panel = (pdrt_cpu_lookahead){.runs = part->k, .step = part->b.row_step};
  for (size_t column = 0; column < part->n; column += part->code->panel_columns) {
    run_panel(&run, column);
  }
}

void pdrt_cpu_relay_run(const pdrt_cpu_context *context, const pdrt_cpu_product *product,
                        uint32_t count) {
  relay shared;
  shared.product = *product;
  shared.chains = context->shared;
  for (uint32_t i = 0; i < count; i++) atomic_init(&shared.runners[i].tiles, 0);
  pdrt_cpu_run(context, count, run_leg, &shared);
}
