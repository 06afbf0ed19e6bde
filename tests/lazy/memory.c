/* Device addresses are never accessible. Their contents lie in a twin mapping just above them. */
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>

#include "lazy.h"

typedef enum region_kind { DEVICE_BLOCK, PINNED_BLOCK, RANGE } region_kind;

typedef struct region {
  struct region *next;
  region_kind kind;
  uint32_t device_index;
  char *mapping;
  size_t mapping_bytes;
  char *address, *contents; /* the same if pinned */
  size_t bytes;
  bool mapped[]; /* for each page of a range */
} region;

static region *regions;
static uint64_t used_bytes[LAZY_DEVICES];

static region *find(const void *address) {
  for (region *found = regions; found; found = found->next) {
    if ((uintptr_t)address - (uintptr_t)found->address < found->bytes) return found;
  }
  return NULL;
}

static size_t count_mapped(const region *range, size_t offset, size_t bytes) {
  size_t count = 0;
  for (size_t page = offset / LAZY_PAGE_BYTES; page * LAZY_PAGE_BYTES < offset + bytes; page++) {
    count += range->mapped[page];
  }
  return count;
}

static bool is_backed(const region *found, size_t offset, size_t bytes) {
  if (bytes > found->bytes - offset) return false;
  size_t pages = (offset % LAZY_PAGE_BYTES + bytes + LAZY_PAGE_BYTES - 1) / LAZY_PAGE_BYTES;
  return found->kind != RANGE || count_mapped(found, offset, bytes) == pages;
}

void *lazy_translate(const pdrt_backend_device *device, pdrt_memory_kind kind, const void *address,
                     size_t bytes) {
  region *found = find(address);
  if (!found) return kind == PDRT_MEMORY_HOST ? (void *)address : NULL;
  if ((kind == PDRT_MEMORY_DEVICE) == (found->kind == PINNED_BLOCK)) return NULL;
  if (kind != PDRT_MEMORY_HOST && found->device_index != device->index) return NULL;
  size_t offset = (size_t)((const char *)address - found->address);
  return is_backed(found, offset, bytes) ? found->contents + offset : NULL;
}

static pdrt_status no_room(const pdrt_backend_device *device, size_t bytes) {
  return device->host->fail(PDRT_OUT_OF_MEMORY,
                            "lazy device %u has no room for %zu bytes: %" PRIu64 " of %" PRIu64
                            " used",
                            device->index, bytes, used_bytes[device->index], device->memory_bytes);
}

