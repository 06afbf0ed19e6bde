/* A ticket is one submission's turn on a track. Between begin and end its holder alone queues work
 * on the stream, and all earlier work that conflicts with it is ordered before.
 *
 * Tickets are taken under one mutex and wait only for earlier ones, so they cannot deadlock, as
 * long as a holder takes no second ticket, releases no handle and runs no user code. */
#ifndef PDRT_TIMELINE_TICKET_H
#define PDRT_TIMELINE_TICKET_H

#include "timeline/record.h"

typedef struct pdrt_claim {
  pdrt_record *record;
  pdrt_access access;
} pdrt_claim;

typedef struct pdrt_ticket {
  pdrt_track *track;
  uint64_t count;
  uint64_t *fault; /* for the launches of a checked submission, else NULL */
} pdrt_ticket;

/* `subject` is NULL unless the work checks indices. After a failure there is no ticket to end. */
pdrt_status pdrt_ticket_begin(pdrt_track *track, const pdrt_claim *claims, size_t claim_count,
                              const pdrt_check_subject *subject, pdrt_ticket *out_ticket);
void pdrt_ticket_end(const pdrt_ticket *ticket);

/* Begins a ticket that claims nothing, which cannot fail. */
void pdrt_ticket_begin_plain(pdrt_track *track, pdrt_ticket *out_ticket);

#endif
