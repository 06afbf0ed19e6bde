/* Compiled for each instruction set and each element type. */
#include "strip.h"

#include <math.h>

#include "isa.h"
#include "lanes.h"

#define TILE_ROWS PDRT_CPU_TILE_ROWS
#define LINE PDRT_CPU_LINE_BYTES
/* With the rows, as many chains as leave registers for a row of b and an element of a. */
#define TILE_VECTORS (SIMD_BYTES == 64 ? 4 : 2)

/* The size of a tile, always constant, so that its loops unroll and its chains stay in registers.
 */
typedef struct tile_size {
  int rows, vectors;
} tile_size;

typedef vector tile_chains[TILE_ROWS][TILE_VECTORS];

SIMD_FUNCTION size_t vectors_of(size_t columns) {
  return (columns + LANES - 1) / LANES;
}

SIMD_FUNCTION size_t last_lanes(const pdrt_cpu_strip *strip, tile_size size) {
  return strip->columns - (size_t)(size.vectors - 1) * LANES;
}

SIMD_FUNCTION char *saved_chains(const pdrt_cpu_strip *strip, tile_size size, size_t row) {
  return strip->chains + row * size.vectors * SIMD_BYTES;
}

SIMD_FUNCTION void start_chains(tile_chains chains, tile_size size, const pdrt_cpu_strip *strip,
                                size_t row) {
  UNROLLED for (int r = 0; r < size.rows; r++) {
    UNROLLED for (int v = 0; v < size.vectors; v++) chains[r][v] = (vector){0};
  }
  if (!strip->resume) return;
  const char *saved = saved_chains(strip, size, row);
  UNROLLED for (int r = 0; r < size.rows; r++) {
    UNROLLED for (int v = 0; v < size.vectors; v++) {
      chains[r][v] = load(saved + (r * size.vectors + v) * SIMD_BYTES);
    }
  }
}

/* Asks early for the lines that the tile will write, which another core may hold. */
SIMD_FUNCTION void claim_destination(tile_size size, const pdrt_cpu_strip *strip, size_t row) {
  const size_t step = strip->c ? strip->c_step : (size_t)size.vectors * SIMD_BYTES;
  const char *c = (strip->c ? strip->c : strip->chains) + row * step;
  UNROLLED for (int r = 0; r < size.rows; r++, c += step) {
    UNROLLED for (int at = 0; at < size.vectors * SIMD_BYTES; at += LINE) {
      __builtin_prefetch(c + at, 1);
    }
  }
}

SIMD_FUNCTION void extend_chains(tile_chains chains, tile_size size, const char *a,
                                 size_t a_row_step, const vector b[TILE_VECTORS]) {
  UNROLLED for (int r = 0; r < size.rows; r++) {
    vector factor = broadcast(*(const element *)(a + r * a_row_step));
    UNROLLED for (int v = 0; v < size.vectors; v++) {
      chains[r][v] = multiply_add(factor, b[v], chains[r][v]);
    }
  }
}

SIMD_FUNCTION void save_chains(tile_chains chains, tile_size size, char *target) {
  UNROLLED for (int r = 0; r < size.rows; r++) {
    UNROLLED for (int v = 0; v < size.vectors; v++) {
      store(target + (r * size.vectors + v) * SIMD_BYTES, chains[r][v]);
    }
  }
}

/* For a beta of 0. */
SIMD_FUNCTION void write_results(tile_chains chains, tile_size size, const pdrt_cpu_strip *strip,
                                 size_t row) {
  const vector alpha = broadcast((element)strip->alpha);
  const size_t last = last_lanes(strip, size);
  const bool ragged = last < LANES;
  const size_t step = strip->c_step;
  char *c = strip->c + row * step;
  UNROLLED for (int r = 0; r < size.rows; r++, c += step) {
    UNROLLED for (int v = 0; v < size.vectors; v++) {
      vector result = multiply_add(alpha, chains[r][v], (vector){0});
      if (v == size.vectors - 1 && ragged) {
        store_part(c + v * SIMD_BYTES, result, last);
      } else {
        store(c + v * SIMD_BYTES, result);
      }
    }
  }
}

/* For any other beta, from saved chains. */
static void update_results(const pdrt_cpu_strip *strip, const char *chain, size_t row,
                           size_t rows) {
  vector alpha = broadcast((element)strip->alpha), beta = broadcast((element)strip->beta);
  size_t whole = strip->columns / LANES, rest = strip->columns % LANES, step = strip->c_step;
  for (char *line = strip->c + row * step; rows > 0; rows--, line += step) {
    char *c = line;
    for (size_t v = 0; v < whole; v++, c += SIMD_BYTES, chain += SIMD_BYTES) {
      store(c, multiply_add(alpha, load(chain), beta * load(c)));
    }
    if (rest == 0) continue;
    store_part(c, multiply_add(alpha, load(chain), beta * load_part(c, rest)), rest);
    chain += SIMD_BYTES;
  }
}

