/* A device's address is the host's with a tag in its upper bits, so the host faults on it.
 * Allocations lie between guard bytes, start out as rubbish, and their addresses are never reused.
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "internal.h"

#define TAG ((uint64_t)0x5d << 48)
#define TAG_MASK (~(uint64_t)0 << 48)

/* Rubbish goes only into the start of a region, since touching all of a large one is slow. */
enum { GUARD_BYTES = 256, GUARD = 0xd5, RUBBISH = 0xa7, RUBBISH_BYTES = 4 << 20 };

typedef struct page {
  size_t mapping_bytes; /* on the first page of a mapping */
  bool mapped, enabled;
} page;

typedef struct region {
  struct region *next;
  standin_memory kind;
  char *start, *block;
  size_t bytes, block_bytes;
  page *pages; /* of a range */
} region;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards all that follows */
static region *regions;
static size_t bytes_in_use;

bool is_device_address(const void *address) {
  return ((uintptr_t)address & TAG_MASK) == TAG;
}

static char *untagged(const void *address) {
  return (char *)((uintptr_t)address & ~TAG_MASK);
}

/* The region that the address is in, or at the end of. */
static region *find(const void *address) {
  char *place = untagged(address);
  for (region *each = regions; each; each = each->next) {
    bool inside = place >= each->start && place <= each->start + each->bytes;
    if (inside && (each->kind != STANDIN_PINNED) == is_device_address(address)) return each;
  }
  return NULL;
}

static char *map_nothing(void *place, size_t bytes) {
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (place ? MAP_FIXED : 0);
  return mmap(place, bytes, PROT_NONE, flags, -1, 0);
}

static void fill_with_rubbish(const region *owner, char *start, size_t bytes) {
  size_t offset = (size_t)(start - owner->start);
  if (offset >= RUBBISH_BYTES) return;
  memset(start, RUBBISH, bytes < RUBBISH_BYTES - offset ? bytes : RUBBISH_BYTES - offset);
}

static bool place_region(region *fresh) {
  size_t host_page = (size_t)getpagesize();
  size_t padded = (fresh->bytes + 2 * GUARD_BYTES + host_page - 1) / host_page * host_page;
  bool is_range = fresh->kind == STANDIN_RANGE;
  fresh->block_bytes = padded + (is_range ? STANDIN_PAGE_BYTES : host_page);
  fresh->block = map_nothing(NULL, fresh->block_bytes);
  if (fresh->block == MAP_FAILED) return false;
  if (is_range) {
    fresh->start = fresh->block + -(uintptr_t)fresh->block % STANDIN_PAGE_BYTES;
    fresh->pages = must_allocate(fresh->bytes / STANDIN_PAGE_BYTES * sizeof(page));
    return true;
  }
  fresh->start = fresh->block + GUARD_BYTES;
  mprotect(fresh->block, padded, PROT_READ | PROT_WRITE);
  memset(fresh->block, GUARD, GUARD_BYTES);
  memset(fresh->start + fresh->bytes, GUARD, GUARD_BYTES);
  fill_with_rubbish(fresh, fresh->start, fresh->bytes);
  return true;
}

static int add_region(region wanted, void **out_address) {
  size_t cost = wanted.kind == STANDIN_RANGE ? 0 : wanted.bytes;
  if (cost > STANDIN_MEMORY_BYTES - bytes_in_use || !place_region(&wanted)) {
    return STANDIN_OUT_OF_MEMORY;
  }
  bytes_in_use += cost;
  wanted.next = regions;
  regions = must_allocate(sizeof wanted);
  *regions = wanted;
  standin_add_objects(1);
  *out_address = (void *)((uintptr_t)wanted.start | (wanted.kind == STANDIN_PINNED ? 0 : TAG));
  return STANDIN_OK;
}

