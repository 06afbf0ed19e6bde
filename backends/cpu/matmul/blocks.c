/* The loops, from the outside in: regions of c whose unfinished chains fit in scratch memory;
 * ranges of k, in order; bands of rows; panels. Since a chain is saved and resumed exactly, no
 * choice of sizes changes a result. */
#include "blocks.h"

#include <stdint.h>
#include <string.h>

#include "team.h"

#define KIB ((size_t)1 << 10)
#define PANELS_BYTES (512 * KIB)
#define A_BYTES (512 * KIB)
#define CHAINS_BYTES (960 * KIB)
_Static_assert(PANELS_BYTES + A_BYTES + CHAINS_BYTES <= PDRT_CPU_SCRATCH_BYTES, "scratch is short");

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

static size_t smaller(size_t a, size_t b) {
  return a < b ? a : b;
}

static size_t round_up(size_t value, size_t power_of_two) {
  return (value + power_of_two - 1) & -power_of_two;
}

/* The size, in whole units, that cuts `total` into the fewest nearly equal parts up to `most`. */
static size_t even_size(size_t total, size_t most, size_t unit) {
  if (total <= most) return total;
  size_t units = (total + unit - 1) / unit, parts = (units + most / unit - 1) / (most / unit);
  return (units + parts - 1) / parts * unit;
}

static bool is_transposed(const pdrt_cpu_product *product, pdrt_cpu_view view) {
  return view.column_step != product->code->element_bytes;
}

static blocking choose_blocking(const pdrt_cpu_product *product) {
  const size_t element = product->code->element_bytes, panel = product->code->panel_columns;
  blocking sizes = {0};
  if (product->m <= PDRT_CPU_TILE_ROWS && !is_transposed(product, product->b)) {
    /* b is used once, so read it nearly in the order in which it lies. */
    sizes.depth = even_size(product->k, product->n > panel ? 16 : 256, 1);
    sizes.rows = sizes.band_rows = product->m;
    sizes.columns = 16 * KIB / element;
    return sizes;
  }
  sizes.depth = even_size(product->k, 256, 16);
  sizes.columns = 2 * KIB / element;
  if (product->k <= 32 && !is_transposed(product, product->c)) {
    /* Writing c is most of the work, so write it nearly in order. */
    sizes.rows = product->m;
    sizes.band_rows = PDRT_CPU_TILE_ROWS * 2;
    sizes.columns = 8 * KIB / element;
    return sizes;
  }
  size_t most_rows = sizes.depth < 128 ? 480 : 240;
  sizes.rows = sizes.band_rows = even_size(product->m, most_rows, PDRT_CPU_TILE_ROWS);
  sizes.packs_a = is_transposed(product, product->a) && product->n > 2 * panel &&
                  sizes.depth * product->a.column_step > 256 * KIB;
  return sizes;
}

/* Copies a transposed block of a to an odd number of lines a step, which spreads it over the sets
 * of the caches and over few pages. */
static pdrt_cpu_view pack_a(pdrt_cpu_view a, const block *part, char *target) {
  size_t bytes = part->rows * a.row_step;
  size_t step = round_up(bytes, PDRT_CPU_LINE_BYTES) | PDRT_CPU_LINE_BYTES;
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

static void multiply_block(const pdrt_cpu_product *product, const blocking *sizes,
                           const block *part, char *scratch) {
  const pdrt_cpu_strip_code *code = product->code;
  const size_t element = code->element_bytes;
  char *panels = scratch, *chains = scratch + PANELS_BYTES + A_BYTES;
  pdrt_cpu_view a = pdrt_cpu_view_from(product->a, part->row, part->start);
  if (sizes->packs_a) a = pack_a(a, part, scratch + PANELS_BYTES);
  const bool last = part->start + part->depth == product->k;
  const bool writes_c = last && !is_transposed(product, product->c);
  const bool keeps_panels = part->rows > sizes->band_rows;
  const bool keeps_chains = part->depth < product->k;

  pdrt_cpu_strip strip = {
      .depth = part->depth,
      .b_step = product->b.row_step,
      .resume = part->start > 0,
      .c_step = product->c.row_step,
      .alpha = product->alpha,
      .beta = product->beta,
  };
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
      if (row == 0) {
        pdrt_cpu_view b = pdrt_cpu_view_from(product->b, part->start, part->column + column);
        if (is_transposed(product, b)) {
          code->pack_transposed(&strip, b.address, b.column_step);
        } else {
          strip.b = b.address;
          if (part->rows <= PDRT_CPU_TILE_ROWS) strip.packed = NULL;
        }
        if (strip.packed) strip.next_panel = next_panel(product, part, column);
      }
      code->multiply(&strip);
      if (last && !writes_c) code->finish(&strip, c);
    }
  }
}

void pdrt_cpu_product_compute(const pdrt_cpu_product *product, char *scratch) {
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