SIMD_FUNCTION void end_chains(tile_chains chains, tile_size size, const pdrt_cpu_strip *strip,
                              size_t row) {
  if (strip->c && strip->beta == 0) {
    write_results(chains, size, strip, row);
    return;
  }
  char *saved = saved_chains(strip, size, strip->c && !strip->resume ? 0 : row);
  save_chains(chains, size, saved);
  if (strip->c) update_results(strip, saved, row, size.rows);
}

/* The strip's first tile, from b where it lies. */
SIMD_FUNCTION void multiply_in_place(tile_size size, const pdrt_cpu_strip *strip) {
  tile_chains chains;
  start_chains(chains, size, strip, 0);
  claim_destination(size, strip, 0);
  const char *a = strip->a.address, *b = strip->b;
  const size_t a_row_step = strip->a.row_step, a_step = strip->a.column_step;
  const size_t b_step = strip->b_step;
  /* Further down a panel that more tiles will use, or else two panels to the right. */
  const size_t ahead = strip->packed ? 16 * b_step : (size_t)2 * size.vectors * SIMD_BYTES;
  const size_t last = last_lanes(strip, size);
  char *packed = strip->packed;
  for (size_t left = strip->depth; left > 0; left--, a += a_step, b += b_step) {
    vector row[TILE_VECTORS];
    UNROLLED for (int v = 0; v < size.vectors; v++) {
      const char *source = b + v * SIMD_BYTES;
      row[v] = v == size.vectors - 1 ? load_part(source, last) : load(source);
      if (v * SIMD_BYTES % LINE == 0) __builtin_prefetch(source + ahead);
    }
    extend_chains(chains, size, a, a_row_step, row);
    if (!packed) continue;
    UNROLLED for (int v = 0; v < size.vectors; v++, packed += SIMD_BYTES) store(packed, row[v]);
  }
  end_chains(chains, size, strip, 0);
}

/* Each step of k prefetches one line: first those of the next panel, a line of every run at a time,
 * and when they are done, what later tiles will need of a. */
