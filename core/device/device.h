/* The device handle, which owns a context and everything that the core keeps for it. */
#ifndef PDRT_DEVICE_DEVICE_H
#define PDRT_DEVICE_DEVICE_H

#include <pdrt/device.h>

#include "base/host_memory.h"
#include "device/monitor.h"
#include "memory/buffer.h"
#include "timeline/stream.h"

/* Constant once open, but for `next`, which the runtime's mutex guards. It holds its runtime. */
struct pdrt_device {
  pdrt_ref ref;
  pdrt_context context;
  const struct pdrt_plugin *plugin;
  pdrt_runtime *runtime;
  pdrt_timeline *timeline; /* the runtime's */
  pdrt_stream stream;      /* the default one */
  pdrt_memory *memory;
  struct pdrt_kernel_cache *kernels;
  struct pdrt_lowering_cache *lowerings;
  pdrt_monitor monitor;     /* guards itself */
  struct pdrt_device *next; /* among the runtime's open devices */
};

static inline pdrt_device *pdrt_context_device(const pdrt_context *context) {
  return PDRT_CONTAINER_OF(context, pdrt_device, context);
}

/* Gives `stream`, or the device's default one for NULL. Fails for another device's. */
static inline pdrt_status pdrt_device_choose_stream(pdrt_device *device, pdrt_stream *stream,
                                                    pdrt_stream **out_stream) {
  if (stream && stream->context != &device->context) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "the stream belongs to another device (%s, not %s)",
                     stream->context->label, device->context.label);
  }
  *out_stream = stream ? stream : &device->stream;
  return PDRT_OK;
}

#endif
