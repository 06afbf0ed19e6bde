#include "model/operands.h"

#include "model/probe.h"

size_t any_count(worker *self) {
  return 1 + below(self, one_in(self, 40) ? 6000 : one_in(self, 2) ? 200 : 20);
}

int *new_values(worker *self, size_t count) {
  return step_memory(self, count * sizeof(int));
}

int *random_values(worker *self, size_t count) {
  int *values = new_values(self, count);
  for (size_t i = 0; i < count; i++) values[i] = (int)below(self, MODULUS);
  return values;
}

void encode(pdrt_type type, const int *values, size_t count, void *elements) {
  for (size_t i = 0; i < count; i++) {
    if (type == PDRT_F32) ((float *)elements)[i] = (float)values[i];
    if (type == PDRT_F64) ((double *)elements)[i] = values[i];
    if (type == PDRT_I32) ((int32_t *)elements)[i] = values[i];
    if (type == PDRT_I64) ((int64_t *)elements)[i] = values[i];
  }
}

void *encoded(worker *self, pdrt_type type, const int *values, size_t count) {
  void *elements = step_memory(self, count * pdrt_type_size(type));
  encode(type, values, count, elements);
  return elements;
}

/* ---- Ways to make a storage ---- */

/* Memory of the host's that pdrt wraps. It must hold the last values when it is given back. */
typedef struct loan {
  model_storage *storage;
  size_t count;
} loan;

static void take_back(void *user, void *address) {
  loan *lent = user;
  check_elements(lent->storage->type, address, lent->storage->values, lent->count, "a deleter");
  free(memset(address, 0xee, lent->count * pdrt_type_size(lent->storage->type)));
  storage_release(lent->storage);
  free(lent);
  promise_kept();
}

static pdrt_status wrap_host(worker *self, model_view *made) {
  model_storage *storage = made->storage;
  pdrt_shape shape = pdrt_shape_1d(made->count);
  void *address = malloc(made->count * sizeof(double));
  loan *lent = malloc(sizeof *lent);
  require(address && lent);
  *lent = (loan){storage, made->count};
  storage->references++;
  promise_made();
  encode(storage->type, storage->values, made->count, address);
  pdrt_vector **vector = HOLD(self, vector);
  pdrt_memory_kind kind = storage->place == ON_HOST ? PDRT_MEMORY_HOST : PDRT_MEMORY_DEVICE;
  require_ok(
      pdrt_vector_wrap(self->device, kind, address, storage->type, shape, take_back, lent, vector));
  made->handle.pointer = *vector;
  return PDRT_OK;
}

static void free_address(void *device, void *address) {
  require_ok(pdrt_allocator_free(device, address, NULL));
  pdrt_device_release(device);
  promise_kept();
}

/* Such memory is ready only for the stream that it was allocated on, so that one writes it first.
 */
static pdrt_status wrap_address(worker *self, pdrt_type type, size_t count, pdrt_vector **out) {
  pdrt_buffer_options options = {sizeof options, .stream = self->stream};
  void *address;
  PDRT_TRY(pdrt_allocator_allocate(self->device, count * pdrt_type_size(type), &options, &address));
  pdrt_device_retain(self->device);
  promise_made();
  require_ok(pdrt_vector_wrap(self->device, PDRT_MEMORY_DEVICE, address, type, pdrt_shape_1d(count),
                              free_address, self->device, out));
  return PDRT_OK;
}

/* The end of a buffer that is large enough to move pages about. */
static pdrt_status view_ballast(worker *self, pdrt_type type, size_t count, pdrt_vector **out) {
  size_t offset = 8 * below(self, 300000);
  pdrt_buffer_options options = {sizeof options, .stream = step_any_stream(self), "ballast"};
  pdrt_buffer **buffer = HOLD(self, buffer);
  PDRT_TRY(pdrt_buffer_create(self->device, offset + 8 * count, &options, buffer));
  return pdrt_vector_view(*buffer, offset, type, pdrt_shape_1d(count), out);
}

static pdrt_status make_vector(worker *self, model_view *made) {
  pdrt_type type = made->storage->type;
  bool is_pinned = made->storage->place == ON_HOST;
  pdrt_vector **vector = HOLD(self, vector);
  if (!is_pinned && one_in(self, 8)) {
    PDRT_TRY(wrap_address(self, type, made->count, vector));
  } else if (!is_pinned && one_in(self, 30)) {
    PDRT_TRY(view_ballast(self, type, made->count, vector));
  } else {
    pdrt_buffer_options options = {
        sizeof options, is_pinned ? PDRT_MEMORY_PINNED : PDRT_MEMORY_DEVICE, step_any_stream(self)};
    PDRT_TRY(
        pdrt_vector_create_with(self->device, type, pdrt_shape_1d(made->count), &options, vector));
  }
  made->handle.pointer = *vector;
  return pdrt_vector_write_async(*vector, encoded(self, type, made->storage->values, made->count),
                                 pdrt_vector_bytes(*vector), self->stream);
}

