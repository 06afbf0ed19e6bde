/* The stages that fill and drain streams by position. */
#include "kernel/isa/parts.h"

/* ---- Copies ---- */

/* Elements in a grid, with steps in bytes. */
typedef struct strided {
  char *first;
  int64_t row_step, column_step;
} strided;

/* Very short rows are copied a column at a time. */
static void copy_grid(strided target, strided source, const grid_area *tile, size_t size) {
  if (tile->columns < 4 && tile->columns < tile->rows) {
    for (int64_t i = 0; i < (int64_t)tile->columns; i++) {
      copy_elements(target.first + i * target.column_step, target.row_step,
                    source.first + i * source.column_step, source.row_step, tile->rows, size);
    }
    return;
  }
  for (int64_t i = 0; i < (int64_t)tile->rows; i++) {
    copy_elements(target.first + i * target.row_step, target.column_step,
                  source.first + i * source.row_step, source.column_step, tile->columns, size);
  }
}

/* Fills each row with one element. A row's last vector spills into the next, or into the slack. */
SIMD_FUNCTION void spread_sized(char *target, strided source, size_t rows, size_t columns,
                                size_t size) {
  size_t row_bytes = columns * size;
  for (int64_t row = 0; row < (int64_t)rows; row++, target += row_bytes) {
    simd_i32 element = load_spread(source.first + row * source.row_step, size);
    size_t done = 0;
    do {
      simd_store_i32(target + done, element);
      done += SIMD_BYTES;
    } while (done < row_bytes);
  }
}

static strided packed_grid(char *first, const grid_area *tile, size_t size) {
  return (strided){first, (int64_t)(tile->columns * size), (int64_t)size};
}

static void fill_buffer(char *buffer, strided source, const grid_area *tile, size_t size) {
  bool spreads = source.column_step == 0 && tile->columns > 1;
  if (spreads && size == sizeof(uint8_t)) {
    spread_sized(buffer, source, tile->rows, tile->columns, sizeof(uint8_t));
  } else if (spreads && size == sizeof(uint16_t)) {
    spread_sized(buffer, source, tile->rows, tile->columns, sizeof(uint16_t));
  } else if (spreads && size == sizeof(uint32_t)) {
    spread_sized(buffer, source, tile->rows, tile->columns, sizeof(uint32_t));
  } else if (spreads && size == sizeof(uint64_t)) {
    spread_sized(buffer, source, tile->rows, tile->columns, sizeof(uint64_t));
  } else {
    copy_grid(packed_grid(buffer, tile, size), source, tile, size);
  }
}

/* ---- Operands ---- */

static strided tile_in_operand(const pdrt_ir_operand *operand, const grid_area *tile, size_t size) {
  return (strided){tile_start(operand, tile, size), (int64_t)(operand->row_stride * size),
                   (int64_t)(operand->column_stride * size)};
}

SIMD_OUTLINED void fetch_into_buffer(const plan_stage *stage, kernel_worker *worker) {
  const pdrt_ir_operand *operand = &worker->launch->operands[stage->operand];
  size_t size = worker_stream(worker, stage->stream)->size;
  char *buffer = worker->streams[stage->stream] = worker_buffer(worker, stage->stream);
  if (worker->repeats && operand->row_stride == 0) return;
  fill_buffer(buffer, tile_in_operand(operand, &worker->tile, size), &worker->tile, size);
}

void PART(fetch)(const plan_stage *stage, kernel_worker *worker) {
  const pdrt_ir_operand *operand = &worker->launch->operands[stage->operand];
  const plan_stream *stream = worker_stream(worker, stage->stream);
  if (is_packed(operand, &worker->tile) &&
      !is_among(operand, worker->launch->operands, stream->hazards)) {
    worker->streams[stage->stream] = tile_start(operand, &worker->tile, stream->size);
  } else {
    fetch_into_buffer(stage, worker);
  }
}

