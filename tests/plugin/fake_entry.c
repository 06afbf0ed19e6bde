/* Makes the fake backend a plugin, with the flaw that the build defines. */
#include "plugin/fake.h"

void fake_driver_start(void);

static pdrt_backend table;

__attribute__((constructor)) static void fill_table(void) {
  table = fake_table();
#if defined(FAKE_future)
  table.abi_major = 7;
  table.abi_minor = 3;
#elif defined(FAKE_incomplete)
  table.event_query = NULL;
#elif defined(FAKE_driverless) || defined(FAKE_unresolved)
  fake_driver_start();
#endif
}

#ifndef FAKE_entryless
const pdrt_backend *pdrt_backend_entry(void) {
  return &table;
}
#endif
