/* A pool of dead variables whose allocations others may take over whole.
 *
 * Symbolic shapes come before static ones; within each, entries are in order of bytes (every symbol
 * counting as 1), then of insertion. Calls that change a pool must not overlap other calls on it.
 */
#ifndef PDRT_REUSE_POOL_H
#define PDRT_REUSE_POOL_H

#include <pdrt/packing.h>
#include <pdrt/plan_variable.h>

PDRT_BEGIN_DECLARATIONS

typedef struct pdrt_reuse_pool pdrt_reuse_pool;

PDRT_API pdrt_status pdrt_reuse_pool_create(pdrt_reuse_pool **out_pool);
PDRT_API void pdrt_reuse_pool_retain(pdrt_reuse_pool *pool);
PDRT_API void pdrt_reuse_pool_release(pdrt_reuse_pool *pool);

/* Adds a named variable with a size, and the operation that freed it. If the name is in the pool
 * already, adds only the operation. The pool copies what it needs. */
PDRT_API pdrt_status pdrt_reuse_pool_insert(pdrt_reuse_pool *pool,
                                            const pdrt_plan_variable *variable, size_t operation);

/* Fails with PDRT_NOT_FOUND if the name is not in the pool. */
PDRT_API pdrt_status pdrt_reuse_pool_erase(pdrt_reuse_pool *pool, const char *name);

PDRT_API size_t pdrt_reuse_pool_count(const pdrt_reuse_pool *pool);

/* The position of `name`, or PDRT_NO_INDEX. */
PDRT_API size_t pdrt_reuse_pool_index_of(const pdrt_reuse_pool *pool, const char *name);

/* Finds the smallest entry that is large enough for `variable`, on the same device and in the same
 * class: a product of the same symbols, or of none. Gives PDRT_NO_INDEX if there is none. */
PDRT_API pdrt_status pdrt_reuse_pool_match(const pdrt_reuse_pool *pool,
                                           const pdrt_plan_variable *variable, size_t *out_index);

/* Its pointers last until the pool next changes. */
typedef struct pdrt_reuse_entry {
  const char *name;
  const size_t *operations; /* that freed it, each once, in order of insertion */
  size_t operation_count;
} pdrt_reuse_entry;

PDRT_API pdrt_status pdrt_reuse_pool_entry(const pdrt_reuse_pool *pool, size_t index,
                                           pdrt_reuse_entry *out_entry);

/* Writes the entries in order, such as `a[-1,10] b[5,2]`. */
PDRT_API pdrt_status pdrt_reuse_pool_format(const pdrt_reuse_pool *pool, char *text,
                                            size_t capacity, size_t *out_length);

PDRT_END_DECLARATIONS

#endif
