/* The HIP runtime. */
#include <hip/hip_runtime_api.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "gpu/library.h"
#include "gpu/vendor.h"

/* Structs change between major versions, so only the headers' own version will do. */
#define RUNTIME_FILE "libamdhip64.so." GPU_TEXT_OF(HIP_VERSION_MAJOR)

/* clang-format off */
#define RUNTIME_FUNCTIONS(X)                                                                       \
  X(hipGetErrorName) X(hipGetLastError)                                                            \
  X(hipGetDeviceCount) X(hipGetDeviceProperties) X(hipGetDevice) X(hipSetDevice)                   \
  X(hipMalloc) X(hipFree) X(hipHostMalloc) X(hipHostFree) X(hipMemcpyAsync)                        \
  X(hipStreamCreateWithFlags) X(hipStreamDestroy) X(hipStreamSynchronize) X(hipStreamWaitEvent)    \
  X(hipStreamAddCallback) X(hipStreamIsCapturing) X(hipGetStreamDeviceId)                          \
  X(hipEventCreateWithFlags) X(hipEventDestroy) X(hipEventRecord) X(hipEventQuery)                 \
  X(hipEventSynchronize) X(hipEventElapsedTime)                                                    \
  X(hipModuleLoadData) X(hipModuleUnload) X(hipModuleGetFunction) X(hipModuleLaunchKernel)
/* clang-format on */

#define POINTER(function) __typeof__(function) *(function);
static struct { RUNTIME_FUNCTIONS(POINTER) } api;

#define SYMBOL(function) {GPU_TEXT_OF(function), &api.function},
static const gpu_symbol symbols[] = {RUNTIME_FUNCTIONS(SYMBOL)};

const char vendor_backend_name[] = "hip";

/* HIP keeps a thread's last error, where the host would find it and take it for its own. */
static vendor_result settled(hipError_t result) {
  if (result) (void)api.hipGetLastError();
  return result;
}

vendor_outcome vendor_classify(vendor_result result) {
  switch (result) {
    case hipSuccess:
      return VENDOR_DONE;
    case hipErrorNotReady:
      return VENDOR_NOT_READY;
    case hipErrorOutOfMemory:
      return VENDOR_NO_ROOM;
    case hipErrorECCNotCorrectable:
    case hipErrorIllegalAddress:
    case hipErrorLaunchTimeOut:
    case hipErrorAssert:
    case hipErrorLaunchFailure:
      return VENDOR_FAULT;
    default:
      return VENDOR_REFUSED;
  }
}

const char *vendor_result_name(vendor_result result) {
  return api.hipGetErrorName(result);
}

/* Loading the runtime takes many times as long as opening a CPU device. So unless the user asked
 * for this backend, it is not loaded where the kernel has no driver for it, on Linux or under WSL.
 */
static bool is_worth_loading(const pdrt_backend_host *host) {
  const char *chosen = host->setting(host, "PDRT_BACKEND");
  return (chosen && strncmp(chosen, vendor_backend_name, strlen(vendor_backend_name)) == 0) ||
         access("/dev/kfd", F_OK) == 0 || access("/dev/dxg", F_OK) == 0;
}

pdrt_status vendor_start(const pdrt_backend_host *host, uint32_t *out_device_count) {
  if (!is_worth_loading(host)) {
    return host->fail(PDRT_NO_DRIVER, "/dev/kfd, which the amdgpu driver makes, is missing");
  }
  const char *reason = NULL;
  if (!gpu_library_open(RUNTIME_FILE, symbols, GPU_COUNT_OF(symbols), &reason) &&
      !gpu_library_open("/opt/rocm/lib/" RUNTIME_FILE, symbols, GPU_COUNT_OF(symbols), &reason)) {
    return host->fail(PDRT_NO_DRIVER, "it needs the HIP runtime of ROCm %d (%s)", HIP_VERSION_MAJOR,
                      reason);
  }
  int count = 0;
  vendor_result result = settled(api.hipGetDeviceCount(&count));
  if (result == hipErrorInsufficientDriver) {
    const char *cause = "the amdgpu driver is too old for " RUNTIME_FILE;
    host->log(host, PDRT_LOG_WARNING, "%s", cause);
    return host->fail(PDRT_NO_DRIVER, "%s", cause);
  }
  if (result && result != hipErrorNoDevice) {
    return host->fail(PDRT_DEVICE_ERROR, "the HIP runtime did not start: %s",
                      vendor_result_name(result));
  }
  *out_device_count = result ? 0 : (uint32_t)count;
  return PDRT_OK;
}

/* No single attribute gives the architecture, such as "gfx90a:sramecc+:xnack-". Code built without
 * the features after the colon runs with any setting of them. */
vendor_result vendor_describe(uint32_t index, pdrt_device_info *info) {
  hipDeviceProp_t properties;
  vendor_result result = settled(api.hipGetDeviceProperties(&properties, (int)index));
  if (result) return result;
  const char *target = properties.gcnArchName;
  snprintf(info->architecture, sizeof info->architecture, "%.*s", (int)strcspn(target, ":"),
           target);
  snprintf(info->name, sizeof info->name, "%.127s",
           properties.name[0] ? properties.name : info->architecture);
  info->memory_bytes = properties.totalGlobalMem;
  return hipSuccess;
}

/* HIP has one context for each device, which needs no retaining. */
vendor_result vendor_context_retain(uint32_t index, vendor_context *out_context) {
  out_context->device = (int)index;
  return hipSuccess;
}

