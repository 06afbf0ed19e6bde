/* Chooses the schedule and the grid of each launch. */
#include "gpu/kernel.h"

#include <inttypes.h>
#include <string.h>

#include "gpu/launch.h"
#include "gpu/printer/schedule.h"

/* Limits on a batch's cost, which bound both the compiler's time and the registers in use. */
enum { BATCH_BUDGET = 1024, HELD_BUDGET = 3072, WIDEST_BATCH = 8, WIDEST_HELD_BATCH = 32 };

/* Enough to fill any device several times over. It limits kernels whose blocks have a cost even
 * when there is little for them to do. */
enum { FULL_DEVICE_BLOCKS = 2048 };

struct pdrt_backend_kernel {
  gpu_code code;
  gpu_variants variants;
};

/* One launch of the vendor's. */
typedef struct launch_plan {
  gpu_schedule schedule;
  vendor_launch launch;
  int32_t lane_bits;
  void *function;
} launch_plan;

_Static_assert(sizeof(gpu_schedule) == sizeof(uint32_t), "a schedule is a variant's key");
_Static_assert(sizeof(gpu_operand) == sizeof(pdrt_ir_operand), "operands are passed as they are");

pdrt_status gpu_kernel_compile(pdrt_backend_device *device, const pdrt_ir_kernel *code,
                               pdrt_backend_kernel **out_kernel) {
  PDRT_TRY(gpu_prepare_compiler(device));
  pdrt_backend_kernel *kernel = device->host->allocate(sizeof *kernel);
  if (!kernel) return PDRT_OUT_OF_HOST_MEMORY;
  pdrt_status status = gpu_code_create(device->host, code, &kernel->code);
  if (status != PDRT_OK) {
    device->host->free(kernel);
    return status;
  }
  *out_kernel = kernel;
  return PDRT_OK;
}

void gpu_kernel_release(pdrt_backend_device *device, pdrt_backend_kernel *kernel) {
  gpu_variants_release(device, &kernel->variants);
  gpu_code_destroy(device->host, &kernel->code);
  device->host->free(kernel);
}

static uint8_t affordable_width(const gpu_code *code, uint8_t width) {
  while (width > 1 && width * code->cost > BATCH_BUDGET) width /= 2;
  return width;
}

static bool is_contiguous(const gpu_code *code, const pdrt_ir_launch *launch) {
  for (uint32_t i = 0; i < code->operand_count; i++) {
    if (code->batched_slots >> i & 1 && launch->operands[i].column_stride != 1) return false;
  }
  return true;
}

static bool is_wide(const gpu_code *code, const pdrt_ir_launch *launch) {
  if (code->has_random && launch->rows > 1 && launch->columns % GPU_PACK) return false;
  for (uint32_t i = 0; i < code->operand_count; i++) {
    if (!(code->batched_slots >> i & 1)) continue;
    const pdrt_ir_operand *operand = &launch->operands[i];
    size_t element_bytes = pdrt_type_size(code->operand_types[i]);
    bool has_rows = launch->rows > 1 || code->indexed_slots >> i & 1;
    uint64_t row_bytes = has_rows ? (uint64_t)operand->row_stride * element_bytes : 0;
    if (!gpu_is_pack_aligned((uintptr_t)operand->address | row_bytes, element_bytes)) return false;
  }
  return is_contiguous(code, launch);
}

/* Lays threads over rows and batches. A block spans several rows where it can, so that fewer of its
 * threads fall past the end of one. */
static void cover(launch_plan *plan, uint64_t rows, uint64_t batches) {
  uint64_t most_lanes = rows >= 4 ? GPU_THREADS / 4 : GPU_THREADS;
  uint64_t lanes = 1;
  while (lanes < batches && lanes < most_lanes) {
    lanes *= 2;
    plan->lane_bits++;
  }
  plan->launch =
      (vendor_launch){gpu_blocks_for(batches, lanes, GPU_MAX_BLOCKS_X),
                      gpu_blocks_for(rows * lanes, GPU_THREADS, GPU_MAX_BLOCKS_Y), GPU_THREADS};
}

static launch_plan plan_elements(const gpu_code *code, const pdrt_ir_launch *launch) {
  launch_plan plan = {{GPU_ELEMENTS, affordable_width(code, GPU_PACK)}};
  plan.schedule.contiguous = plan.schedule.width == GPU_PACK && is_wide(code, launch);
  cover(&plan, launch->rows,
        code->has_inner ? gpu_divide_up(launch->columns, plan.schedule.width) : 1);
  if (code->first_count >= 0) {
    vendor_launch *grid = &plan.launch;
    grid->blocks_x = gpu_blocks_for(grid->blocks_x, 1, FULL_DEVICE_BLOCKS);
    grid->blocks_y = gpu_blocks_for(grid->blocks_y, 1, FULL_DEVICE_BLOCKS / grid->blocks_x);
  }
  return plan;
}

/* The batch that would keep a whole row in a warp's registers, or 0. Only a second pass gains. */
static uint8_t held_width(const gpu_code *code, uint64_t columns) {
  uint64_t width = gpu_divide_up(columns, GPU_LANES * WIDEST_BATCH) * WIDEST_BATCH;
  bool fits = width <= WIDEST_HELD_BATCH && width * code->cost <= HELD_BUDGET;
  return fits && code->passes + code->has_inner_sinks > 1 ? (uint8_t)width : 0;
}

