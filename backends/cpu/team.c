#include "team.h"

#include <omp.h>
#include <sched.h>

#include <pdrt/float_mode.h>

#include "clock.h"
#include "common/exit_gate.h"
#include "fork.h"
#include "pages.h"
#include "sizes.h"

/* OpenMP's threads spin while they wait. When other programs push two of them onto one processor,
 * every region lasts a time slice, however little it does, so after such a stall the threads move
 * apart, and if stalls go on the team rests and the caller works alone. */
#define STALL_NANOSECONDS 1000000
#define LONGEST_STALL_NANOSECONDS 20000000 /* more means that the process was stopped */
#define STALLS_TOLERATED 2
#define MOST_REST_DOUBLINGS 5

typedef struct job {
  pdrt_cpu_task *task;
  void *user;
  uint32_t count;
  void *caller_scratch;
  char *team_scratch; /* NULL where the tasks need none */
} job;

static void run_share(const job *work, uint32_t thread, uint32_t threads) {
  void *scratch = work->caller_scratch;
  if (thread > 0 && work->team_scratch) {
    scratch = work->team_scratch + (thread - 1) * PDRT_CPU_SCRATCH_BYTES;
  }
  pdrt_float_mode host_mode = pdrt_float_mode_enter();
  for (uint32_t index = thread; index < work->count; index += threads) {
    work->task(work->user, index, work->count, scratch);
  }
  pdrt_float_mode_leave(host_mode);
}

/* Moves the calling thread if it is on that processor and may use another. Its affinity ends as it
 * was. The scheduler would do the same, but only after many time slices. */
static void leave_processor(int processor) {
  cpu_set_t allowed;
  if (sched_getcpu() != processor || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(processor, &others);
  if (sched_setaffinity(0, sizeof others, &others) == 0) {
    sched_setaffinity(0, sizeof allowed, &allowed);
  }
}

/* The region may get fewer threads than it asks for. Returns whether every share was brief. */
static bool run_region(job work, uint32_t threads, bool after_stall) {
  const int crowded = after_stall ? sched_getcpu() : -1;
  atomic_bool brief = true;
#pragma omp parallel num_threads(threads) firstprivate(work, crowded)
  {
    if (crowded >= 0 && omp_get_thread_num() > 0) leave_processor(crowded);
    int64_t start = pdrt_cpu_nanoseconds();
    run_share(&work, (uint32_t)omp_get_thread_num(), (uint32_t)omp_get_num_threads());
    if (pdrt_cpu_nanoseconds() - start > STALL_NANOSECONDS / 2) brief = false;
  }
  return brief;
}

/* Returns false, having run nothing, while the team rests. */
static bool run_unless_resting(pdrt_cpu_team *team, job work, uint32_t threads) {
  int64_t start = pdrt_cpu_nanoseconds();
  if (start < team->resume_at) return false;
  bool brief = run_region(work, threads, team->stalls > 0);
  int64_t end = pdrt_cpu_nanoseconds();
  team->stalls = brief && end - start > STALL_NANOSECONDS ? team->stalls + 1 : 0;
  if (team->stalls > STALLS_TOLERATED) {
    size_t doublings = smaller(team->stalls - STALLS_TOLERATED, MOST_REST_DOUBLINGS);
    team->resume_at = end + (int64_t)(smaller(end - start, LONGEST_STALL_NANOSECONDS) << doublings);
  }
  return true;
}

static bool claim(pdrt_cpu_team *team) {
  if (pdrt_cpu_fork_happened() || !pdrt_exit_gate_enter()) return false;
  if (omp_get_level() == 0 && !atomic_exchange_explicit(&team->busy, true, memory_order_acquire)) {
    return true;
  }
  pdrt_exit_gate_leave();
  return false;
}

static void unclaim(pdrt_cpu_team *team) {
  atomic_store_explicit(&team->busy, false, memory_order_release);
  pdrt_exit_gate_leave();
}

/* Returns how many of `threads` have a scratch area. */
static uint32_t provide_scratch(pdrt_cpu_team *team, uint32_t threads) {
  if (threads - 1 <= team->scratch_count) return threads;
  char *scratch = pdrt_cpu_pages_allocate((threads - 1) * PDRT_CPU_SCRATCH_BYTES);
  if (scratch) {
    pdrt_cpu_team_release(team);
    team->scratch = scratch;
    team->scratch_count = threads - 1;
  }
  return team->scratch_count + 1;
}

void pdrt_cpu_run(const pdrt_cpu_context *context, uint32_t count, pdrt_cpu_task *task,
                  void *user) {
  pdrt_cpu_team *team = context->team;
  job work = {task, user, count, context->scratch, NULL};
  /* Threads past the processors would only take turns. The size does not follow `count`, because
   * libgomp ends the threads that a region leaves out and starts new ones for the next. */
  uint32_t threads = context->threads < team->processors ? context->threads : team->processors;
  if (count == 1 || threads == 1 || !claim(team)) {
    run_share(&work, 0, 1);
    return;
  }
  threads = provide_scratch(team, threads);
  work.team_scratch = team->scratch;
  bool ran = run_unless_resting(team, work, threads);
  unclaim(team);
  if (!ran) run_share(&work, 0, 1);
}

typedef struct host_call {
  pdrt_thread_function function;
  void *user;
} host_call;

/* The function may call `exit`, which must not wait for the region that it is part of. */
static void call_host(void *user, uint32_t index, uint32_t count, void *scratch) {
  (void)scratch;
  const host_call *call = user;
  bool entered = pdrt_exit_gate_enter();
  call->function(call->user, index, count);
  if (entered) pdrt_exit_gate_leave();
}

void pdrt_cpu_team_run_host(pdrt_cpu_team *team, uint32_t count, pdrt_thread_function function,
                            void *user) {
  host_call call = {function, user};
  job work = {call_host, &call, count, NULL, NULL};
  if (count == 1 || !claim(team)) {
    run_share(&work, 0, 1);
    return;
  }
  run_region(work, count, false);
  unclaim(team);
}

void pdrt_cpu_team_release(pdrt_cpu_team *team) {
  if (team->scratch) {
    pdrt_cpu_pages_free(team->scratch, team->scratch_count * PDRT_CPU_SCRATCH_BYTES);
  }
}
