/* cmocka, with assertions on pdrt's statuses and seeded random numbers. */
#ifndef PDRT_TESTS_SUPPORT_TEST_H
#define PDRT_TESTS_SUPPORT_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>
#include <pdrt/status.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* A failed assertion leaves by longjmp, which cmocka does not declare. The abort is never reached;
 * it tells the compiler and the analyser that the test ends here. */
#define fail_test(...)     \
  do {                     \
    fail_msg(__VA_ARGS__); \
    abort();               \
  } while (0)

#define assert_ok(call)                                                             \
  do {                                                                              \
    pdrt_status status_ = (call);                                                   \
    if (status_ != PDRT_OK) {                                                       \
      fail_test("%s: %s: %s", #call, pdrt_status_name(status_), pdrt_last_error()); \
    }                                                                               \
  } while (0)

/* The call fails with `expected`, and its message contains `words`. */
#define assert_fails(call, expected, words)                                                  \
  do {                                                                                       \
    pdrt_status status_ = (call);                                                            \
    if (status_ != (expected) || !strstr(pdrt_last_error(), (words))) {                      \
      fail_test("%s gave %s (\"%s\"), not %s with \"%s\"", #call, pdrt_status_name(status_), \
                pdrt_last_error(), pdrt_status_name(expected), (words));                     \
    }                                                                                        \
  } while (0)

/* SplitMix64. */
static inline uint64_t test_random(uint64_t *state) {
  uint64_t bits = (*state += 0x9e3779b97f4a7c15u);
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9u;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebu;
  return bits ^ (bits >> 31);
}

static inline uint64_t test_random_below(uint64_t *state, uint64_t bound) {
  return test_random(state) % bound;
}

#endif
