/* A runtime on a made-up plugins.conf, with its log on record. */
#ifndef PDRT_TESTS_PLUGIN_FIXTURE_H
#define PDRT_TESTS_PLUGIN_FIXTURE_H

#include <pdrt/runtime.h>

#include "support/log_record.h"
#include "support/process.h"
#include "support/scratch.h"

/* The file of a fake plugin: "sound", or one of the flawed ones that CMakeLists.txt lists. */
#define FAKE_FILE(kind) FAKE_DIR "/libfake_" kind ".so"

/* A section of plugins.conf for such a plugin. More keys may follow it. */
#define FAKE_SECTION(name, kind, priority) \
  "[" name "]\nlibrary = '" FAKE_FILE(kind) "'\npriority = " #priority "\n"

#define fixture_test(function) \
  cmocka_unit_test_setup_teardown(function, fixture_setup, fixture_teardown)

extern pdrt_runtime *runtime;
extern log_record runtime_log; /* down to the level info */

int fixture_setup(void **state);
int fixture_teardown(void **state);

/* Each replaces `runtime`. The second writes its text to plugins.conf in the scratch folder. */
pdrt_status start_from(const char *conf_path);
pdrt_status start_with(const char *conf_text);

/* Such as "name:0". */
const char *selected(const char *selector);
pdrt_status try_selecting(const char *selector);

/* Such as "first=20 second=10", with the priorities. */
const char *listed_backends(void);
pdrt_backend_info backend_at(size_t position);
const char *option_of(const char *backend, const char *key);

#endif
