/* A driver library that is there when a plugin is linked, and not when it is loaded. */
#include <pdrt/api.h>

PDRT_API void fake_driver_start(void);

void fake_driver_start(void) {}
