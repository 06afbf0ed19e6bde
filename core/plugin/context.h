/* An open device as the layers above the loader see it: a table and what to pass to it. */
#ifndef PDRT_PLUGIN_CONTEXT_H
#define PDRT_PLUGIN_CONTEXT_H

#include <pdrt/backend.h>

#include "base/ref.h"

/* Constant from opening to closing. */
typedef struct pdrt_context {
  pdrt_backend table; /* at this version's size, with NULL for what the plugin lacks */
  pdrt_backend_device *handle;
  pdrt_device_info info;
  const char *backend_name; /* as plugins.conf or the host registered it */
  uint32_t index;
  char label[80];  /* for messages, as "name:index" */
  pdrt_ref *owner; /* whoever retains this keeps the device open */
} pdrt_context;

#endif
