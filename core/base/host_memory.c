#include "base/host_memory.h"

#include <pdrt/host.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static pdrt_host_allocator custom;
static atomic_bool has_allocated;

pdrt_status pdrt_host_set_allocator(const pdrt_host_allocator *allocator) {
  PDRT_REQUIRE(allocator);
  pdrt_host_allocator given;
  PDRT_TRY(pdrt_options_read("pdrt_host_allocator", allocator, &given, sizeof given));
  if (!given.allocate || !given.free) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "a host allocator needs both allocate and free");
  }
  if (atomic_load(&has_allocated)) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT,
                     "the host allocator must be set before any other use of pdrt");
  }
  custom = given;
  return PDRT_OK;
}

/* glibc's calloc bypasses its per-thread cache, but gets large blocks already zeroed. */
static void *allocate_zeroed(size_t bytes) {
  enum { LARGE = 64 * 1024 };
  if (!custom.allocate && bytes >= LARGE) return calloc(1, bytes);
  void *address = custom.allocate ? custom.allocate(custom.user, bytes) : malloc(bytes);
  return address ? memset(address, 0, bytes) : NULL;
}

void *pdrt_host_allocate(size_t bytes) {
  if (!atomic_load_explicit(&has_allocated, memory_order_relaxed)) {
    atomic_store(&has_allocated, true);
  }
  void *address = bytes <= PTRDIFF_MAX ? allocate_zeroed(bytes ? bytes : 1) : NULL;
  if (!address) (pdrt_fail)(PDRT_OUT_OF_HOST_MEMORY, "the host has no room for %zu bytes", bytes);
  return address;
}

void *pdrt_host_allocate_array(size_t count, size_t item_bytes) {
  size_t bytes;
  return pdrt_host_allocate(__builtin_mul_overflow(count, item_bytes, &bytes) ? SIZE_MAX : bytes);
}

void pdrt_host_free(void *address) {
  if (!custom.free) {
    free(address);
  } else if (address) {
    custom.free(custom.user, address);
  }
}

char *pdrt_host_copy_text(const char *text) {
  size_t bytes = strlen(text) + 1;
  char *copy = pdrt_host_allocate(bytes);
  return copy ? memcpy(copy, text, bytes) : NULL;
}

pdrt_status pdrt_host_grow(void *items_address, size_t *capacity, size_t needed,
                           size_t item_bytes) {
  size_t grown = *capacity < 2 ? 4 : *capacity * 2;
  if (grown < needed) grown = needed;
  void *items = pdrt_host_allocate_array(grown, item_bytes);
  if (!items) return PDRT_OUT_OF_HOST_MEMORY;
  void *old;
  memcpy(&old, items_address, sizeof old);
  if (old) memcpy(items, old, *capacity * item_bytes);
  pdrt_host_free(old);
  memcpy(items_address, &items, sizeof items);
  *capacity = grown;
  return PDRT_OK;
}
