/* Apart from the table, so that a static host can link several backends. */
#include "table.h"

const pdrt_backend *pdrt_backend_entry(void) {
  return &pdrt_cpu_backend;
}
