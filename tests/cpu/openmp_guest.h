/* Loads openmp_guest.c, which the program does not link. */
#ifndef PDRT_TESTS_CPU_OPENMP_GUEST_H
#define PDRT_TESTS_CPU_OPENMP_GUEST_H

#include <dlfcn.h>

/* Runs a parallel region, and returns how many threads it had. */
typedef int (*guest_region)(void);

static inline guest_region load_openmp_guest(int threads) {
  void *library = dlopen(GUEST_LIBRARY, RTLD_NOW);
  void (*set_threads)(int);
  guest_region region;
  *(void **)&set_threads = dlsym(library, "set_threads");
  *(void **)&region = dlsym(library, "run_region");
  set_threads(threads);
  return region;
}

#endif
