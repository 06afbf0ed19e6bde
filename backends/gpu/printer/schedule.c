/* The loops around a batch, and the tree that ir.h fixes for sums. */
#include "gpu/kernels/parameters.h"
#include "gpu/printer/printer.h"

_Static_assert(GPU_LANES == PDRT_IR_SUM_LANES && GPU_CHUNK == PDRT_IR_SUM_CHUNK,
               "the kernels' sum tree is that of the IR");

static void put(gpu_printer *printer, const char *text) {
  gpu_print(printer->text, "%s", text);
}

/* Prints the values outside the innermost loop that have this level and stage. */
static void print_outer_values(gpu_printer *printer, pdrt_ir_level level, uint32_t stage) {
  for (uint32_t i = 0; i < printer->code->instruction_count; i++) {
    const gpu_instruction *instruction = &printer->code->instructions[i];
    if (instruction->ir.level != level || instruction->stage != stage || gpu_is_sink(instruction) ||
        gpu_is_reduction(instruction)) {
      continue;
    }
    gpu_print_index_check(printer, i, "");
    gpu_print_about(printer, i, "const $t $v = $e;\n");
  }
}

/* The thread for which `member` is 0 makes the stores per row. */
static void print_row_sinks(gpu_printer *printer, const char *barrier, const char *member) {
  bool any = false;
  for (uint32_t i = 0; i < printer->code->instruction_count; i++) {
    const gpu_instruction *instruction = &printer->code->instructions[i];
    if (!gpu_is_sink(instruction) || instruction->inner) continue;
    if (!any) gpu_print(printer->text, "%sif (%s == 0) {\n", barrier, member);
    any = true;
    gpu_print_about(printer, i, "$e;\n");
  }
  if (any) put(printer, "}\n");
}

static void print_elements(gpu_printer *printer) {
  int count = printer->code->first_count;
  if (count >= 0) {
    gpu_print_about(printer, count, "__shared__ u32 bins[BINS];\nclear_bins($o, bins);\n");
  }
  put(printer,
      "SELDOM_REPEATED for (i64 row = first_row(g); row < g.rows; row += row_step(g)) {\n");
  print_outer_values(printer, PDRT_IR_PER_ROW, 0);
  if (gpu_begin_pass(printer, 1)) {
    put(printer,
        "const i64 end = g.columns;\n"
        "const int step = CONTIGUOUS ? 1 : 1 << g.lane_bits;\n"
        "SELDOM_REPEATED for (i64 first = first_column(g, WIDTH, CONTIGUOUS); first < end;"
        " first += column_step(g, WIDTH)) {\n");
    gpu_print_batch(printer);
    put(printer, "}\n");
  }
  print_row_sinks(printer, "", "first_column(g, WIDTH, CONTIGUOUS)");
  put(printer, "}\n");
  if (count >= 0) gpu_print_about(printer, count, "flush_bins($o, bins);\n");
}

/* Prints `pattern` for each reduction of the pass. */
static void print_reductions(gpu_printer *printer, const char *pattern) {
  for (uint32_t i = 0; i < printer->code->instruction_count; i++) {
    if (printer->in_pass[i] && gpu_is_reduction(&printer->code->instructions[i])) {
      gpu_print_about(printer, i, pattern);
    }
  }
}

/* Prints the loop of one thread over `first`, `first + step` and so on, before `end`. */
static void print_sweep(gpu_printer *printer, const char *first, const char *step,
                        const char *end) {
  gpu_print(printer->text, "{\nconst i64 end = %s;\nconst int step = %s;\n", end, step);
  if (printer->schedule.holds_row) {
    gpu_print(printer->text, "const i64 first = %s;\n{\n", first);
  } else {
    gpu_print(printer->text, "for (i64 first = %s; first < end; first += WIDTH * step) {\n", first);
  }
  gpu_print_batch(printer);
  put(printer, "}\n}\n");
}

/* The levels of the tree: what is being added. */
typedef enum tree_tier { VALUES, CHUNKS, GROUPS } tree_tier;

