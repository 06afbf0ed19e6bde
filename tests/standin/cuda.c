/* libcuda.so.1 over the stand-in. */
#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "driver.h"

_Static_assert((int)STANDIN_NOT_READY == CUDA_ERROR_NOT_READY &&
                   (int)STANDIN_ILLEGAL_ADDRESS == CUDA_ERROR_ILLEGAL_ADDRESS,
               "the stand-in's results are CUDA's");

#define USUAL_ARCHITECTURE "sm_90"

enum { MAX_CONTEXT_DEPTH = 8 };

struct CUctx_st {
  atomic_int references;
};

static struct CUctx_st contexts[STANDIN_MAX_DEVICES];
static _Thread_local int covered_devices[MAX_CONTEXT_DEPTH];
static _Thread_local int context_depth;

CUresult cuInit(unsigned flags) {
  return flags ? STANDIN_INVALID_VALUE : standin_start();
}

CUresult cuDriverGetVersion(int *version) {
  *version = CUDA_VERSION;
  return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult result, const char **name) {
  *name = standin_result_name(result);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
  *count = standin_device_count();
  return standin_check_device(0);
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  *device = ordinal;
  return standin_check_device(ordinal);
}

CUresult cuDeviceGetName(char *name, int length, CUdevice device) {
  snprintf(name, length, STANDIN_DEVICE_NAME);
  return standin_check_device(device);
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) {
  *bytes = STANDIN_MEMORY_BYTES;
  return standin_check_device(device);
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  int capability = (int)strtol(standin_architecture(USUAL_ARCHITECTURE) + 3, NULL, 10);
  if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) {
    *value = capability / 10;
  } else if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR) {
    *value = capability % 10;
  } else if (attribute == CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED) {
    *value = 1;
  } else {
    return standin_misuse(STANDIN_NOT_SUPPORTED, "attribute %d", attribute);
  }
  return standin_check_device(device);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  STANDIN_TRY(standin_check_device(device));
  *context = &contexts[device];
  contexts[device].references++;
  standin_add_objects(1);
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  STANDIN_TRY(standin_check_device(device));
  if (!contexts[device].references) return standin_misuse(STANDIN_INVALID_CONTEXT, "a release");
  contexts[device].references--;
  standin_add_objects(-1);
  return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context) {
  int device = standin_bound_device();
  *context = device < 0 ? NULL : &contexts[device];
  return standin_check_device(0);
}

CUresult cuCtxPushCurrent(CUcontext context) {
  STANDIN_TRY(standin_check_device(0));
  if (!context || !context->references || context_depth == MAX_CONTEXT_DEPTH) {
    return standin_misuse(STANDIN_INVALID_CONTEXT, "pushing a dead context, or too many");
  }
  covered_devices[context_depth++] = standin_bound_device();
  standin_bind_device((int)(context - contexts));
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *context) {
  if (!context_depth) return standin_misuse(STANDIN_INVALID_CONTEXT, "popping no context");
  if (context) *context = &contexts[standin_bound_device()];
  standin_bind_device(covered_devices[--context_depth]);
  return standin_check_device(0);
}

static CUresult allocate_on_device(standin_memory kind, size_t bytes, CUdeviceptr *out_address) {
  void *address = NULL;
  STANDIN_TRY(standin_allocate(kind, bytes, &address));
  *out_address = (CUdeviceptr)address;
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
  return allocate_on_device(STANDIN_DEVICE, bytes, address);
}

CUresult cuMemFree(CUdeviceptr address) {
  return standin_free(STANDIN_DEVICE, (void *)address, 0);
}

CUresult cuMemHostAlloc(void **address, size_t bytes, unsigned flags) {
  (void)flags;
  return standin_allocate(STANDIN_PINNED, bytes, address);
}

CUresult cuMemFreeHost(void *address) {
  return standin_free(STANDIN_PINNED, address, 0);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr target, const void *source, size_t bytes, CUstream stream) {
  return standin_copy(stream, (void *)target, true, source, false, bytes);
}

CUresult cuMemcpyDtoHAsync(void *target, CUdeviceptr source, size_t bytes, CUstream stream) {
  return standin_copy(stream, target, false, (void *)source, true, bytes);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr target, CUdeviceptr source, size_t bytes, CUstream stream) {
  return standin_copy(stream, (void *)target, true, (void *)source, true, bytes);
}

static int check_properties(const CUmemAllocationProp *properties) {
  if (properties->type != CU_MEM_ALLOCATION_TYPE_PINNED ||
      properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE) {
    return standin_misuse(STANDIN_INVALID_VALUE, "memory that is not a device's");
  }
  return standin_check_device(properties->location.id);
}

