/* The stream handle: a counted owner of an open track. */
#ifndef PDRT_TIMELINE_STREAM_H
#define PDRT_TIMELINE_STREAM_H

#include <pdrt/stream.h>

#include "timeline/track.h"

/* Constant once made. */
struct pdrt_stream {
  pdrt_ref own_ref;
  pdrt_ref *ref; /* `own_ref`, or for a default stream, its device's */
  const pdrt_context *context;
  pdrt_track *track;
  bool is_adopted;
};

/* Starts a device's default stream, which is part of the device and so does not hold it open. The
 * device ends it with pdrt_timeline_close_track. */
pdrt_status pdrt_stream_init_default(pdrt_timeline *timeline, const pdrt_context *context,
                                     pdrt_stream *stream);

/* Makes a stream that holds the context's owner: a new one, or one around `*native`. */
pdrt_status pdrt_stream_open(pdrt_timeline *timeline, const pdrt_context *context,
                             void *const *native, pdrt_stream **out_stream);

/* The failure of a call that needs an optional group of the table. */
pdrt_status pdrt_fail_missing_group(const pdrt_context *context, const char *group);

#endif
