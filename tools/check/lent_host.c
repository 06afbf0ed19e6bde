#include "lent_host.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define MESSAGE_BYTES 2048

static atomic_long outstanding;
static _Thread_local bool message_set;
static _Thread_local size_t until_refusal;
static _Thread_local bool refused;

static const pdrt_backend_host *runtime_of(const pdrt_backend_host *host) {
  return ((const lent_host *)host)->runtime;
}

PDRT_PRINTF(2, 3) static pdrt_status fail(pdrt_status status, const char *format, ...) {
  char message[MESSAGE_BYTES];
  va_list arguments;
  va_start(arguments, format);
  message_set = vsnprintf(message, sizeof message, format, arguments) > 0;
  va_end(arguments);
  return pdrt_fail(status, "%s", message);
}

PDRT_PRINTF(3, 4)
static void write_log(const pdrt_backend_host *host, pdrt_log_level level, const char *format,
                      ...) {
  char message[MESSAGE_BYTES];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  runtime_of(host)->log(runtime_of(host), level, "%s", message);
}

static const char *option(const pdrt_backend_host *host, const char *key) {
  return runtime_of(host)->option(runtime_of(host), key);
}

static const char *setting(const pdrt_backend_host *host, const char *name) {
  return runtime_of(host)->setting(runtime_of(host), name);
}

static void *allocate(size_t bytes) {
  bool refusing = until_refusal && --until_refusal == 0;
  refused |= refusing;
  void *address = refusing ? NULL : calloc(1, bytes ? bytes : 1);
  if (address) {
    outstanding++;
  } else {
    fail(PDRT_OUT_OF_HOST_MEMORY, "no host memory for %zu bytes", bytes);
  }
  return address;
}

static void release(void *address) {
  if (address) outstanding--;
  free(address);
}

lent_host lent_host_make(const pdrt_backend_host *runtime) {
  return (lent_host){
      {sizeof(pdrt_backend_host), fail, write_log, option, setting, allocate, release}, runtime};
}

bool lent_host_take_message(void) {
  bool was_set = message_set;
  message_set = false;
  return was_set;
}

bool lent_host_refuse_allocation(size_t nth) {
  bool reached = refused;
  refused = false;
  until_refusal = nth;
  return reached;
}

long lent_host_outstanding(void) {
  return outstanding;
}
