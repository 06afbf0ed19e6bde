/* Stands for another library in the process that uses OpenMP. */
#include <omp.h>
#include <pdrt/api.h>

PDRT_API void set_threads(int count);
PDRT_API int run_region(void);

void set_threads(int count) {
  omp_set_num_threads(count);
}

/* Returns how many threads ran it. */
int run_region(void) {
  int threads = 0;
#pragma omp parallel reduction(+ : threads)
  threads = 1;
  return threads;
}
