/* The CUDA driver API. */
#include <cuda.h>
#include <stdio.h>

#include "cuda/driver.h"
#include "gpu/library.h"
#include "gpu/vendor.h"

#define DRIVER_FILE "libcuda.so.1"

/* clang-format off */
#define DRIVER_FUNCTIONS(X)                                                                        \
  X(cuInit) X(cuDriverGetVersion) X(cuGetErrorName)                                                \
  X(cuDeviceGet) X(cuDeviceGetCount) X(cuDeviceGetName) X(cuDeviceGetAttribute)                    \
  X(cuDeviceTotalMem) X(cuDevicePrimaryCtxRetain) X(cuDevicePrimaryCtxRelease)                     \
  X(cuCtxGetCurrent) X(cuCtxPushCurrent) X(cuCtxPopCurrent)                                        \
  X(cuMemAlloc) X(cuMemFree) X(cuMemHostAlloc) X(cuMemFreeHost)                                    \
  X(cuMemcpyHtoDAsync) X(cuMemcpyDtoHAsync) X(cuMemcpyDtoDAsync)                                   \
  X(cuMemGetAllocationGranularity) X(cuMemAddressReserve) X(cuMemAddressFree)                      \
  X(cuMemCreate) X(cuMemRelease) X(cuMemMap) X(cuMemSetAccess) X(cuMemUnmap)                       \
  X(cuStreamCreate) X(cuStreamDestroy) X(cuStreamSynchronize) X(cuStreamWaitEvent)                 \
  X(cuStreamAddCallback) X(cuStreamIsCapturing) X(cuStreamGetCtx)                                  \
  X(cuEventCreate) X(cuEventDestroy) X(cuEventRecord) X(cuEventQuery) X(cuEventSynchronize)        \
  X(cuModuleLoadData) X(cuModuleUnload) X(cuModuleGetFunction) X(cuLaunchKernel)
/* clang-format on */

#define POINTER(function) __typeof__(function) *(function);
static struct {
  DRIVER_FUNCTIONS(POINTER)
  __typeof__(cuEventElapsedTime) *elapsed_time;
} api;

#define SYMBOL(function) {GPU_TEXT_OF(function), &api.function},
static const gpu_symbol symbols[] = {
    /* Recent headers rename this one to a version that drivers before 12.8 lack. */
    {"cuEventElapsedTime", &api.elapsed_time},
    DRIVER_FUNCTIONS(SYMBOL)};

const char vendor_backend_name[] = "cuda";

vendor_outcome vendor_classify(vendor_result result) {
  switch (result) {
    case CUDA_SUCCESS:
      return VENDOR_DONE;
    case CUDA_ERROR_NOT_READY:
      return VENDOR_NOT_READY;
    case CUDA_ERROR_OUT_OF_MEMORY:
      return VENDOR_NO_ROOM;
    case CUDA_ERROR_ECC_UNCORRECTABLE:
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_LAUNCH_FAILED:
      return VENDOR_FAULT;
    default:
      return VENDOR_REFUSED;
  }
}

const char *vendor_result_name(vendor_result result) {
  const char *name = NULL;
  return api.cuGetErrorName(result, &name) == CUDA_SUCCESS ? name : "an unknown error";
}

/* A driver that is there but unfit deserves a warning, where a missing one is passed over. */
static pdrt_status fail_unfit(const pdrt_backend_host *host, const char *cause) {
  host->log(host, PDRT_LOG_WARNING, "the NVIDIA driver is too old or partly updated: %s", cause);
  return host->fail(PDRT_NO_DRIVER, "the NVIDIA driver is too old or partly updated: %s", cause);
}

pdrt_status vendor_start(const pdrt_backend_host *host, uint32_t *out_device_count) {
  const char *reason = NULL;
  if (!gpu_library_open(DRIVER_FILE, NULL, 0, &reason)) {
    return host->fail(PDRT_NO_DRIVER, "it needs an NVIDIA driver for CUDA 11.2 or later (%s)",
                      reason);
  }
  if (!gpu_library_open(DRIVER_FILE, symbols, GPU_COUNT_OF(symbols), &reason)) {
    return fail_unfit(host, reason);
  }
  int count = 0;
  CUresult result = api.cuInit(0);
  if (!result) result = api.cuDeviceGetCount(&count);
  switch (result) {
    case CUDA_SUCCESS:
    case CUDA_ERROR_NO_DEVICE:
      *out_device_count = (uint32_t)count;
      return PDRT_OK;
    case CUDA_ERROR_STUB_LIBRARY:
      return host->fail(PDRT_NO_DRIVER,
                        DRIVER_FILE " is the toolkit's stub; take it off the library path");
    case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
    case CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE:
      return fail_unfit(host, vendor_result_name(result));
    default:
      return host->fail(
          PDRT_DEVICE_ERROR, "the CUDA driver did not start: %s%s", vendor_result_name(result),
          result == CUDA_ERROR_NOT_INITIALIZED ? ", as happens in a fork of one of its users" : "");
  }
}

