#include "cgroup.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "small_file.h"

typedef void folder_reader(const char *folder, pdrt_cpu_cgroup_limits *limits);

/* Number `index` of a file, or 0 for a missing file, "max" or -1. */
static uint64_t read_number(const char *folder, const char *name, int index) {
  char path[PATH_MAX], text[64];
  if (snprintf(path, sizeof path, "%s/%s", folder, name) >= (int)sizeof path) return 0;
  pdrt_cpu_read_small_file(path, text, sizeof text);
  char *cursor = text;
  long long number = 0;
  for (int i = 0; i <= index; i++) number = strtoll(cursor, &cursor, 10);
  return number > 0 ? (uint64_t)number : 0;
}

static void tighten(uint64_t *limit, uint64_t value) {
  if (value > 0 && value < *limit) *limit = value;
}

static void tighten_processors(pdrt_cpu_cgroup_limits *limits, uint64_t quota, uint64_t period) {
  if (period > 0) tighten(&limits->processors, (quota + period - 1) / period);
}

static void read_unified(const char *folder, pdrt_cpu_cgroup_limits *limits) {
  tighten_processors(limits, read_number(folder, "cpu.max", 0), read_number(folder, "cpu.max", 1));
  tighten(&limits->memory_bytes, read_number(folder, "memory.max", 0));
}

static void read_cpu(const char *folder, pdrt_cpu_cgroup_limits *limits) {
  tighten_processors(limits, read_number(folder, "cpu.cfs_quota_us", 0),
                     read_number(folder, "cpu.cfs_period_us", 0));
}

static void read_memory(const char *folder, pdrt_cpu_cgroup_limits *limits) {
  tighten(&limits->memory_bytes, read_number(folder, "memory.limit_in_bytes", 0));
}

/* A container may see its own group at the mount point, under a path that does not exist there.
 * Going up to the mount point covers that too. */
static void read_ancestry(const char *root, const char *mount, const char *group,
                          folder_reader *reader, pdrt_cpu_cgroup_limits *limits) {
  char folder[PATH_MAX];
  int length = snprintf(folder, sizeof folder, "%s%s%s", root, mount, group);
  if (length >= (int)sizeof folder) return;
  char *relative = folder + length - strlen(group);
  for (char *end = folder + length; end; end = strrchr(relative, '/')) {
    *end = '\0';
    reader(folder, limits);
  }
}

/* A line is number:controllers:path, with no controllers in version 2. */
static void read_line(char *line, const char *root, pdrt_cpu_cgroup_limits *limits) {
  strsep(&line, ":");
  char *controllers = strsep(&line, ":");
  if (!line) return;
  if (!*controllers) read_ancestry(root, "", line, read_unified, limits);
  while (controllers) {
    const char *name = strsep(&controllers, ",");
    if (strcmp(name, "cpu") == 0) read_ancestry(root, "/cpu", line, read_cpu, limits);
    if (strcmp(name, "memory") == 0) read_ancestry(root, "/memory", line, read_memory, limits);
  }
}

pdrt_cpu_cgroup_limits pdrt_cpu_cgroup_read(const char *membership, const char *root) {
  pdrt_cpu_cgroup_limits limits = {UINT64_MAX, UINT64_MAX};
  char text[8192];
  pdrt_cpu_read_small_file(membership, text, sizeof text);
  for (char *rest = text; rest;) read_line(strsep(&rest, "\n"), root, &limits);
  return limits;
}
