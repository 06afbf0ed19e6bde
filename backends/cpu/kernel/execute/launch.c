/* Picks a launch's plan and number of threads, and gives each thread its share. */
#include <string.h>

#include "kernel/execute/worker.h"

/* A thread is worth waking for this many plain steps, which take about a microsecond. */
#define STEPS_PER_THREAD 1024
/* From this size, the operands are taken not to fit any cache. */
#define LARGE_BYTES ((uint64_t)32 << 20)
/* How far ahead to prefetch a lone array. Several share the memory's queues, and each also takes
 * longer to get that far, so the distance falls with the square of their number. */
#define FARTHEST_PREFETCH 4096
#define NEAREST_PREFETCH 512
/* Rows of at least this many blocks are worth a tile each. */
#define WIDE_BLOCKS 4
/* The positions in a group of wide rows, which sections pass to each other in the cache. Kept
 * values share that with what is prefetched from main memory, so their groups are smaller then. */
#define GROUP_POSITIONS 16384
#define CROWDED_GROUP_POSITIONS 4096
/* Threads divide columns at multiples of this, so that they seldom write to one cache line. */
#define COLUMN_GRAIN 64
/* An operand of up to this many stays in one core's own caches. */
#define CROWDED_ELEMENTS 131072

typedef struct launch_job {
  pdrt_cpu_kernel *kernel;
  const pdrt_ir_launch *launch;
  const kernel_plan *plan;
  const uint64_t *scalars; /* the launch's, with bools that are 0 or 1 */
  bool divides_columns;
} launch_job;

static uint64_t padded_columns(const launch_job *job) {
  uint64_t block = job->kernel->isa->block;
  return (job->launch->columns + block - 1) & ~(block - 1);
}

static const kernel_plan *choose_plan(const launch_job *job) {
  const pdrt_ir_launch *launch = job->launch;
  const kernel_plan *plans = job->kernel->plans;
  const kernel_plan *packed = &plans[PLAN_PACKED];
  /* The other plans sum in lanes, which a row as short as this must not. */
  if (job->kernel->needs_whole_rows && launch->columns <= PDRT_IR_SUM_LANES) return packed;
  if (packed->segments.stage_count) return packed;
  bool is_short = launch->rows > 1 && launch->columns < WIDE_BLOCKS * job->kernel->isa->block;
  if (is_short && launch->columns <= packed->tile) return packed;
  bool can_keep = padded_columns(job) <= plans[PLAN_KEEPING].kept_positions;
  return &plans[can_keep ? PLAN_KEEPING : PLAN_WIDE];
}

/* Threads cannot share an operand that they count in, unless each has bins of its own. */
static bool tallies_fit(const launch_job *job) {
  const pdrt_ir_launch *launch = job->launch;
  for (uint64_t rest = job->kernel->tallied; rest; rest &= rest - 1) {
    uint64_t height = launch->operands[__builtin_ctzll(rest)].height;
    if (height > job->plan->bin_count || height > launch->rows * launch->columns / 16) return false;
  }
  return true;
}

/* Threads that scatter short rows over a small operand take its cache lines from each other. */
static bool scatters_collide(const launch_job *job) {
  for (uint64_t rest = job->kernel->scattered; rest; rest &= rest - 1) {
    const pdrt_ir_operand *operand = &job->launch->operands[__builtin_ctzll(rest)];
    uint64_t stride = (uint64_t)operand->row_stride;
    if (stride < COLUMN_GRAIN && operand->height <= CROWDED_ELEMENTS / larger(stride, 1)) {
      return true;
    }
  }
  return false;
}

static uint32_t threads_worth_using(const launch_job *job, uint32_t available) {
  const pdrt_cpu_kernel *kernel = job->kernel;
  double row_cost = (double)job->launch->columns * kernel->element_cost + kernel->row_cost;
  double work = (double)job->launch->rows * row_cost;
  double share = (double)STEPS_PER_THREAD * job->plan->block;
  if (work < 2 * share || !tallies_fit(job) || scatters_collide(job)) return 1;
  return work >= available * share ? available : (uint32_t)(work / share);
}

/* Threads divide the rows or the segments where those come out even enough. */
static uint32_t divide_work(launch_job *job, uint32_t threads) {
  const pdrt_ir_launch *launch = job->launch;
  uint64_t parts = job->plan->segments.stage_count ? launch->segment_count : launch->rows;
  uint64_t grains = launch->columns / COLUMN_GRAIN;
  bool is_even = parts % threads == 0 || parts >= 8 * (uint64_t)threads;
  job->divides_columns = !is_even && grains > parts && !job->kernel->needs_whole_rows;
  uint64_t most = job->divides_columns ? grains : parts;
  return most ? (uint32_t)smaller(threads, most) : 1;
}

static uint64_t column_share_start(const launch_job *job, uint32_t index, uint32_t count) {
  uint64_t columns = job->launch->columns;
  if (index == count) return columns;
  return pdrt_cpu_share_start(columns / COLUMN_GRAIN, index, count) * COLUMN_GRAIN;
}

