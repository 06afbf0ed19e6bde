#include "ir/view.h"

#include <stdlib.h>

#include "base/shape.h"

pdrt_layout pdrt_view_contiguous(const pdrt_shape *shape) {
  pdrt_layout view = {.shape = *shape};
  ptrdiff_t stride = 1;
  for (size_t i = shape->rank; i--;) {
    view.strides[i] = stride;
    stride *= (ptrdiff_t)shape->dims[i];
  }
  return view;
}

pdrt_layout pdrt_view_of_form(const pdrt_form *form, const pdrt_shape *shape) {
  if (!form->strides) return pdrt_view_contiguous(shape);
  pdrt_layout view = {.shape = *shape};
  for (size_t i = 0, own = 0; i < shape->rank; i++) {
    if (shape->dims[i] == 1) continue;
    while (form->shape->dims[own] == 1) own++;
    view.strides[i] = form->strides[own++];
    if (view.strides[i] < 0) view.start += (size_t)-view.strides[i] * (shape->dims[i] - 1);
  }
  return view;
}

bool pdrt_view_has_gaps(const pdrt_form *form) {
  if (!form->strides) return false;
  size_t span = 1;
  for (size_t i = 0; i < form->shape->rank; i++) {
    if (form->shape->dims[i] > 1) {
      span += (size_t)labs(form->strides[i]) * (form->shape->dims[i] - 1);
    }
  }
  return span > pdrt_shape_size(form->shape);
}

pdrt_layout pdrt_view_of_coordinate(const pdrt_shape *shape, pdrt_axis axis) {
  if (axis == PDRT_AXIS_ALL) return pdrt_view_contiguous(shape);
  pdrt_layout view = {.shape = *shape};
  if (axis == PDRT_AXIS_ROW) {
    view.shape.dims[shape->rank - 1] = 1;
    return pdrt_view_contiguous(&view.shape);
  }
  view.strides[shape->rank - 1] = 1;
  return view;
}

ptrdiff_t pdrt_view_stride(const pdrt_layout *view, const pdrt_shape *grid, size_t dimension) {
  size_t from_end = grid->rank - dimension;
  if (from_end > view->shape.rank) return 0;
  size_t own = view->shape.rank - from_end;
  return view->shape.dims[own] == 1 ? 0 : view->strides[own];
}

bool pdrt_view_collapses(const pdrt_layout *view, const pdrt_shape *grid, size_t count,
                         ptrdiff_t *out_stride) {
  ptrdiff_t stride = 0;
  ptrdiff_t span = 1;
  for (size_t i = count; i--;) {
    if (grid->dims[i] == 1) continue;
    ptrdiff_t step = pdrt_view_stride(view, grid, i);
    ptrdiff_t expected;
    if (span == 1) stride = step;
    if (__builtin_mul_overflow(stride, span, &expected) || step != expected) return false;
    span *= (ptrdiff_t)grid->dims[i];
  }
  *out_stride = stride;
  return true;
}
