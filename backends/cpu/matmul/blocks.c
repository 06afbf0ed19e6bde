/* The loops, from the outside in: regions of c whose unfinished chains fit in scratch memory;
 * ranges of k, in order; bands of rows; panels. Since a chain is saved and resumed exactly, no
 * choice of sizes changes a result. */
#include "blocks.h"

#include <stdint.h>
#include <string.h>

#include "team.h"

#define KIB ((size_t)1 << 10)
#define TILE_ROWS PDRT_CPU_TILE_ROWS
#define FEW_ROWS 16
#define MOST_ROWS 240 /* twice this at under half the depth */
#define LINE_DEPTH 16 /* a multiple of every register's lanes */
#define SHORT_DEPTH 32
#define MOST_DEPTH 256
#define REGION_ROW_BYTES (2 * KIB)

/* The parts of scratch memory, in order. */
#define PANELS_BYTES (MOST_DEPTH * REGION_ROW_BYTES)
#define A_BYTES (MOST_DEPTH * (MOST_ROWS * sizeof(double) + 2 * PDRT_CPU_LINE_BYTES))
#define CHAINS_OFFSET (PANELS_BYTES + A_BYTES)
#define CHAINS_BYTES (2 * MOST_ROWS * REGION_ROW_BYTES)
_Static_assert(CHAINS_OFFSET + CHAINS_BYTES <= PDRT_CPU_SCRATCH_BYTES, "scratch is short");

typedef struct blocking {
  size_t rows, columns; /* of a region */
  size_t depth;
  size_t band_rows;
  bool packs_a;
} blocking;

/* A region over one range of k. */
typedef struct block {
  size_t row, rows, column, columns, start, depth;
} block;

/* The size, in whole units, that cuts `total` into the fewest nearly equal parts up to `most`. */
static size_t even_size(size_t total, size_t most, size_t unit) {
  if (total <= most) return total;
  size_t units = divide_up(total, unit);
  return divide_up(units, divide_up(units, most / unit)) * unit;
}

static bool is_transposed(const pdrt_cpu_product *product, pdrt_cpu_view view) {
  return view.column_step != product->code->element_bytes;
}

static blocking choose_blocking(const pdrt_cpu_product *product) {
  const size_t element = product->code->element_bytes, panel = product->code->panel_columns;
  const size_t m = product->m, k = product->k;
  if (is_transposed(product, product->b)) {
    /* With few rows, reading b is most of the work, so follow its columns to their ends. */
    if (m <= FEW_ROWS) return (blocking){m, panel, even_size(k, MOST_DEPTH / 2, LINE_DEPTH), m};
  } else if (m <= TILE_ROWS) {
    /* Likewise its rows, a few at a time. */
    size_t depth = even_size(k, product->n > panel ? 16 : MOST_DEPTH, 1);
    return (blocking){m, 16 * KIB / element, depth, m};
  }
  /* With a short k, writing c is most of the work, so write it nearly in order. */
  if (k <= SHORT_DEPTH && !is_transposed(product, product->c)) {
    return (blocking){m, 8 * KIB / element, k, 2 * TILE_ROWS};
  }
  /* Otherwise a's block stays in the second-level cache while the panels pass. */
  size_t depth = even_size(k, MOST_DEPTH, LINE_DEPTH);
  size_t rows = even_size(m, depth < MOST_DEPTH / 2 ? 2 * MOST_ROWS : MOST_ROWS, TILE_ROWS);
  bool packs_a = is_transposed(product, product->a) && product->n > 2 * panel &&
                 depth * product->a.column_step > 256 * KIB;
  return (blocking){rows, REGION_ROW_BYTES / element, depth, rows, packs_a};
}

/* Copies a transposed block of a to an odd number of lines a step, which spreads it over the sets
 * of the caches and over few pages. */
static pdrt_cpu_view pack_a(pdrt_cpu_view a, const block *part, char *target) {
  size_t bytes = part->rows * a.row_step;
  size_t step = (divide_up(bytes, PDRT_CPU_LINE_BYTES) | 1) * PDRT_CPU_LINE_BYTES;
  for (size_t i = 0; i < part->depth; i++) {
    memcpy(target + i * step, a.address + i * a.column_step, bytes);
  }
  return (pdrt_cpu_view){target, a.row_step, step};
}

/* The panel after the one at `column`, in the order in which the region uses them. */
static pdrt_cpu_lookahead next_panel(const pdrt_cpu_product *product, const block *part,
                                     size_t column) {
  const size_t element = product->code->element_bytes, panel = product->code->panel_columns;
  size_t start = part->start;
  column += panel;
  if (column >= part->columns) {
    column = 0;
    start += part->depth;
    if (start == product->k) return (pdrt_cpu_lookahead){0};
  }
  size_t columns = smaller(panel, part->columns - column);
  size_t depth = smaller(part->depth, product->k - start);
  pdrt_cpu_view b = pdrt_cpu_view_from(product->b, start, part->column + column);
  size_t skew = (uintptr_t)b.address % PDRT_CPU_LINE_BYTES;
  if (is_transposed(product, b)) {
    return (pdrt_cpu_lookahead){b.address - skew, columns, b.column_step, depth * element + skew};
  }
  return (pdrt_cpu_lookahead){b.address - skew, depth, b.row_step, columns * element + skew};
}