void PART(bind)(const plan_stage *stage, kernel_worker *worker) {
  const pdrt_ir_operand *operand = &worker->launch->operands[stage->operand];
  const plan_stream *stream = worker_stream(worker, stage->stream);
  worker->mode.uncached &= ~stream->written;
  if (!is_packed(operand, &worker->tile)) {
    worker->streams[stage->stream] = worker_buffer(worker, stage->stream);
    return;
  }
  char *start = worker->streams[stage->stream] = tile_start(operand, &worker->tile, stream->size);
  if (stream->may_bypass && (uintptr_t)start % CACHE_LINE == 0) {
    worker->mode.uncached |= stream->written & worker->write_only;
  }
}

SIMD_OUTLINED void write_from(char *source, const pdrt_ir_operand *operand, const grid_area *tile,
                              size_t size) {
  if (is_packed(operand, tile)) {
    copy_bytes(tile_start(operand, tile, size), source, tile->rows * tile->columns * size);
  } else {
    copy_grid(tile_in_operand(operand, tile, size), packed_grid(source, tile, size), tile, size);
  }
}

void PART(write)(const plan_stage *stage, kernel_worker *worker) {
  const pdrt_ir_operand *operand = &worker->launch->operands[stage->operand];
  size_t size = worker_stream(worker, stage->source)->size;
  char *source = worker->streams[stage->source];
  if (source != tile_start(operand, &worker->tile, size)) {
    write_from(source, operand, &worker->tile, size);
  }
}

/* ---- Values from other sections ---- */

void PART(spread)(const plan_stage *stage, kernel_worker *worker) {
  size_t size = worker_stream(worker, stage->stream)->size;
  strided source = {worker->streams[stage->source], (int64_t)size, 0};
  fill_buffer(worker_buffer(worker, stage->stream), source, &worker->tile, size);
}

void PART(pick)(const plan_stage *stage, kernel_worker *worker) {
  worker->streams[stage->stream] = worker_row_element(worker, stage->source);
}

void PART(recall)(const plan_stage *stage, kernel_worker *worker) {
  size_t position = (worker->tile.row - worker->group_row) * worker->kept_pitch;
  size_t offset = (position + worker->tile.column) * worker_stream(worker, stage->stream)->size;
  worker->streams[stage->stream] = worker_buffer(worker, stage->stream) + offset;
}

/* ---- Values that follow from the position ---- */

static void count_from(char *target, uint64_t first, size_t count, size_t size) {
  simd_u32 narrow = (simd_u32)simd_iota_i32() + (uint32_t)first;
  simd_u64 wide = (simd_u64)simd_iota_i64() + first;
  for (size_t done = 0; done < count * size; done += SIMD_BYTES) {
    simd_store_i32(target + done, size == sizeof(uint32_t) ? (simd_i32)narrow : (simd_i32)wide);
    narrow += SIMD_LANES32;
    wide += SIMD_LANES64;
  }
}

void PART(count_up)(const plan_stage *stage, kernel_worker *worker) {
  const plan_stream *stream = worker_stream(worker, stage->stream);
  const grid_area *tile = &worker->tile;
  char *buffer = worker_buffer(worker, stage->stream);
  if (stream->level == PDRT_IR_PER_ROW) {
    count_from(buffer, tile->row, tile->rows, stream->size);
    return;
  }
  for (size_t row = 0; !worker->repeats && row < tile->rows; row++) {
    count_from(buffer + row * tile->columns * stream->size, tile->column, tile->columns,
               stream->size);
  }
}

static uint64_t read_word(const kernel_worker *worker, machine_place place) {
  uint64_t word;
  memcpy(&word, worker->streams[place.stream] + place.offset, sizeof word);
  return word;
}

void PART(random)(const plan_stage *stage, kernel_worker *worker) {
  const grid_area *tile = &worker->tile;
  uint64_t key = read_word(worker, stage->random.key);
  uint64_t counter = read_word(worker, stage->random.counter);
  size_t words = worker_stream(worker, stage->stream)->size / sizeof(uint32_t);
  uint32_t *target = (uint32_t *)worker_buffer(worker, stage->stream);
  /* Whole rows follow each other in the stream of words. */
  size_t rows_in_run = tile->columns == worker->launch->columns ? tile->rows : 1;
  for (size_t row = 0; row < tile->rows; row += rows_in_run) {
    uint64_t position = (tile->row + row) * worker->launch->columns + tile->column;
    simd_random_words(key, counter, position * words, rows_in_run * tile->columns * words,
                      target + row * tile->columns * words);
  }
}
