#include "fork.h"

#include <pthread.h>
#include <stdatomic.h>

static atomic_bool watching;
static unsigned depth; /* written only while the child has one thread */

static void count_fork(void) {
  depth++;
}

/* Threads that race here may each add a handler, which only makes the count climb faster. */
bool pdrt_cpu_fork_watch(void) {
  if (!watching && pthread_atfork(NULL, NULL, count_fork) == 0) watching = true;
  return watching;
}

unsigned pdrt_cpu_fork_depth(void) {
  return depth;
}
