#include "ir/variables.h"

#include <stdio.h>

static size_t pick(variables *self, size_t bound) {
  return test_random_below(&self->seed, bound);
}

variable *add_temporary(variables *self, tensor value) {
  assert_true(self->count < COUNT_OF(self->items));
  variable *item = &self->items[self->count];
  *item = (variable){.value = value};
  snprintf(item->name, sizeof item->name, "v%u", (uint8_t)self->count++);
  return item;
}

variable *add_scalar(variables *self, tensor value) {
  variable *item = add_temporary(self, value);
  pdrt_scalar scalar = value.values[0];
  scalar.type = value.type;
  self->bindings[self->binding_count++] = pdrt_bind_scalar(item->name, scalar);
  return item;
}

/* Lays the dimensions out in any order and direction, with gaps. Gives the elements it spans. */
static size_t choose_strides(variables *self, variable *item, bool is_plain, bool may_repeat) {
  pdrt_layout *layout = &item->layout;
  size_t rank = layout->shape.rank;
  size_t rotation = is_plain || pick(self, 2) ? 0 : pick(self, rank + 1);
  size_t span = 1;
  for (size_t i = rank; i--;) {
    size_t dimension = (i + rotation) % rank;
    size_t steps = layout->shape.dims[dimension] - (layout->shape.dims[dimension] != 0);
    size_t stride = span + (is_plain || pick(self, 3) ? 0 : 1 + pick(self, 2));
    if (!is_plain && may_repeat && !pick(self, 8)) stride = 0;
    bool is_reversed = !is_plain && !pick(self, 4);
    layout->strides[dimension] = is_reversed ? -(ptrdiff_t)stride : (ptrdiff_t)stride;
    layout->start += is_reversed ? steps * stride : 0;
    item->repeats |= !stride;
    span += steps * stride;
  }
  return span;
}

static size_t index_in_store(const pdrt_layout *layout, size_t position) {
  ptrdiff_t index = (ptrdiff_t)layout->start;
  for (size_t i = layout->shape.rank; i--; position /= layout->shape.dims[i]) {
    index += (ptrdiff_t)(position % layout->shape.dims[i]) * layout->strides[i];
  }
  return (size_t)index;
}

static store *choose_store(variables *self, pdrt_type type, size_t span, bool is_output) {
  for (size_t i = 0; i < self->count; i++) {
    store *old = self->items[i].store;
    if (!old || pdrt_vector_type(old->vector) != type || pdrt_vector_size(old->vector) < span) {
      continue;
    }
    if (!(is_output && old->has_output) && pick(self, 3)) return old;
  }
  size_t size = span + pick(self, 3);
  store *fresh = case_memory(sizeof *fresh);
  fresh->values = sample_numbers(type, size, self->is_wild, &self->seed);
  fresh->vector = new_vector(type, pdrt_shape_1d(size), fresh->values);
  return fresh;
}

bool claim_as_output(variable *item) {
  if (item->is_output) return true;
  if (!item->store || item->store->has_output || item->repeats) return false;
  item->is_output = item->store->has_output = true;
  return true;
}

variable *add_vector(variables *self, pdrt_type type, pdrt_shape shape, bool is_output) {
  variable *item = add_temporary(self, tensor_make(type, shape));
  item->layout.shape = shape;
  bool is_plain = pick(self, 3);
  size_t span = choose_strides(self, item, is_plain, !is_output);
  item->store = choose_store(self, type, span, is_output);
  pdrt_vector *vector = item->store->vector;
  item->layout.start += pick(self, 2) ? 0 : pick(self, pdrt_vector_size(vector) - span + 1);
  if (is_output) claim_as_output(item);
  size_t size = shape_size(shape);
  for (size_t i = 0; i < size; i++) {
    item->value.values[i] = item->store->values[index_in_store(&item->layout, i)];
  }

  if (is_plain) vector = reshaped(slice_of(vector, item->layout.start, size), shape);
  self->bindings[self->binding_count++] =
      (pdrt_binding){item->name, vector, is_plain ? NULL : &item->layout};
  return item;
}

void check_stores(const variables *self, bool has_run, const char *context) {
  const variable *end = self->items + self->count;
  for (const variable *item = self->items; item < end && has_run; item++) {
    for (size_t i = 0; item->is_output && i < shape_size(item->layout.shape); i++) {
      item->store->values[index_in_store(&item->layout, i)] = item->value.values[i];
    }
  }
  for (const variable *item = self->items; item < end; item++) {
    if (item->store) check_holds(item->store->vector, item->store->values, context);
  }
}