int standin_allocate(standin_memory kind, size_t bytes, void **out_address) {
  STANDIN_TRY(standin_check_making());
  if (!bytes || (kind == STANDIN_RANGE && bytes % STANDIN_PAGE_BYTES)) {
    return standin_misuse(STANDIN_INVALID_VALUE, "a request for %zu bytes", bytes);
  }
  pthread_mutex_lock(&lock);
  int result = add_region((region){.kind = kind, .bytes = bytes}, out_address);
  pthread_mutex_unlock(&lock);
  return result;
}

static bool check_guards(const region *checked) {
  for (size_t i = 0; !checked->pages && i < GUARD_BYTES; i++) {
    if (checked->block[i] != (char)GUARD || checked->start[checked->bytes + i] != (char)GUARD) {
      standin_misuse(0, "a write outside an allocation of %zu bytes", checked->bytes);
      return false;
    }
  }
  return true;
}

static int remove_region(standin_memory kind, void *address, size_t bytes) {
  region *gone = find(address);
  if (!gone || gone->kind != kind || gone->start != untagged(address) ||
      (gone->pages && gone->bytes != bytes)) {
    return standin_misuse(STANDIN_INVALID_VALUE, "freeing %p, which was not allocated so", address);
  }
  for (size_t i = 0; gone->pages && i < bytes / STANDIN_PAGE_BYTES; i++) {
    if (gone->pages[i].mapped) {
      return standin_misuse(STANDIN_INVALID_VALUE, "freeing a mapped range");
    }
  }
  check_guards(gone);
  if (gone->pages) {
    munmap(gone->block, gone->block_bytes);
  } else {
    map_nothing(gone->block, gone->block_bytes);
    bytes_in_use -= gone->bytes;
  }
  region **link = &regions;
  while (*link != gone) link = &(*link)->next;
  *link = gone->next;
  free(gone->pages);
  free(gone);
  standin_add_objects(-1);
  return STANDIN_OK;
}

/* A real driver may wait for the device here. This one does not, so a free that is early shows. */
int standin_free(standin_memory kind, void *address, size_t bytes) {
  STANDIN_TRY(standin_check_bound());
  pthread_mutex_lock(&lock);
  int result = remove_region(kind, address, bytes);
  pthread_mutex_unlock(&lock);
  return result ? result : standin_check_well();
}

typedef struct span {
  region *range;
  page *pages;
  char *start;
  size_t bytes;
} span;

static int map_span(span given) {
  if (given.bytes > STANDIN_MEMORY_BYTES - bytes_in_use) return STANDIN_OUT_OF_MEMORY;
  for (size_t i = 0; i < given.bytes / STANDIN_PAGE_BYTES; i++) {
    if (given.pages[i].mapped) return standin_misuse(STANDIN_INVALID_VALUE, "mapping a page twice");
    given.pages[i].mapped = true;
  }
  given.pages[0].mapping_bytes = given.bytes;
  bytes_in_use += given.bytes;
  standin_add_objects(1);
  return STANDIN_OK;
}

static int enable_span(span given) {
  for (size_t i = 0; i < given.bytes / STANDIN_PAGE_BYTES; i++) {
    if (!given.pages[i].mapped) return standin_misuse(STANDIN_INVALID_VALUE, "enabling no mapping");
    given.pages[i].enabled = true;
  }
  mprotect(given.start, given.bytes, PROT_READ | PROT_WRITE);
  fill_with_rubbish(given.range, given.start, given.bytes);
  return STANDIN_OK;
}

static int unmap_span(span given) {
  if (given.pages[0].mapping_bytes != given.bytes) {
    return standin_misuse(STANDIN_INVALID_VALUE, "unmapping what is not one whole mapping");
  }
  memset(given.pages, 0, given.bytes / STANDIN_PAGE_BYTES * sizeof(page));
  map_nothing(given.start, given.bytes);
  bytes_in_use -= given.bytes;
  standin_add_objects(-1);
  return STANDIN_OK;
}

