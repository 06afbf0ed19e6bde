#include "memory.h"

#include <inttypes.h>
#include <string.h>

#include "device.h"
#include "pages.h"
#include "stream.h"

#define COPY_BYTES_PER_THREAD ((size_t)128 << 10)

/* Linux may grant more than it has, and then kill the process that touches it. */
static pdrt_status check_fits(const pdrt_backend_device *device, size_t bytes) {
  if (bytes <= device->memory_bytes) return PDRT_OK;
  return device->host->fail(PDRT_OUT_OF_MEMORY,
                            "%zu bytes are more than the %" PRIu64 " that this process may use",
                            bytes, device->memory_bytes);
}

static pdrt_status refused(const pdrt_backend_device *device, size_t bytes, const char *what) {
  return device->host->fail(PDRT_OUT_OF_MEMORY, "the operating system refused %zu bytes of %s",
                            bytes, what);
}

pdrt_status pdrt_cpu_allocate(pdrt_backend_device *device, pdrt_memory_kind kind, size_t bytes,
                              void **out_address) {
  (void)kind;
  PDRT_TRY(check_fits(device, bytes));
  void *address = pdrt_cpu_pages_allocate(bytes);
  if (!address) return refused(device, bytes, "memory");
  *out_address = address;
  return PDRT_OK;
}

void pdrt_cpu_free(pdrt_backend_device *device, pdrt_memory_kind kind, void *address,
                   size_t bytes) {
  (void)device, (void)kind;
  pdrt_cpu_pages_free(address, bytes);
}

pdrt_status pdrt_cpu_range_reserve(pdrt_backend_device *device, size_t bytes, void **out_address) {
  void *address = pdrt_cpu_pages_reserve(bytes);
  if (!address) return refused(device, bytes, "addresses");
  *out_address = address;
  return PDRT_OK;
}

void pdrt_cpu_range_release(pdrt_backend_device *device, void *address, size_t bytes) {
  (void)device;
  pdrt_cpu_pages_free(address, bytes);
}

pdrt_status pdrt_cpu_range_map(pdrt_backend_device *device, void *address, size_t bytes) {
  PDRT_TRY(check_fits(device, bytes));
  return pdrt_cpu_pages_commit(address, bytes) ? PDRT_OK : refused(device, bytes, "memory");
}

void pdrt_cpu_range_unmap(pdrt_backend_device *device, void *address, size_t bytes) {
  (void)device;
  pdrt_cpu_pages_decommit(address, bytes);
}

typedef struct copy_job {
  char *target;
  const char *source;
  size_t bytes;
} copy_job;

static void copy_share(void *user, uint32_t index, uint32_t count, void *scratch) {
  (void)scratch;
  const copy_job *job = user;
  size_t start = pdrt_cpu_share_start(job->bytes, index, count);
  size_t end = pdrt_cpu_share_start(job->bytes, index + 1, count);
  memcpy(job->target + start, job->source + start, end - start);
}

static void run_copy(const pdrt_cpu_context *context, const void *arguments) {
  copy_job job = *(const copy_job *)arguments;
  size_t shares = job.bytes / COPY_BYTES_PER_THREAD;
  if (shares > context->threads) shares = context->threads;
  if (shares > 1) {
    pdrt_cpu_run(context, (uint32_t)shares, copy_share, &job);
  } else {
    memcpy(job.target, job.source, job.bytes);
  }
}

pdrt_status pdrt_cpu_copy(pdrt_backend_device *device, pdrt_backend_stream *stream,
                          pdrt_copy_direction direction, void *target, const void *source,
                          size_t bytes) {
  (void)device, (void)direction;
  copy_job job = {target, source, bytes};
  return pdrt_cpu_stream_submit(stream, run_copy, &job, sizeof job);
}