/* The first segment that starts in a share of the rows. */
static uint64_t segment_share_start(const pdrt_ir_launch *launch, uint32_t index, uint32_t count) {
  if (index == count || !launch->segment_count) return launch->segment_count;
  if (!launch->segment_offsets) return pdrt_cpu_share_start(launch->segment_count, index, count);
  uint64_t row = pdrt_cpu_share_start(launch->rows, index, count);
  uint64_t low = 0;
  for (uint64_t high = launch->segment_count; low < high;) {
    uint64_t middle = low + (high - low) / 2;
    if (pdrt_cpu_segment_start(launch, middle) < row) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

static bool is_large(const launch_job *job) {
  return job->launch->rows * job->launch->columns * job->kernel->position_bytes >= LARGE_BYTES;
}

static uint64_t rows_in_group(const launch_job *job, grid_area share) {
  const kernel_plan *plan = job->plan;
  if (share.rows == 1) return 1;
  if (plan->kind == PLAN_PACKED) {
    /* A tile of whole blocks has no ragged end. */
    uint64_t rows = plan->tile / share.columns;
    uint64_t grain = plan->block;
    for (uint64_t columns = share.columns; grain > 1 && columns % 2 == 0; columns /= 2) grain /= 2;
    return rows >= grain ? rows & ~(grain - 1) : rows;
  }
  if (!job->kernel->needs_whole_rows) return plan->group_rows;
  uint64_t positions = GROUP_POSITIONS;
  if (plan->kind == PLAN_KEEPING) {
    positions = smaller(is_large(job) ? CROWDED_GROUP_POSITIONS : positions, plan->kept_positions);
  }
  uint64_t rows = smaller(positions / padded_columns(job), plan->group_rows);
  return rows ? rows : 1;
}

static uint64_t operands_not_loaded(const launch_job *job) {
  const pdrt_ir_operand *operands = job->launch->operands;
  uint64_t mask = 0;
  for (uint32_t slot = 0; slot < job->kernel->operand_count; slot++) {
    if (!is_among(&operands[slot], operands, job->kernel->loaded)) mask |= UINT64_C(1) << slot;
  }
  return mask;
}

/* Where a group stays in the cache for several passes, the next group is fetched during one. */
static void prepare_for_main_memory(const launch_job *job, kernel_worker *worker,
                                    uint64_t group_positions) {
  worker->write_only = operands_not_loaded(job);
  size_t arrays = (size_t)__builtin_popcountll(job->kernel->loaded);
  worker->lookahead = larger(FARTHEST_PREFETCH / larger(arrays * arrays, 1), NEAREST_PREFETCH);
  if (job->plan->pass_count > 1 && group_positions <= 2 * (uint64_t)GROUP_POSITIONS) {
    worker->lookahead = group_positions;
    worker->sole_prefetcher = job->plan->stages + job->plan->first_pass_compute;
  }
}

static void run_rows(const launch_job *job, kernel_worker *worker, grid_area share) {
  uint64_t step = rows_in_group(job, share);
  if (is_large(job)) prepare_for_main_memory(job, worker, step * share.columns);
  uint64_t end = share.row + share.rows;
  for (uint64_t row = share.row; row < end; row += step) {
    grid_area group = {row, smaller(step, end - row), share.column, share.columns};
    pdrt_cpu_worker_run_group(worker, group);
  }
}

static char *workspace_for(const pdrt_cpu_kernel *kernel, void *scratch) {
  char *own = kernel->own_workspace;
  return own ? own + (-(uintptr_t)own & (WORKSPACE_ALIGNMENT - 1)) : scratch;
}

static void run_share(void *user, uint32_t index, uint32_t count, void *scratch) {
  const launch_job *job = user;
  const pdrt_ir_launch *launch = job->launch;
  kernel_worker worker = {.plan = job->plan,
                          .launch = launch,
                          .workspace = workspace_for(job->kernel, scratch),
                          .kept_pitch = padded_columns(job),
                          .is_alone = count == 1};
  grid_area share = {0, launch->rows, 0, launch->columns};
  if (job->divides_columns) {
    share.column = column_share_start(job, index, count);
    share.columns = column_share_start(job, index + 1, count) - share.column;
    index = 0;
    count = 1;
  }

  pdrt_cpu_worker_start(&worker, job->kernel->constants, job->scalars);
  if (job->plan->segments.stage_count) {
    pdrt_cpu_worker_run_segments(&worker, segment_share_start(launch, index, count),
                                 segment_share_start(launch, index + 1, count), share.column,
                                 share.columns);
  } else {
    if (count > 1) {
      share.row = pdrt_cpu_share_start(launch->rows, index, count);
      share.rows = pdrt_cpu_share_start(launch->rows, index + 1, count) - share.row;
    }
    run_rows(job, &worker, share);
  }
  pdrt_cpu_worker_finish(&worker);
  if (worker.write_only) job->kernel->isa->publish_uncached();
}

void pdrt_cpu_kernel_run(pdrt_cpu_kernel *kernel, const pdrt_cpu_context *context,
                         const pdrt_ir_launch *launch) {
  launch_job job = {kernel, launch, .scalars = launch->scalars};
  uint64_t scalars[PDRT_IR_MAX_SCALARS];
  if (kernel->bool_count) {
    job.scalars = memcpy(scalars, launch->scalars, kernel->scalar_count * sizeof *scalars);
    for (uint32_t i = 0; i < kernel->bool_count; i++) scalars[kernel->bool_scalars[i]] &= 1;
  }
  job.plan = choose_plan(&job);
  if (kernel->own_workspace) {
    pthread_mutex_lock(&kernel->own_workspace_lock);
    pdrt_cpu_run(context, 1, run_share, &job);
    pthread_mutex_unlock(&kernel->own_workspace_lock);
    return;
  }
  uint32_t threads = threads_worth_using(&job, context->threads);
  pdrt_cpu_run(context, threads > 1 ? divide_work(&job, threads) : 1, run_share, &job);
}
