/* Sums, minima and maxima. Each function is written once for any reduction and type, and the
 * compiler makes the twelve from it. */
#include "kernel/execute/accumulator.h"
#include "kernel/isa/handler.h"

/* The vectors that hold the lanes of a sum. */
#define LANE_VECTORS (PDRT_IR_SUM_LANES / SIMD_LANES64)

typedef struct reduction {
  pdrt_ir_opcode opcode; /* one of the row reductions */
  pdrt_type type;        /* of the values */
  bool is_hasty;         /* a float's extreme, with no care for NaN or the sign of zero */
} reduction;

SIMD_FUNCTION bool is_real(reduction kind) {
  return kind.type == PDRT_F32 || kind.type == PDRT_F64;
}

SIMD_FUNCTION size_t value_size(reduction kind) {
  return kind.type == PDRT_F32 || kind.type == PDRT_I32 ? sizeof(uint32_t) : sizeof(uint64_t);
}

SIMD_FUNCTION size_t total_size(reduction kind) {
  return kind.opcode == PDRT_IR_ROW_SUM ? sizeof(uint64_t) : value_size(kind);
}

/* The totals in a vector. */
SIMD_FUNCTION size_t lanes_of(reduction kind) {
  return SIMD_BYTES / total_size(kind);
}

SIMD_FUNCTION simd_i32 identity(reduction kind) {
  bool is_min = kind.opcode == PDRT_IR_ROW_MIN;
  if (kind.opcode == PDRT_IR_ROW_SUM) return (simd_i32){0};
  if (kind.type == PDRT_F32) return (simd_i32)simd_spread_f32(is_min ? INFINITY : -INFINITY);
  if (kind.type == PDRT_F64) return (simd_i32)simd_spread_f64(is_min ? INFINITY : -INFINITY);
  if (kind.type == PDRT_I32) return simd_spread_i32(is_min ? INT32_MAX : INT32_MIN);
  return (simd_i32)simd_spread_i64(is_min ? INT64_MAX : INT64_MIN);
}

