#include <pdrt/reuse_pool.h>
#include <string.h>

#include "base/hash_table.h"
#include "base/ref.h"
#include "plan/variable.h"

typedef struct sort_key {
  bool is_static;
  uint64_t bytes;
  uint64_t arrival;
} sort_key;

typedef struct entry {
  UT_hash_handle hh;
  sort_key key;
  int device;
  size_t *operations;
  size_t operation_count, operation_capacity;
  const char *shape;
  const char *symbols; /* one after another, each with its terminator */
  size_t symbol_count;
  char name[]; /* followed by the texts of `shape` and `symbols` */
} entry;

struct pdrt_reuse_pool {
  pdrt_ref ref;
  entry *by_name;
  entry **sorted;
  size_t count, capacity;
  uint64_t arrivals;
};

static void free_entry(entry *freed) {
  pdrt_host_free(freed->operations);
  pdrt_host_free(freed);
}

static void destroy(pdrt_ref *ref) {
  pdrt_reuse_pool *pool = PDRT_CONTAINER_OF(ref, pdrt_reuse_pool, ref);
  HASH_CLEAR(hh, pool->by_name);
  for (size_t i = 0; i < pool->count; i++) free_entry(pool->sorted[i]);
  pdrt_host_free(pool->sorted);
  pdrt_host_free(pool);
}

pdrt_status pdrt_reuse_pool_create(pdrt_reuse_pool **out_pool) {
  PDRT_REQUIRE(out_pool);
  pdrt_reuse_pool *pool = PDRT_NEW(pdrt_reuse_pool);
  if (!pool) return PDRT_OUT_OF_HOST_MEMORY;
  pdrt_ref_init(&pool->ref, destroy);
  *out_pool = pool;
  return PDRT_OK;
}

void pdrt_reuse_pool_retain(pdrt_reuse_pool *pool) {
  if (pool) pdrt_ref_retain(&pool->ref);
}

void pdrt_reuse_pool_release(pdrt_reuse_pool *pool) {
  if (pool) pdrt_ref_release(&pool->ref);
}

static bool comes_before(sort_key a, sort_key b) {
  if (a.is_static != b.is_static) return b.is_static;
  return a.bytes != b.bytes ? a.bytes < b.bytes : a.arrival < b.arrival;
}

