/* Making mirrors, and keeping their sides up to date. */
#include "vector/mirror.h"

/* ---- Stores ---- */

static void destroy_store(pdrt_ref *ref) {
  pdrt_mirror_store *store = PDRT_CONTAINER_OF(ref, pdrt_mirror_store, ref);
  pdrt_buffer_release(store->sides[PDRT_SIDE_HOST].buffer);
  pdrt_buffer_release(store->sides[PDRT_SIDE_DEVICE].buffer);
  pdrt_device_release(store->device);
  pdrt_fork_guard_destroy(&store->fork_guard);
  pdrt_host_free(store->states.runs);
  pdrt_host_free(store);
}

/* All of a new store, which has no side yet. */
static pdrt_status start_range(pdrt_device *device, pdrt_type type, const pdrt_shape *shape,
                               pdrt_mirror_state state, pdrt_mirror_range *out_range) {
  size_t bytes;
  PDRT_TRY(pdrt_shape_bytes(type, shape, &bytes));
  pdrt_mirror_store *store = PDRT_NEW(pdrt_mirror_store);
  if (!store || pdrt_state_map_start(&store->states, state) != PDRT_OK) {
    pdrt_host_free(store);
    return PDRT_OUT_OF_HOST_MEMORY;
  }
  pdrt_ref_init(&store->ref, destroy_store);
  pdrt_device_retain(device);
  store->device = device;
  store->type = type;
  store->size = pdrt_shape_size(shape);
  pdrt_fork_guard_init(&store->fork_guard, &store->mutex, PDRT_LOCK_VALUE, NULL);
  *out_range = (pdrt_mirror_range){store, 0, *shape};
  return PDRT_OK;
}

static bool has_one_buffer(const pdrt_mirror_store *store) {
  return store->device->context.info.host_accessible;
}

/* Makes the span a side's storage, unless another thread has been first. */
static void offer_side(pdrt_mirror_store *store, pdrt_side side, pdrt_span span) {
  pthread_mutex_lock(&store->mutex);
  for (size_t i = 0; i < PDRT_COUNT_OF(store->sides); i++) {
    if (store->sides[i].buffer || (i != side && !has_one_buffer(store))) continue;
    pdrt_buffer_retain(span.buffer);
    store->sides[i] = span;
  }
  pthread_mutex_unlock(&store->mutex);
}

static pdrt_status allocate_side(pdrt_mirror_store *store, pdrt_side side, pdrt_stream *stream) {
  bool is_pinned = side == PDRT_SIDE_HOST && !has_one_buffer(store);
  pdrt_buffer *buffer;
  PDRT_TRY(pdrt_buffer_allocate(
      store->device->memory, is_pinned ? PDRT_MEMORY_PINNED : PDRT_MEMORY_DEVICE,
      store->size * pdrt_type_size(store->type), stream->track, "mirror", &buffer));
  offer_side(store, side, pdrt_span_of(buffer));
  pdrt_buffer_release(buffer);
  return PDRT_OK;
}

static pdrt_span span_of(const pdrt_mirror_store *store, pdrt_side side, size_t start, size_t end) {
  size_t element = pdrt_type_size(store->type);
  return pdrt_span_part(store->sides[side], start * element, (end - start) * element);
}

static size_t end_of(const pdrt_mirror_range *range) {
  return range->start + pdrt_shape_size(&range->shape);
}

pdrt_status pdrt_mirror_open(const pdrt_mirror_range *range, pdrt_side side, pdrt_stream *stream,
                             pdrt_vector *out_vector) {
  pdrt_mirror_store *store = range->store;
  pthread_mutex_lock(&store->mutex);
  bool is_allocated = store->sides[side].buffer;
  pdrt_status status = pdrt_state_map_reserve(&store->states);
  pthread_mutex_unlock(&store->mutex);
  PDRT_TRY(status);
  if (!is_allocated) PDRT_TRY(allocate_side(store, side, stream));
  *out_vector = (pdrt_vector){.span = span_of(store, side, range->start, end_of(range)),
                              .type = store->type,
                              .shape = range->shape};
  return PDRT_OK;
}

pdrt_status pdrt_mirror_mark(const pdrt_mirror_range *range, pdrt_mirror_state state) {
  pdrt_mirror_store *store = range->store;
  pthread_mutex_lock(&store->mutex);
  pdrt_status status =
      pdrt_state_map_change(&store->states, range->start, end_of(range), PDRT_MIRROR_SYNCED, state);
  pthread_mutex_unlock(&store->mutex);
  return status;
}

