/* The memory that the process running the rules shares with the one that watches it. The child
 * writes; the parent reads, and trusts nothing there to be well formed. */
#ifndef PDRT_CHECK_BOARD_H
#define PDRT_CHECK_BOARD_H

#include <pdrt/backend.h>
#include <stdatomic.h>

typedef enum check_outcome {
  CHECK_NOT_RUN,
  CHECK_PASSED,
  CHECK_SKIPPED,
  CHECK_FAILED
} check_outcome;

typedef struct check_verdict {
  check_outcome outcome;
  char detail[1500];
} check_verdict;

/* What is being checked, as far as loading got. */
typedef struct check_identity {
  pdrt_status load_status;
  char backend[64];
  uint32_t index;
  pdrt_device_info info;
} check_identity;

typedef struct check_board {
  atomic_size_t current;    /* the rule under way; all before it have their verdicts */
  atomic_size_t calls;      /* made into the plugin so far */
  atomic_size_t last_entry; /* as entries.h numbers them */
  atomic_bool loaded;       /* by the present child */
  check_identity identity;
  check_verdict verdicts[];
} check_board;

/* The exit status of a child that ended by rule_stop. */
#define BOARD_STOPPED 86

/* The rest is for the child. */

void board_attach(check_board *board);
void board_note_call(size_t entry);

/* Gives the current rule its verdict and moves to the next. */
void board_conclude(check_outcome outcome, const char *detail);

/* Concludes the current rule, from any thread, and ends the process. Nothing need be cleaned up,
 * and the next rule starts with a plugin that no failure has touched. */
_Noreturn void rule_stop(check_outcome outcome, const char *format, ...) PDRT_PRINTF(2, 3);

#define REQUIRE(condition, ...)                             \
  do {                                                      \
    if (!(condition)) rule_stop(CHECK_FAILED, __VA_ARGS__); \
  } while (0)

#endif