SIMD_FUNCTION simd_i32 join(reduction kind, simd_i32 a, simd_i32 b) {
  if (kind.opcode == PDRT_IR_ROW_SUM) {
    return is_real(kind) ? (simd_i32)((simd_f64)a + (simd_f64)b)
                         : (simd_i32)((simd_u64)a + (simd_u64)b);
  }
#define EXTREME(type, least, most)                                       \
  (simd_i32)(kind.opcode == PDRT_IR_ROW_MIN                              \
                 ? simd_##least##_##type((simd_##type)a, (simd_##type)b) \
                 : simd_##most##_##type((simd_##type)a, (simd_##type)b))
  if (kind.type == PDRT_I32) return EXTREME(i32, lesser, greater);
  if (kind.type == PDRT_I64) return EXTREME(i64, lesser, greater);
  if (kind.type == PDRT_F32) {
    return kind.is_hasty ? EXTREME(f32, lesser, greater) : EXTREME(f32, minimum, maximum);
  }
  return kind.is_hasty ? EXTREME(f64, lesser, greater) : EXTREME(f64, minimum, maximum);
#undef EXTREME
}

SIMD_FUNCTION simd_i32 widen(reduction kind, simd_i32 values, int half) {
  if (total_size(kind) == value_size(kind)) return values;
  return is_real(kind) ? (simd_i32)simd_f64_from_f32((simd_f32)values, half)
                       : (simd_i32)simd_i64_from_i32(values, half);
}

/* A vector of totals from the values at number `first`. */
SIMD_FUNCTION simd_i32 load_values(reduction kind, const char *values, size_t first) {
  const char *address = values + first * value_size(kind);
  bool widens = total_size(kind) > value_size(kind);
  return widen(kind, widens ? load_half(address) : simd_load_i32(address), 0);
}

/* Lanes from `count` on change no total. That holds for +0, since no sum is ever -0. */
SIMD_FUNCTION simd_i32 load_some_values(reduction kind, const char *values, size_t first,
                                        size_t count) {
  size_t bytes = count * value_size(kind);
  simd_i32 loaded = (simd_i32)simd_load_bytes(values + first * value_size(kind), bytes);
  if (kind.opcode == PDRT_IR_ROW_SUM) return widen(kind, loaded, 0);
  return simd_select_i32(simd_first_mask32(bytes / sizeof(int32_t)), loaded, identity(kind));
}

/* ---- Down columns ---- */

SIMD_FUNCTION void combine(reduction kind, char *totals, const char *values, size_t width,
                           size_t rows) {
  enum { TOGETHER = 4 };
  size_t lanes = lanes_of(kind);
  size_t done = 0;
  for (; done + TOGETHER * lanes <= width; done += TOGETHER * lanes) {
    char *address = totals + done * total_size(kind);
    simd_i32 held[TOGETHER];
    PDRT_MATH_UNROLL
    for (size_t i = 0; i < TOGETHER; i++) held[i] = simd_load_i32(address + i * SIMD_BYTES);
    for (size_t row = 0; row < rows; row++) {
      PDRT_MATH_UNROLL
      for (size_t i = 0; i < TOGETHER; i++) {
        held[i] = join(kind, held[i], load_values(kind, values, row * width + done + i * lanes));
      }
    }
    PDRT_MATH_UNROLL
    for (size_t i = 0; i < TOGETHER; i++) simd_store_i32(address + i * SIMD_BYTES, held[i]);
  }
  for (; done < width; done += lanes) {
    char *address = totals + done * total_size(kind);
    simd_i32 held = simd_load_i32(address);
    size_t count = smaller(lanes, width - done);
    for (size_t row = 0; row < rows; row++) {
      held = join(kind, held, load_some_values(kind, values, row * width + done, count));
    }
    simd_store_i32(address, held);
  }
}

SIMD_FUNCTION void clear(reduction kind, char *totals, size_t count) {
  for (size_t done = 0; done < count * total_size(kind); done += SIMD_BYTES) {
    simd_store_i32(totals + done, identity(kind));
  }
}

/* ---- Along rows ---- */

/* Returns the total too, in the low bits. */
SIMD_FUNCTION uint64_t store_folded(reduction kind, char *total, simd_i32 lanes) {
  PDRT_MATH_UNROLL
  for (int distance = SIMD_LANES32 / 2; distance > 1; distance /= 2) {
    lanes = join(kind, lanes, permute(lanes, simd_iota_i32() ^ distance));
  }
  if (total_size(kind) == sizeof(int32_t)) {
    lanes = join(kind, lanes, permute(lanes, simd_iota_i32() ^ 1));
  }
  int64_t first = ((simd_i64)lanes)[0];
  memcpy(total, &first, total_size(kind));
  return (uint64_t)first;
}

/* Sets the lanes where either is NaN. */
SIMD_FUNCTION simd_i32 find_nans(reduction kind, simd_i32 a, simd_i32 b) {
  return kind.type == PDRT_F32 ? simd_unordered_f32((simd_f32)a, (simd_f32)b)
                               : (simd_i32)simd_unordered_f64((simd_f64)a, (simd_f64)b);
}

/* Returns false where haste may have spoiled the total. */
SIMD_FUNCTION bool reduce_in_lanes(reduction kind, char *total, const char *values, size_t count,
                                   size_t ahead) {
  const size_t lanes = lanes_of(kind);
  simd_i32 held[LANE_VECTORS];
  PDRT_MATH_UNROLL
  for (size_t i = 0; i < LANE_VECTORS; i++) held[i] = identity(kind);
  simd_i32 nans = {0};
  size_t done = 0;
#pragma GCC unroll 2
  for (; done + LANE_VECTORS * lanes <= count; done += LANE_VECTORS * lanes) {
    for (size_t i = 0; ahead && i < LANE_VECTORS * lanes * value_size(kind); i += CACHE_LINE) {
      __builtin_prefetch(values + done * value_size(kind) + ahead + i);
    }
    PDRT_MATH_UNROLL
    for (size_t i = 0; i < LANE_VECTORS; i += 2) {
      simd_i32 first = load_values(kind, values, done + i * lanes);
      simd_i32 second = load_values(kind, values, done + (i + 1) * lanes);
      held[i] = join(kind, held[i], first);
      held[i + 1] = join(kind, held[i + 1], second);
      if (kind.is_hasty) nans |= find_nans(kind, first, second);
    }
  }
  PDRT_MATH_UNROLL
  for (size_t i = 0; i < LANE_VECTORS; i++, done += lanes) {
    if (done >= count) continue;
    simd_i32 some = load_some_values(kind, values, done, smaller(lanes, count - done));
    held[i] = join(kind, held[i], some);
    if (kind.is_hasty) nans |= find_nans(kind, some, some);
  }
  PDRT_MATH_UNROLL
  for (size_t half = LANE_VECTORS / 2; half; half /= 2) {
    PDRT_MATH_UNROLL
    for (size_t i = 0; i < half; i++) held[i] = join(kind, held[i], held[i + half]);
  }
  uint64_t bits = store_folded(kind, total, held[0]);
  bool is_zero = !(bits << (65 - 8 * total_size(kind)));
  return !kind.is_hasty || !(is_zero || simd_any_mask32(simd_less_i32(nans, (simd_i32){0})));
}

SIMD_FUNCTION void sum_in_order(reduction kind, char *total, const char *values, size_t count) {
  double sum = 0;
  for (size_t i = 0; i < count; i++) {
    sum += kind.type == PDRT_F32 ? ((const float *)values)[i] : ((const double *)values)[i];
  }
  memcpy(total, &sum, sizeof sum);
}

SIMD_FUNCTION void reduce_rows(reduction kind, char *totals, const char *values, size_t columns,
                               size_t rows, bool is_chunk, size_t ahead) {
  bool in_order =
      kind.opcode == PDRT_IR_ROW_SUM && is_real(kind) && columns <= PDRT_IR_SUM_LANES && !is_chunk;
  const reduction hasty = {kind.opcode, kind.type, true};
  bool tries_haste = kind.opcode != PDRT_IR_ROW_SUM && is_real(kind);
  for (size_t row = 0; row < rows; row++) {
    if (in_order) {
      sum_in_order(kind, totals, values, columns);
    } else if (columns <= lanes_of(kind) && kind.opcode != PDRT_IR_ROW_SUM) {
      store_folded(kind, totals, load_some_values(kind, values, 0, columns));
    } else if (!tries_haste || !reduce_in_lanes(hasty, totals, values, columns, ahead)) {
      reduce_in_lanes(kind, totals, values, columns, ahead);
      tries_haste = false;
    }
    totals += total_size(kind);
    values += columns * value_size(kind);
  }
}

/* ---- The twelve ---- */

/* The reduction, the type of its values, and that of its totals. */
#define REDUCERS_OF(X, type, sum) \
  X(SUM, type, sum)               \
  X(MIN, type, type)              \
  X(MAX, type, type)
#define REDUCERS(X)        \
  REDUCERS_OF(X, F32, F64) \
  REDUCERS_OF(X, F64, F64) \
  REDUCERS_OF(X, I32, I64) \
  REDUCERS_OF(X, I64, I64)

#define KIND(name, type) ((reduction){PDRT_IR_ROW_##name, PDRT_##type})

#define DEFINE_REDUCER(name, type, total)                                                   \
  static void combine_##name##_##type(void *totals, const void *values, size_t width,       \
                                      size_t rows) {                                        \
    combine(KIND(name, type), totals, values, width, rows);                                 \
  }                                                                                         \
  static void clear_##name##_##type(void *totals, size_t count) {                           \
    clear(KIND(name, type), totals, count);                                                 \
  }                                                                                         \
  static void reduce_rows_##name##_##type(void *totals, const void *values, size_t columns, \
                                          size_t rows, bool is_chunk, size_t ahead) {       \
    reduce_rows(KIND(name, type), totals, values, columns, rows, is_chunk, ahead);          \
  }

