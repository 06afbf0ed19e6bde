#include <pdrt/host.h>

const char *pdrt_version(void) {
  return PDRT_VERSION_TEXT;
}
