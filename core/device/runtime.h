/* What a runtime holds. */
#ifndef PDRT_DEVICE_RUNTIME_H
#define PDRT_DEVICE_RUNTIME_H

#include <pdrt/runtime.h>

#include "base/fork.h"
#include "base/log.h"
#include "base/ref.h"
#include "base/settings.h"
#include "base/trace.h"
#include "plugin/registry.h"
#include "timeline/timeline.h"

struct pdrt_runtime {
  pdrt_ref ref;
  pdrt_settings settings;  /* constant */
  pdrt_log log;            /* constant */
  pdrt_trace *trace;       /* guards itself; NULL without PDRT_TRACE */
  pdrt_registry *registry; /* guards itself */
  pdrt_timeline *timeline; /* guards itself */
  pdrt_fork_guard fork_guard;
  pthread_mutex_t mutex;       /* guards `devices`; no other lock is taken under it */
  struct pdrt_device *devices; /* the open ones, which hold the runtime */
};

#endif
