/* Running a program and capturing what it prints. */
#ifndef PDRT_TESTS_SUPPORT_PROCESS_H
#define PDRT_TESTS_SUPPORT_PROCESS_H

#include "support/test.h"

/* A list of strings that ends with NULL. */
#define TEST_LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct test_command {
  const char *const *arguments;   /* the program first */
  const char *const *environment; /* NAME=value, on top of the test's own; or NULL */
  const char *directory;          /* to run in, or NULL */
  const char *input_path;         /* standard input; NULL is empty */
  const char *output_path;        /* takes standard output in place of the capture, or NULL */
} test_command;

/* The texts last until the next run. */
typedef struct test_output {
  int exit_status; /* 128 plus the signal, if one ended it; 127 if it could not start */
  const char *out;
  const char *err;
} test_output;

/* A program that hangs is ended after two minutes. */
test_output test_run(test_command command);

/* Takes every PDRT_ variable out of the test's environment. */
void test_clear_settings(void);

/* For programs that end with threads in use. LLVM's OpenMP then stops its own without joining them,
 * which ThreadSanitizer would call a leak. The test itself is still checked. */
void test_let_programs_leave_threads(void);

#define assert_exits(output, expected)                                                      \
  do {                                                                                      \
    test_output output_ = (output);                                                         \
    if (output_.exit_status != (expected)) {                                                \
      fail_test("exit status %d, not %d\n%s%s", output_.exit_status, expected, output_.out, \
                output_.err);                                                               \
    }                                                                                       \
  } while (0)

#define assert_mentions(text, words)                                                  \
  do {                                                                                \
    const char *text_ = (text), *words_ = (words);                                    \
    if (!text_ || !strstr(text_, words_)) {                                           \
      fail_test("\"%s\" is not in \"%s\"", words_, text_ ? text_ : "(null pointer)"); \
    }                                                                                 \
  } while (0)

#endif
