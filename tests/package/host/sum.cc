// A C++ host with its own allocator and log. It succeeds if pdrt used both and added 0 to 99.
#include <pdrt/cpu.h>
#include <pdrt/pdrt.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

static std::atomic<long> allocated, freed, logged;

static void *allocate(void *, size_t bytes) {
  allocated++;
  return std::malloc(bytes);
}

static void release(void *, void *address) {
  freed++;
  std::free(address);
}

static void count_line(void *, pdrt_log_level, const char *) {
  logged++;
}

static pdrt_status add_up(pdrt_scalar *out_sum) {
  pdrt_host_allocator allocator = {sizeof allocator, allocate, release, nullptr};
  PDRT_TRY(pdrt_host_set_allocator(&allocator));
  pdrt_setting verbose = {"PDRT_LOG", "debug"};
  pdrt_runtime_options options = {sizeof options, &verbose, 1, count_line, nullptr};
  pdrt_runtime *runtime;
  PDRT_TRY(pdrt_runtime_create(&options, &runtime));
#ifdef LINKED_IN
  PDRT_TRY(pdrt_runtime_add_backend(runtime, nullptr, &pdrt_cpu_backend, 0));
#endif
  pdrt_device *device;
  pdrt_vector *vector;
  PDRT_TRY(pdrt_device_open(runtime, nullptr, &device));
  PDRT_TRY(pdrt_vector_create(device, PDRT_F32, pdrt_shape_1d(100), &vector));
  PDRT_TRY(pdrt_vector_sequence(vector, nullptr));
  PDRT_TRY(pdrt_vector_reduce(vector, PDRT_SUM, nullptr, out_sum));
  pdrt_vector_release(vector);
  pdrt_device_release(device);
  pdrt_runtime_release(runtime);
  return PDRT_OK;
}

int main() {
  pdrt_scalar sum = pdrt_real(0);
  if (add_up(&sum) != PDRT_OK) std::puts(pdrt_last_error());
  std::printf("sum %g, %ld allocated, %ld freed, %ld logged\n", sum.real, allocated.load(),
              freed.load(), logged.load());
  return sum.real == 4950 && allocated > 0 && freed == allocated && logged > 0 ? 0 : 1;
}