/* ---- Handles ---- */

static void destroy(pdrt_ref *ref) {
  pdrt_mirror *mirror = PDRT_CONTAINER_OF(ref, pdrt_mirror, ref);
  pdrt_ref_release(&mirror->range.store->ref);
  pdrt_host_free(mirror);
}

/* Takes over a reference to the range's store, even when it fails. */
static pdrt_status make_handle(const pdrt_mirror_range *range, pdrt_mirror **out_mirror) {
  pdrt_mirror *mirror = PDRT_NEW(pdrt_mirror);
  if (!mirror) {
    pdrt_ref_release(&range->store->ref);
    return PDRT_OUT_OF_HOST_MEMORY;
  }
  pdrt_ref_init(&mirror->ref, destroy);
  mirror->range = *range;
  mirror->capacity = pdrt_shape_size(&range->shape);
  *out_mirror = mirror;
  return PDRT_OK;
}

static pdrt_status create(pdrt_device *device, pdrt_type type, const pdrt_shape *shape,
                          pdrt_mirror_state state, pdrt_mirror **out_mirror) {
  pdrt_mirror_range range;
  PDRT_TRY(start_range(device, type, shape, state, &range));
  return make_handle(&range, out_mirror);
}

pdrt_status pdrt_mirror_create(pdrt_device *device, pdrt_type type, pdrt_shape shape,
                               pdrt_mirror **out_mirror) {
  PDRT_REQUIRE(device);
  PDRT_REQUIRE(out_mirror);
  return create(device, type, &shape, PDRT_MIRROR_SYNCED, out_mirror);
}

static pdrt_side side_of(pdrt_memory_kind kind) {
  return kind == PDRT_MEMORY_DEVICE ? PDRT_SIDE_DEVICE : PDRT_SIDE_HOST;
}

pdrt_status pdrt_mirror_from_vector(pdrt_vector *vector, pdrt_mirror **out_mirror) {
  PDRT_REQUIRE(vector);
  PDRT_REQUIRE(out_mirror);
  pdrt_side side = side_of(vector->span.buffer->kind);
  PDRT_TRY(create(pdrt_vector_device(vector), vector->type, &vector->shape, pdrt_state_at(side),
                  out_mirror));
  offer_side((*out_mirror)->range.store, side, vector->span);
  return PDRT_OK;
}

/* Wrapping comes last, since the deleter must not run if anything fails. */
pdrt_status pdrt_mirror_wrap(pdrt_device *device, pdrt_memory_kind kind, void *address,
                             pdrt_type type, pdrt_shape shape, pdrt_deleter deleter, void *user,
                             pdrt_mirror **out_mirror) {
  PDRT_REQUIRE(device);
  PDRT_REQUIRE(out_mirror);
  pdrt_mirror *mirror;
  PDRT_TRY(create(device, type, &shape, pdrt_state_at(side_of(kind)), &mirror));
  pdrt_vector *vector;
  pdrt_status status = pdrt_vector_wrap(device, kind, address, type, shape, deleter, user, &vector);
  if (status != PDRT_OK) {
    pdrt_mirror_release(mirror);
    return status;
  }
  offer_side(mirror->range.store, side_of(kind), vector->span);
  pdrt_vector_release(vector);
  *out_mirror = mirror;
  return PDRT_OK;
}

pdrt_status pdrt_mirror_part(const pdrt_mirror *mirror, size_t start, size_t count,
                             pdrt_mirror_range *out_range) {
  PDRT_TRY(pdrt_check_range(start, count, pdrt_mirror_size(mirror), "mirrored elements"));
  *out_range =
      (pdrt_mirror_range){mirror->range.store, mirror->range.start + start, pdrt_shape_1d(count)};
  return PDRT_OK;
}

pdrt_status pdrt_mirror_slice(pdrt_mirror *mirror, size_t start, size_t count,
                              pdrt_mirror **out_slice) {
  PDRT_REQUIRE(mirror);
  PDRT_REQUIRE(out_slice);
  pdrt_mirror_range range;
  PDRT_TRY(pdrt_mirror_part(mirror, start, count, &range));
  pdrt_ref_retain(&range.store->ref);
  PDRT_TRY(make_handle(&range, out_slice));
  (*out_slice)->is_view = true;
  return PDRT_OK;
}