/* Folds the lanes that the pattern `source` names into each reduction's value. */
static void print_folds(gpu_printer *printer, tree_tier tier, const char *source) {
  static const char *const few_enough_to_go_in_order[] = {
      [VALUES] = "length <= GPU_LANES",
      [CHUNKS] = "length <= GPU_LANES * GPU_CHUNK",
      [GROUPS] = "length <= GPU_LANES * GROUP"};
  for (uint32_t i = 0; i < printer->code->instruction_count; i++) {
    const gpu_instruction *instruction = &printer->code->instructions[i];
    if (!printer->in_pass[i] || !gpu_is_reduction(instruction)) continue;
    const pdrt_ir_instruction *ir = &instruction->ir;
    bool is_sum = ir->opcode == PDRT_IR_ROW_SUM || ir->opcode == PDRT_IR_SEGMENT_SUM;
    bool is_chunk = tier == VALUES && ir->flags & PDRT_IR_CHUNK;
    bool has_order = is_sum && pdrt_type_is_float(ir->type) && !is_chunk;
    gpu_print_about(printer, i, "$v = $r_fold(");
    gpu_print_about(printer, i, source);
    gpu_print(printer->text, ", %s);\n", has_order ? few_enough_to_go_in_order[tier] : "0");
  }
}

/* The whole tree, for up to GPU_CHUNK groups of GPU_CHUNK chunks. At each tier, sum number n joins
 * the lane of the thread whose LANE is n modulo 32. */
static void print_tree(gpu_printer *printer) {
  bool is_tile = printer->schedule.layout == GPU_SEGMENT_TILE;
  print_reductions(printer, "$w $v = 0, groups$i = $r_start();\n");
  put(printer, "for (i64 group = 0; group < length; group += GROUP) {\n");
  print_reductions(printer, "$w chunks$i = $r_start();\n");
  gpu_print(printer->text,
            "for (i64 chunk = group%s; chunk < lesser(length, group + GROUP);"
            " chunk += %sGPU_CHUNK) {\n",
            is_tile ? "" : " + WARP * GPU_CHUNK", is_tile ? "" : "WARPS * ");
  print_reductions(printer, "$w lane$i = $r_start();\n");
  if (is_tile) {
    print_sweep(printer, "begin + chunk + threadIdx.x / GPU_TILE_COLUMNS", "GPU_LANES",
                "column < g.columns ? begin + lesser(length, chunk + GPU_CHUNK) : 0");
  } else {
    print_sweep(printer, "chunk + LANE", "GPU_LANES", "lesser(length, chunk + GPU_CHUNK)");
  }
  print_folds(printer, VALUES, is_tile ? "$r_transpose(lane$i)" : "lane$i");
  put(printer, "if (LANE == chunk / GPU_CHUNK % GPU_LANES) {\n");
  print_reductions(printer, "chunks$i = $r_join(chunks$i, $v);\n");
  put(printer, "}\n}\nif (length <= GPU_CHUNK) break;\n");
  print_folds(printer, CHUNKS, is_tile ? "chunks$i" : "$r_gather(chunks$i)");
  put(printer, "if (LANE == group / GROUP % GPU_LANES) {\n");
  print_reductions(printer, "groups$i = $r_join(groups$i, $v);\n");
  put(printer, "}\n}\nif (length > GROUP) {\n");
  print_folds(printer, GROUPS, "groups$i");
  put(printer, "}\n");
}

/* The threads that take one row. */
typedef struct row_team {
  const char *first_row, *row_step;
  const char *member, *size; /* this thread's number among them, and their count */
  const char *barrier;
} row_team;

static const row_team row_teams[] = {
    [GPU_ROW_THREAD] = {"(i64)blockIdx.x * GPU_THREADS + threadIdx.x",
                        "(i64)gridDim.x * GPU_THREADS", "0", "1", ""},
    [GPU_ROW_WARP] = {"(i64)blockIdx.x * WARPS + WARP", "(i64)gridDim.x * WARPS", "LANE",
                      "GPU_LANES", "warp_barrier();\n"},
    [GPU_ROW_BLOCK] = {"blockIdx.x", "gridDim.x", "threadIdx.x", "blockDim.x",
                       "__syncthreads();\n"},
};

static void print_row_reductions(gpu_printer *printer, const row_team *team) {
  if (printer->schedule.layout == GPU_ROW_BLOCK) {
    print_tree(printer);
    return;
  }
  print_reductions(printer, "$w $v, lane$i = $r_start();\n");
  print_sweep(printer, team->member, team->size, "length");
  if (printer->schedule.layout == GPU_ROW_WARP) {
    print_folds(printer, VALUES, "lane$i");
  } else {
    print_reductions(printer, "$v = lane$i;\n");
  }
}