/* A page that stays inaccessible follows the contents. */
static pdrt_status add_region(pdrt_backend_device *device, region_kind kind, size_t bytes,
                              region **out_region) {
  if (bytes > (size_t)1 << 44) return no_room(device, bytes);
  size_t pages = (bytes + LAZY_PAGE_BYTES - 1) / LAZY_PAGE_BYTES;
  region *added = device->host->allocate(sizeof *added + (kind == RANGE ? pages : 0));
  if (!added) return PDRT_OUT_OF_HOST_MEMORY;
  added->mapping_bytes = (2 * pages + 2) * LAZY_PAGE_BYTES;
  added->mapping = mmap(NULL, added->mapping_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (added->mapping == MAP_FAILED) {
    device->host->free(added);
    return no_room(device, bytes);
  }
  char *aligned = added->mapping + -(uintptr_t)added->mapping % LAZY_PAGE_BYTES;
  added->contents = aligned + pages * LAZY_PAGE_BYTES;
  added->address = kind == PINNED_BLOCK ? added->contents : aligned;
  added->kind = kind;
  added->device_index = device->index;
  added->bytes = bytes;
  added->next = regions;
  regions = added;
  device->objects++;
  ++*(kind == RANGE ? &lazy_totals.live.ranges : &lazy_totals.live.allocations);
  *out_region = added;
  return PDRT_OK;
}

static void remove_region(pdrt_backend_device *device, region *removed) {
  region **link = &regions;
  while (*link != removed) link = &(*link)->next;
  *link = removed->next;
  munmap(removed->mapping, removed->mapping_bytes);
  device->objects--;
  --*(removed->kind == RANGE ? &lazy_totals.live.ranges : &lazy_totals.live.allocations);
  device->host->free(removed);
}

static void account(const region *owner, uint64_t change) {
  if (owner->kind == PINNED_BLOCK) {
    lazy_totals.live.pinned_bytes += change;
  } else {
    lazy_totals.live.device_bytes += change;
    used_bytes[owner->device_index] += change;
  }
}

static pdrt_status back(pdrt_backend_device *device, region *owner, size_t offset, size_t bytes) {
  uint64_t used = owner->kind == PINNED_BLOCK ? 0 : used_bytes[device->index];
  char *contents = owner->contents + offset;
  if (used + bytes > device->memory_bytes || mprotect(contents, bytes, PROT_READ | PROT_WRITE)) {
    return no_room(device, bytes);
  }
  madvise(contents, bytes, MADV_HUGEPAGE);
  memset(contents, LAZY_POISON, bytes);
  account(owner, bytes);
  return PDRT_OK;
}

static void unback(pdrt_backend_device *device, region *owner, size_t offset, size_t bytes) {
  char *contents = owner->contents + offset;
  if (lazy_streams_use(contents, bytes)) {
    lazy_breach(device, "memory was given back while queued work uses it");
  }
  madvise(contents, bytes, MADV_DONTNEED);
  mprotect(contents, bytes, PROT_NONE);
  account(owner, -(uint64_t)bytes);
}

static region_kind block_kind(pdrt_memory_kind kind) {
  return kind == PDRT_MEMORY_PINNED ? PINNED_BLOCK : DEVICE_BLOCK;
}

pdrt_status lazy_allocate(pdrt_backend_device *device, pdrt_memory_kind kind, size_t bytes,
                          void **out_address) {
  if (bytes == 0 || kind == PDRT_MEMORY_HOST) {
    return lazy_breach(device, "an allocation is empty, or of plain host memory");
  }
  region *block = NULL;
  pdrt_status status = add_region(device, block_kind(kind), bytes, &block);
  if (!block) return status;
  status = back(device, block, 0, bytes);
  if (status != PDRT_OK) {
    remove_region(device, block);
    return status;
  }
  *out_address = block->address;
  return PDRT_OK;
}

static region *find_whole(pdrt_backend_device *device, region_kind kind, void *address,
                          size_t bytes) {
  region *found = find(address);
  if (found && found->kind == kind && found->address == address && found->bytes == bytes) {
    return found;
  }
  lazy_breach(device, "what is given back differs in kind, address or size from what was taken");
  return NULL;
}

void lazy_free(pdrt_backend_device *device, pdrt_memory_kind kind, void *address, size_t bytes) {
  region *block = find_whole(device, block_kind(kind), address, bytes);
  if (!block) return;
  unback(device, block, 0, bytes);
  remove_region(device, block);
}

pdrt_status lazy_range_reserve(pdrt_backend_device *device, size_t bytes, void **out_address) {
  if (!device->virtual_ranges || bytes == 0 || bytes % LAZY_PAGE_BYTES) {
    return lazy_breach(device, "a range is not whole pages, or the device has no ranges");
  }
  region *range = NULL;
  pdrt_status status = add_region(device, RANGE, bytes, &range);
  if (range) *out_address = range->address;
  return status;
}

void lazy_range_release(pdrt_backend_device *device, void *address, size_t bytes) {
  region *range = find_whole(device, RANGE, address, bytes);
  if (!range) return;
  if (count_mapped(range, 0, bytes)) {
    lazy_breach(device, "a range was released with pages mapped");
  } else {
    remove_region(device, range);
  }
}

/* The range in which these are whole pages, all mapped or all not. */
static region *find_pages(const char *address, size_t bytes, bool mapped) {
  region *range = find(address);
  if (!range || range->kind != RANGE) return NULL;
  size_t offset = (size_t)(address - range->address);
  if ((offset | bytes) % LAZY_PAGE_BYTES || bytes > range->bytes - offset) return NULL;
  return count_mapped(range, offset, bytes) == (mapped ? bytes / LAZY_PAGE_BYTES : 0) ? range
                                                                                      : NULL;
}

pdrt_status lazy_range_map(pdrt_backend_device *device, void *address, size_t bytes) {
  region *range = find_pages(address, bytes, false);
  if (!range) return lazy_breach(device, "what is mapped is not unmapped pages of a range");
  size_t offset = (size_t)((char *)address - range->address);
  PDRT_TRY(back(device, range, offset, bytes));
  memset(range->mapped + offset / LAZY_PAGE_BYTES, true, bytes / LAZY_PAGE_BYTES);
  return PDRT_OK;
}

void lazy_range_unmap(pdrt_backend_device *device, void *address, size_t bytes) {
  region *range = find_pages(address, bytes, true);
  if (!range) {
    lazy_breach(device, "what is unmapped is not mapped pages of a range");
    return;
  }
  size_t offset = (size_t)((char *)address - range->address);
  unback(device, range, offset, bytes);
  memset(range->mapped + offset / LAZY_PAGE_BYTES, false, bytes / LAZY_PAGE_BYTES);
}
