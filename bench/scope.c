/* The time to find a variable and release what that gives, by the size of the table. Each figure is
 * the best of several passes, in a process that has more than one thread, so that locks cost what
 * they do in a real host. */
#include <pdrt/pdrt.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { PASSES = 7, LOOKUPS = 1 << 17, WORKING_SET = 256, NAME_BYTES = 32 };

static char names[LOOKUPS][NAME_BYTES];

static void check(pdrt_status status) {
  if (status == PDRT_OK) return;
  fprintf(stderr, "scope: %s\n", pdrt_last_error());
  exit(2);
}

static double nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void write_name(char *name, size_t variable) {
  snprintf(name, NAME_BYTES, "layers.%07u.weight", (unsigned)variable);
}

static void pick_names(size_t variables) {
  uint64_t random = 1;
  for (size_t i = 0; i < LOOKUPS; i++) {
    random = random * 6364136223846793005u + 1442695040888963407u;
    write_name(names[i], (random >> 32) % variables);
  }
}

/* Goes round the first `name_count` names, which is a power of two. */
static double time_lookups(pdrt_scope *scope, size_t name_count) {
  double best = 0;
  for (int pass = 0; pass < PASSES; pass++) {
    double start = nanoseconds();
    for (size_t i = 0; i < LOOKUPS; i++) {
      pdrt_scope_value value;
      check(pdrt_scope_find(scope, names[i & (name_count - 1)], &value));
      pdrt_scope_value_release(value);
    }
    double each = (nanoseconds() - start) / LOOKUPS;
    if (!pass || each < best) best = each;
  }
  return best;
}

static void add_variables(pdrt_scope *scope, size_t first, size_t end) {
  for (size_t i = first; i < end; i++) {
    char name[NAME_BYTES];
    pdrt_scope_value value = {PDRT_VALUE_OBJECT};
    write_name(name, i);
    check(pdrt_object_create(NULL, 0, NULL, &value.object));
    check(pdrt_scope_set(scope, name, value));
    pdrt_scope_value_release(value);
  }
}

static void *measure(void *unused) {
  pdrt_scope *root, *child;
  check(pdrt_scope_create(NULL, &root));
  check(pdrt_scope_create_child(root, &child));
  check(pdrt_scope_declare(child, "local"));
  printf("ns per lookup\n%10s %10s %14s %10s\n", "variables", "256 names", "from a child",
         "any name");
  for (size_t added = 0, variables = 10; variables <= 1000000; added = variables, variables *= 10) {
    add_variables(root, added, variables);
    pick_names(variables);
    printf("%10zu %10.1f %14.1f %10.1f\n", variables, time_lookups(root, WORKING_SET),
           time_lookups(child, WORKING_SET), time_lookups(root, LOOKUPS));
  }
  pdrt_scope_release(child);
  pdrt_scope_release(root);
  return unused;
}

int main(void) {
  pthread_t thread;
  return pthread_create(&thread, NULL, measure, NULL) || pthread_join(thread, NULL);
}
