/* Compiled for each instruction set and each element type. */
#include "strip.h"

#include "isa.h"
#include "lanes.h"

#define TILE_ROWS PDRT_CPU_TILE_ROWS
#define LINE PDRT_CPU_LINE_BYTES
/* With the rows, as many chains as leave registers for a row of b and an element of a. */
#define TILE_VECTORS (VECTOR_BYTES == 64 ? 4 : 2)

/* The size of a tile, always constant, so that its loops unroll and its chains stay in registers.
 */
typedef struct tile_size {
  int rows, vectors;
} tile_size;

typedef vector tile_chains[TILE_ROWS][TILE_VECTORS];

INLINE size_t smaller(size_t a, size_t b) {
  return a < b ? a : b;
}

INLINE size_t vectors_of(size_t columns) {
  return (columns + LANES - 1) / LANES;
}

INLINE lane_mask last_mask(const pdrt_cpu_strip *strip, tile_size size) {
  return first_lanes(strip->columns - (size_t)(size.vectors - 1) * LANES);
}

INLINE char *saved_chain(const pdrt_cpu_strip *strip, tile_size size, size_t row, int v) {
  return strip->chains + (row * size.vectors + v) * VECTOR_BYTES;
}

INLINE void start_chains(tile_chains chains, tile_size size, const pdrt_cpu_strip *strip,
                         size_t row) {
  UNROLLED for (int r = 0; r < size.rows; r++) {
    UNROLLED for (int v = 0; v < size.vectors; v++) chains[r][v] = (vector){0};
  }
  if (!strip->resume) return;
  const char *saved = saved_chain(strip, size, row, 0);
  UNROLLED for (int r = 0; r < size.rows; r++) {
    UNROLLED for (int v = 0; v < size.vectors; v++) {
      chains[r][v] = load(saved + (r * size.vectors + v) * VECTOR_BYTES);
    }
  }
}

INLINE void prefetch_results(tile_size size, const pdrt_cpu_strip *strip, size_t row) {
  if (!strip->c) return;
  const char *c = strip->c + row * strip->c_step;
  UNROLLED for (int r = 0; r < size.rows; r++, c += strip->c_step) {
    UNROLLED for (int at = 0; at < size.vectors * VECTOR_BYTES; at += LINE) {
      __builtin_prefetch(c + at, 1);
    }
  }
}

INLINE void extend_chains(tile_chains chains, tile_size size, const char *a, size_t a_row_step,
                          const vector b[TILE_VECTORS]) {
  UNROLLED for (int r = 0; r < size.rows; r++) {
    vector factor = broadcast(*(const element *)(a + r * a_row_step));
    UNROLLED for (int v = 0; v < size.vectors; v++) {
      chains[r][v] = multiply_add(factor, b[v], chains[r][v]);
    }
  }
}

INLINE void write_chains(tile_chains chains, tile_size size, char *target, size_t step,
                         vector alpha, bool scale) {
  UNROLLED for (int r = 0; r < size.rows; r++, target += step) {
    UNROLLED for (int v = 0; v < size.vectors; v++) {
      vector chain = chains[r][v];
      store(target + v * VECTOR_BYTES, scale ? multiply_add(alpha, chain, (vector){0}) : chain);
    }
  }
}

/* Results that read c, or that end inside a register. */
static void write_general(const pdrt_cpu_strip *strip, const char *chain, size_t row, size_t rows) {
  vector alpha = broadcast((element)strip->alpha), beta = broadcast((element)strip->beta);
  bool reads = strip->beta != 0;
  size_t whole = strip->columns / LANES, rest = strip->columns % LANES, step = strip->c_step;
  lane_mask mask = first_lanes(rest);
  for (char *line = strip->c + row * step; rows > 0; rows--, line += step) {
    char *c = line;
    for (size_t v = 0; v < whole; v++, c += VECTOR_BYTES, chain += VECTOR_BYTES) {
      store(c, multiply_add(alpha, load(chain), reads ? beta * load(c) : (vector){0}));
    }
    if (rest == 0) continue;
    vector old = reads ? beta * load_part(c, mask) : (vector){0};
    store_part(c, mask, multiply_add(alpha, load(chain), old));
    chain += VECTOR_BYTES;
  }
}

