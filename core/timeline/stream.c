#include "timeline/stream.h"

#include "base/host_memory.h"
#include "timeline/completion.h"
#include "timeline/ticket.h"

pdrt_status pdrt_fail_missing_group(const pdrt_context *context, const char *group) {
  return pdrt_fail(PDRT_UNSUPPORTED, "the backend '%s' has no %s", context->backend_name, group);
}

static pdrt_status start(pdrt_timeline *timeline, pdrt_stream *stream, void *const *native,
                         bool is_inline) {
  const pdrt_context *context = stream->context;
  const pdrt_backend *table = &context->table;
  pdrt_backend_stream *handle;
  if (native) {
    if (!table->stream_adopt) return pdrt_fail_missing_group(context, "native streams");
    PDRT_TRY(table->stream_adopt(context->handle, *native, &handle));
  } else {
    uint32_t flags = is_inline ? PDRT_BACKEND_STREAM_INLINE : 0;
    PDRT_TRY(table->stream_create(context->handle, flags, &handle));
  }
  pdrt_status status =
      pdrt_timeline_open_track(timeline, context, handle, is_inline, &stream->track);
  if (status != PDRT_OK) table->stream_destroy(context->handle, handle);
  return status;
}

pdrt_status pdrt_stream_init_default(pdrt_timeline *timeline, const pdrt_context *context,
                                     pdrt_stream *stream) {
  stream->ref = context->owner;
  stream->context = context;
  return start(timeline, stream, NULL, context->info.inline_streams);
}

static void destroy(pdrt_ref *ref) {
  pdrt_stream *stream = PDRT_CONTAINER_OF(ref, pdrt_stream, own_ref);
  pdrt_ref *owner = stream->context->owner;
  pdrt_timeline_close_track(stream->track, stream->is_adopted);
  pdrt_host_free(stream);
  pdrt_ref_release(owner);
}

pdrt_status pdrt_stream_open(pdrt_timeline *timeline, const pdrt_context *context,
                             void *const *native, pdrt_stream **out_stream) {
  pdrt_stream *stream = PDRT_NEW(pdrt_stream);
  if (!stream) return PDRT_OUT_OF_HOST_MEMORY;
  pdrt_ref_init(&stream->own_ref, destroy);
  stream->ref = &stream->own_ref;
  stream->context = context;
  stream->is_adopted = native != NULL;
  pdrt_status status = start(timeline, stream, native, false);
  if (status != PDRT_OK) {
    pdrt_host_free(stream);
    return status;
  }
  stream->track->is_shared = stream->is_adopted;
  pdrt_ref_retain(context->owner);
  *out_stream = stream;
  return PDRT_OK;
}

void pdrt_stream_retain(pdrt_stream *stream) {
  if (stream) pdrt_ref_retain(stream->ref);
}

void pdrt_stream_release(pdrt_stream *stream) {
  if (stream) pdrt_ref_release(stream->ref);
}

pdrt_status pdrt_stream_export(pdrt_stream *stream, void **out_native) {
  PDRT_REQUIRE(stream);
  PDRT_REQUIRE(out_native);
  const pdrt_context *context = stream->context;
  if (!context->table.stream_export) return pdrt_fail_missing_group(context, "native streams");
  stream->track->is_shared = true;
  *out_native = context->table.stream_export(context->handle, stream->track->handle);
  return PDRT_OK;
}

pdrt_status pdrt_stream_wait(pdrt_stream *stream) {
  PDRT_REQUIRE(stream);
  pdrt_track *track = stream->track;
  if (pdrt_completion_is_caller(track->timeline)) PDRT_TRY(pdrt_completion_flush(track));
  pdrt_status status = pdrt_track_drain(track);
  PDRT_TRY(pdrt_completion_flush(track));
  PDRT_TRY(status);
  return pdrt_faults_report(track->timeline, (pdrt_fault_filter){.track = track});
}

typedef struct callback_job {
  pdrt_job job;
  pdrt_callback callback;
  void *user;
} callback_job;

static void run_callback(pdrt_job *job, pdrt_status status) {
  callback_job *allocated = PDRT_CONTAINER_OF(job, callback_job, job);
  callback_job call = *allocated;
  pdrt_host_free(allocated);
  if (status != PDRT_OK) (void)pdrt_fail(status, "the work before this callback failed");
  call.callback(call.user, status);
}

pdrt_status pdrt_stream_callback(pdrt_stream *stream, pdrt_callback callback, void *user) {
  PDRT_REQUIRE(stream);
  PDRT_REQUIRE(callback);
  callback_job *call = PDRT_NEW(callback_job);
  if (!call) return PDRT_OUT_OF_HOST_MEMORY;
  *call = (callback_job){.job.run = run_callback, .callback = callback, .user = user};
  /* The callback may release the caller's reference before the job has been armed in full. */
  pdrt_ref *ref = stream->ref;
  pdrt_ref_retain(ref);
  pdrt_status status = pdrt_job_after_track(&call->job, stream->track);
  if (status != PDRT_OK) pdrt_host_free(call);
  pdrt_ref_release(ref);
  return status;
}

pdrt_status pdrt_stream_set_threads(pdrt_stream *stream, uint32_t count) {
  PDRT_REQUIRE(stream);
  const pdrt_context *context = stream->context;
  if (!context->table.stream_set_threads) return pdrt_fail_missing_group(context, "host threads");
  pdrt_ticket ticket;
  pdrt_ticket_begin_plain(stream->track, &ticket);
  pdrt_status status =
      context->table.stream_set_threads(context->handle, stream->track->handle, count);
  pdrt_ticket_end(&ticket);
  return status;
}

pdrt_status pdrt_stream_run_threads(pdrt_stream *stream, pdrt_thread_function function,
                                    void *user) {
  PDRT_REQUIRE(stream);
  PDRT_REQUIRE(function);
  const pdrt_context *context = stream->context;
  if (!context->table.host_run) return pdrt_fail_missing_group(context, "host threads");
  PDRT_TRY(pdrt_track_wait(stream->track, stream->track->submitted));
  return context->table.host_run(context->handle, stream->track->handle, function, user);
}
