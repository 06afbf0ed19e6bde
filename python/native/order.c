#include "order.h"

/* The array with the most dimensions, and of those with the most elements. NULL if a Vector takes
 * part, since the result is then a Vector too, and so row-major. */
static const pdrt_layout *find_leader(const py_operands *operands) {
  const py_array *leader = NULL;
  for (size_t i = 0; !operands->device && i < operands->count; i++) {
    const py_array *array = &operands->arrays[i];
    if (!array->owner) continue;
    size_t rank = array->layout.shape.rank;
    if (!leader || rank > leader->layout.shape.rank ||
        (rank == leader->layout.shape.rank && array->extent > leader->extent)) {
      leader = array;
    }
  }
  return leader ? &leader->layout : NULL;
}

/* How far a step along one of `rank` broadcast dimensions moves, or 0 if the array repeats. */
static ptrdiff_t step(const pdrt_layout *layout, size_t rank, size_t axis) {
  size_t missing = rank - layout->shape.rank;
  if (axis < missing || layout->shape.dims[axis - missing] == 1) return 0;
  return labs(layout->strides[axis - missing]);
}

/* Longest step first. A dimension that the leader repeats goes outside all others. */
static void sort_axes(const pdrt_layout *leader, size_t *order) {
  size_t rank = leader->shape.rank;
  for (size_t axis = 0; axis < rank; axis++) {
    ptrdiff_t own = step(leader, rank, axis);
    size_t at = axis;
    for (; at; at--) {
      ptrdiff_t other = step(leader, rank, order[at - 1]);
      if (!other || (own && own <= other)) break;
      order[at] = order[at - 1];
    }
    order[at] = axis;
  }
}

/* Shapes that do not fit the leader's keep their order, so that an error shows them as given. */
static bool fits(const pdrt_shape *shape, const pdrt_shape *leader) {
  const size_t *dims = leader->dims + (leader->rank - shape->rank);
  for (size_t i = 0; i < shape->rank; i++) {
    if (shape->dims[i] != 1 && shape->dims[i] != dims[i]) return false;
  }
  return true;
}

static bool is_better(const py_operands *operands, const pdrt_layout *leader, size_t innermost) {
  size_t rank = leader->shape.rank, usual = rank - 1;
  while (usual && leader->shape.dims[usual] == 1) usual--;
  int votes = 0;
  for (size_t i = 0; innermost != usual && i < operands->count; i++) {
    const pdrt_layout *layout = &operands->arrays[i].layout;
    if (!operands->arrays[i].owner) continue;
    if (!fits(&layout->shape, &leader->shape)) return false;
    ptrdiff_t before = step(layout, rank, usual), after = step(layout, rank, innermost);
    if (before && after) votes += after < before ? 1 : -1;
  }
  return votes > 0;
}

static void permute(pdrt_layout *layout, size_t rank, const size_t *order) {
  pdrt_layout old = *layout;
  size_t missing = rank - old.shape.rank;
  layout->shape.rank = rank;
  for (size_t i = 0; i < rank; i++) {
    layout->shape.dims[i] = order[i] < missing ? 1 : old.shape.dims[order[i] - missing];
    layout->strides[i] = order[i] < missing ? 0 : old.strides[order[i] - missing];
  }
}

bool py_operands_reorder(py_operands *operands, const pdrt_expr *expr, pdrt_shape *out_axes) {
  const pdrt_layout *leader = find_leader(operands);
  if (!leader || leader->shape.rank < 2) return false;
  size_t rank = leader->shape.rank, order[PDRT_MAX_RANK];
  sort_axes(leader, order);
  if (!is_better(operands, leader, order[rank - 1]) || !pdrt_expr_is_elementwise(expr)) {
    return false;
  }
  for (size_t i = 0; i < operands->count; i++) {
    if (operands->arrays[i].owner) permute(&operands->arrays[i].layout, rank, order);
  }
  out_axes->rank = rank;
  for (size_t i = 0; i < rank; i++) out_axes->dims[order[i]] = i;
  return true;
}
