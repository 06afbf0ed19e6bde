/* How a kernel's grid of rows and columns walks through N-dimensional, strided, broadcast memory.
 */
#ifndef PDRT_IR_VIEW_H
#define PDRT_IR_VIEW_H

#include "ir/functions.h"
#include "ir/lowering.h"

/* A pdrt_layout's `start` counts from the lowest element that it covers. */

pdrt_layout pdrt_view_contiguous(const pdrt_shape *shape);

/* A vector argument seen with `shape`, which differs from a strided one's own only in dimensions of
 * 1. */
pdrt_layout pdrt_view_of_form(const pdrt_form *form, const pdrt_shape *shape);

/* Whether an output leaves elements alone between its lowest and its highest. */
bool pdrt_view_has_gaps(const pdrt_form *form);

/* The layout whose element numbers are the coordinate along `axis`. */
pdrt_layout pdrt_view_of_coordinate(const pdrt_shape *shape, pdrt_axis axis);

/* The view's stride along a dimension of a grid that it broadcasts to. */
ptrdiff_t pdrt_view_stride(const pdrt_layout *view, const pdrt_shape *grid, size_t dimension);

/* Whether the grid's first `count` dimensions, taken as one, have a single stride in the view. */
bool pdrt_view_collapses(const pdrt_layout *view, const pdrt_shape *grid, size_t count,
                         ptrdiff_t *out_stride);

#endif