int cuda_driver_major_version(void) {
  int version = 0;
  api.cuDriverGetVersion(&version);
  return version / 1000;
}

static CUmemAllocationProp memory_of(CUdevice device) {
  return (CUmemAllocationProp){.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                               .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = device}};
}

/* 0 where the device has no virtual ranges. */
static size_t page_bytes_of(CUdevice device) {
  CUdevice_attribute attribute = CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED;
  int supported = 0;
  if (api.cuDeviceGetAttribute(&supported, attribute, device) || !supported) return 0;
  CUmemAllocationProp memory = memory_of(device);
  size_t bytes = 0;
  CUresult result =
      api.cuMemGetAllocationGranularity(&bytes, &memory, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED);
  return result ? 0 : bytes;
}

static CUresult name_architecture(CUdevice device, pdrt_device_info *info) {
  int major = 0, minor = 0;
  CUresult result =
      api.cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
  if (result) return result;
  result = api.cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
  snprintf(info->architecture, sizeof info->architecture, "sm_%d%d", major, minor);
  return result;
}

vendor_result vendor_describe(uint32_t index, pdrt_device_info *info) {
  CUdevice device = 0;
  size_t memory_bytes = 0;
  CUresult result = api.cuDeviceGet(&device, (int)index);
  if (!result) result = api.cuDeviceGetName(info->name, sizeof info->name - 1, device);
  if (!result) result = api.cuDeviceTotalMem(&memory_bytes, device);
  if (!result) result = name_architecture(device, info);
  if (!result) info->page_bytes = page_bytes_of(device);
  info->memory_bytes = memory_bytes;
  return result;
}

vendor_result vendor_context_retain(uint32_t index, vendor_context *out_context) {
  CUcontext context = NULL;
  CUresult result = api.cuDeviceGet(&out_context->device, (int)index);
  if (!result) result = api.cuDevicePrimaryCtxRetain(&context, out_context->device);
  out_context->handle = context;
  return result;
}

void vendor_context_release(const vendor_context *context) {
  api.cuDevicePrimaryCtxRelease(context->device);
}

vendor_result vendor_bind(const vendor_context *context, vendor_binding *out_binding) {
  CUcontext current = NULL;
  CUresult result = api.cuCtxGetCurrent(&current);
  out_binding->changed = current != context->handle;
  return result || !out_binding->changed ? result : api.cuCtxPushCurrent(context->handle);
}

void vendor_unbind(const vendor_binding *binding) {
  CUcontext popped = NULL;
  if (binding->changed) api.cuCtxPopCurrent(&popped);
}