INLINE void end_chains(tile_chains chains, tile_size size, const pdrt_cpu_strip *strip,
                       size_t row) {
  if (strip->c && strip->beta == 0 && strip->columns % LANES == 0) {
    write_chains(chains, size, strip->c + row * strip->c_step, strip->c_step,
                 broadcast((element)strip->alpha), true);
    return;
  }
  char *saved = strip->c && !strip->resume ? strip->chains : saved_chain(strip, size, row, 0);
  write_chains(chains, size, saved, size.vectors * VECTOR_BYTES, (vector){0}, false);
  if (strip->c) write_general(strip, saved, row, size.rows);
}

/* The strip's first tile, from b where it lies. */
INLINE void multiply_in_place(tile_size size, const pdrt_cpu_strip *strip) {
  tile_chains chains;
  start_chains(chains, size, strip, 0);
  const char *a = strip->a.address, *b = strip->b;
  const size_t a_row_step = strip->a.row_step, a_step = strip->a.column_step;
  const size_t b_step = strip->b_step;
  const size_t ahead = strip->packed ? 16 * b_step : (size_t)2 * size.vectors * VECTOR_BYTES;
  const lane_mask mask = last_mask(strip, size);
  char *packed = strip->packed;
  for (size_t left = strip->depth; left > 0; left--, a += a_step, b += b_step) {
    vector row[TILE_VECTORS];
    UNROLLED for (int v = 0; v < size.vectors; v++) {
      const char *source = b + v * VECTOR_BYTES;
      row[v] = v == size.vectors - 1 ? load_part(source, mask) : load(source);
      if (v * VECTOR_BYTES % LINE == 0) __builtin_prefetch(source + ahead);
    }
    extend_chains(chains, size, a, a_row_step, row);
    if (!packed) continue;
    UNROLLED for (int v = 0; v < size.vectors; v++, packed += VECTOR_BYTES) store(packed, row[v]);
  }
  end_chains(chains, size, strip, 0);
}

/* Each step of k prefetches one line: first those of the next panel, a line of every run at a time,
 * and when they are done, what later tiles will need of a. */
INLINE void multiply_packed(tile_size size, const pdrt_cpu_strip *strip, size_t row, size_t tiles) {
  const size_t a_row_step = strip->a.row_step, a_step = strip->a.column_step;
  const pdrt_cpu_lookahead *next = &strip->next_panel;
  size_t fetched = 0;
  for (; tiles > 0; tiles--, row += size.rows) {
    tile_chains chains;
    start_chains(chains, size, strip, row);
    prefetch_results(size, strip, row);
    const char *a = strip->a.address + row * a_row_step, *b = strip->packed;
    for (size_t left = strip->depth; left > 0;) {
      size_t steps = left, ahead_step = a_step;
      const char *ahead = a + 2 * LINE;
      if (fetched < next->bytes) {
        steps = smaller(left, next->runs);
        ahead = next->address + fetched;
        ahead_step = next->step;
        fetched += LINE;
      }
      left -= steps;
      const char *end = b + steps * size.vectors * VECTOR_BYTES;
      do {
        vector panel_row[TILE_VECTORS];
        UNROLLED for (int v = 0; v < size.vectors; v++, b += VECTOR_BYTES) panel_row[v] = load(b);
        extend_chains(chains, size, a, a_row_step, panel_row);
        __builtin_prefetch(ahead, 0, 2);
        a += a_step;
        ahead += ahead_step;
      } while (b != end);
    }
    end_chains(chains, size, strip, row);
  }
}

typedef struct tile_code {
  void (*in_place)(const pdrt_cpu_strip *strip);
  void (*packed)(const pdrt_cpu_strip *strip, size_t row, size_t tiles);
} tile_code;

#define EACH_HEIGHT(X, vectors) \
  X(1, vectors) X(2, vectors) X(3, vectors) X(4, vectors) X(5, vectors) X(6, vectors)
#if TILE_VECTORS == 4
#define EACH_TILE(X) EACH_HEIGHT(X, 1) EACH_HEIGHT(X, 2) EACH_HEIGHT(X, 3) EACH_HEIGHT(X, 4)
#else
#define EACH_TILE(X) EACH_HEIGHT(X, 1) EACH_HEIGHT(X, 2)
#endif

