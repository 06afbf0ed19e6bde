/* Devices, the checks at the start of each call, and the counts. */
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "internal.h"

static atomic_bool started, forked;
static atomic_int faults[STANDIN_MAX_DEVICES];
static atomic_long objects, misuses, compilations, waiters, calls_until_failure;
static _Thread_local int bound_device = -1;
static _Thread_local bool in_callback;

void *must_allocate(size_t bytes) {
  void *address = calloc(1, bytes);
  if (!address) abort();
  return address;
}

double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int standin_misuse(int result, const char *format, ...) {
  char message[512];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  fprintf(stderr, "stand-in misused: %s\n", message);
  misuses++;
  return result;
}

static void note_fork(void) {
  forked = true;
}

int standin_device_count(void) {
  const char *text = getenv("PDRT_STANDIN_DEVICES");
  long count = text ? strtol(text, NULL, 10) : 2;
  return count < STANDIN_MAX_DEVICES ? (int)count : STANDIN_MAX_DEVICES;
}

int standin_start(void) {
  if (forked) return standin_misuse(STANDIN_NOT_INITIALIZED, "a start after fork");
  if (!atomic_exchange(&started, true)) pthread_atfork(NULL, NULL, note_fork);
  const char *failure = getenv("PDRT_STANDIN_START_RESULT");
  if (failure) return (int)strtol(failure, NULL, 10);
  return standin_device_count() ? STANDIN_OK : STANDIN_NO_DEVICE;
}

const char *standin_architecture(const char *usual) {
  const char *chosen = getenv("PDRT_STANDIN_ARCHITECTURE");
  return chosen ? chosen : usual;
}

const char *standin_result_name(int result) {
  if (in_callback || forked) standin_misuse(result, "a call from a callback or after fork");
  if (result == STANDIN_ILLEGAL_ADDRESS) return "illegal address";
  return result == STANDIN_OUT_OF_MEMORY ? "out of memory" : "refused by the stand-in";
}

int standin_check_device(int device) {
  if (!started) return standin_misuse(STANDIN_NOT_INITIALIZED, "a call before the start");
  if (forked) return standin_misuse(STANDIN_NOT_INITIALIZED, "a call after fork");
  if (in_callback) return standin_misuse(STANDIN_NOT_SUPPORTED, "a call from a callback");
  return device >= 0 && device < standin_device_count() ? STANDIN_OK : STANDIN_INVALID_DEVICE;
}

int standin_check_bound(void) {
  STANDIN_TRY(standin_check_device(0));
  if (bound_device >= 0) return STANDIN_OK;
  return standin_misuse(STANDIN_INVALID_CONTEXT, "a call with no context");
}

int standin_check_well(void) {
  STANDIN_TRY(standin_check_bound());
  return faults[bound_device];
}

int standin_check_making(void) {
  STANDIN_TRY(standin_check_well());
  bool fails = calls_until_failure > 0 && atomic_fetch_sub(&calls_until_failure, 1) == 1;
  return fails ? STANDIN_OUT_OF_MEMORY : STANDIN_OK;
}

bool standin_fail_call(long nth) {
  return atomic_exchange(&calls_until_failure, nth) > 0;
}

int standin_fault(int device) {
  return faults[device];
}

void standin_set_faulted(int device, bool faulted) {
  faults[device] = faulted ? STANDIN_ILLEGAL_ADDRESS : STANDIN_OK;
}

int standin_bound_device(void) {
  return bound_device;
}

void standin_bind_device(int device) {
  bound_device = device;
}

void set_in_callback(bool inside) {
  in_callback = inside;
}

void standin_add_objects(long change) {
  objects += change;
}

void add_waiters(long change) {
  waiters += change;
}

void note_compilation(void) {
  compilations++;
}

standin_counts standin_count(void) {
  return (standin_counts){objects, misuses, compilations, waiters};
}
