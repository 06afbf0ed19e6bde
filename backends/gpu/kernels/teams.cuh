/* Where a thread works, and how the threads of a team combine their lanes. */

#define LANE ((int)(threadIdx.x % GPU_LANES))
#define WARP ((int)(threadIdx.x / GPU_LANES))
#define WARPS ((int)(blockDim.x / GPU_LANES))

/* The values whose chunk sums make one chunk. */
#define GROUP ((i64)GPU_CHUNK * GPU_CHUNK)

/* Before a loop that seldom runs twice, so that registers are not spent on speeding it up. */
#define SELDOM_REPEATED _Pragma("unroll 1")

/* Over the elements of a batch. */
#define EACH UNROLL for (int j = 0; j < WIDTH; j++)

FUNCTION i64 lesser(i64 a, i64 b) {
  return a < b ? a : b;
}

/* Threads that work alone: blocks are laid over the columns in x and the rows in y. */
FUNCTION i64 first_row(gpu_grid g) {
  return (i64)blockIdx.y * (GPU_THREADS >> g.lane_bits) + (threadIdx.x >> g.lane_bits);
}

FUNCTION i64 row_step(gpu_grid g) {
  return (i64)gridDim.y * (GPU_THREADS >> g.lane_bits);
}

/* A thread's own elements are neighbours where it moves packs. Otherwise neighbouring threads' are.
 */
FUNCTION i64 first_column(gpu_grid g, int width, bool in_packs) {
  const int lane = threadIdx.x & ((1 << g.lane_bits) - 1);
  return ((i64)blockIdx.x * width << g.lane_bits) + (in_packs ? lane * width : lane);
}

FUNCTION i64 column_step(gpu_grid g, int width) {
  return (i64)gridDim.x * width << g.lane_bits;
}

/* The first row of a segment, or the end of the one before. */
FUNCTION i64 segment_start(gpu_grid g, i64 segment) {
  if (g.segment_offsets) return g.segment_offsets[segment];
  return segment == g.segment_count ? g.rows : lesser(segment * g.segment_rows, g.rows);
}

/* For each reduction:
 *   start, join  Its neutral value and its operation.
 *   fold         Gives all threads of a warp the result over their 32 lanes, taken from first to
 *                last or by halves. Adding commutes, so every thread gets the same bits.
 *   gather       Gives every warp all the lanes, where warp w has those equal to w modulo WARPS.
 *   transpose    Gives warp c the lanes of column c, where neighbours have neighbouring columns. */
#define DEFINE_REDUCTION(name, type, neutral, joined)                              \
  FUNCTION type name##_start(void) {                                               \
    return neutral;                                                                \
  }                                                                                \
  FUNCTION type name##_join(type a, type b) {                                      \
    return joined;                                                                 \
  }                                                                                \
  FUNCTION type name##_fold(type value, bool in_order) {                           \
    if (in_order) {                                                                \
      type total = neutral;                                                        \
      for (int lane = 0; lane < GPU_LANES; lane++) {                               \
        total = name##_join(total, warp_read(value, lane));                        \
      }                                                                            \
      return total;                                                                \
    }                                                                              \
    UNROLL for (int distance = GPU_LANES / 2; distance; distance /= 2) {           \
      value = name##_join(value, warp_read(value, LANE ^ distance));               \
    }                                                                              \
    return value;                                                                  \
  }                                                                                \
  FUNCTION type name##_gather(type value) {                                        \
    __shared__ type lanes[GPU_LANES];                                              \
    __syncthreads();                                                               \
    if (LANE % WARPS == WARP) lanes[LANE] = value;                                 \
    __syncthreads();                                                               \
    return lanes[LANE];                                                            \
  }                                                                                \
  FUNCTION type name##_transpose(type value) {                                     \
    __shared__ type lanes[GPU_TILE_COLUMNS][GPU_LANES + 4];                        \
    __syncthreads();                                                               \
    lanes[threadIdx.x % GPU_TILE_COLUMNS][threadIdx.x / GPU_TILE_COLUMNS] = value; \
    __syncthreads();                                                               \
    return lanes[WARP][LANE];                                                      \
  }

DEFINE_REDUCTION(sum_f64, f64, 0, a + b)
DEFINE_REDUCTION(sum_i64, i64, 0, (i64)((u64)a + (u64)b))
DEFINE_REDUCTION(min_f32, f32, f32_of_bits(0x7f800000u), pdrt_math_minimum_f32(a, b))
DEFINE_REDUCTION(max_f32, f32, f32_of_bits(0xff800000u), pdrt_math_maximum_f32(a, b))
DEFINE_REDUCTION(min_f64, f64, f64_of_bits(0x7ffull << 52), pdrt_math_minimum_f64(a, b))
DEFINE_REDUCTION(max_f64, f64, f64_of_bits(0xfffull << 52), pdrt_math_maximum_f64(a, b))
DEFINE_REDUCTION(min_i32, i32, i32_of_bits(0x7fffffffu), a < b ? a : b)
DEFINE_REDUCTION(max_i32, i32, i32_of_bits(0x80000000u), a > b ? a : b)
DEFINE_REDUCTION(min_i64, i64, i64_of_bits(~0ull >> 1), a < b ? a : b)
DEFINE_REDUCTION(max_i64, i64, i64_of_bits(1ull << 63), a > b ? a : b)
