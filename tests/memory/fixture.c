#include "memory/fixture.h"

#include "memory/buffer.h"
#include "timeline/stream.h"
#include "timeline/ticket.h"

pdrt_device *device;
pdrt_stream *stream_a, *stream_b;
counting_allocator host_counts;

static uint64_t random_words[(PATTERN_BYTES + UINT16_MAX) / sizeof(uint64_t) + 1];
static atomic_size_t open_checks, failed_checks;

static void prepare_process(void) {
  assert_ok(counting_allocator_install(&host_counts));
  uint64_t seed = 1;
  for (size_t i = 0; i < COUNT_OF(random_words); i++) random_words[i] = test_random(&seed);
}

int device_setup(void **state) {
  (void)state;
  if (!random_words[0]) prepare_process();
  host_counts.live = failed_checks = open_checks = 0;
  assert_ok(pdrt_device_open(NULL, NULL, &device));
  assert_ok(pdrt_stream_create(device, &stream_a));
  assert_ok(pdrt_stream_create(device, &stream_b));
  return 0;
}

int device_teardown(void **state) {
  (void)state;
  if (device) assert_ok(pdrt_device_wait(device));
  pdrt_stream_release(stream_a);
  pdrt_stream_release(stream_b);
  pdrt_device_release(device);
  assert_int_equal(failed_checks, 0);
  assert_int_equal(open_checks, 0);
  assert_int_equal(host_counts.live, 0);
  return 0;
}

static pdrt_buffer *create(size_t bytes, pdrt_buffer_options options) {
  pdrt_buffer *buffer;
  options.struct_size = sizeof options;
  assert_ok(pdrt_buffer_create(device, bytes, &options, &buffer));
  return buffer;
}

pdrt_buffer *new_buffer(pdrt_stream *stream, size_t bytes, const char *owner) {
  return create(bytes, (pdrt_buffer_options){.stream = stream, .owner = owner});
}

pdrt_buffer *new_pinned_buffer(pdrt_stream *stream, size_t bytes) {
  return create(bytes, (pdrt_buffer_options){.kind = PDRT_MEMORY_PINNED, .stream = stream});
}

pdrt_collector *new_collector(pdrt_collector_mode mode, int64_t threshold) {
  pdrt_collector_options options = {sizeof options, mode, stream_a, threshold, true};
  pdrt_collector *collector;
  assert_ok(pdrt_collector_create(device, &options, &collector));
  return collector;
}

void *address_of(const pdrt_buffer *buffer) {
  return buffer->address;
}

pdrt_memory_statistics statistics_of(pdrt_memory_kind kind) {
  pdrt_memory_statistics now = {sizeof now};
  assert_ok(pdrt_allocator_statistics(device, kind, &now));
  assert_int_equal(now.live + now.pending + now.cached + now.padding, now.reserved);
  return now;
}

pdrt_memory_statistics statistics(void) {
  return statistics_of(PDRT_MEMORY_DEVICE);
}

const unsigned char *pattern(uint16_t tag) {
  return (const unsigned char *)random_words + tag;
}

static size_t covered_bytes(const pdrt_buffer *buffer) {
  return buffer->bytes < PATTERN_BYTES ? buffer->bytes : PATTERN_BYTES;
}

pdrt_status queue_copy(pdrt_stream *stream, pdrt_buffer *target, pdrt_buffer *source) {
  static const pdrt_copy_direction directions[2][2] = {
      {PDRT_COPY_HOST_TO_HOST, PDRT_COPY_HOST_TO_DEVICE},
      {PDRT_COPY_DEVICE_TO_HOST, PDRT_COPY_DEVICE_TO_DEVICE}};
  pdrt_copy_direction direction =
      directions[source->kind == PDRT_MEMORY_DEVICE][target->kind == PDRT_MEMORY_DEVICE];
  pdrt_claim claims[] = {{&target->record, PDRT_OVERWRITE}, {&source->record, PDRT_READ}};
  pdrt_ticket ticket;
  PDRT_TRY(pdrt_ticket_begin(stream->track, claims, COUNT_OF(claims), NULL, &ticket));
  const pdrt_context *context = stream->context;
  pdrt_status status = context->table.copy(context->handle, stream->track->handle, direction,
                                           target->address, source->address, covered_bytes(target));
  pdrt_ticket_end(&ticket);
  return status;
}

/* Patterns never change, so work that reads one needs no lasting record. */
pdrt_status queue_fill(pdrt_stream *stream, pdrt_buffer *buffer, uint16_t tag) {
  pdrt_buffer source = {.address = (char *)pattern(tag), .kind = PDRT_MEMORY_HOST};
  return queue_copy(stream, buffer, &source);
}

typedef struct check {
  uint16_t tag;
  size_t bytes;
  unsigned char contents[];
} check;

static void finish_check(void *user, void *address) {
  check *done = user;
  if (memcmp(address, pattern(done->tag), done->bytes) != 0) failed_checks++;
  open_checks--;
  free(done);
}

pdrt_status queue_check(pdrt_stream *stream, pdrt_buffer *buffer, uint16_t tag) {
  size_t bytes = covered_bytes(buffer);
  check *open = malloc(sizeof *open + bytes);
  if (!open) return PDRT_OUT_OF_HOST_MEMORY;
  open->tag = tag;
  open->bytes = bytes;
  pdrt_buffer *copy;
  pdrt_status status = pdrt_buffer_wrap(pdrt_stream_device(stream), PDRT_MEMORY_HOST,
                                        open->contents, bytes, finish_check, open, &copy);
  if (status != PDRT_OK) {
    free(open);
    return status;
  }
  open_checks++;
  status = queue_copy(stream, copy, buffer);
  pdrt_buffer_release(copy);
  return status;
}
