/* The threads of this process. */
#ifndef PDRT_TESTS_HOST_THREADS_H
#define PDRT_TESTS_HOST_THREADS_H

#include <dirent.h>

#include "support/test.h"

static inline size_t count_threads(void) {
  DIR *tasks = opendir("/proc/self/task");
  if (!tasks) fail_test("cannot list the threads");
  size_t count = 0;
  for (const struct dirent *entry; (entry = readdir(tasks));) count += entry->d_name[0] != '.';
  closedir(tasks);
  return count;
}

#endif
