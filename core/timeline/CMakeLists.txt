target_sources(pdrt_objects PRIVATE
  completion.c event.c fault.c record.c region.c stream.c ticket.c timeline.c track.c)