REDUCERS(DEFINE_REDUCER)

enum { SIZE_F32 = 4, SIZE_F64 = 8, SIZE_I32 = 4, SIZE_I64 = 8 };

#define LIST_REDUCER(name, type, total)                                            \
  [PDRT_IR_ROW_##name -                                                            \
      PDRT_IR_ROW_SUM][PDRT_##type] = {.add = combine_##name##_##type,             \
                                       .merge = combine_##name##_##total,          \
                                       .reduce_rows = reduce_rows_##name##_##type, \
                                       .clear = clear_##name##_##type,             \
                                       .value_size = SIZE_##type,                  \
                                       .total_size = SIZE_##total},

const plan_reducer *PART(find_reducer)(pdrt_ir_opcode row_opcode, pdrt_type type) {
  static const plan_reducer reducers[][PDRT_TYPE_COUNT] = {REDUCERS(LIST_REDUCER)};
  return &reducers[row_opcode - PDRT_IR_ROW_SUM][type];
}

/* ---- In the machine, which saves storing values only to load them again ---- */

SIMD_FUNCTION void fold_block(reduction kind, char *lanes, simd_i32 *block, size_t ragged) {
  if (__builtin_expect(ragged, 0)) {
    FOR_EACH_REGISTER(i) {
      size_t count = ragged - smaller(ragged, i * SIMD_LANES32);
      block[i] = simd_select_i32(simd_first_mask32(count), block[i], identity(kind));
    }
  }
  /* One vector of lanes at a time, since the block leaves few registers. */
  const size_t parts = total_size(kind) / value_size(kind);
  PDRT_MATH_UNROLL
  for (size_t i = 0; i < LANE_VECTORS; i++) {
    simd_i32 held = simd_load_i32(lanes + i * SIMD_BYTES);
    PDRT_MATH_UNROLL
    for (size_t j = i; j < parts * MACHINE_REGISTERS; j += LANE_VECTORS) {
      held = join(kind, held, widen(kind, block[j / parts], (int)(j % parts)));
    }
    simd_store_i32(lanes + i * SIMD_BYTES, held);
  }
}

#define FOLDS(X)                     \
  UNARY(X, PDRT_IR_ROW_SUM, F32, , ) \
  UNARY(X, PDRT_IR_ROW_MIN, F32, , ) \
  UNARY(X, PDRT_IR_ROW_MAX, F32, , ) \
  UNARY(X, PDRT_IR_ROW_MIN, I32, , ) \
  UNARY(X, PDRT_IR_ROW_MAX, I32, , )

#define DEFINE_FOLD(operation, type, lanes, result, ...)                        \
  HANDLER_HEAD(operation, type, __VA_ARGS__) {                                  \
    simd_i32 block[] = HANDLER_ACCUMULATOR;                                     \
    fold_block((reduction){operation, PDRT_##type}, MEMORY_OF_SCALAR(1), block, \
               mode_of(streams)->ragged);                                       \
    return RUN_STEP_AFTER_STORE();                                              \
  }

FOLDS(DEFINE_FOLD)
const machine_handler PART(fold_handlers)[] = {FOLDS(LIST_HANDLER){0}};

/* ---- Stages ---- */

static size_t lane_count(const plan_reducer *reducer) {
  return reducer->total_size == sizeof(float) ? MACHINE_LANE_BYTES / sizeof(float)
                                              : PDRT_IR_SUM_LANES;
}

void PART(open_lanes)(const plan_stage *stage, kernel_worker *worker) {
  const plan_reducer *reducer = stage->reduce.reducer;
  if (worker->tile.column % PDRT_IR_SUM_CHUNK) return;
  reducer->clear(worker->streams[stage->stream], lane_count(reducer));
}

/* For a tile that ends a chunk, whose total is in the row's place. The last leaves the row's own.
 */
static void end_chunk(const plan_stage *stage, kernel_worker *worker, char *total) {
  uint64_t columns = worker->launch->columns;
  if (columns <= PDRT_IR_SUM_CHUNK) return;
  accumulator *state = (accumulator *)(worker->workspace + stage->state);
  uint64_t end = worker->tile.column + worker->tile.columns;
  if (end == PDRT_IR_SUM_CHUNK) pdrt_cpu_accumulator_start(state, stage, 1, columns);
  pdrt_cpu_accumulator_add_chunk(state, total);
  if (end == columns) memcpy(total, state->totals, stage->reduce.reducer->total_size);
}

void PART(close_lanes)(const plan_stage *stage, kernel_worker *worker) {
  const plan_reducer *reducer = stage->reduce.reducer;
  uint64_t end = worker->tile.column + worker->tile.columns;
  if (end < worker->launch->columns && end % PDRT_IR_SUM_CHUNK) return;
  char *total = worker_row_element(worker, stage->stream);
  reducer->reduce_rows(total, worker->streams[stage->source], lane_count(reducer), 1, true, 0);
  end_chunk(stage, worker, total);
}

void PART(reduce)(const plan_stage *stage, kernel_worker *worker) {
  const plan_reducer *reducer = stage->reduce.reducer;
  const grid_area *tile = &worker->tile;
  const char *values = worker->streams[stage->source];
  char *totals = worker_row_element(worker, stage->stream);
  uint64_t columns = worker->launch->columns;
  if (tile->columns == columns || worker->plan->tile == PDRT_IR_SUM_CHUNK) {
    bool prefetches = !worker->sole_prefetcher && values != worker_buffer(worker, stage->source);
    size_t ahead = prefetches ? worker->lookahead * reducer->value_size : 0;
    bool is_chunk = stage->reduce.is_chunk || tile->columns < columns;
    reducer->reduce_rows(totals, values, tile->columns, tile->rows, is_chunk, ahead);
    end_chunk(stage, worker, totals);
    return;
  }
  /* A row of tiles shorter than a chunk is a long column to the accumulator. */
  accumulator *state = (accumulator *)(worker->workspace + stage->state);
  if (tile->column == 0) pdrt_cpu_accumulator_start(state, stage, 1, columns);
  pdrt_cpu_accumulator_add(state, values, tile->columns);
  if (tile->column + tile->columns == columns) memcpy(totals, state->totals, reducer->total_size);
}