/* The first position whose entry does not come before `key`. */
static size_t position_of(const pdrt_reuse_pool *pool, sort_key key) {
  size_t low = 0, high = pool->count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (comes_before(pool->sorted[middle]->key, key)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

static entry *find(const pdrt_reuse_pool *pool, const char *name) {
  entry *found;
  HASH_FIND_STR(pool->by_name, name, found);
  return found;
}

static pdrt_status add_operation(entry *target, size_t operation) {
  for (size_t i = 0; i < target->operation_count; i++) {
    if (target->operations[i] == operation) return PDRT_OK;
  }
  PDRT_TRY(
      PDRT_RESERVE(target->operations, target->operation_capacity, target->operation_count + 1));
  target->operations[target->operation_count++] = operation;
  return PDRT_OK;
}

static entry *make_entry(const pdrt_plan_variable *variable, const pdrt_symbolic_size *size) {
  pdrt_text shape = pdrt_text_start(NULL, 0);
  pdrt_plan_variable_print_shape(variable, &shape);
  size_t text_bytes = strlen(variable->name) + 1 + shape.length + 1;
  for (size_t i = 0; i < size->symbol_count; i++) text_bytes += strlen(size->symbols[i]) + 1;
  entry *made = pdrt_host_allocate(sizeof *made + text_bytes);
  if (!made) return NULL;

  made->device = variable->device;
  made->symbol_count = size->symbol_count;
  char *next = stpcpy(made->name, variable->name) + 1;
  made->shape = next;
  shape = pdrt_text_start(next, shape.length + 1);
  pdrt_plan_variable_print_shape(variable, &shape);
  next += shape.length + 1;
  made->symbols = next;
  for (size_t i = 0; i < size->symbol_count; i++) next = stpcpy(next, size->symbols[i]) + 1;
  return made;
}

static pdrt_status add_name(pdrt_reuse_pool *pool, entry *added) {
  HASH_ADD_KEYPTR(hh, pool->by_name, added->name, strlen(added->name), added);
  return PDRT_HASH_ADDED(added) ? PDRT_OK : PDRT_OUT_OF_HOST_MEMORY;
}

pdrt_status pdrt_reuse_pool_insert(pdrt_reuse_pool *pool, const pdrt_plan_variable *variable,
                                   size_t operation) {
  PDRT_REQUIRE(pool);
  PDRT_REQUIRE(variable);
  PDRT_REQUIRE(variable->name);
  entry *known = find(pool, variable->name);
  if (known) return add_operation(known, operation);

  pdrt_symbolic_size size;
  PDRT_TRY(pdrt_plan_variable_size(variable, &size));
  PDRT_TRY(PDRT_RESERVE(pool->sorted, pool->capacity, pool->count + 1));
  entry *added = make_entry(variable, &size);
  if (!added) return PDRT_OUT_OF_HOST_MEMORY;
  if (add_operation(added, operation) != PDRT_OK || add_name(pool, added) != PDRT_OK) {
    free_entry(added);
    return PDRT_OUT_OF_HOST_MEMORY;
  }
  added->key = (sort_key){!size.symbol_count, size.bytes, pool->arrivals++};
  size_t position = position_of(pool, added->key);
  entry **place = &pool->sorted[position];
  memmove(place + 1, place, (pool->count++ - position) * sizeof *place);
  *place = added;
  return PDRT_OK;
}

pdrt_status pdrt_reuse_pool_erase(pdrt_reuse_pool *pool, const char *name) {
  PDRT_REQUIRE(pool);
  PDRT_REQUIRE(name);
  entry *erased = find(pool, name);
  if (!erased) return pdrt_fail(PDRT_NOT_FOUND, "'%s' is not in the reuse pool", name);
  size_t position = position_of(pool, erased->key);
  entry **place = &pool->sorted[position];
  memmove(place, place + 1, (--pool->count - position) * sizeof *place);
  HASH_DEL(pool->by_name, erased);
  free_entry(erased);
  return PDRT_OK;
}

size_t pdrt_reuse_pool_count(const pdrt_reuse_pool *pool) {
  return pool ? pool->count : 0;
}

size_t pdrt_reuse_pool_index_of(const pdrt_reuse_pool *pool, const char *name) {
  const entry *found = pool && name ? find(pool, name) : NULL;
  return found ? position_of(pool, found->key) : PDRT_NO_INDEX;
}

static bool has_symbols(const entry *candidate, const pdrt_symbolic_size *size) {
  if (candidate->symbol_count != size->symbol_count) return false;
  const char *symbol = candidate->symbols;
  for (size_t i = 0; i < size->symbol_count; i++, symbol += strlen(symbol) + 1) {
    if (strcmp(symbol, size->symbols[i]) != 0) return false;
  }
  return true;
}

pdrt_status pdrt_reuse_pool_match(const pdrt_reuse_pool *pool, const pdrt_plan_variable *variable,
                                  size_t *out_index) {
  PDRT_REQUIRE(pool);
  PDRT_REQUIRE(out_index);
  pdrt_symbolic_size size;
  PDRT_TRY(pdrt_plan_variable_size(variable, &size));
  sort_key least = {!size.symbol_count, size.bytes, 0};
  *out_index = PDRT_NO_INDEX;
  for (size_t i = position_of(pool, least); i < pool->count; i++) {
    const entry *candidate = pool->sorted[i];
    if (candidate->key.is_static != least.is_static) break;
    if (candidate->device == variable->device && has_symbols(candidate, &size)) {
      *out_index = i;
      break;
    }
  }
  return PDRT_OK;
}

pdrt_status pdrt_reuse_pool_entry(const pdrt_reuse_pool *pool, size_t index,
                                  pdrt_reuse_entry *out_entry) {
  PDRT_REQUIRE(pool);
  PDRT_REQUIRE(out_entry);
  if (index >= pool->count) {
    return pdrt_fail(PDRT_OUT_OF_RANGE, "there is no entry %zu among %zu", index, pool->count);
  }
  const entry *found = pool->sorted[index];
  *out_entry = (pdrt_reuse_entry){found->name, found->operations, found->operation_count};
  return PDRT_OK;
}

pdrt_status pdrt_reuse_pool_format(const pdrt_reuse_pool *pool, char *text, size_t capacity,
                                   size_t *out_length) {
  PDRT_REQUIRE(pool);
  if (capacity) PDRT_REQUIRE(text);
  pdrt_text result = pdrt_text_start(text, capacity);
  for (size_t i = 0; i < pool->count; i++) {
    pdrt_text_print(&result, "%s%s%s", i ? " " : "", pool->sorted[i]->name, pool->sorted[i]->shape);
  }
  if (out_length) *out_length = result.length;
  return PDRT_OK;
}
