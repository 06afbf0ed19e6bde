#include "device/lowering_cache.h"

#include <string.h>

#include "base/fork.h"
#include "base/host_memory.h"

enum { SET_COUNT = 128, WAYS = 4, MAX_SIGNATURE = PDRT_MAX_PARAMETERS * (1 + 2 * PDRT_MAX_RANK) };

/* What a lowering is looked up by. */
typedef struct identity {
  uint64_t hash;
  const pdrt_op_class *class;
  const void *key;
  size_t key_bytes;
  const uint64_t *signature; /* the forms, as words */
  size_t signature_bytes;
} identity;

typedef struct entry {
  pdrt_prepared prepared;
  pdrt_kernel_cache *kernels;
  identity identity;
  uint64_t storage[]; /* for the signature, then the key */
} entry;

struct pdrt_lowering_cache {
  pdrt_kernel_cache *kernels;
  pdrt_fork_guard fork_guard;
  pthread_mutex_t mutex;        /* guards `sets`; no other lock is taken under it */
  entry *sets[SET_COUNT][WAYS]; /* each held, and most recently used first */
};

pdrt_status pdrt_lowering_cache_create(pdrt_kernel_cache *kernels,
                                       pdrt_lowering_cache **out_cache) {
  pdrt_lowering_cache *cache = PDRT_NEW(pdrt_lowering_cache);
  if (!cache) return PDRT_OUT_OF_HOST_MEMORY;
  cache->kernels = kernels;
  pdrt_fork_guard_init(&cache->fork_guard, &cache->mutex, PDRT_LOCK_LEAF, NULL);
  *out_cache = cache;
  return PDRT_OK;
}

static void release(entry *item) {
  if (item) pdrt_prepared_release(&item->prepared);
}

void pdrt_lowering_cache_destroy(pdrt_lowering_cache *cache) {
  if (!cache) return;
  for (size_t set = 0; set < SET_COUNT; set++) {
    for (size_t way = 0; way < WAYS; way++) release(cache->sets[set][way]);
  }
  pdrt_fork_guard_destroy(&cache->fork_guard);
  pdrt_host_free(cache);
}

static size_t write_signature(const pdrt_form *forms, size_t count, uint64_t *words) {
  size_t length = 0;
  for (const pdrt_form *form = forms; form < forms + count; form++) {
    size_t rank = form->shape ? form->shape->rank : 0;
    words[length++] = form->kind | form->type << 8 | rank << 16 | (form->strides != NULL) << 24;
    for (size_t i = 0; i < rank; i++) words[length++] = form->shape->dims[i];
    for (size_t i = 0; form->strides && i < rank; i++) words[length++] = (uint64_t)form->strides[i];
  }
  return length;
}

/* A rotation and an addition for each word keep the chain short; one product then mixes. */
static uint64_t hash_words(uint64_t hash, const void *data, size_t bytes) {
  const char *next = data;
  for (; bytes >= sizeof hash; bytes -= sizeof hash, next += sizeof hash) {
    uint64_t word;
    memcpy(&word, next, sizeof word);
    hash = (hash << 7 | hash >> 57) + word;
  }
  while (bytes--) hash = (hash << 7 | hash >> 57) + (uint8_t)*next++;
  return (hash ^ hash >> 32) * 0x9e3779b97f4a7c15u;
}

/* The signature was just written a word at a time, and wider loads would wait for those stores. */
static bool same(const identity *a, const identity *b) {
  if (a->hash != b->hash || a->class != b->class || a->key_bytes != b->key_bytes ||
      a->signature_bytes != b->signature_bytes) {
    return false;
  }
  for (size_t i = 0; i < a->signature_bytes / sizeof *a->signature; i++) {
    if (a->signature[i] != b->signature[i]) return false;
  }
  return !a->key_bytes || memcmp(a->key, b->key, a->key_bytes) == 0;
}

static entry **set_of(pdrt_lowering_cache *cache, const identity *wanted) {
  return cache->sets[(wanted->hash >> 48) % SET_COUNT];
}

/* Puts `item` first and holds it for the caller. Gives what stood in `way`. */
static entry *move_to_front(entry **set, size_t way, entry *item) {
  entry *displaced = set[way];
  for (; way; way--) set[way] = set[way - 1];
  set[0] = item;
  pdrt_ref_retain(&item->prepared.ref);
  return displaced;
}

static entry *find(pdrt_lowering_cache *cache, const identity *wanted) {
  entry **set = set_of(cache, wanted);
  entry *found = NULL;
  pthread_mutex_lock(&cache->mutex);
  for (size_t way = 0; way < WAYS && set[way] && !found; way++) {
    if (same(&set[way]->identity, wanted)) found = move_to_front(set, way, set[way]);
  }
  pthread_mutex_unlock(&cache->mutex);
  return found;
}

static void destroy(pdrt_ref *ref) {
  entry *item = PDRT_CONTAINER_OF(ref, entry, prepared.ref);
  pdrt_kernel_cache_unload(item->kernels, &item->prepared.lowering);
  pdrt_lowering_free(&item->prepared.lowering);
  pdrt_host_free(item);
}

static pdrt_status add(pdrt_lowering_cache *cache, const identity *wanted, const pdrt_op *op,
                       const pdrt_form *forms, entry **out_item) {
  entry *item = pdrt_host_allocate(sizeof *item + wanted->signature_bytes + wanted->key_bytes);
  if (!item) return PDRT_OUT_OF_HOST_MEMORY;
  pdrt_ref_init(&item->prepared.ref, destroy);
  item->prepared.name = op->class->name;
  item->kernels = cache->kernels;
  item->identity = *wanted;
  item->identity.signature = memcpy(item->storage, wanted->signature, wanted->signature_bytes);
  if (wanted->key_bytes) {
    item->identity.key =
        memcpy((char *)item->storage + wanted->signature_bytes, wanted->key, wanted->key_bytes);
  }

  pdrt_status status = pdrt_op_lower(op, forms, &item->prepared.lowering);
  if (status == PDRT_OK) status = pdrt_kernel_cache_load(cache->kernels, &item->prepared.lowering);
  if (status != PDRT_OK) {
    release(item);
    return status;
  }
  *out_item = item;
  pthread_mutex_lock(&cache->mutex);
  entry *oldest = move_to_front(set_of(cache, wanted), WAYS - 1, item);
  pthread_mutex_unlock(&cache->mutex);
  release(oldest);
  return PDRT_OK;
}

pdrt_status pdrt_prepare(pdrt_lowering_cache *cache, const pdrt_op *op, const pdrt_form *forms,
                         pdrt_prepared **out_prepared) {
  uint64_t signature[MAX_SIGNATURE];
  size_t signature_bytes =
      write_signature(forms, op->parameter_count, signature) * sizeof *signature;
  uint64_t hash = hash_words((uintptr_t)op->class, op->key, op->key_bytes) ^
                  hash_words(0, signature, signature_bytes);
  identity wanted = {hash, op->class, op->key, op->key_bytes, signature, signature_bytes};
  entry *item = find(cache, &wanted);
  if (!item) PDRT_TRY(add(cache, &wanted, op, forms, &item));
  *out_prepared = &item->prepared;
  return PDRT_OK;
}
