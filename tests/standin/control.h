/* What a test can ask of the stand-in driver, beyond the vendors' interfaces.
 *
 * The environment sets the rest:
 *   PDRT_STANDIN_DEVICES       how many devices there are; 2 unless set
 *   PDRT_STANDIN_ARCHITECTURE  theirs, in place of sm_90 or gfx90a
 *   PDRT_STANDIN_START_RESULT  the number of an error that the driver fails to start with
 *   PDRT_STANDIN_SOURCES       a folder that gets the source of each kernel that is loaded */
#ifndef PDRT_STANDIN_CONTROL_H
#define PDRT_STANDIN_CONTROL_H

#include <stdbool.h>

#pragma GCC visibility push(default)

/* While held, no queued work runs, and waits block. */
void standin_hold(bool held);

/* Makes the device fail as it would on an illegal address, or makes it well again. */
void standin_set_faulted(int device, bool faulted);

/* Fails the nth call from now that makes or queues something; 0 fails none. Returns whether the
 * failure that was set before is still to come. */
bool standin_fail_call(long nth);

typedef struct standin_counts {
  long objects;      /* allocations, mappings, streams, events, modules and contexts that exist */
  long misuses;      /* calls that broke a rule of the driver's; each is told on standard error */
  long compilations; /* by the run-time compiler */
  long waiters;      /* threads that are blocked in a wait */
} standin_counts;

standin_counts standin_count(void);

/* The device that this thread has bound, or -1, and a way to bind one as a host would. */
int standin_bound_device(void);
void standin_bind_device(int device);

void standin_set_capturing(void *stream, bool capturing);

#pragma GCC visibility pop

#endif