SIMD_FUNCTION void multiply_packed(tile_size size, const pdrt_cpu_strip *strip, size_t row,
                                   size_t tiles) {
  const size_t a_row_step = strip->a.row_step, a_step = strip->a.column_step;
  const pdrt_cpu_lookahead *next = &strip->next_panel;
  size_t fetched = 0;
  for (; tiles > 0; tiles--, row += size.rows) {
    tile_chains chains;
    start_chains(chains, size, strip, row);
    claim_destination(size, strip, row);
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
      const char *end = b + steps * size.vectors * SIMD_BYTES;
      do {
        vector panel_row[TILE_VECTORS];
        UNROLLED for (int v = 0; v < size.vectors; v++, b += SIMD_BYTES) panel_row[v] = load(b);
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

/* Reads up to LANES columns of b over up to LANES steps of k, as a register for each step. */
SIMD_FUNCTION void load_square(vector square[LANES], const char *b, size_t column_step,
                               size_t columns, size_t depth) {
  if (columns == LANES && depth == LANES) {
    load_transposed(square, b, column_step);
    return;
  }
  UNROLLED for (size_t i = 0; i < LANES; i++, b += column_step) {
    square[i] = i >= columns ? (vector){0} : depth == LANES ? load(b) : load_part(b, depth);
  }
  transpose(square);
}

SIMD_FUNCTION void pack_square(char *target, size_t step, const char *b, size_t column_step,
                               size_t columns, size_t depth) {
  vector square[LANES];
  load_square(square, b, column_step, columns, depth);
  UNROLLED for (size_t i = 0; i < LANES; i++, target += step) {
    if (i < depth) store(target, square[i]);
  }
}

/* Code on squares is kept out of its loops, where the compiler would hold a pointer to every
 * column, mostly on the stack. */
SIMD_OUTLINED void pack_whole_square(char *target, size_t step, const char *b, size_t column_step) {
  pack_square(target, step, b, column_step, LANES, LANES);
}

static void pack_transposed(const pdrt_cpu_strip *strip, const char *b, size_t column_step) {
  const size_t step = vectors_of(strip->columns) * SIMD_BYTES, depth = strip->depth;
  for (size_t column = 0; column < strip->columns; column += LANES) {
    size_t columns = smaller(strip->columns - column, LANES);
    const char *source = b + column * column_step;
    char *target = strip->packed + column * ELEMENT_BYTES;
    for (size_t done = 0; done < depth; done += LANES) {
      if (columns == LANES && depth - done >= LANES) {
        pack_whole_square(target, step, source, column_step);
      } else {
        pack_square(target, step, source, column_step, columns, smaller(depth - done, LANES));
      }
      source += SIMD_BYTES;
      target += LANES * step;
    }
  }
}

SIMD_FUNCTION void extend_by_square(const pdrt_cpu_strip *strip, char *chain, const char *a,
                                    size_t a_step, const char *b, size_t column_step,
                                    size_t columns, size_t depth) {
  const size_t step = vectors_of(strip->columns) * SIMD_BYTES;
  vector square[LANES];
  load_square(square, b, column_step, columns, depth);
  for (size_t left = strip->rows; left > 0; left--, a += strip->a.row_step, chain += step) {
    vector value = load(chain);
    UNROLLED for (size_t i = 0; i < LANES; i++) {
      if (i < depth) {
        value = multiply_add(broadcast(*(const element *)(a + i * a_step)), square[i], value);
      }
    }
    store(chain, value);
  }
}

SIMD_OUTLINED void extend_by_whole_square(const pdrt_cpu_strip *strip, char *chain, const char *a,
                                          const char *b, size_t column_step) {
  /* There are more columns than the processor's own prefetcher follows. */
  for (size_t i = 0; i < LANES; i++) __builtin_prefetch(b + i * column_step + 3 * LINE);
  extend_by_square(strip, chain, a, ELEMENT_BYTES, b, column_step, LANES, LANES);
}

SIMD_OUTLINED void extend_by_any_square(const pdrt_cpu_strip *strip, char *chain, const char *a,
                                        const char *b, size_t column_step, size_t columns,
                                        size_t depth) {
  extend_by_square(strip, chain, a, strip->a.column_step, b, column_step, columns, depth);
}

/* For one row of a and whole registers of columns, whose chains then stay in registers. Returns the
 * steps of k that it took. */
SIMD_OUTLINED size_t extend_one_row(const pdrt_cpu_strip *strip, const char *b,
                                    size_t column_step) {
  const element *a = (const element *)strip->a.address;
  const size_t depth = strip->depth - strip->depth % LANES;
  vector chains[PDRT_CPU_TRANSPOSED_VECTORS] = {{0}};
  for (size_t done = 0; done < depth; done += LANES, b += SIMD_BYTES) {
    UNROLLED for (size_t v = 0; v < PDRT_CPU_TRANSPOSED_VECTORS; v++) {
      const char *first = b + v * LANES * column_step;
      vector square[LANES];
      __asm__("" : "+r"(first)); /* or the compiler keeps a pointer to every column on the stack */
      for (size_t i = 0; done * ELEMENT_BYTES % LINE == 0 && i < LANES; i++) {
        __builtin_prefetch(first + i * column_step + 3 * LINE);
      }
      load_transposed(square, first, column_step);
      UNROLLED for (size_t i = 0; i < LANES; i++) {
        chains[v] = multiply_add(broadcast(a[done + i]), square[i], chains[v]);
      }
    }
  }
  memcpy(strip->chains, chains, sizeof chains);
  return depth;
}

/* Neighbouring squares are independent, so the processor overlaps their chains. */
static void extend_transposed(const pdrt_cpu_strip *given, const char *b, size_t column_step) {
  const pdrt_cpu_strip strip = *given;
  const size_t a_step = strip.a.column_step;
  memset(strip.chains, 0, strip.rows * vectors_of(strip.columns) * SIMD_BYTES);
  bool is_one_row = strip.rows == 1 && a_step == ELEMENT_BYTES &&
                    strip.columns == (size_t)PDRT_CPU_TRANSPOSED_VECTORS * LANES;
  size_t done = is_one_row ? extend_one_row(&strip, b, column_step) : 0;
  for (; done < strip.depth; done += LANES) {
    const size_t depth = smaller(strip.depth - done, LANES);
    const char *a = strip.a.address + done * a_step;
    for (size_t column = 0; column < strip.columns; column += LANES) {
      const size_t columns = smaller(strip.columns - column, LANES);
      const char *source = b + column * column_step + done * ELEMENT_BYTES;
      char *chain = strip.chains + column * ELEMENT_BYTES;
      if (columns == LANES && depth == LANES && a_step == ELEMENT_BYTES) {
        extend_by_whole_square(&strip, chain, a, source, column_step);
      } else {
        extend_by_any_square(&strip, chain, a, source, column_step, columns, depth);
      }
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
    .lanes = LANES,
    .panel_columns = TILE_VECTORS * LANES,
    .multiply = multiply,
    .pack_transposed = pack_transposed,
    .extend_transposed = extend_transposed,
    .finish = finish,
};
