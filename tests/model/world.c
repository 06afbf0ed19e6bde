#include "model/world.h"

#include <stdio.h>

void handle_retain(model_handle handle) {
#define RETAIN(noun) \
  if (handle.kind == KIND_##noun) pdrt_##noun##_retain(handle.pointer);
  HANDLE_KINDS(RETAIN)
#undef RETAIN
}

void handle_release(model_handle handle) {
#define RELEASE(noun) \
  if (handle.kind == KIND_##noun) pdrt_##noun##_release(handle.pointer);
  HANDLE_KINDS(RELEASE)
#undef RELEASE
}

static void release_shuffled(model_handle *handles, size_t count, uint64_t *random) {
  while (count) {
    model_handle *chosen = &handles[test_random_below(random, count)];
    handle_release(*chosen);
    *chosen = handles[--count];
  }
}

void storage_release(model_storage *storage) {
  if (storage && --storage->references == 0) free(storage);
}

model_view view_retain(model_view view) {
  handle_retain(view.handle);
  if (view.storage) view.storage->references++;
  return view;
}

void view_release(model_view view) {
  handle_release(view.handle);
  storage_release(view.storage);
}

void world_open(model_world *world, const char *backend, uint64_t *random) {
  const pdrt_setting settings[] = {
      {"PDRT_PLUGINS_CONF",
       getenv("PDRT_PLUGINS_CONF") ? getenv("PDRT_PLUGINS_CONF") : LAZY_PLUGINS_CONF},
      {"PDRT_MEMORY_LIMIT", NULL},
      {"PDRT_COLLECT_THRESHOLD", test_random_below(random, 2) ? "0" : "20kB"},
      {"PDRT_EAGER_DELETE_SCOPE", test_random_below(random, 2) ? "0" : "1"}};
  *world = (model_world){.mutex = PTHREAD_MUTEX_INITIALIZER};
  pdrt_runtime_options options = {sizeof options, settings, COUNT_OF(settings)};
  uint32_t count;
  require_ok(pdrt_runtime_create(&options, &world->runtime));
  require_ok(pdrt_runtime_device_count(world->runtime, backend, &count));
  for (; world->device_count < count && world->device_count < MOST_DEVICES; world->device_count++) {
    char selector[64];
    snprintf(selector, sizeof selector, "%s:%zu", backend, world->device_count);
    require_ok(pdrt_device_open(world->runtime, selector, &world->devices[world->device_count]));
  }
  require_ok(pdrt_scope_create(world->runtime, &world->root));
}

/* Releases the tables together with the `count` handles that are in the list already. */
static void release_tables(model_world *world, const model_handle *others, size_t count,
                           uint64_t *random) {
  enum { SHARED_COUNT = sizeof world->shared / sizeof(model_handle) };
  model_handle handles[SHARED_COUNT + VIEW_SLOTS + MOST_HELD];
  memcpy(handles, world->shared, sizeof world->shared);
  for (size_t i = 0; i < VIEW_SLOTS; i++) {
    handles[SHARED_COUNT + i] = world->views[i].handle;
    storage_release(world->views[i].storage);
  }
  for (size_t i = 0; i < count; i++) handles[SHARED_COUNT + VIEW_SLOTS + i] = others[i];
  memset(world->shared, 0, sizeof world->shared);
  memset(world->views, 0, sizeof world->views);
  release_shuffled(handles, SHARED_COUNT + VIEW_SLOTS + count, random);
}

void world_empty(model_world *world, uint64_t *random) {
  release_tables(world, NULL, 0, random);
}

void world_close(model_world *world, uint64_t *random) {
  model_handle others[2 + MOST_DEVICES] = {{KIND_runtime, world->runtime},
                                           {KIND_scope, world->root}};
  for (size_t i = 0; i < MOST_DEVICES; i++) {
    others[2 + i] = (model_handle){KIND_device, world->devices[i]};
  }
  release_tables(world, others, COUNT_OF(others), random);
}

void step_begin(worker *self) {
  static const pdrt_type types[] = {PDRT_F32, PDRT_F32, PDRT_F32, PDRT_F64, PDRT_I32, PDRT_I64};
  self->device_index = one_in(self, 5) ? below(self, self->world->device_count) : 0;
  self->device = self->world->devices[self->device_index];
  self->stream = step_any_stream(self);
  self->type = types[below(self, COUNT_OF(types))];
  self->side = PDRT_SIDE_DEVICE;
}

void step_end(worker *self) {
  release_shuffled(self->held, self->held_count, &self->random);
  pthread_mutex_lock(&self->world->mutex);
  for (size_t i = 0; i < self->claim_count; i++) {
    model_storage *claimed = self->claims[i];
    if (--claimed->readers == 0) claimed->writer = NULL;
    storage_release(claimed);
  }
  pthread_mutex_unlock(&self->world->mutex);
  while (self->block_count) free(self->blocks[--self->block_count]);
  self->held_count = self->claim_count = 0;
}

void *step_memory(worker *self, size_t bytes) {
  void *block = calloc(1, bytes + 1);
  require(block && self->block_count < MOST_HELD);
  return self->blocks[self->block_count++] = block;
}

void *step_hold(worker *self, handle_kind kind) {
  require(self->held_count < MOST_HELD);
  self->held[self->held_count] = (model_handle){kind, NULL};
  return &self->held[self->held_count++].pointer;
}

static void *hold_another(worker *self, model_handle handle) {
  handle_retain(handle);
  return *(void **)step_hold(self, handle.kind) = handle.pointer;
}

void *step_shared(worker *self, handle_kind kind, size_t slot) {
  pthread_mutex_lock(&self->world->mutex);
  void *pointer = hold_another(self, self->world->shared[self->device_index][kind][slot]);
  pthread_mutex_unlock(&self->world->mutex);
  return pointer;
}

pdrt_stream *step_any_stream(worker *self) {
  size_t slot = below(self, SHARED_SLOTS + 1);
  pdrt_stream *stream = slot < SHARED_SLOTS ? step_shared(self, KIND_stream, slot) : NULL;
  return stream ? stream : pdrt_device_stream(self->device);
}

/* A writer counts among the readers. */
static void claim(worker *self, model_storage *storage, pdrt_access access) {
  require(self->claim_count < MOST_HELD);
  self->claims[self->claim_count++] = storage;
  storage->references++;
  storage->readers++;
  if (access != PDRT_READ) storage->writer = self;
}

model_storage *step_storage(worker *self, model_place place, pdrt_type type, size_t count) {
  model_storage *made = calloc(1, sizeof *made + count * sizeof *made->values);
  require(made);
  made->device = self->device_index;
  made->place = place;
  made->type = type;
  claim(self, made, PDRT_WRITE);
  return made;
}

static bool suits(const worker *self, const model_view *view, model_wish wish) {
  const model_storage *storage = view->storage;
  if (!storage || storage->type != wish.type || view->count < wish.count) return false;
  if (!(wish.places >> storage->place & 1)) return false;
  if (storage->device != self->device_index && !wish.on_any_device) return false;
  if (storage->writer) return storage->writer == self;
  return wish.access == PDRT_READ || !storage->readers;
}

bool step_find(worker *self, model_wish wish, model_view *out_view) {
  bool found = false;
  pthread_mutex_lock(&self->world->mutex);
  for (size_t i = 0, first = below(self, VIEW_SLOTS); i < VIEW_SLOTS && !found; i++) {
    *out_view = self->world->views[(first + i) % VIEW_SLOTS];
    found = suits(self, out_view, wish);
  }
  if (found) {
    claim(self, out_view->storage, wish.access);
    hold_another(self, out_view->handle);
  }
  pthread_mutex_unlock(&self->world->mutex);
  return found;
}

void step_publish(worker *self, model_view added) {
  pthread_mutex_lock(&self->world->mutex);
  model_view *slot = &self->world->views[below(self, VIEW_SLOTS)], old = *slot;
  *slot = view_retain(added);
  pthread_mutex_unlock(&self->world->mutex);
  view_release(old);
}

void step_share(worker *self, model_handle added, size_t slot) {
  pthread_mutex_lock(&self->world->mutex);
  model_handle *shared = &self->world->shared[self->device_index][added.kind][slot], old = *shared;
  handle_retain(*shared = added);
  pthread_mutex_unlock(&self->world->mutex);
  handle_release(old);
}
