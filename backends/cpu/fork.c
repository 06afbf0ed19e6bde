#include "fork.h"

#include <dlfcn.h>
#include <link.h>
#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "small_file.h"

/* Linux's PF_FORKNOEXEC, in the ninth field of /proc/self/stat. */
#define FORKED_WITHOUT_EXEC 0x40
#define FLAGS_FIELD 9

static atomic_bool watching, forked;

static void note_fork(void) {
  forked = true;
}

static bool is_forked_child(void) {
  char text[512];
  pdrt_cpu_read_small_file("/proc/self/stat", text, sizeof text);
  const char *cursor = strrchr(text, ')'); /* ends the second field, which may hold spaces */
  for (int field = 2; cursor && field < FLAGS_FIELD; field++) cursor = strchr(cursor + 1, ' ');
  return cursor && (strtoul(cursor, NULL, 10) & FORKED_WITHOUT_EXEC);
}

static const struct link_map *object_holding(const void *address) {
  Dl_info unused;
  void *object = NULL;
  return dladdr1(address, &unused, &object, RTLD_DL_LINKMAP) ? object : NULL;
}

/* Then nobody used it before, and a daemon, say, can have its threads. */
static bool openmp_was_loaded_for_this_plugin(void) {
  const struct link_map *object = object_holding(&watching);
  const struct link_map *openmp = object_holding((const void *)omp_get_level);
  if (!object || !object->l_prev) return false; /* linked into the program */
  while (object && object != openmp) object = object->l_next;
  return object != NULL;
}

/* Threads that race here may each add the handler, which is harmless. */
bool pdrt_cpu_fork_watch(void) {
  if (watching) return true;
  if (is_forked_child() && !openmp_was_loaded_for_this_plugin()) note_fork();
  if (pthread_atfork(NULL, NULL, note_fork) == 0) watching = true;
  return watching;
}

bool pdrt_cpu_fork_happened(void) {
  return forked;
}
