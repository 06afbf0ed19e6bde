/* Mirrors' own functions. The other steps use mirrors too, through pdrt_mirror_access. */
#include "model/steps.h"

static pdrt_status take_mirror(worker *self, size_t count, pdrt_access access,
                               model_view *out_view) {
  self->side = (pdrt_side)below(self, 2);
  return take_view(self, (model_wish){self->type, count, 1u << MIRRORED, access}, out_view);
}

static int *values_of(model_view part) {
  return part.storage->values + part.start;
}

pdrt_status step_prefetch(worker *self) {
  model_view part;
  PDRT_TRY(take_mirror(self, any_count(self), PDRT_READ, &part));
  PDRT_TRY(pdrt_mirror_prefetch(part.handle.pointer, self->side, self->stream));
  pdrt_mirror_state state = pdrt_mirror_get_state(part.handle.pointer);
  require(state == PDRT_MIRROR_SYNCED ||
          state == (self->side == PDRT_SIDE_HOST ? PDRT_MIRROR_AT_HOST : PDRT_MIRROR_AT_DEVICE));
  return PDRT_OK;
}

pdrt_status step_write_mirror(worker *self) {
  model_view part;
  PDRT_TRY(take_mirror(self, any_count(self), PDRT_WRITE, &part));
  pdrt_mirror *mirror = part.handle.pointer;
  int *values = random_values(self, part.count);
  if (one_in(self, 4)) {
    size_t index = below(self, part.count);
    PDRT_TRY(pdrt_mirror_set(mirror, self->side, index, pdrt_integer(values[0])));
    values_of(part)[index] = values[0];
    return PDRT_OK;
  }
  if (one_in(self, 4)) {
    PDRT_TRY(pdrt_mirror_zero(mirror, self->side, self->stream));
    memset(values, 0, part.count * sizeof(int));
  } else {
    PDRT_TRY(pdrt_mirror_write_async(mirror, self->side,
                                     encoded(self, self->type, values, part.count),
                                     part.count * pdrt_type_size(self->type), self->stream));
  }
  memcpy(values_of(part), values, part.count * sizeof(int));
  return PDRT_OK;
}

pdrt_status step_copy_mirror(worker *self) {
  model_view target, source;
  PDRT_TRY(take_mirror(self, any_count(self), PDRT_WRITE, &target));
  PDRT_TRY(take_view(self, (model_wish){self->type, target.count, ANYWHERE, PDRT_READ}, &source));
  pdrt_mirror *mirror = target.handle.pointer;
  PDRT_TRY(
      source.handle.kind == KIND_mirror
          ? pdrt_mirror_copy_range_async(mirror, self->side, source.handle.pointer, 0, source.count,
                                         self->stream)
          : pdrt_mirror_copy_vector_async(mirror, self->side, source.handle.pointer, self->stream));
  memmove(values_of(target), values_of(source), target.count * sizeof(int));
  return PDRT_OK;
}

pdrt_status step_read_mirror(worker *self) {
  model_view part;
  pdrt_scalar element;
  PDRT_TRY(take_mirror(self, 1, PDRT_READ, &part));
  PDRT_TRY(pdrt_mirror_get(part.handle.pointer, 0, &element));
  check_scalar(element, *values_of(part), "pdrt_mirror_get");
  return PDRT_OK;
}
