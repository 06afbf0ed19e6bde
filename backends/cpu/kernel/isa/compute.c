/* The stage that runs the machine, and this instruction set's table. */
#include "kernel/isa/handler.h"

#define MOST_PREFETCHED 16
#define BLOCK_LINES (BLOCK_POSITIONS * sizeof(uint32_t) / CACHE_LINE)

static inline void run_block(const machine_step *step, char *const *streams, size_t position) {
  const simd_i32 zero = {0};
  do {
    step = run_step(step, streams, position, zero, zero, zero, zero, zero, zero, zero, zero);
  } while (step);
}

/* The next address to ask for in each array, and how far it moves for a line of the block. */
typedef struct prefetch_list {
  uintptr_t next[MOST_PREFETCHED];
  size_t steps[MOST_PREFETCHED];
  size_t count;
} prefetch_list;

static void list_prefetches(const plan_stage *stage, const kernel_worker *worker,
                            prefetch_list *list) {
  const uint16_t *edges = worker->plan->edges + stage->compute.first_edge;
  list->count = 0;
  for (size_t i = 0; i < stage->compute.edge_count && list->count < MOST_PREFETCHED; i++) {
    const plan_stream *stream = worker_stream(worker, edges[i]);
    const char *start = worker->streams[edges[i]];
    /* What is stored in place is listed already, as a load. */
    uint64_t unwanted = worker->mode.uncached | ~worker->write_only;
    if (start == worker_buffer(worker, edges[i]) || (stream->written & unwanted)) continue;
    list->next[list->count] = (uintptr_t)start + worker->lookahead * stream->size;
    list->steps[list->count++] = stage->compute.block * stream->size / BLOCK_LINES;
  }
}

/* For operands that come from main memory. One handler's loads serve many arrays in turn, which the
 * processor's own prefetcher cannot follow. Memory delivers most when the arrays take turns line by
 * line, as they would in a plain loop. */
SIMD_OUTLINED void run_blocks_prefetching(const plan_stage *stage, const kernel_worker *worker,
                                          size_t end) {
  prefetch_list list;
  list_prefetches(stage, worker, &list);
  for (size_t position = 0; position < end; position += stage->compute.block) {
    PDRT_MATH_UNROLL
    for (size_t turn = 0; turn < BLOCK_LINES; turn++) {
      for (size_t i = 0; i < list.count; i++) {
        const char *line = (const char *)(list.next[i] + turn * list.steps[i]);
        __builtin_prefetch(line);
        if (list.steps[i] > CACHE_LINE) __builtin_prefetch(line + CACHE_LINE);
      }
    }
    for (size_t i = 0; i < list.count; i++) list.next[i] += list.steps[i] * BLOCK_LINES;
    run_block(worker->plan->steps + stage->compute.first_step, worker->streams, position);
  }
}

/* Copies `bytes`, and adds zeros up to `padded`. The two sides are the same or apart. */
static inline void copy_padded(char *target, const char *source, size_t bytes, size_t padded) {
  size_t done = bytes - bytes % SIMD_BYTES;
  for (size_t i = 0; target != source && i < done; i += SIMD_BYTES) {
    simd_store_i32(target + i, simd_load_i32(source + i));
  }
  simd_i32 last = (simd_i32)simd_load_bytes(source + done, bytes - done);
  for (; done < padded; done += SIMD_BYTES) {
    simd_store_i32(target + done, last);
    last = (simd_i32){0};
  }
}

/* Runs the block that the tile ends in. Streams that cannot be read or written to the block's end
 * move to their buffers for it. The padding is zero, since stale bytes may be slow to compute on.
 */
static void run_ragged_block(const plan_stage *stage, kernel_worker *worker, size_t position,
                             size_t count) {
  const uint16_t *edges = worker->plan->edges + stage->compute.first_edge;
  char **streams = worker->streams;
  char **saved = streams + worker->plan->stream_count;
  for (size_t i = 0; i < stage->compute.edge_count; i++) {
    const plan_stream *stream = worker_stream(worker, edges[i]);
    size_t offset = position * stream->size;
    char *own = saved[edges[i]] = streams[edges[i]];
    char *buffer = streams[edges[i]] = worker_buffer(worker, edges[i]);
    if (stream->written) continue;
    copy_padded(buffer + offset, own + offset, count * stream->size,
                stage->compute.block * stream->size);
  }
  worker->mode = (machine_mode){.ragged = count};
  run_block(worker->plan->steps + stage->compute.first_step, streams, position);
  worker->mode.ragged = 0;
  for (size_t i = 0; i < stage->compute.edge_count; i++) {
    const plan_stream *stream = worker_stream(worker, edges[i]);
    size_t offset = position * stream->size;
    char *buffer = streams[edges[i]];
    char *own = streams[edges[i]] = saved[edges[i]];
    if (stream->written && own != buffer) {
      copy_bytes(own + offset, buffer + offset, count * stream->size);
    }
  }
}

