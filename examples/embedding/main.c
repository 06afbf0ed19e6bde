/* Trains an embedding table of a million rows on texts of different lengths. While the device works
 * on one batch, the host writes the next and a second stream uploads it. */
#include <stdio.h>

#include "model.h"

enum { VOCABULARY = 1000000, STEPS = 400 };

typedef struct training {
  pdrt_device *device;
  pdrt_stream *feed;
  text_model model;
  text_batch batches[2];
} training;

static pdrt_status train(training *self) {
  PDRT_TRY(pdrt_device_open(NULL, NULL, &self->device));
  PDRT_TRY(pdrt_stream_create(self->device, &self->feed));
  PDRT_TRY(text_model_start(&self->model, self->device, VOCABULARY));
  printf("%d rows on %s\n", VOCABULARY, pdrt_device_backend(self->device));

  text_source source = {VOCABULARY, MAX_TEXTS, 1};
  PDRT_TRY(text_batch_load(&self->batches[1], &source, self->feed));
  for (int step = 1; step <= STEPS; step++) {
    PDRT_TRY(text_model_train(&self->model, &self->batches[step % 2], 0.01));
    if (step < STEPS) PDRT_TRY(text_batch_load(&self->batches[1 - step % 2], &source, self->feed));
    if (step != 1 && step % 100) continue;
    pdrt_scalar loss;
    PDRT_TRY(pdrt_vector_get(self->model.loss, 0, &loss));
    printf("step %3d: loss %.4f\n", step, loss.real);
  }
  return pdrt_device_wait(self->device);
}

int main(int argument_count, char **arguments) {
  if (argument_count > 1) {
    fprintf(stderr, "%s takes no arguments; PDRT_BACKEND chooses the device\n", arguments[0]);
    return 2;
  }
  training self = {0};
  pdrt_status status = train(&self);
  if (status != PDRT_OK) fprintf(stderr, "pdrt-embedding: %s\n", pdrt_last_error());
  text_batch_free(&self.batches[0]);
  text_batch_free(&self.batches[1]);
  text_model_free(&self.model);
  pdrt_stream_release(self.feed);
  pdrt_device_release(self.device);
  return status != PDRT_OK;
}