void vendor_context_release(const vendor_context *context) {
  (void)context;
}

vendor_result vendor_bind(const vendor_context *context, vendor_binding *out_binding) {
  vendor_result result = settled(api.hipGetDevice(&out_binding->device));
  out_binding->changed = out_binding->device != context->device;
  return result || !out_binding->changed ? result : settled(api.hipSetDevice(context->device));
}

void vendor_unbind(const vendor_binding *binding) {
  if (binding->changed) settled(api.hipSetDevice(binding->device));
}

/* Pinned memory is coherent, so that a kernel's atomic writes to it reach the host. */
vendor_result vendor_allocate(pdrt_memory_kind kind, size_t bytes, void **out_address) {
  if (kind == PDRT_MEMORY_DEVICE) return settled(api.hipMalloc(out_address, bytes));
  unsigned flags = hipHostMallocPortable | hipHostMallocMapped | hipHostMallocCoherent;
  return settled(api.hipHostMalloc(out_address, bytes, flags));
}

vendor_result vendor_free(pdrt_memory_kind kind, void *address) {
  return settled(kind == PDRT_MEMORY_DEVICE ? api.hipFree(address) : api.hipHostFree(address));
}

vendor_result vendor_copy(void *stream, pdrt_copy_direction direction, void *target,
                          const void *source, size_t bytes) {
  static const hipMemcpyKind kinds[] = {[PDRT_COPY_HOST_TO_DEVICE] = hipMemcpyHostToDevice,
                                        [PDRT_COPY_DEVICE_TO_HOST] = hipMemcpyDeviceToHost,
                                        [PDRT_COPY_DEVICE_TO_DEVICE] = hipMemcpyDeviceToDevice};
  return settled(api.hipMemcpyAsync(target, source, bytes, kinds[direction], stream));
}

vendor_result vendor_stream_create(void **out_stream) {
  hipStream_t stream = NULL;
  hipError_t result = api.hipStreamCreateWithFlags(&stream, hipStreamNonBlocking);
  *out_stream = stream;
  return settled(result);
}

vendor_result vendor_stream_destroy(void *stream) {
  return settled(api.hipStreamDestroy(stream));
}

vendor_result vendor_stream_wait(void *stream) {
  return settled(api.hipStreamSynchronize(stream));
}

vendor_result vendor_stream_wait_event(void *stream, void *event) {
  return settled(api.hipStreamWaitEvent(stream, event, 0));
}

static void relay_callback(hipStream_t stream, hipError_t result, void *user) {
  (void)stream;
  vendor_callback *callback = user;
  callback->run(callback, result);
}

vendor_result vendor_stream_callback(void *stream, vendor_callback *callback) {
  return settled(api.hipStreamAddCallback(stream, relay_callback, callback, 0));
}

vendor_result vendor_stream_is_capturing(void *stream, bool *out_capturing) {
  hipStreamCaptureStatus status = hipStreamCaptureStatusNone;
  vendor_result result = settled(api.hipStreamIsCapturing(stream, &status));
  bool implicitly = result == hipErrorStreamCaptureImplicit;
  *out_capturing = implicitly || status != hipStreamCaptureStatusNone;
  return implicitly ? hipSuccess : result;
}

vendor_result vendor_stream_belongs(void *stream, const vendor_context *context,
                                    bool *out_belongs) {
  *out_belongs = api.hipGetStreamDeviceId(stream) == context->device;
  return hipSuccess;
}

bool vendor_stream_is_per_thread(void *stream) {
  return stream == hipStreamPerThread;
}

vendor_result vendor_event_create(bool timed, void **out_event) {
  hipEvent_t event = NULL;
  hipError_t result =
      api.hipEventCreateWithFlags(&event, timed ? hipEventDefault : hipEventDisableTiming);
  *out_event = event;
  return settled(result);
}

vendor_result vendor_event_destroy(void *event) {
  return settled(api.hipEventDestroy(event));
}

vendor_result vendor_event_record(void *event, void *stream) {
  return settled(api.hipEventRecord(event, stream));
}

vendor_result vendor_event_query(void *event) {
  return settled(api.hipEventQuery(event));
}

vendor_result vendor_event_wait(void *event) {
  return settled(api.hipEventSynchronize(event));
}

vendor_result vendor_event_elapsed(void *start, void *end, float *out_milliseconds) {
  return settled(api.hipEventElapsedTime(out_milliseconds, start, end));
}

vendor_result vendor_module_load(const void *image, void **out_module) {
  hipModule_t module = NULL;
  hipError_t result = api.hipModuleLoadData(&module, image);
  *out_module = module;
  return settled(result);
}

vendor_result vendor_module_unload(void *module) {
  return settled(api.hipModuleUnload(module));
}

vendor_result vendor_module_function(void *module, const char *name, void **out_function) {
  hipFunction_t function = NULL;
  hipError_t result = api.hipModuleGetFunction(&function, module, name);
  *out_function = function;
  return settled(result);
}

vendor_result vendor_function_launch(void *function, void *stream, const vendor_launch *launch) {
  size_t bytes = launch->parameter_bytes;
  void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, launch->parameters,
                   HIP_LAUNCH_PARAM_BUFFER_SIZE, &bytes, HIP_LAUNCH_PARAM_END};
  return settled(api.hipModuleLaunchKernel(function, launch->blocks_x, launch->blocks_y, 1,
                                           launch->threads, 1, 1, 0, stream, NULL, extra));
}
