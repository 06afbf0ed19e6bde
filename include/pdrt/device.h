/* Devices: where memory lives and work runs. */
#ifndef PDRT_DEVICE_H
#define PDRT_DEVICE_H

#include <pdrt/backend.h>
#include <pdrt/handles.h>
#include <pdrt/runtime.h>

PDRT_BEGIN_DECLARATIONS

/* Opens the device that `selector` names, as "name" or "name:index". NULL leaves the choice to
 * PDRT_BACKEND. Opening a device that the runtime already has open gives the same handle.
 * A NULL `runtime` stands for a new one with the default options, which the device keeps alive. */
PDRT_API pdrt_status pdrt_device_open(pdrt_runtime *runtime, const char *selector,
                                      pdrt_device **out_device);
PDRT_API void pdrt_device_retain(pdrt_device *device);
/* The device's streams, events and buffers each keep it open. Closing waits for its work, and
 * logs a warning for an id out of range that no call has reported. */
PDRT_API void pdrt_device_release(pdrt_device *device);

/* What these return is borrowed, and valid for as long as the device is open. */
PDRT_API pdrt_runtime *pdrt_device_runtime(const pdrt_device *device);
PDRT_API const char *pdrt_device_backend(const pdrt_device *device);
PDRT_API uint32_t pdrt_device_index(const pdrt_device *device);
PDRT_API const pdrt_device_info *pdrt_device_describe(const pdrt_device *device);

/* The stream that a NULL stream argument stands for. On the CPU it runs work in the calling thread,
 * one call at a time. Borrowed. */
PDRT_API pdrt_stream *pdrt_device_stream(pdrt_device *device);

/* pdrt_stream_wait for every stream of the device, released ones included. */
PDRT_API pdrt_status pdrt_device_wait(pdrt_device *device);

PDRT_END_DECLARATIONS

#endif