pdrt_status pdrt_mirror_begin_resize(const pdrt_mirror *mirror, const pdrt_shape *shape,
                                     pdrt_mirror_range *out_range) {
  pdrt_mirror_store *store = mirror->range.store;
  size_t bytes;
  PDRT_TRY(pdrt_shape_bytes(store->type, shape, &bytes));
  if (pdrt_shape_size(shape) <= mirror->capacity) {
    *out_range = (pdrt_mirror_range){store, mirror->range.start, *shape};
    return PDRT_OK;
  }
  if (mirror->is_view) {
    return pdrt_fail(PDRT_OUT_OF_RANGE, "a view of %zu mirrored elements cannot grow to %s",
                     mirror->capacity, pdrt_shape_format(shape).text);
  }
  return start_range(store->device, store->type, shape, PDRT_MIRROR_SYNCED, out_range);
}

pdrt_status pdrt_mirror_end_resize(pdrt_mirror *mirror, const pdrt_mirror_range *range,
                                   pdrt_status status) {
  pdrt_mirror_store *unwanted = range->store;
  if (status == PDRT_OK) {
    unwanted = mirror->range.store;
    if (range->store != unwanted) mirror->capacity = range->store->size;
    mirror->range = *range;
  }
  if (unwanted != mirror->range.store) pdrt_ref_release(&unwanted->ref);
  return status;
}

pdrt_status pdrt_mirror_resize(pdrt_mirror *mirror, pdrt_shape shape) {
  PDRT_REQUIRE(mirror);
  pdrt_mirror_range range;
  PDRT_TRY(pdrt_mirror_begin_resize(mirror, &shape, &range));
  return pdrt_mirror_end_resize(mirror, &range, PDRT_OK);
}

pdrt_status pdrt_mirror_resize_or_create(pdrt_device *device, pdrt_type type, pdrt_shape shape,
                                         pdrt_mirror **mirror) {
  PDRT_REQUIRE(device);
  PDRT_REQUIRE(mirror);
  if (!*mirror) return pdrt_mirror_create(device, type, shape, mirror);
  const pdrt_mirror_store *store = (*mirror)->range.store;
  if (store->device != device) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "%s: the mirror belongs to another device", __func__);
  }
  if (store->type != type) {
    return pdrt_fail(PDRT_TYPE_MISMATCH, "%s: the mirror is %s, not %s", __func__,
                     pdrt_type_name(store->type), pdrt_type_name(type));
  }
  return pdrt_mirror_resize(*mirror, shape);
}

void pdrt_mirror_retain(pdrt_mirror *mirror) {
  if (mirror) pdrt_ref_retain(&mirror->ref);
}

void pdrt_mirror_release(pdrt_mirror *mirror) {
  if (mirror) pdrt_ref_release(&mirror->ref);
}

pdrt_type pdrt_mirror_type(const pdrt_mirror *mirror) {
  return mirror ? mirror->range.store->type : (pdrt_type)0;
}

pdrt_shape pdrt_mirror_shape(const pdrt_mirror *mirror) {
  return mirror ? mirror->range.shape : (pdrt_shape){0};
}

size_t pdrt_mirror_size(const pdrt_mirror *mirror) {
  return mirror ? pdrt_shape_size(&mirror->range.shape) : 0;
}

pdrt_device *pdrt_mirror_device(const pdrt_mirror *mirror) {
  return mirror ? mirror->range.store->device : NULL;
}

/* ---- States and access ---- */

pdrt_mirror_state pdrt_mirror_get_state(pdrt_mirror *mirror) {
  if (!mirror) return PDRT_MIRROR_SYNCED;
  const pdrt_mirror_range *range = &mirror->range;
  pthread_mutex_lock(&range->store->mutex);
  pdrt_mirror_state state =
      pdrt_state_map_summarise(&range->store->states, range->start, end_of(range));
  pthread_mutex_unlock(&range->store->mutex);
  return state;
}

pdrt_status pdrt_mirror_set_state(pdrt_mirror *mirror, pdrt_mirror_state state) {
  PDRT_REQUIRE(mirror);
  if ((unsigned)state >= PDRT_MIRROR_SPLIT) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT,
                     "a mirror can be declared synced, at the host or at the device, but not %d",
                     (int)state);
  }
  if (state != PDRT_MIRROR_SYNCED) {
    pdrt_side side = state == PDRT_MIRROR_AT_HOST ? PDRT_SIDE_HOST : PDRT_SIDE_DEVICE;
    pdrt_vector vector;
    PDRT_TRY(pdrt_mirror_open(&mirror->range, side, &pdrt_mirror_device(mirror)->stream, &vector));
  }
  return pdrt_mirror_mark(&mirror->range, state);
}

