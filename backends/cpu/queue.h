/* A line of commands and the thread that runs them. The thread starts with the first command and
 * has every signal blocked. It ends after a short while without any, and takes its OpenMP threads
 * with it: while those exist, libgomp counts them as rivals and makes every other region several
 * times slower.
 *
 * fork waits for the commands queued before it, so that the child sees their results. The child's
 * queues are empty and start new threads. */
#ifndef PDRT_CPU_QUEUE_H
#define PDRT_CPU_QUEUE_H

#include "team.h"

typedef struct pdrt_cpu_queue pdrt_cpu_queue;

/* A place in a queue, which it keeps allocated. Without a queue, it has been passed. */
typedef struct pdrt_cpu_mark {
  pdrt_cpu_queue *queue;
  uint64_t ticket;
} pdrt_cpu_mark;

typedef void pdrt_cpu_command(const pdrt_cpu_context *context, const void *arguments);

pdrt_status pdrt_cpu_queue_create(const pdrt_backend_host *host, pdrt_cpu_queue **out_queue);

/* Finishes the commands and ends the thread. Marks stay valid. */
void pdrt_cpu_queue_destroy(pdrt_cpu_queue *queue);

/* Queues a call of `command` with copies of the context and of `bytes` of arguments. */
pdrt_status pdrt_cpu_queue_push(pdrt_cpu_queue *queue, const pdrt_cpu_context *context,
                                pdrt_cpu_command *command, const void *arguments, size_t bytes);

/* The place after the commands queued so far. It has no queue if they have all finished. */
pdrt_cpu_mark pdrt_cpu_queue_mark(pdrt_cpu_queue *queue);

/* These read or write a mark in one step, so threads may share it. `replace` takes over `value`. */
pdrt_cpu_mark pdrt_cpu_mark_copy(const pdrt_cpu_mark *mark);
void pdrt_cpu_mark_replace(pdrt_cpu_mark *mark, pdrt_cpu_mark value);
bool pdrt_cpu_mark_passed(const pdrt_cpu_mark *mark);

/* Blocks until the mark has been passed, and releases it. */
void pdrt_cpu_mark_await(pdrt_cpu_mark mark);
void pdrt_cpu_mark_release(pdrt_cpu_mark mark);

#endif