static void print_rows(gpu_printer *printer) {
  const gpu_code *code = printer->code;
  const row_team *team = &row_teams[printer->schedule.layout];
  gpu_print(printer->text,
            "const i64 length = g.columns;\n"
            "for (i64 row = %s; row < g.rows; row += %s) {\n",
            team->first_row, team->row_step);
  for (uint32_t i = 0; printer->schedule.holds_row && i < code->instruction_count; i++) {
    if (code->instructions[i].inner && !gpu_is_sink(&code->instructions[i])) {
      gpu_print_about(printer, i, "$t v$i[WIDTH];\n");
    }
  }
  print_outer_values(printer, PDRT_IR_PER_ROW, 0);
  for (uint32_t pass = 1; pass <= code->passes; pass++) {
    gpu_begin_pass(printer, pass);
    print_row_reductions(printer, team);
    print_outer_values(printer, PDRT_IR_PER_ROW, pass);
  }
  if (gpu_begin_pass(printer, code->passes + 1)) {
    print_sweep(printer, team->member, team->size, "length");
  }
  print_row_sinks(printer, team->barrier, team->member);
  put(printer, "}\n");
}

static void open_segment_loop(gpu_printer *printer, const char *first, const char *step) {
  gpu_print(printer->text,
            "for (i64 segment = %s; segment < g.segment_count; segment += %s) {\n"
            "const i64 begin = segment_start(g, segment);\n"
            "const i64 length = segment_start(g, segment + 1) - begin;\n",
            first, step);
  gpu_begin_pass(printer, 1);
}

static void print_short_segments(gpu_printer *printer) {
  open_segment_loop(printer, "first_row(g)", "row_step(g)");
  put(printer,
      "if (length > GPU_LANES) continue;\n"
      "for (i64 column = first_column(g, 1, 0); column < g.columns;"
      " column += column_step(g, 1)) {\n");
  print_reductions(printer, "$w lane$i = $r_start();\n");
  print_sweep(printer, "begin", "1", "begin + length");
  print_reductions(printer, "store_$m($o, segment, column, length ? lane$i : 0);\n");
  put(printer, "}\n}\n");
}

static void print_long_segments(gpu_printer *printer) {
  open_segment_loop(printer, "blockIdx.y", "gridDim.y");
  if (!printer->code->has_chunk_sum) put(printer, "if (length <= GPU_LANES) continue;\n");
  put(printer,
      "for (i64 tile = (i64)blockIdx.x * GPU_TILE_COLUMNS; tile < g.columns;"
      " tile += (i64)gridDim.x * GPU_TILE_COLUMNS) {\n"
      "const i64 column = tile + threadIdx.x % GPU_TILE_COLUMNS;\n");
  print_tree(printer);
  put(printer, "if (LANE == 0 && tile + WARP < g.columns) {\n");
  print_reductions(printer, "store_$m($o, segment, tile + WARP, $v);\n");
  put(printer, "}\n}\n}\n");
}

static void print_heading(gpu_printer *printer) {
  const gpu_code *code = printer->code;
  gpu_print(printer->text,
            "extern \"C\" __global__ void __launch_bounds__(%d) pdrt_kernel(gpu_grid g",
            printer->schedule.layout == GPU_ROW_BLOCK ? GPU_MOST_THREADS : GPU_THREADS);
  for (uint32_t i = 0; i < code->operand_count; i++) {
    gpu_print(printer->text, ", gpu_operand o%u", i);
  }
  for (uint32_t i = 0; i < code->scalar_count; i++) gpu_print(printer->text, ", u64 s%u", i);
  gpu_print(printer->text, ") {\nenum { WIDTH = %d, CONTIGUOUS = %d };\nu64 fault = NO_FAULT;\n",
            printer->schedule.width, printer->schedule.contiguous);
  for (uint32_t i = 0; printer->schedule.contiguous && i < code->operand_count; i++) {
    if (code->batched_slots >> i & 1) gpu_print(printer->text, "o%u.column_stride = 1;\n", i);
  }
}

void gpu_print_kernel(gpu_text *text, const gpu_code *code, gpu_schedule schedule) {
  gpu_printer printer = {text, code, schedule};
  print_heading(&printer);
  print_outer_values(&printer, PDRT_IR_PER_LAUNCH, 0);
  switch (schedule.layout) {
    case GPU_ELEMENTS:
      print_elements(&printer);
      break;
    case GPU_SEGMENT_THREAD:
      print_short_segments(&printer);
      break;
    case GPU_SEGMENT_TILE:
      print_long_segments(&printer);
      break;
    default:
      print_rows(&printer);
  }
  put(&printer, "report_fault(g.fault, fault);\n}\n");
}
