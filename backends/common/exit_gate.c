#include "exit_gate.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#ifndef PATIENCE_MILLISECONDS
#define PATIENCE_MILLISECONDS 10000
#endif

/* There is no lock, since a signal handler may call `exit` anywhere. */
static atomic_bool watching, closed;
static atomic_uint entries;
static _Thread_local unsigned own_entries;
static _Thread_local bool ends_the_process;

static void forget_other_threads(void) {
  entries = own_entries;
}

/* Threads that race here may each add the handlers, which is harmless. */
bool pdrt_exit_gate_watch(void) {
  if (!watching && pthread_atfork(NULL, NULL, forget_other_threads) == 0 &&
      atexit(pdrt_exit_gate_close) == 0) {
    watching = true;
  }
  return watching;
}

bool pdrt_exit_gate_enter(void) {
  own_entries++;
  entries++;
  if (!closed || ends_the_process) return true;
  pdrt_exit_gate_leave();
  return false;
}

void pdrt_exit_gate_leave(void) {
  entries--;
  own_entries--;
}

void pdrt_exit_gate_close(void) {
  ends_the_process = true;
  if (atomic_exchange(&closed, true) || own_entries > 0) return;
  for (long waited = 0; entries > 0 && waited < PATIENCE_MILLISECONDS; waited++) usleep(1000);
}
