/* pdrt's handles beside a plain model of what they hold, shared by several threads.
 *
 * A step claims the storages that it uses, calls pdrt, and updates the model with a scalar loop. It
 * never waits for the work that it queues. Claims put conflicting steps in one order, so the model
 * is sequential; all other steps run at once, on the same streams, allocator and programs.
 *
 * Every element is an integer below MODULUS, which each type holds exactly. */
#ifndef PDRT_TESTS_MODEL_WORLD_H
#define PDRT_TESTS_MODEL_WORLD_H

#include <pdrt/pdrt.h>
#include <pthread.h>
#include <stdatomic.h>

#include "support/test.h"

#define MODULUS 97
#define MODULUS_TEXT "97"

enum { MOST_DEVICES = 2, VIEW_SLOTS = 64, SHARED_SLOTS = 3, MOST_HELD = 32, MOST_THREADS = 16 };

/* clang-format off */
#define HANDLE_KINDS(X)                                                                   \
  X(stream) X(collector) X(program) X(profiler) X(vector) X(mirror) X(buffer) X(event)    \
  X(scope) X(lod) X(selected_rows) X(vector_array) X(object) X(expr) X(device) X(runtime)
/* clang-format on */

#define HANDLE_KIND(noun) KIND_##noun,
typedef enum handle_kind { HANDLE_KINDS(HANDLE_KIND) } handle_kind;
#undef HANDLE_KIND

/* The kinds before this one belong to a device, and threads share them. */
#define SHARED_KINDS KIND_vector

typedef struct model_handle {
  handle_kind kind;
  void *pointer;
} model_handle;

typedef enum model_place { ON_DEVICE, ON_HOST, MIRRORED } model_place;

/* The model of one allocation. */
typedef struct model_storage {
  atomic_int references;
  int readers;                 /* these two under the world's mutex */
  const struct worker *writer; /* who alone may touch `values` */
  size_t device;
  model_place place;
  pdrt_type type;
  int values[];
} model_storage;

/* A vector or a mirror, of one dimension, and its part of a storage. It holds both, or is zeros. */
typedef struct model_view {
  model_handle handle;
  model_storage *storage;
  size_t start, count;
} model_view;

typedef struct model_world {
  pdrt_runtime *runtime;
  pdrt_device *devices[MOST_DEVICES];
  size_t device_count;
  pdrt_scope *root;
  bool has_limits; /* so that any call may run out of memory */

  pthread_mutex_t mutex; /* guards the rest */
  model_view views[VIEW_SLOTS];
  model_handle shared[MOST_DEVICES][SHARED_KINDS][SHARED_SLOTS];
} model_world;

enum { SCOPE_DEPTH = 4, SCOPE_NAMES = 4 };

typedef struct worker {
  model_world *world;
  uint64_t random;
  uint64_t steps, refusals;
  pdrt_vector_array *hoard; /* see step_squeeze */

  /* A chain of scopes under the root, and what their variables hold. */
  pdrt_scope *scopes[SCOPE_DEPTH];
  model_view variables[SCOPE_DEPTH][SCOPE_NAMES];
  size_t depth;

  /* Of the step under way. */
  size_t device_index;
  pdrt_device *device;
  pdrt_stream *stream;
  pdrt_type type;
  pdrt_side side; /* through which mirrors are used */
  model_handle held[MOST_HELD];
  model_storage *claims[MOST_HELD];
  void *blocks[MOST_HELD];
  size_t held_count, claim_count, block_count;
} worker;

/* Threads and callbacks cannot fail as cmocka does, so this ends the process. */
_Noreturn void model_fail(const char *format, ...) PDRT_PRINTF(1, 2);
#define require(condition)                                                              \
  ((condition) ? (void)0                                                                \
               : model_fail("%s:%d: not true: %s (%s)", __FILE__, __LINE__, #condition, \
                            pdrt_last_error()))
#define require_ok(call) require((call) == PDRT_OK)

static inline size_t below(worker *self, size_t bound) {
  return test_random_below(&self->random, bound);
}

static inline bool one_in(worker *self, size_t count) {
  return below(self, count) == 0;
}

void handle_retain(model_handle handle);
void handle_release(model_handle handle);
model_view view_retain(model_view view);
void view_release(model_view view);
void storage_release(model_storage *storage);

void world_open(model_world *world, const char *backend, uint64_t *random);
/* Releases the views and the shared handles, in a random order. */
void world_empty(model_world *world, uint64_t *random);
/* Releases the rest likewise. */
void world_close(model_world *world, uint64_t *random);

/* Chooses the step's device, stream and type. */
void step_begin(worker *self);
/* Releases what the step holds, in a random order, and then its claims. */
void step_end(worker *self);

/* Each of these gives something that lasts until the end of the step. */
void *step_memory(worker *self, size_t bytes);
/* Where a call of pdrt's can leave a new handle. */
void *step_hold(worker *self, handle_kind kind);
#define HOLD(self, noun) ((pdrt_##noun **)step_hold(self, KIND_##noun))
/* One of the device's shared handles, or NULL where that slot is empty. */
void *step_shared(worker *self, handle_kind kind, size_t slot);
/* A created stream of the step's device, or its default one. */
pdrt_stream *step_any_stream(worker *self);
/* A new storage, claimed for writing. */
model_storage *step_storage(worker *self, model_place place, pdrt_type type, size_t count);

typedef struct model_wish {
  pdrt_type type;
  size_t count;    /* at least */
  unsigned places; /* as bits */
  pdrt_access access;
  bool on_any_device;
} model_wish;

/* Claims a random view that suits, if one is free. */
bool step_find(worker *self, model_wish wish, model_view *out_view);

/* These two retain what they add, and release what it replaces. A view takes a random slot. */
void step_publish(worker *self, model_view added);
void step_share(worker *self, model_handle added, size_t slot);

#endif