#define DEFINE_TILE(rows, vectors)                                                               \
  static void in_place_##rows##x##vectors(const pdrt_cpu_strip *strip) {                         \
    multiply_in_place((tile_size){rows, vectors}, strip);                                        \
  }                                                                                              \
  static void packed_##rows##x##vectors(const pdrt_cpu_strip *strip, size_t row, size_t tiles) { \
    multiply_packed((tile_size){rows, vectors}, strip, row, tiles);                              \
  }
EACH_TILE(DEFINE_TILE)

#define LIST_TILE(rows, vectors) {in_place_##rows##x##vectors, packed_##rows##x##vectors},
static const tile_code all_tiles[] = {EACH_TILE(LIST_TILE)};

static void multiply(const pdrt_cpu_strip *strip) {
  const tile_code *by_height = all_tiles + (vectors_of(strip->columns) - 1) * TILE_ROWS;
  size_t row = 0;
  if (strip->b) {
    row = smaller(strip->rows, TILE_ROWS);
    by_height[row - 1].in_place(strip);
  }
  size_t whole = (strip->rows - row) / TILE_ROWS, rest = (strip->rows - row) % TILE_ROWS;
  if (whole) by_height[TILE_ROWS - 1].packed(strip, row, whole);
  if (rest) by_height[rest - 1].packed(strip, strip->rows - rest, 1);
}

INLINE void pack_square(char *target, size_t target_step, const char *source, size_t source_step) {
  vector square[LANES];
  UNROLLED for (int i = 0; i < LANES; i++, source += source_step) square[i] = load(source);
  transpose(square);
  UNROLLED for (int i = 0; i < LANES; i++, target += target_step) store(target, square[i]);
}

static void pack_corner(char *target, size_t target_step, const char *source, size_t source_step,
                        size_t columns, size_t depth) {
  vector square[LANES];
  lane_mask mask = first_lanes(depth);
  UNROLLED for (size_t i = 0; i < LANES; i++) {
    square[i] = i < columns ? load_part(source + i * source_step, mask) : (vector){0};
  }
  transpose(square);
  UNROLLED for (size_t i = 0; i < LANES; i++) {
    if (i < depth) store(target + i * target_step, square[i]);
  }
}

static void pack_transposed(const pdrt_cpu_strip *strip, const char *b, size_t column_step) {
  const size_t step = vectors_of(strip->columns) * VECTOR_BYTES, depth = strip->depth;
  for (size_t column = 0; column < strip->columns; column += LANES) {
    size_t columns = smaller(strip->columns - column, LANES);
    const char *source = b + column * column_step;
    char *target = strip->packed + column * ELEMENT_BYTES;
    for (size_t done = 0; done < depth; done += LANES) {
      if (columns == LANES && depth - done >= LANES) {
        pack_square(target, step, source, column_step);
      } else {
        pack_corner(target, step, source, column_step, columns, smaller(depth - done, LANES));
      }
      source += VECTOR_BYTES;
      target += LANES * step;
    }
  }
}

static void finish(const pdrt_cpu_strip *strip, pdrt_cpu_view c) {
  const element alpha = (element)strip->alpha, beta = (element)strip->beta;
  const element *chains = (const element *)strip->chains;
  const size_t step = vectors_of(strip->columns) * LANES;
  for (size_t row = 0; row < strip->rows; row++) {
    for (size_t column = 0; column < strip->columns; column++) {
      element *result = (element *)(c.address + row * c.row_step + column * c.column_step);
      element old = beta == 0 ? 0 : beta * *result;
      *result = BY_TYPE(fmaf, fma)(alpha, chains[row * step + column], old);
    }
  }
}

const pdrt_cpu_strip_code PDRT_CPU_PER_ISA(BY_TYPE(pdrt_cpu_strip_f32, pdrt_cpu_strip_f64)) = {
    .element_bytes = ELEMENT_BYTES,
    .vector_bytes = VECTOR_BYTES,
    .panel_columns = TILE_VECTORS * LANES,
    .multiply = multiply,
    .pack_transposed = pack_transposed,
    .finish = finish,
};
