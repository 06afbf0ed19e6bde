/* The threads of a device, and their scratch memory. */
#ifndef PDRT_CPU_TEAM_H
#define PDRT_CPU_TEAM_H

#include <stdatomic.h>

#include <pdrt/backend.h>

#include "isa.h"

/* Of each scratch area. They are aligned to a page, and only what is touched takes memory. */
#define PDRT_CPU_SCRATCH_BYTES ((size_t)4 << 20)
#define PDRT_CPU_MAX_THREADS 1024

/* One for a device. Whoever finds it busy works alone. Zero it, then set `processors`. */
typedef struct pdrt_cpu_team {
  uint32_t processors; /* how many threads can run at once */
  atomic_bool busy;
  char *scratch; /* of the threads but the caller; guarded by `busy`, like all that follows */
  uint32_t scratch_count;
  uint32_t stalls;   /* how many regions in a row were mostly spent waiting for a processor */
  int64_t resume_at; /* until then, in nanoseconds, work stays in the caller */
} pdrt_cpu_team;

/* What a piece of work may use. It serves one piece at a time. */
typedef struct pdrt_cpu_context {
  pdrt_cpu_team *team;
  pdrt_cpu_isa isa;
  uint32_t threads; /* from 1 to PDRT_CPU_MAX_THREADS */
  void *scratch;    /* the calling thread's area */
  void *shared;     /* another area, for what tasks hand to each other or to the caller */
} pdrt_cpu_context;

/* `scratch` is the task's own until it returns, and starts with any contents. */
typedef void pdrt_cpu_task(void *user, uint32_t index, uint32_t count, void *scratch);

/* Calls `task` once for each index below `count`, which is from 1 to context->threads, and returns
 * when all have. Tasks run in the default floating-point mode. One may wait only for a lower index:
 * they run one after another where the team is busy or keeps losing its processors, in a forked
 * child, in a parallel region of the host's and while the process ends. Otherwise an index goes to
 * the same thread each time, and 0 to the caller. A count of 1 costs a few nanoseconds, and any
 * other about a microsecond. */
void pdrt_cpu_run(const pdrt_cpu_context *context, uint32_t count, pdrt_cpu_task *task, void *user);

/* The same for a host's function, which gets a thread for each index even past the processors. */
void pdrt_cpu_team_run_host(pdrt_cpu_team *team, uint32_t count, pdrt_thread_function function,
                            void *user);

void pdrt_cpu_team_release(pdrt_cpu_team *team);

/* Where part `index` of `count` nearly equal parts of `total` starts, and so the one before ends.
 * Work that splits an array this way finds its part in the cache where earlier work left it. */
static inline uint64_t pdrt_cpu_share_start(uint64_t total, uint32_t index, uint32_t count) {
  return total / count * index + total % count * index / count;
}

#endif
