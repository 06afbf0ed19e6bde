#include "placement.h"

const char *layout_name(check_layout layout) {
  static const char *const names[LAYOUT_COUNT] = {
      "dense operands",      "unaligned operands",   "padded rows",          "spread columns",
      "transposed operands", "negative row strides", "negative strides",     "mixed strides",
      "row strides of 0",    "column strides of 0",  "mixed strides, some 0"};
  return names[layout];
}

static check_layout pick(check_layout layout, bool written, uint64_t *random) {
  if (layout == LAYOUT_MIXED_BROADCAST) layout = random_next(random) % LAYOUT_MIXED_BROADCAST;
  if (layout == LAYOUT_MIXED) layout = random_next(random) % LAYOUT_MIXED;
  return written && layout > LAYOUT_MIXED ? LAYOUT_DENSE : layout;
}

void placement_choose(placement *place, check_layout layout, check_arena *arena, uint64_t *random) {
  int64_t rows = (int64_t)place->rows;
  int64_t columns = (int64_t)place->columns;
  const int64_t strides[LAYOUT_COUNT][2] = {
      [LAYOUT_DENSE] = {columns, 1},       [LAYOUT_UNALIGNED] = {columns, 1},
      [LAYOUT_PADDED] = {columns + 3, 1},  [LAYOUT_SPREAD] = {2 * columns + 1, 2},
      [LAYOUT_TRANSPOSED] = {1, rows + 1}, [LAYOUT_ROWS_REVERSED] = {-columns, 1},
      [LAYOUT_REVERSED] = {-columns, -1},  [LAYOUT_ONE_ROW] = {0, 1},
      [LAYOUT_ONE_COLUMN] = {1, 0},
  };
  layout = pick(layout, place->written, random);
  place->row_stride = strides[layout][0];
  place->column_stride = strides[layout][1];

  int64_t down = rows ? (rows - 1) * place->row_stride : 0;
  int64_t across = (columns - 1) * place->column_stride;
  size_t before = (down < 0 ? -down : 0) + (across < 0 ? -across : 0);
  size_t after = (down > 0 ? down : 0) + (across > 0 ? across : 0);
  size_t size = pdrt_type_size(place->stored);
  size_t shift = layout == LAYOUT_UNALIGNED ? 1 + 2 * (random_next(random) % 4) : 0;
  place->origin = arena_add(arena, (before + 1 + after) * size, shift * size) + before * size;
}

size_t placement_offset(const placement *place, uint64_t row, uint64_t column) {
  int64_t index = (int64_t)row * place->row_stride + (int64_t)column * place->column_stride;
  return place->origin + (size_t)index * pdrt_type_size(place->stored);
}