/* With unified addressing, a kernel reaches pinned memory at the host's own address. */
vendor_result vendor_allocate(pdrt_memory_kind kind, size_t bytes, void **out_address) {
  if (kind == PDRT_MEMORY_PINNED) {
    return api.cuMemHostAlloc(out_address, bytes,
                              CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
  }
  CUdeviceptr address = 0;
  CUresult result = api.cuMemAlloc(&address, bytes);
  *out_address = (void *)address;
  return result;
}

vendor_result vendor_free(pdrt_memory_kind kind, void *address) {
  if (kind == PDRT_MEMORY_PINNED) return api.cuMemFreeHost(address);
  return api.cuMemFree((CUdeviceptr)address);
}

vendor_result vendor_copy(void *stream, pdrt_copy_direction direction, void *target,
                          const void *source, size_t bytes) {
  switch (direction) {
    case PDRT_COPY_HOST_TO_DEVICE:
      return api.cuMemcpyHtoDAsync((CUdeviceptr)target, source, bytes, stream);
    case PDRT_COPY_DEVICE_TO_HOST:
      return api.cuMemcpyDtoHAsync(target, (CUdeviceptr)source, bytes, stream);
    default:
      return api.cuMemcpyDtoDAsync((CUdeviceptr)target, (CUdeviceptr)source, bytes, stream);
  }
}

vendor_result vendor_range_reserve(size_t bytes, size_t page_bytes, void **out_address) {
  CUdeviceptr address = 0;
  CUresult result = api.cuMemAddressReserve(&address, bytes, page_bytes, 0, 0);
  *out_address = (void *)address;
  return result;
}

vendor_result vendor_range_release(void *address, size_t bytes) {
  return api.cuMemAddressFree((CUdeviceptr)address, bytes);
}

/* The mapping keeps the memory alive, so unmapping is all that it takes to free it. */
vendor_result vendor_page_map(const vendor_context *context, void *address, size_t page_bytes) {
  CUmemAllocationProp memory = memory_of(context->device);
  CUmemGenericAllocationHandle handle = 0;
  CUresult result = api.cuMemCreate(&handle, page_bytes, &memory, 0);
  if (result) return result;
  result = api.cuMemMap((CUdeviceptr)address, page_bytes, 0, handle, 0);
  api.cuMemRelease(handle);
  return result;
}

vendor_result vendor_pages_enable(const vendor_context *context, void *address, size_t bytes) {
  CUmemAccessDesc access = {.location = memory_of(context->device).location,
                            .flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  return api.cuMemSetAccess((CUdeviceptr)address, bytes, &access, 1);
}

vendor_result vendor_page_unmap(void *address, size_t page_bytes) {
  return api.cuMemUnmap((CUdeviceptr)address, page_bytes);
}

vendor_result vendor_stream_create(void **out_stream) {
  CUstream stream = NULL;
  CUresult result = api.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING);
  *out_stream = stream;
  return result;
}

vendor_result vendor_stream_destroy(void *stream) {
  return api.cuStreamDestroy(stream);
}

vendor_result vendor_stream_wait(void *stream) {
  return api.cuStreamSynchronize(stream);
}

vendor_result vendor_stream_wait_event(void *stream, void *event) {
  return api.cuStreamWaitEvent(stream, event, 0);
}

static void relay_callback(CUstream stream, CUresult result, void *user) {
  (void)stream;
  vendor_callback *callback = user;
  callback->run(callback, result);
}

/* cuLaunchHostFunc would not run after a device error. */
vendor_result vendor_stream_callback(void *stream, vendor_callback *callback) {
  return api.cuStreamAddCallback(stream, relay_callback, callback, 0);
}

vendor_result vendor_stream_is_capturing(void *stream, bool *out_capturing) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  CUresult result = api.cuStreamIsCapturing(stream, &status);
  bool implicitly = result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
  *out_capturing = implicitly || status != CU_STREAM_CAPTURE_STATUS_NONE;
  return implicitly ? CUDA_SUCCESS : result;
}

vendor_result vendor_stream_belongs(void *stream, const vendor_context *context,
                                    bool *out_belongs) {
  CUcontext owner = NULL;
  CUresult result = api.cuStreamGetCtx(stream, &owner);
  *out_belongs = owner == context->handle;
  return result;
}

bool vendor_stream_is_per_thread(void *stream) {
  return stream == CU_STREAM_PER_THREAD;
}

vendor_result vendor_event_create(bool timed, void **out_event) {
  CUevent event = NULL;
  CUresult result = api.cuEventCreate(&event, timed ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING);
  *out_event = event;
  return result;
}

vendor_result vendor_event_destroy(void *event) {
  return api.cuEventDestroy(event);
}

vendor_result vendor_event_record(void *event, void *stream) {
  return api.cuEventRecord(event, stream);
}

vendor_result vendor_event_query(void *event) {
  return api.cuEventQuery(event);
}

vendor_result vendor_event_wait(void *event) {
  return api.cuEventSynchronize(event);
}

vendor_result vendor_event_elapsed(void *start, void *end, float *out_milliseconds) {
  return api.elapsed_time(out_milliseconds, start, end);
}

vendor_result vendor_module_load(const void *image, void **out_module) {
  CUmodule module = NULL;
  CUresult result = api.cuModuleLoadData(&module, image);
  *out_module = module;
  return result;
}

vendor_result vendor_module_unload(void *module) {
  return api.cuModuleUnload(module);
}

vendor_result vendor_module_function(void *module, const char *name, void **out_function) {
  CUfunction function = NULL;
  CUresult result = api.cuModuleGetFunction(&function, module, name);
  *out_function = function;
  return result;
}

vendor_result vendor_function_launch(void *function, void *stream, const vendor_launch *launch) {
  size_t bytes = launch->parameter_bytes;
  void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, launch->parameters, CU_LAUNCH_PARAM_BUFFER_SIZE,
                   &bytes, CU_LAUNCH_PARAM_END};
  return api.cuLaunchKernel(function, launch->blocks_x, launch->blocks_y, 1, launch->threads, 1, 1,
                            0, stream, NULL, extra);
}
