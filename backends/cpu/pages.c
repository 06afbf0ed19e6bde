#include "pages.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

static void *map(void *address, size_t bytes, int protection, int flags) {
  void *mapped = mmap(address, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
  return mapped == MAP_FAILED ? NULL : mapped;
}

void *pdrt_cpu_pages_reserve(size_t bytes) {
  const size_t slack = PDRT_CPU_HUGE_PAGE_BYTES;
  if (bytes > SIZE_MAX - 2 * slack) return NULL;
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  bytes = (bytes + page - 1) / page * page;
  char *mapped = map(NULL, bytes + slack, PROT_NONE, 0);
  if (!mapped) return NULL;
  size_t before = -(uintptr_t)mapped % slack;
  if (before) munmap(mapped, before);
  munmap(mapped + before + bytes, slack - before);
  return mapped + before;
}

/* Linux charges private memory when it becomes writable, so this is where it refuses. */
bool pdrt_cpu_pages_commit(void *address, size_t bytes) {
  if (mprotect(address, bytes, PROT_READ | PROT_WRITE) != 0) {
    pdrt_cpu_pages_decommit(address, bytes); /* a part may have been changed */
    return false;
  }
  madvise(address, bytes, MADV_HUGEPAGE);
  return true;
}

/* A new mapping returns the charge as well as the pages, but fails if the process has too many. */
void pdrt_cpu_pages_decommit(void *address, size_t bytes) {
  if (!map(address, bytes, PROT_NONE, MAP_FIXED)) madvise(address, bytes, MADV_DONTNEED);
}

void *pdrt_cpu_pages_allocate(size_t bytes) {
  if (bytes < PDRT_CPU_HUGE_PAGE_BYTES) return map(NULL, bytes, PROT_READ | PROT_WRITE, 0);
  void *address = pdrt_cpu_pages_reserve(bytes);
  if (!address || pdrt_cpu_pages_commit(address, bytes)) return address;
  pdrt_cpu_pages_free(address, bytes);
  return NULL;
}

void pdrt_cpu_pages_free(void *address, size_t bytes) {
  munmap(address, bytes);
}