pdrt_status pdrt_mirror_choose(const pdrt_mirror *mirror, pdrt_side side, pdrt_stream *stream,
                               pdrt_stream **out_stream) {
  if ((unsigned)side > PDRT_SIDE_DEVICE) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "%d is not a side of a mirror", (int)side);
  }
  return pdrt_device_choose_stream(mirror->range.store->device, stream, out_stream);
}

/* The store's mutex is held. */
static pdrt_status copy_stale(pdrt_mirror_store *store, pdrt_side side, size_t start, size_t end,
                              pdrt_stream *stream) {
  pdrt_side other = side == PDRT_SIDE_HOST ? PDRT_SIDE_DEVICE : PDRT_SIDE_HOST;
  for (size_t run = pdrt_state_map_find(&store->states, start); start < end; run++) {
    size_t stop = pdrt_state_map_end(&store->states, run, end);
    if (store->states.runs[run].state == pdrt_state_at(other)) {
      PDRT_TRY(pdrt_span_copy(stream, span_of(store, side, start, stop),
                              span_of(store, other, start, stop)));
    }
    start = stop;
  }
  return PDRT_OK;
}

pdrt_status pdrt_mirror_refresh(const pdrt_mirror_range *range, pdrt_side side, pdrt_stream *stream,
                                pdrt_vector *out_vector) {
  PDRT_TRY(pdrt_mirror_open(range, side, stream, out_vector));
  pdrt_mirror_store *store = range->store;
  size_t end = end_of(range);
  pthread_mutex_lock(&store->mutex);
  pdrt_status status =
      has_one_buffer(store) ? PDRT_OK : copy_stale(store, side, range->start, end, stream);
  if (status == PDRT_OK) {
    status = pdrt_state_map_change(&store->states, range->start, end, pdrt_state_at(side),
                                   PDRT_MIRROR_SYNCED);
  }
  pthread_mutex_unlock(&store->mutex);
  return status;
}

pdrt_status pdrt_mirror_prefetch(pdrt_mirror *mirror, pdrt_side side, pdrt_stream *stream) {
  PDRT_REQUIRE(mirror);
  PDRT_TRY(pdrt_mirror_choose(mirror, side, stream, &stream));
  pdrt_vector vector;
  return pdrt_mirror_refresh(&mirror->range, side, stream, &vector);
}

pdrt_status pdrt_mirror_access(pdrt_mirror *mirror, pdrt_side side, pdrt_access access,
                               pdrt_stream *stream, pdrt_vector **out_vector) {
  PDRT_REQUIRE(mirror);
  PDRT_REQUIRE(out_vector);
  PDRT_TRY(pdrt_mirror_choose(mirror, side, stream, &stream));
  if ((unsigned)access > PDRT_OVERWRITE) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "%d is not a pdrt_access", (int)access);
  }
  pdrt_vector part;
  PDRT_TRY(access == PDRT_OVERWRITE ? pdrt_mirror_open(&mirror->range, side, stream, &part)
                                    : pdrt_mirror_refresh(&mirror->range, side, stream, &part));
  if (side == PDRT_SIDE_HOST) PDRT_TRY(pdrt_buffer_wait(part.span.buffer, access));

  pdrt_vector *vector;
  PDRT_TRY(pdrt_vector_from_span(part.span, part.type, &part.shape, &vector));
  pdrt_status status =
      access == PDRT_READ ? PDRT_OK : pdrt_mirror_mark(&mirror->range, pdrt_state_at(side));
  if (status == PDRT_OK) {
    *out_vector = vector;
  } else {
    pdrt_vector_release(vector);
  }
  return status;
}

pdrt_status pdrt_mirror_get(pdrt_mirror *mirror, size_t index, pdrt_scalar *out_value) {
  PDRT_REQUIRE(mirror);
  PDRT_REQUIRE(out_value);
  pdrt_mirror_range element;
  PDRT_TRY(pdrt_mirror_part(mirror, index, 1, &element));
  pdrt_mirror_store *store = element.store;
  pthread_mutex_lock(&store->mutex);
  pdrt_mirror_state state =
      pdrt_state_map_summarise(&store->states, element.start, end_of(&element));
  bool is_on_host = state != PDRT_MIRROR_AT_DEVICE && store->sides[PDRT_SIDE_HOST].buffer;
  pthread_mutex_unlock(&store->mutex);
  pdrt_vector vector;
  PDRT_TRY(pdrt_mirror_open(&element, is_on_host ? PDRT_SIDE_HOST : PDRT_SIDE_DEVICE,
                            &store->device->stream, &vector));
  return pdrt_vector_get(&vector, 0, out_value);
}