static int change_pages(void *address, size_t bytes, int (*change)(span given)) {
  pthread_mutex_lock(&lock);
  region *range = find(address);
  size_t offset = range ? (size_t)(untagged(address) - range->start) : 0;
  bool fits = range && range->pages && bytes && bytes <= range->bytes - offset &&
              (offset | bytes) % STANDIN_PAGE_BYTES == 0;
  int result =
      fits ? change((span){range, range->pages + offset / STANDIN_PAGE_BYTES, untagged(address),
                           bytes})
           : standin_misuse(STANDIN_INVALID_VALUE, "%zu bytes at %p are not pages", bytes, address);
  pthread_mutex_unlock(&lock);
  return result;
}

int standin_map(void *address, size_t bytes) {
  STANDIN_TRY(standin_check_making());
  return change_pages(address, bytes, map_span);
}

int standin_enable(void *address, size_t bytes) {
  STANDIN_TRY(standin_check_making());
  return change_pages(address, bytes, enable_span);
}

int standin_unmap(void *address, size_t bytes) {
  STANDIN_TRY(standin_check_bound());
  STANDIN_TRY(change_pages(address, bytes, unmap_span));
  return standin_check_well();
}

static bool is_in_use(const region *owner, size_t offset, size_t bytes) {
  if (bytes > owner->bytes - offset) return false;
  for (size_t i = offset / STANDIN_PAGE_BYTES;
       owner->pages && bytes && i * STANDIN_PAGE_BYTES < offset + bytes; i++) {
    if (!owner->pages[i].enabled) return false;
  }
  return true;
}

void *memory_behind(const void *address, size_t bytes) {
  pthread_mutex_lock(&lock);
  region *owner = find(address);
  bool usable = owner && is_in_use(owner, (size_t)(untagged(address) - owner->start), bytes);
  pthread_mutex_unlock(&lock);
  return usable ? untagged(address) : NULL;
}

/* Arguments have no types here. A word counts as an address if the process has it mapped and it is
 * high, where Linux puts heaps and stacks and where no size or index reaches. */
bool translate_argument(uint64_t *word) {
  void *address = (void *)*word;
  void *place = untagged(address);
  if ((*word & TAG_MASK && !is_device_address(address)) || (uintptr_t)place < (uint64_t)1 << 46) {
    return true;
  }
  if (memory_behind(address, 0)) {
    *word = (uintptr_t)place;
    return true;
  }
  unsigned char resident;
  return mincore((void *)((uintptr_t)place & -(uintptr_t)getpagesize()), 1, &resident) != 0;
}

bool guards_are_intact(uint64_t argument) {
  if (!is_device_address((void *)argument)) return true;
  pthread_mutex_lock(&lock);
  region *owner = find((void *)argument);
  bool intact = !owner || check_guards(owner);
  pthread_mutex_unlock(&lock);
  return intact;
}

typedef struct copy_job {
  job base;
  void *target;
  const void *source;
  size_t bytes;
} copy_job;

static void *reach(const void *address, size_t bytes) {
  return is_device_address(address) ? memory_behind(address, bytes) : (void *)address;
}

static bool run_copy(job *work) {
  copy_job *copy = (copy_job *)work;
  void *target = reach(copy->target, copy->bytes), *source = reach(copy->source, copy->bytes);
  if (!target || !source) return standin_misuse(0, "memory was freed before its copy ran");
  memcpy(target, source, copy->bytes);
  return true;
}

int standin_copy(void *stream, void *target, bool to_device, const void *source, bool from_device,
                 size_t bytes) {
  STANDIN_TRY(standin_check_well());
  if (is_device_address(target) != to_device || is_device_address(source) != from_device ||
      !reach(target, bytes) || !reach(source, bytes)) {
    return standin_misuse(STANDIN_INVALID_VALUE, "a copy of %zu bytes from %p to %p", bytes, source,
                          target);
  }
  copy_job *copy = must_allocate(sizeof *copy);
  *copy = (copy_job){{run_copy}, target, source, bytes};
  return queue_job(stream, &copy->base);
}
