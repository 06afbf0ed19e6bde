/* The vector array handle. */
#ifndef PDRT_SCOPE_VECTOR_ARRAY_H
#define PDRT_SCOPE_VECTOR_ARRAY_H

#include <pdrt/vector_array.h>
#include <pthread.h>

#include "base/fork.h"
#include "base/ref.h"

struct pdrt_vector_array {
  pdrt_ref ref;
  pdrt_fork_guard fork_guard;
  pthread_mutex_t mutex; /* guards the rest; it comes after a scope's */
  pdrt_vector **entries; /* each held, or NULL, as are all past `size` */
  size_t size, capacity;
};

#endif