/* Runs one block in the stream's buffer, and copies its first vector all over the tile. */
static void run_uniform(const plan_stage *stage, kernel_worker *worker) {
  uint16_t edge = worker->plan->edges[stage->compute.first_edge];
  const plan_stream *stream = worker_stream(worker, edge);
  const bool is_uncached = worker->mode.uncached & stream->written;
  const size_t bytes = worker_positions(worker) * stream->size;
  char *target = worker->streams[edge];
  char *first = worker->streams[edge] = worker_buffer(worker, edge);
  worker->mode.uncached &= ~stream->written;
  run_block(worker->plan->steps + stage->compute.first_step, worker->streams, 0);
  worker->streams[edge] = target;
  const simd_i32 value = simd_load_i32(first);
  size_t done = 0;
  for (; is_uncached && done + SIMD_BYTES <= bytes; done += SIMD_BYTES) {
    simd_stream(target + done, (simd_u32)value);
  }
#pragma GCC unroll 4
  for (; done + SIMD_BYTES <= bytes; done += SIMD_BYTES) simd_store_i32(target + done, value);
  copy_bytes(target + done, first, bytes - done);
}

static void run_varying(const plan_stage *stage, kernel_worker *worker) {
  const machine_step *steps = worker->plan->steps + stage->compute.first_step;
  char *const *streams = worker->streams;
  const size_t block = stage->compute.block;
  size_t ragged = worker_positions(worker) & (block - 1);
  size_t whole = worker_positions(worker) - ragged;
  if (worker->lookahead && (!worker->sole_prefetcher || worker->sole_prefetcher == stage)) {
    run_blocks_prefetching(stage, worker, whole);
  } else {
    for (size_t position = 0; position < whole; position += block) {
      run_block(steps, streams, position);
    }
  }
  if (ragged) run_ragged_block(stage, worker, whole, ragged);
}

void PART(compute)(const plan_stage *stage, kernel_worker *worker) {
  (stage->compute.is_uniform ? run_uniform : run_varying)(stage, worker);
#if SIMD_BYTES > 16
  /* Compilers leave this out of functions that take vectors, as handlers do. Without it, the next
   * SSE instruction, the host's too, may wait over a hundred cycles. */
  _mm256_zeroupper();
#endif
}

static const machine_handler *find_handlers(unsigned operation, pdrt_type type, size_t *out_count) {
  static const machine_handler *const lists[] = {
      PART(move_handlers), PART(float_handlers), PART(integer_handlers), PART(logic_handlers),
      PART(math_handlers), PART(fold_handlers),  PART(byte_handlers)};
  for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
    for (const machine_handler *first = lists[i]; first->code; first++) {
      const machine_handler *end = first;
      while (end->code && end->operation == operation && end->type == type) end++;
      *out_count = end - first;
      if (end > first) return first;
    }
  }
  return NULL;
}

static void publish_uncached(void) {
  simd_stream_fence();
}

const kernel_isa PART(isa) = {
    .block = BLOCK_POSITIONS,
    .find_handlers = find_handlers,
    .publish_uncached = publish_uncached,
    .find_reducer = PART(find_reducer),
    .stages = {[STAGE_FETCH] = PART(fetch),
               [STAGE_GATHER] = PART(gather),
               [STAGE_COUNT_UP] = PART(count_up),
               [STAGE_RANDOM] = PART(random),
               [STAGE_SPREAD] = PART(spread),
               [STAGE_PICK] = PART(pick),
               [STAGE_RECALL] = PART(recall),
               [STAGE_BIND] = PART(bind),
               [STAGE_COMPUTE] = PART(compute),
               [STAGE_WRITE] = PART(write),
               [STAGE_SCATTER] = PART(scatter),
               [STAGE_TALLY] = PART(tally),
               [STAGE_REDUCE] = PART(reduce),
               [STAGE_FIND] = PART(find),
               [STAGE_OPEN_LANES] = PART(open_lanes),
               [STAGE_CLOSE_LANES] = PART(close_lanes)},
};
