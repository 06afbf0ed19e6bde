/* Files in a temporary folder. Give scratch_setup and scratch_teardown to cmocka, for a test or for
 * a group. Names are relative to the folder, and all results last until the teardown. */
#ifndef PDRT_TESTS_SUPPORT_SCRATCH_H
#define PDRT_TESTS_SUPPORT_SCRATCH_H

#include "support/test.h"

#define scratch_test(function) \
  cmocka_unit_test_setup_teardown(function, scratch_setup, scratch_teardown)

int scratch_setup(void **state);
int scratch_teardown(void **state);

/* As sprintf. */
const char *scratch_text(const char *format, ...) PDRT_PRINTF(1, 2);

/* Each returns the absolute path of `name`, whose parent folders it creates. */
const char *scratch_path(const char *name);
const char *scratch_write(const char *name, const char *text);
const char *scratch_write_bytes(const char *name, const void *bytes, size_t size);
const char *scratch_copy(const char *name, const char *source_path); /* executable */
const char *scratch_link(const char *name, const char *target);

/* The contents of any file, with a terminator after them. `out_size` may be NULL. */
char *scratch_read(const char *path, size_t *out_size);

#endif
