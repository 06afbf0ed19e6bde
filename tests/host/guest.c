/* A small host. `guest bits` prints the bits of a computation; `guest exit` ends during one. */
#include <inttypes.h>
#include <pdrt/pdrt.h>
#include <stdio.h>
#include <string.h>

enum { SIDE = 19 };

/* Never released, and kept here so that they are no leak. */
static pdrt_device *device;
static pdrt_stream *stream;
static pdrt_vector *x, *y;

static pdrt_status start(size_t side) {
  PDRT_TRY(pdrt_device_open(NULL, "cpu", &device));
  PDRT_TRY(pdrt_stream_create(device, &stream));
  PDRT_TRY(pdrt_vector_create(device, PDRT_F32, pdrt_shape_2d(side, side), &x));
  PDRT_TRY(pdrt_vector_create(device, PDRT_F32, pdrt_shape_2d(side, side), &y));
  return pdrt_vector_random(x, &(pdrt_generator){.seed = 7}, pdrt_normal(0, 1), stream);
}

static pdrt_status queue_round(void) {
  pdrt_binding bindings[] = {pdrt_bind("x", x), pdrt_bind("y", y)};
  PDRT_TRY(pdrt_vector_matmul(y, x, x, NULL, stream));
  return pdrt_evaluate("e = exp(y - row_max(y)); x = fma(tanh(y), sin(x), e / row_sum(e))",
                       bindings, 2, stream);
}

static pdrt_status print_bits(void) {
  uint32_t bits[SIDE * SIDE];
  PDRT_TRY(start(SIDE));
  PDRT_TRY(queue_round());
  PDRT_TRY(pdrt_vector_read(x, bits, sizeof bits));
  for (size_t i = 0; i < sizeof bits / sizeof *bits; i++) printf("%08" PRIx32 "\n", bits[i]);
  return PDRT_OK;
}

static void queue_more(void *user, pdrt_status status) {
  if (status == PDRT_OK && queue_round() == PDRT_OK) {
    (void)pdrt_stream_callback(stream, queue_more, user);
  }
}

/* The callback keeps the stream busy for as long as the process lasts. */
static pdrt_status leave_work_in_flight(void) {
  PDRT_TRY(start(256));
  PDRT_TRY(pdrt_stream_callback(stream, queue_more, NULL));
  return pdrt_stream_wait(stream);
}

int main(int count, char **arguments) {
  bool prints = count > 1 && strcmp(arguments[1], "bits") == 0;
  if ((prints ? print_bits() : leave_work_in_flight()) == PDRT_OK) return 0;
  fprintf(stderr, "%s\n", pdrt_last_error());
  return 1;
}
