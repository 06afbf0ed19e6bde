/* A host's own CUDA kernel between pdrt's operations. It computes
 *
 *   x = 0, 1, 2, ...       by pdrt, on its default stream
 *   y = x reversed         by the host's kernel, on the host's stream, in the host's memory
 *   sum(x * y)             by pdrt again
 *
 * and never waits in between: pdrt orders the two streams from what the bracket declares. */
#include <cuda.h>
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>

#include <pdrt/pdrt.h>

enum { COUNT = 1000, THREADS = 256, BYTES = COUNT * sizeof(double) };

static const char kernel_source[] =
    "extern \"C\" __global__ void reverse(double *target, const double *source, int count) {\n"
    "  int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
    "  if (i < count) target[i] = source[count - 1 - i];\n"
    "}\n";

/* Success is 0 in all three libraries. */
#define CHECK(call) check(call, #call)

static void check(int result, const char *call) {
  if (result == 0) return;
  fprintf(stderr, "%s failed with %d. %s\n", call, result, pdrt_last_error());
  exit(1);
}

/* What the host had before it took up pdrt. */
typedef struct host_state {
  CUdevice device;
  CUstream stream;
  CUdeviceptr memory;
  CUmodule module;
  CUfunction reverse;
} host_state;

static void load_kernel(host_state *host, const char *architecture) {
  char option[64];
  snprintf(option, sizeof option, "--gpu-architecture=%s", architecture);
  nvrtcProgram program;
  size_t bytes;
  CHECK(nvrtcCreateProgram(&program, kernel_source, "reverse.cu", 0, NULL, NULL));
  CHECK(nvrtcCompileProgram(program, 1, (const char *[]){option}));
  CHECK(nvrtcGetCUBINSize(program, &bytes));
  char *image = malloc(bytes);
  CHECK(image == NULL);
  CHECK(nvrtcGetCUBIN(program, image));
  CHECK(nvrtcDestroyProgram(&program));
  CHECK(cuModuleLoadData(&host->module, image));
  CHECK(cuModuleGetFunction(&host->reverse, host->module, "reverse"));
  free(image);
}

/* pdrt uses the device's primary context, as the CUDA runtime does, so the two share everything. */
static host_state start_host(const pdrt_device *device) {
  host_state host;
  CUcontext context;
  CHECK(cuInit(0));
  CHECK(cuDeviceGet(&host.device, (int)pdrt_device_index(device)));
  CHECK(cuDevicePrimaryCtxRetain(&context, host.device));
  CHECK(cuCtxPushCurrent(context));
  CHECK(cuStreamCreate(&host.stream, CU_STREAM_NON_BLOCKING));
  CHECK(cuMemAlloc(&host.memory, BYTES));
  load_kernel(&host, pdrt_device_describe(device)->architecture);
  return host;
}

static void stop_host(const host_state *host) {
  CHECK(cuModuleUnload(host->module));
  CHECK(cuMemFree(host->memory));
  CHECK(cuStreamDestroy(host->stream));
  CHECK(cuCtxPopCurrent(NULL));
  CHECK(cuDevicePrimaryCtxRelease(host->device));
}

/* The host's operation. It works on any stream of pdrt's, adopted or not. */
static void reverse(const host_state *host, pdrt_vector *target, pdrt_vector *source,
                    pdrt_stream *stream) {
  pdrt_device *device = pdrt_stream_device(stream);
  void *native, *from, *to, *scratch;
  CHECK(pdrt_stream_export(stream, &native));
  CHECK(pdrt_vector_address(source, 0, &from));
  CHECK(pdrt_vector_address(target, 0, &to));

  /* Scratch space comes from pdrt's cache, by address, and is ready for work on this stream. */
  pdrt_buffer_options options = {sizeof options, .stream = stream, .owner = "reverse"};
  CHECK(pdrt_allocator_allocate(device, BYTES, &options, &scratch));

  pdrt_buffer *read = pdrt_vector_buffer(source), *written = pdrt_vector_buffer(target);
  pdrt_bracket *bracket;
  CHECK(pdrt_stream_begin(stream, &read, 1, &written, 1, &bracket));
  int count = COUNT;
  void *arguments[] = {&scratch, &from, &count};
  CHECK(cuLaunchKernel(host->reverse, (COUNT + THREADS - 1) / THREADS, 1, 1, THREADS, 1, 1, 0,
                       native, arguments, NULL));
  CHECK(cuMemcpyDtoDAsync((CUdeviceptr)to, (CUdeviceptr)scratch, BYTES, native));
  CHECK(pdrt_stream_end(bracket));

  /* The kernel may not have run yet. The free takes effect after it. */
  CHECK(pdrt_allocator_free(device, scratch, stream));
}

int main(void) {
  pdrt_device *device;
  CHECK(pdrt_device_open(NULL, "cuda", &device));
  host_state host = start_host(device);

  pdrt_stream *stream;
  pdrt_vector *x, *y;
  CHECK(pdrt_stream_adopt(device, host.stream, &stream));
  CHECK(pdrt_vector_create(device, PDRT_F64, pdrt_shape_1d(COUNT), &x));
  CHECK(pdrt_vector_wrap(device, PDRT_MEMORY_DEVICE, (void *)host.memory, PDRT_F64,
                         pdrt_shape_1d(COUNT), NULL, NULL, &y));

  pdrt_scalar sum;
  CHECK(pdrt_vector_sequence(x, NULL));
  reverse(&host, y, x, stream);
  CHECK(
      pdrt_evaluate("x = x * y", (pdrt_binding[]){pdrt_bind("x", x), pdrt_bind("y", y)}, 2, NULL));
  CHECK(pdrt_vector_reduce(x, PDRT_SUM, NULL, &sum));
  printf("sum of i * (%d - i) = %.0f\n", COUNT - 1, sum.real);

  /* These last releases wait, so the host may then destroy its memory and its stream. */
  pdrt_vector_release(x);
  pdrt_vector_release(y);
  pdrt_stream_release(stream);
  stop_host(&host);
  pdrt_device_release(device);
  return 0;
}
