#include "plugin/table.h"

#include <string.h>

#include "base/host_memory.h"

typedef struct entry {
  const char *name;
  size_t offset;
} entry;

#define ENTRY(name) \
  { #name, offsetof(pdrt_backend, name) }

static const entry required[] = {
    ENTRY(device_count), ENTRY(device_describe),   ENTRY(device_open),
    ENTRY(device_close), ENTRY(allocate),          ENTRY(free),
    ENTRY(copy),         ENTRY(stream_create),     ENTRY(stream_destroy),
    ENTRY(stream_wait),  ENTRY(stream_wait_event), ENTRY(stream_callback),
    ENTRY(event_create), ENTRY(event_destroy),     ENTRY(event_record),
    ENTRY(event_query),  ENTRY(event_wait)};

enum { LARGEST_GROUP = 4 };

/* The optional groups that have more than one entry. */
static const entry groups[][LARGEST_GROUP] = {
    {ENTRY(kernel_compile), ENTRY(kernel_release), ENTRY(kernel_launch)},
    {ENTRY(range_reserve), ENTRY(range_release), ENTRY(range_map), ENTRY(range_unmap)},
    {ENTRY(stream_adopt), ENTRY(stream_export)},
    {ENTRY(stream_set_threads), ENTRY(host_run)}};

static bool is_set(const pdrt_backend *table, entry which) {
  void (*function)(void);
  memcpy(&function, (const char *)table + which.offset, sizeof function);
  return function != NULL;
}

static pdrt_status check_group(const pdrt_backend *table, const entry *group) {
  bool has_first = is_set(table, group[0]);
  for (size_t i = 1; i < LARGEST_GROUP && group[i].name; i++) {
    if (is_set(table, group[i]) != has_first) {
      return pdrt_fail(PDRT_BAD_PLUGIN, "its table has %s but lacks %s",
                       group[has_first ? 0 : i].name, group[has_first ? i : 0].name);
    }
  }
  return PDRT_OK;
}

pdrt_status pdrt_table_accept(const pdrt_backend *given, pdrt_backend *out_table) {
  if (!given) return pdrt_fail(PDRT_BAD_PLUGIN, "it gave no table");
  size_t size = given->struct_size;
  if (size < offsetof(pdrt_backend, name) || size % sizeof(void *) != 0) {
    return pdrt_fail(PDRT_BAD_PLUGIN, "its table's struct_size is %zu, not sizeof(pdrt_backend)",
                     size);
  }
  if (given->abi_major != PDRT_BACKEND_ABI_MAJOR) {
    return pdrt_fail(PDRT_BAD_PLUGIN, "it was built for plugin ABI %u.%u, and this pdrt has %d.%d",
                     given->abi_major, given->abi_minor, PDRT_BACKEND_ABI_MAJOR,
                     PDRT_BACKEND_ABI_MINOR);
  }
  pdrt_backend table = {0};
  memcpy(&table, given, size < sizeof table ? size : sizeof table);
  table.struct_size = sizeof table;
  if (!table.name) return pdrt_fail(PDRT_BAD_PLUGIN, "its table has no name");
  for (size_t i = 0; i < PDRT_COUNT_OF(required); i++) {
    if (!is_set(&table, required[i])) {
      return pdrt_fail(PDRT_BAD_PLUGIN, "its table lacks the required entry %s", required[i].name);
    }
  }
  for (size_t i = 0; i < PDRT_COUNT_OF(groups); i++) PDRT_TRY(check_group(&table, groups[i]));
  *out_table = table;
  return PDRT_OK;
}