/* Sets up a strip that is the first to use its panel. */
static void take_panel(const pdrt_cpu_product *product, const block *part, size_t column,
                       pdrt_cpu_strip *strip) {
  pdrt_cpu_view b = pdrt_cpu_view_from(product->b, part->start, part->column + column);
  if (is_transposed(product, b)) {
    product->code->pack_transposed(strip, b.address, b.column_step);
  } else {
    strip->b = b.address;
    if (part->rows <= TILE_ROWS) strip->packed = NULL;
  }
  if (strip->rows > TILE_ROWS) strip->next_panel = next_panel(product, part, column);
}

static void multiply_block(const pdrt_cpu_product *product, const blocking *sizes,
                           const block *part, char *scratch) {
  const pdrt_cpu_strip_code *code = product->code;
  const size_t element = code->element_bytes;
  char *panels = scratch, *chains = scratch + CHAINS_OFFSET;
  pdrt_cpu_view a = pdrt_cpu_view_from(product->a, part->row, part->start);
  if (sizes->packs_a) a = pack_a(a, part, scratch + PANELS_BYTES);
  const bool last = part->start + part->depth == product->k;
  const bool writes_c = last && !is_transposed(product, product->c);
  const bool keeps_panels = part->rows > sizes->band_rows;
  const bool keeps_chains = part->depth < product->k;

  pdrt_cpu_strip strip = pdrt_cpu_product_strip(product, scratch, scratch + CHAINS_OFFSET);
  strip.depth = part->depth;
  strip.resume = part->start > 0;
  for (size_t row = 0; row < part->rows; row += sizes->band_rows) {
    strip.rows = smaller(sizes->band_rows, part->rows - row);
    strip.a = pdrt_cpu_view_from(a, row, 0);
    for (size_t column = 0; column < part->columns; column += code->panel_columns) {
      pdrt_cpu_view c = pdrt_cpu_view_from(product->c, part->row + row, part->column + column);
      strip.columns = smaller(code->panel_columns, part->columns - column);
      strip.packed = panels + (keeps_panels ? column * element * part->depth : 0);
      strip.chains = chains + (keeps_chains ? column * element * part->rows : 0);
      strip.c = writes_c ? c.address : NULL;
      strip.b = NULL;
      strip.next_panel.bytes = 0;
      if (row == 0) take_panel(product, part, column, &strip);
      code->multiply(&strip);
      if (last && !writes_c) code->finish(&strip, c);
    }
  }
}

static void multiply_few_rows_by_transposed(const pdrt_cpu_product *product, char *scratch) {
  const size_t width = PDRT_CPU_TRANSPOSED_VECTORS * product->code->lanes;
  pdrt_cpu_strip strip = pdrt_cpu_product_strip(product, scratch, scratch + CHAINS_OFFSET);
  for (size_t column = 0; column < product->n; column += width) {
    strip.columns = smaller(width, product->n - column);
    pdrt_cpu_view b = pdrt_cpu_view_from(product->b, 0, column);
    product->code->extend_transposed(&strip, b.address, b.column_step);
    product->code->finish(&strip, pdrt_cpu_view_from(product->c, 0, column));
  }
}

static void multiply_blocks(const pdrt_cpu_product *product, char *scratch) {
  const blocking sizes = choose_blocking(product);
  block part;
  for (part.row = 0; part.row < product->m; part.row += sizes.rows) {
    part.rows = smaller(sizes.rows, product->m - part.row);
    for (part.column = 0; part.column < product->n; part.column += sizes.columns) {
      part.columns = smaller(sizes.columns, product->n - part.column);
      part.start = 0;
      do {
        part.depth = smaller(sizes.depth, product->k - part.start);
        multiply_block(product, &sizes, &part, scratch);
        part.start += part.depth;
      } while (part.start < product->k);
    }
  }
}

void pdrt_cpu_product_compute(const pdrt_cpu_product *product, char *scratch) {
  const pdrt_cpu_strip_code *code = product->code;
  if (is_transposed(product, product->b)) {
    if (product->m <= code->lanes / 4 && product->k >= SHORT_DEPTH) {
      multiply_few_rows_by_transposed(product, scratch);
      return;
    }
  } else if (product->n <= code->panel_columns && product->k <= MOST_DEPTH &&
             !is_transposed(product, product->c)) {
    pdrt_cpu_strip strip = pdrt_cpu_product_strip(product, scratch, scratch + CHAINS_OFFSET);
    code->multiply(&strip);
    return;
  }
  multiply_blocks(product, scratch);
}
