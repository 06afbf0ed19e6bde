#include "entries.h"

#define NAMED(name) [ENTRY(name) / sizeof(void *)] = #name

static const char *const names[] = {
    NAMED(device_count),   NAMED(device_describe),    NAMED(device_open),
    NAMED(device_close),   NAMED(allocate),           NAMED(free),
    NAMED(copy),           NAMED(stream_create),      NAMED(stream_destroy),
    NAMED(stream_wait),    NAMED(stream_wait_event),  NAMED(stream_callback),
    NAMED(event_create),   NAMED(event_destroy),      NAMED(event_record),
    NAMED(event_query),    NAMED(event_wait),         NAMED(kernel_compile),
    NAMED(kernel_release), NAMED(kernel_launch),      NAMED(matmul),
    NAMED(event_elapsed),  NAMED(range_reserve),      NAMED(range_release),
    NAMED(range_map),      NAMED(range_unmap),        NAMED(stream_adopt),
    NAMED(stream_export),  NAMED(stream_set_threads), NAMED(host_run),
};

const char *entry_name(size_t offset) {
  size_t index = offset / sizeof(void *);
  return index < sizeof names / sizeof *names ? names[index] : NULL;
}