CUresult cuMemGetAllocationGranularity(size_t *bytes, const CUmemAllocationProp *properties,
                                       CUmemAllocationGranularity_flags option) {
  (void)option;
  *bytes = STANDIN_PAGE_BYTES;
  return check_properties(properties);
}

CUresult cuMemAddressReserve(CUdeviceptr *address, size_t bytes, size_t alignment, CUdeviceptr hint,
                             unsigned long long flags) {
  if (alignment > STANDIN_PAGE_BYTES || hint || flags) return CUDA_ERROR_INVALID_VALUE;
  return allocate_on_device(STANDIN_RANGE, bytes, address);
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t bytes) {
  return standin_free(STANDIN_RANGE, (void *)address, bytes);
}

/* A handle is its size. The memory is counted when it is mapped. */
CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t bytes,
                     const CUmemAllocationProp *properties, unsigned long long flags) {
  STANDIN_TRY(standin_check_making());
  STANDIN_TRY(check_properties(properties));
  if (flags || bytes % STANDIN_PAGE_BYTES) return CUDA_ERROR_INVALID_VALUE;
  *handle = bytes;
  standin_add_objects(1);
  return CUDA_SUCCESS;
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  standin_add_objects(-1);
  return handle ? standin_check_bound() : STANDIN_INVALID_VALUE;
}

CUresult cuMemMap(CUdeviceptr address, size_t bytes, size_t offset,
                  CUmemGenericAllocationHandle handle, unsigned long long flags) {
  if (offset || flags || handle != bytes) return CUDA_ERROR_INVALID_VALUE;
  return standin_map((void *)address, bytes);
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t bytes, const CUmemAccessDesc *access,
                        size_t count) {
  if (count != 1 || access->flags != CU_MEM_ACCESS_FLAGS_PROT_READWRITE ||
      access->location.id != standin_bound_device()) {
    return standin_misuse(STANDIN_NOT_SUPPORTED, "other access than the device's own");
  }
  return standin_enable((void *)address, bytes);
}

CUresult cuMemUnmap(CUdeviceptr address, size_t bytes) {
  return standin_unmap((void *)address, bytes);
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
  return standin_stream_create(flags != CU_STREAM_NON_BLOCKING, stream);
}

CUresult cuStreamDestroy(CUstream stream) {
  return standin_stream_destroy(stream);
}

CUresult cuStreamSynchronize(CUstream stream) {
  return standin_stream_wait(stream);
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return flags ? STANDIN_INVALID_VALUE : standin_stream_wait_event(stream, event);
}

static void relay(const standin_callback *callback, void *stream, int result) {
  ((CUstreamCallback)callback->function)(stream, result, callback->user);
}

CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback callback, void *user,
                             unsigned flags) {
  if (flags) return CUDA_ERROR_INVALID_VALUE;
  return standin_stream_callback(stream, (standin_callback){(void (*)(void))callback, user, relay});
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status) {
  int device;
  bool capturing;
  STANDIN_TRY(standin_stream_describe(stream, &device, &capturing));
  *status = capturing ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
  return CUDA_SUCCESS;
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *context) {
  int device;
  bool capturing;
  STANDIN_TRY(standin_stream_describe(stream, &device, &capturing));
  *context = &contexts[device];
  return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
  return standin_event_create(!(flags & CU_EVENT_DISABLE_TIMING), event);
}

CUresult cuEventDestroy(CUevent event) {
  return standin_event_destroy(event);
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return standin_event_record(event, stream);
}

CUresult cuEventQuery(CUevent event) {
  return standin_event_query(event);
}

CUresult cuEventSynchronize(CUevent event) {
  return standin_event_wait(event);
}

/* Under the name that every driver has, whatever the header renames it to. */
#ifdef cuEventElapsedTime
#undef cuEventElapsedTime
__attribute__((visibility("default"))) __typeof__(cuEventElapsedTime_v2) cuEventElapsedTime;
#endif
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
  return standin_event_elapsed(start, end, milliseconds);
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
  return standin_module_load(module, image, standin_architecture(USUAL_ARCHITECTURE));
}

CUresult cuModuleUnload(CUmodule module) {
  return standin_module_unload(module);
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  return standin_module_function(function, module, name);
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void **arguments, void **extra) {
  if (shared_bytes || !arguments == !extra) return CUDA_ERROR_INVALID_VALUE;
  standin_launch launch = {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, arguments};
  for (; extra && *extra != CU_LAUNCH_PARAM_END; extra += 2) {
    if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) launch.buffer = extra[1];
    if (*extra == CU_LAUNCH_PARAM_BUFFER_SIZE) launch.buffer_bytes = *(size_t *)extra[1];
  }
  return standin_launch_kernel(function, stream, &launch);
}