static pdrt_status make_mirror(worker *self, model_view *made) {
  pdrt_type type = made->storage->type;
  pdrt_mirror **mirror = HOLD(self, mirror);
  if (one_in(self, 3)) {
    PDRT_TRY(make_vector(self, made));
    PDRT_TRY(pdrt_mirror_from_vector(made->handle.pointer, mirror));
  } else {
    PDRT_TRY(pdrt_mirror_create(self->device, type, pdrt_shape_1d(1), mirror));
    PDRT_TRY(pdrt_mirror_write_async(*mirror, (pdrt_side)below(self, 2),
                                     encoded(self, type, made->storage->values, made->count),
                                     made->count * pdrt_type_size(type), self->stream));
  }
  made->handle.pointer = *mirror;
  return PDRT_OK;
}

pdrt_status make_view(worker *self, model_place place, pdrt_type type, size_t count,
                      model_view *out_view) {
  model_view made = {{place == MIRRORED ? KIND_mirror : KIND_vector},
                     step_storage(self, place, type, count),
                     0,
                     count};
  memcpy(made.storage->values, random_values(self, count), count * sizeof(int));
  bool may_wrap = place == ON_HOST || pdrt_device_describe(self->device)->host_accessible;
  if (place == MIRRORED) {
    PDRT_TRY(make_mirror(self, &made));
  } else {
    PDRT_TRY(may_wrap && one_in(self, 3) ? wrap_host(self, &made) : make_vector(self, &made));
  }
  step_publish(self, made);
  *out_view = made;
  return PDRT_OK;
}

/* ---- Taking parts of them ---- */

pdrt_status take_view(worker *self, model_wish wish, model_view *out_view) {
  model_view whole;
  if (!step_find(self, wish, &whole)) {
    model_place place = ON_DEVICE;
    while (!(wish.places >> place & 1)) place++;
    PDRT_TRY(make_view(self, place, wish.type, wish.count + below(self, 8), &whole));
  }
  size_t start = below(self, whole.count - wish.count + 1);
  void *part = step_hold(self, whole.handle.kind);
  PDRT_TRY(whole.handle.kind == KIND_mirror
               ? pdrt_mirror_slice(whole.handle.pointer, start, wish.count, part)
               : pdrt_vector_slice(whole.handle.pointer, start, wish.count, part));
  *out_view = (model_view){
      {whole.handle.kind, *(void **)part}, whole.storage, whole.start + start, wish.count};
  return PDRT_OK;
}

pdrt_status take(worker *self, model_wish wish, pdrt_shape shape, operand *out_operand) {
  wish.count = 1;
  for (size_t i = 0; i < shape.rank; i++) wish.count *= shape.dims[i];
  model_view part;
  PDRT_TRY(take_view(self, wish, &part));
  pdrt_vector **vector = HOLD(self, vector), *flat = part.handle.pointer;
  if (part.handle.kind == KIND_mirror) {
    pdrt_vector **side = HOLD(self, vector);
    PDRT_TRY(pdrt_mirror_access(part.handle.pointer, self->side, wish.access, step_any_stream(self),
                                side));
    flat = *side;
  }
  PDRT_TRY(pdrt_vector_reshape(flat, shape, vector));
  *out_operand = (operand){*vector, part.storage->values + part.start, part.count, wish.type, part};
  return PDRT_OK;
}

pdrt_status take_target(worker *self, pdrt_shape shape, operand *out_operand) {
  return take(self, (model_wish){self->type, 0, COMPUTABLE, PDRT_WRITE}, shape, out_operand);
}

pdrt_status take_source(worker *self, pdrt_shape shape, operand *out_operand) {
  return take(self, (model_wish){self->type, 0, COMPUTABLE, PDRT_READ}, shape, out_operand);
}

pdrt_status make_temporary(worker *self, pdrt_type type, pdrt_shape shape,
                           pdrt_vector **out_vector) {
  pdrt_buffer_options options = {sizeof options, .stream = step_any_stream(self)};
  pdrt_vector **vector = HOLD(self, vector);
  PDRT_TRY(pdrt_vector_create_with(self->device, type, shape, &options, vector));
  *out_vector = *vector;
  return PDRT_OK;
}

pdrt_status assign_result(worker *self, const operand *target, pdrt_vector *result,
                          const int *values) {
  PDRT_TRY(pdrt_evaluate("y = i32(x) % " MODULUS_TEXT,
                         BINDINGS(pdrt_bind("y", target->vector), pdrt_bind("x", result)),
                         step_any_stream(self)));
  for (size_t i = 0; i < target->count; i++) target->values[i] = values[i] % MODULUS;
  return PDRT_OK;
}
