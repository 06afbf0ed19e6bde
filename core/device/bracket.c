#include "device/bracket.h"

#include "base/host_memory.h"
#include "memory/buffer.h"

struct pdrt_bracket {
  pdrt_stream *stream;
  size_t count;
  pdrt_claim claims[]; /* each holds its buffer */
};

static pdrt_status stamp(pdrt_stream *stream, const pdrt_claim *claims, size_t claim_count) {
  pdrt_ticket ticket;
  PDRT_TRY(pdrt_ticket_begin(stream->track, claims, claim_count, NULL, &ticket));
  pdrt_ticket_end(&ticket);
  return PDRT_OK;
}

pdrt_status pdrt_bracket_enter(pdrt_stream *stream, const pdrt_claim *claims, size_t claim_count) {
  PDRT_TRY(stamp(stream, claims, claim_count));
  return stream->context->table.stream_export ? PDRT_OK : pdrt_track_drain(stream->track);
}

pdrt_status pdrt_bracket_leave(pdrt_stream *stream, const pdrt_claim *claims, size_t claim_count) {
  pdrt_status status = stamp(stream, claims, claim_count);
  /* Work that could not be recorded must not be left running. */
  if (status != PDRT_OK) (void)pdrt_track_drain(stream->track);
  return status;
}

static void free_bracket(pdrt_bracket *bracket) {
  for (size_t i = 0; i < bracket->count; i++) {
    pdrt_buffer_release(PDRT_CONTAINER_OF(bracket->claims[i].record, pdrt_buffer, record));
  }
  pdrt_stream_release(bracket->stream);
  pdrt_host_free(bracket);
}

static pdrt_status add_claims(pdrt_bracket *bracket, pdrt_buffer *const *buffers, size_t count,
                              pdrt_access access) {
  const char *list = access == PDRT_READ ? "reads" : "writes";
  for (size_t i = 0; i < count; i++) {
    if (!buffers || !buffers[i]) {
      return pdrt_fail(PDRT_INVALID_ARGUMENT, "pdrt_stream_begin: %s[%zu] is NULL", list, i);
    }
    if (buffers[i]->timeline != bracket->stream->track->timeline) {
      return pdrt_fail(PDRT_INVALID_ARGUMENT,
                       "pdrt_stream_begin: %s[%zu] belongs to another runtime", list, i);
    }
    pdrt_buffer_retain(buffers[i]);
    bracket->claims[bracket->count++] = (pdrt_claim){&buffers[i]->record, access};
  }
  return PDRT_OK;
}

pdrt_status pdrt_stream_begin(pdrt_stream *stream, pdrt_buffer *const *reads, size_t read_count,
                              pdrt_buffer *const *writes, size_t write_count,
                              pdrt_bracket **out_bracket) {
  PDRT_REQUIRE(stream);
  PDRT_REQUIRE(out_bracket);
  if (read_count > UINT32_MAX || write_count > UINT32_MAX) {
    return pdrt_fail(PDRT_OUT_OF_RANGE, "%s: %zu reads and %zu writes are too many", __func__,
                     read_count, write_count);
  }
  pdrt_bracket *bracket =
      pdrt_host_allocate(sizeof *bracket + (read_count + write_count) * sizeof(pdrt_claim));
  if (!bracket) return PDRT_OUT_OF_HOST_MEMORY;
  pdrt_stream_retain(stream);
  bracket->stream = stream;

  pdrt_status status = add_claims(bracket, reads, read_count, PDRT_READ);
  if (status == PDRT_OK) status = add_claims(bracket, writes, write_count, PDRT_WRITE);
  if (status == PDRT_OK) status = pdrt_bracket_enter(stream, bracket->claims, bracket->count);
  if (status != PDRT_OK) {
    free_bracket(bracket);
    return status;
  }
  *out_bracket = bracket;
  return PDRT_OK;
}

pdrt_status pdrt_stream_end(pdrt_bracket *bracket) {
  PDRT_REQUIRE(bracket);
  pdrt_status status = pdrt_bracket_leave(bracket->stream, bracket->claims, bracket->count);
  free_bracket(bracket);
  return status;
}
