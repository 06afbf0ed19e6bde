/* What a harness gives to main.c, and what it can use. */
#ifndef PDRT_TESTS_FUZZ_FUZZ_H
#define PDRT_TESTS_FUZZ_FUZZ_H

#include "support/test.h"

/* Tries one input, and fails as a test does. `text` may be changed, and has a terminator after its
 * `size` bytes. */
void fuzz_one(char *text, size_t size);

/* Replaces a file's contents. Paths from support/scratch.h last as long as the process. */
void fuzz_write(const char *path, const char *bytes, size_t size);

#define expect(condition)                                                                        \
  do {                                                                                           \
    if (!(condition)) fail_test("not true: %s (last error: %s)", #condition, pdrt_last_error()); \
  } while (0)

/* A refusal must blame the input, in a fresh message that holds `words`. */
void expect_refusal(pdrt_status status, const char *words);

#endif
