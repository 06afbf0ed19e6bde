#include "board.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

static check_board *attached;

void board_attach(check_board *board) {
  attached = board;
}

void board_note_call(size_t entry) {
  atomic_store_explicit(&attached->last_entry, entry, memory_order_relaxed);
  atomic_fetch_add_explicit(&attached->calls, 1, memory_order_relaxed);
}

void board_conclude(check_outcome outcome, const char *detail) {
  check_verdict *verdict = &attached->verdicts[attached->current];
  verdict->outcome = outcome;
  snprintf(verdict->detail, sizeof verdict->detail, "%s", detail);
  attached->last_entry = 0;
  attached->current++;
}

void rule_stop(check_outcome outcome, const char *format, ...) {
  static pthread_mutex_t first_thread = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&first_thread);
  check_verdict verdict;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(verdict.detail, sizeof verdict.detail, format, arguments);
  va_end(arguments);
  board_conclude(outcome, verdict.detail);
  _exit(BOARD_STOPPED);
}
