/* The HIP runtime and hipRTC over the stand-in. */
#pragma GCC visibility push(default)
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#pragma GCC visibility pop

#include <stdio.h>
#include <string.h>

#include "driver.h"

_Static_assert((int)STANDIN_NOT_READY == hipErrorNotReady &&
                   (int)STANDIN_ILLEGAL_ADDRESS == hipErrorIllegalAddress,
               "the stand-in's results are HIP's");

#define USUAL_ARCHITECTURE "gfx90a"

const char *hipGetErrorName(hipError_t result) {
  return standin_result_name(result);
}

hipError_t hipGetLastError(void) {
  return hipSuccess;
}

hipError_t hipGetDeviceCount(int *count) {
  *count = standin_device_count();
  return standin_start();
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int device) {
  *properties =
      (hipDeviceProp_t){.name = STANDIN_DEVICE_NAME, .totalGlobalMem = STANDIN_MEMORY_BYTES};
  snprintf(properties->gcnArchName, sizeof properties->gcnArchName, "%s:sramecc+:xnack-",
           standin_architecture(USUAL_ARCHITECTURE));
  return standin_check_device(device);
}

/* A thread starts on device 0. */
hipError_t hipGetDevice(int *device) {
  if (standin_bound_device() < 0) standin_bind_device(0);
  *device = standin_bound_device();
  return standin_check_bound();
}

hipError_t hipSetDevice(int device) {
  STANDIN_TRY(standin_check_device(device));
  standin_bind_device(device);
  return hipSuccess;
}

hipError_t hipMalloc(void **address, size_t bytes) {
  return standin_allocate(STANDIN_DEVICE, bytes, address);
}

hipError_t hipFree(void *address) {
  return standin_free(STANDIN_DEVICE, address, 0);
}

hipError_t hipHostMalloc(void **address, size_t bytes, unsigned flags) {
  (void)flags;
  return standin_allocate(STANDIN_PINNED, bytes, address);
}

hipError_t hipHostFree(void *address) {
  return standin_free(STANDIN_PINNED, address, 0);
}

hipError_t hipMemcpyAsync(void *target, const void *source, size_t bytes, hipMemcpyKind kind,
                          hipStream_t stream) {
  bool within = kind == hipMemcpyDeviceToDevice;
  return standin_copy(stream, target, within || kind == hipMemcpyHostToDevice, source,
                      within || kind == hipMemcpyDeviceToHost, bytes);
}

hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags) {
  return standin_stream_create(flags != hipStreamNonBlocking, stream);
}

hipError_t hipStreamDestroy(hipStream_t stream) {
  return standin_stream_destroy(stream);
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
  return standin_stream_wait(stream);
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags) {
  return flags ? STANDIN_INVALID_VALUE : standin_stream_wait_event(stream, event);
}

/* The real runtime tells every callback of success, whatever has happened. */
static void relay(const standin_callback *callback, void *stream, int result) {
  (void)result;
  ((hipStreamCallback_t)callback->function)(stream, hipSuccess, callback->user);
}

hipError_t hipStreamAddCallback(hipStream_t stream, hipStreamCallback_t callback, void *user,
                                unsigned flags) {
  if (flags) return hipErrorInvalidValue;
  return standin_stream_callback(stream, (standin_callback){(void (*)(void))callback, user, relay});
}

hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus *status) {
  int device;
  bool capturing;
  STANDIN_TRY(standin_stream_describe(stream, &device, &capturing));
  *status = capturing ? hipStreamCaptureStatusActive : hipStreamCaptureStatusNone;
  return hipSuccess;
}

int hipGetStreamDeviceId(hipStream_t stream) {
  int device;
  bool capturing;
  return standin_stream_describe(stream, &device, &capturing) ? -1 : device;
}

hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags) {
  return standin_event_create(!(flags & hipEventDisableTiming), event);
}

hipError_t hipEventDestroy(hipEvent_t event) {
  return standin_event_destroy(event);
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  return standin_event_record(event, stream);
}

hipError_t hipEventQuery(hipEvent_t event) {
  return standin_event_query(event);
}

hipError_t hipEventSynchronize(hipEvent_t event) {
  return standin_event_wait(event);
}

hipError_t hipEventElapsedTime(float *milliseconds, hipEvent_t start, hipEvent_t end) {
  return standin_event_elapsed(start, end, milliseconds);
}

hipError_t hipModuleLoadData(hipModule_t *module, const void *image) {
  return standin_module_load(module, image, standin_architecture(USUAL_ARCHITECTURE));
}

hipError_t hipModuleUnload(hipModule_t module) {
  return standin_module_unload(module);
}

hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *name) {
  return standin_module_function(function, module, name);
}

/* The real runtime takes `extra` in this one order. */
hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y,
                                 unsigned grid_z, unsigned block_x, unsigned block_y,
                                 unsigned block_z, unsigned shared_bytes, hipStream_t stream,
                                 void **arguments, void **extra) {
  if (shared_bytes || arguments || extra[0] != HIP_LAUNCH_PARAM_BUFFER_POINTER ||
      extra[2] != HIP_LAUNCH_PARAM_BUFFER_SIZE || extra[4] != HIP_LAUNCH_PARAM_END) {
    return hipErrorInvalidValue;
  }
  standin_launch launch = {
      {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, NULL, extra[1], *(size_t *)extra[3]};
  return standin_launch_kernel(function, stream, &launch);
}

hiprtcResult hiprtcVersion(int *major, int *minor) {
  *major = *minor = 0;
  return HIPRTC_SUCCESS;
}

const char *hiprtcGetErrorString(hiprtcResult result) {
  return standin_result_name(result);
}

hiprtcResult hiprtcCreateProgram(hiprtcProgram *program, const char *source, const char *name,
                                 int header_count, const char **headers,
                                 const char **header_names) {
  if (!name || header_count || headers || header_names) return HIPRTC_ERROR_INVALID_INPUT;
  return standin_program_create(program, source);
}

hiprtcResult hiprtcCompileProgram(hiprtcProgram program, int count, const char **options) {
  return standin_program_compile(program, count, options, "-ffp-contract=off");
}

/* Unlike NVRTC's, the size leaves out the terminator. */
hiprtcResult hiprtcGetProgramLogSize(hiprtcProgram program, size_t *bytes) {
  *bytes = 0;
  return program ? HIPRTC_SUCCESS : HIPRTC_ERROR_INVALID_PROGRAM;
}

hiprtcResult hiprtcGetProgramLog(hiprtcProgram program, char *log) {
  return program && log ? HIPRTC_SUCCESS : HIPRTC_ERROR_INVALID_PROGRAM;
}

hiprtcResult hiprtcGetCodeSize(hiprtcProgram program, size_t *bytes) {
  *bytes = strlen(standin_program_image(program)) + 1;
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcGetCode(hiprtcProgram program, char *image) {
  memcpy(image, standin_program_image(program), strlen(standin_program_image(program)) + 1);
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcDestroyProgram(hiprtcProgram *program) {
  standin_program_destroy(program);
  return HIPRTC_SUCCESS;
}
