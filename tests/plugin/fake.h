/* A backend that can be counted, described and opened, and nothing else. Its keys in plugins.conf:
 * `devices` (default 1), `device_name`, `alignment`, and `fail`, which names the step that fails:
 * driver, count, describe or open. It logs "fake: open" and "fake: close" at the level info. */
#ifndef PDRT_TESTS_PLUGIN_FAKE_H
#define PDRT_TESTS_PLUGIN_FAKE_H

#include <pdrt/backend.h>

pdrt_backend fake_table(void);

#endif
