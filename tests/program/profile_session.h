/* A device on a runtime with one setting of its own, and a second stream and a vector to fill. */
#ifndef PDRT_TESTS_PROGRAM_PROFILE_SESSION_H
#define PDRT_TESTS_PROGRAM_PROFILE_SESSION_H

#include <pdrt/pdrt.h>

#include "support/log_record.h"
#include "support/test.h"

enum { SESSION_BYTES = 64 };

typedef struct session {
  log_record log;
  pdrt_runtime *runtime;
  pdrt_device *device;
  pdrt_stream *stream;
  pdrt_vector *vector;
} session;

/* Close the session even if this fails. A NULL `value` is the setting's default. */
static inline pdrt_status session_open(session *self, const char *setting, const char *value) {
  *self = (session){0};
  pdrt_runtime_options options = {sizeof options, &(pdrt_setting){setting, value}, 1,
                                  log_record_append, &self->log};
  PDRT_TRY(pdrt_runtime_create(&options, &self->runtime));
  PDRT_TRY(pdrt_device_open(self->runtime, NULL, &self->device));
  PDRT_TRY(pdrt_stream_create(self->device, &self->stream));
  return pdrt_vector_create(self->device, PDRT_U8, pdrt_shape_1d(SESSION_BYTES), &self->vector);
}

static inline pdrt_status session_fill(session *self, pdrt_stream *stream, size_t times) {
  for (size_t i = 0; i < times; i++) PDRT_TRY(pdrt_vector_zero(self->vector, stream));
  return PDRT_OK;
}

static inline void session_close(session *self) {
  pdrt_runtime_release(self->runtime);
  pdrt_device_release(self->device);
  pdrt_stream_release(self->stream);
  pdrt_vector_release(self->vector);
}

#endif