static launch_plan plan_rows(const gpu_code *code, const pdrt_ir_launch *launch) {
  launch_plan plan = {
      {GPU_ROW_WARP, affordable_width(code, WIDEST_BATCH), is_contiguous(code, launch)}};
  uint32_t threads = GPU_THREADS, rows_per_block = GPU_THREADS / GPU_LANES;
  if (launch->columns <= GPU_LANES && !code->has_chunk_sum) {
    plan.schedule = (gpu_schedule){GPU_ROW_THREAD, affordable_width(code, GPU_PACK)};
    rows_per_block = GPU_THREADS;
  } else if (launch->columns > GPU_CHUNK) {
    plan.schedule.layout = GPU_ROW_BLOCK;
    rows_per_block = 1;
    threads = GPU_MOST_THREADS;
    while (threads / 2 / GPU_LANES >= gpu_divide_up(launch->columns, GPU_CHUNK)) threads /= 2;
  } else if (held_width(code, launch->columns)) {
    plan.schedule.width = held_width(code, launch->columns);
    plan.schedule.holds_row = true;
  }
  plan.launch =
      (vendor_launch){gpu_blocks_for(launch->rows, rows_per_block, GPU_MAX_BLOCKS_X), 1, threads};
  return plan;
}

/* The host cannot read the offsets. So where there may be both short and long segments, there is a
 * launch for each kind, which passes over the other. Returns the number of plans. */
static size_t plan_segments(const gpu_code *code, const pdrt_ir_launch *launch,
                            launch_plan plans[2]) {
  uint64_t count = launch->segment_count, shortest = 0, longest = launch->rows;
  if (!count) return 0;
  if (!launch->segment_offsets) {
    uint64_t before_last = (count - 1) * launch->segment_rows;
    shortest = longest = before_last < launch->rows ? launch->rows - before_last : 0;
    if (count > 1 && launch->segment_rows < shortest) shortest = launch->segment_rows;
    if (count > 1 && launch->segment_rows > longest) longest = launch->segment_rows;
  }
  size_t planned = 0;
  if (shortest <= GPU_LANES && !code->has_chunk_sum) {
    plans[planned] = (launch_plan){{GPU_SEGMENT_THREAD, affordable_width(code, GPU_PACK)}};
    cover(&plans[planned++], count, launch->columns);
  }
  if (longest > GPU_LANES || code->has_chunk_sum) {
    uint32_t blocks_y = gpu_blocks_for(count, 1, FULL_DEVICE_BLOCKS);
    uint64_t most_x = gpu_divide_up(2 * FULL_DEVICE_BLOCKS, blocks_y);
    plans[planned++] = (launch_plan){
        {GPU_SEGMENT_TILE, affordable_width(code, WIDEST_BATCH)},
        {gpu_blocks_for(launch->columns, GPU_TILE_COLUMNS, most_x), blocks_y, GPU_THREADS}};
  }
  return planned;
}

static void print_variant(gpu_text *text, const void *code, uint32_t key) {
  gpu_schedule schedule;
  memcpy(&schedule, &key, sizeof schedule);
  gpu_print_kernel(text, code, schedule);
}

static pdrt_status run_plan(pdrt_backend_device *device, pdrt_backend_stream *stream,
                            const gpu_code *code, const pdrt_ir_launch *launch,
                            const launch_plan *plan) {
  struct {
    gpu_grid grid;
    char rest[PDRT_IR_MAX_OPERANDS * sizeof(gpu_operand) + PDRT_IR_MAX_SCALARS * sizeof(uint64_t)];
  } parameters;
  parameters.grid = (gpu_grid){.rows = (int64_t)launch->rows,
                               .columns = (int64_t)launch->columns,
                               .segment_count = (int64_t)launch->segment_count,
                               .segment_rows = (int64_t)launch->segment_rows,
                               .segment_offsets = launch->segment_offsets,
                               .fault = launch->fault,
                               .lane_bits = plan->lane_bits};
  size_t operand_bytes = code->operand_count * sizeof(gpu_operand);
  size_t scalar_bytes = code->scalar_count * sizeof(uint64_t);
  if (operand_bytes) memcpy(parameters.rest, launch->operands, operand_bytes);
  if (scalar_bytes) memcpy(parameters.rest + operand_bytes, launch->scalars, scalar_bytes);
  vendor_launch whole = plan->launch;
  whole.parameters = &parameters;
  whole.parameter_bytes = sizeof parameters.grid + operand_bytes + scalar_bytes;
  return gpu_launch(device, stream, plan->function, &whole);
}

/* The printed tree has three levels. */
static pdrt_status check_length(pdrt_backend_device *device, const gpu_code *code,
                                const pdrt_ir_launch *launch) {
  const uint64_t most = (uint64_t)GPU_CHUNK * GPU_CHUNK * GPU_CHUNK;
  uint64_t length = code->has_segments ? launch->rows : launch->columns;
  if (!code->passes || length <= most) return PDRT_OK;
  return device->host->fail(PDRT_LIMIT_EXCEEDED,
                            "%s reduces up to %" PRIu64 " values in one launch, not %" PRIu64,
                            vendor_backend_name, most, length);
}

pdrt_status gpu_kernel_launch(pdrt_backend_device *device, pdrt_backend_stream *stream,
                              pdrt_backend_kernel *kernel, const pdrt_ir_launch *launch) {
  const gpu_code *code = &kernel->code;
  PDRT_TRY(check_length(device, code, launch));
  launch_plan plans[2];
  size_t count = 1;
  if (code->has_segments) {
    count = plan_segments(code, launch, plans);
  } else {
    plans[0] = code->shares_rows ? plan_rows(code, launch) : plan_elements(code, launch);
  }
  for (size_t i = 0; i < count; i++) {
    uint32_t key;
    memcpy(&key, &plans[i].schedule, sizeof key);
    PDRT_TRY(
        gpu_variants_find(device, &kernel->variants, key, print_variant, code, &plans[i].function));
  }
  for (size_t i = 0; i < count; i++) PDRT_TRY(run_plan(device, stream, code, launch, &plans[i]));
  return PDRT_OK;
}
