/* Stands for another library in the process that uses OpenMP. */
#include <pdrt/api.h>

PDRT_API int run_region(void);

int run_region(void) {
  int threads = 0;
#pragma omp parallel num_threads(2) reduction(+ : threads)
  threads = 1;
  return threads;
}
