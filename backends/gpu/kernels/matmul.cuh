/* The matrix product. The host puts before it the types `real` and `real_pack`, `real_fma`, and the
 * constants TILE, A_TRANSPOSED and B_TRANSPOSED.
 *
 * A block of 16 by 16 threads makes a TILE by TILE part of c, each thread holding SPAN by SPAN
 * chains in registers. Slices of a and b, DEPTH deep, go through two buffers of shared memory: the
 * next slices are on their way from device memory while the present ones are multiplied. */
enum {
  SIDE = 16,
  SPAN = TILE / SIDE,
  RUN = SPAN < 4 ? SPAN : 4,             /* a thread's rows and columns come in runs this long */
  DEPTH = GPU_THREADS * GPU_PACK / TILE, /* so that each thread moves one pack of each slice */
  PITCH = TILE + 4                       /* which spreads a column over the memory banks */
};

/* The pack of a slice that this thread moves: where it is in the slice, and which way it runs. */
typedef struct share {
  int across, deep;
  bool runs_deep;
} share;

FUNCTION share share_of(bool runs_deep) {
  const int packs = (runs_deep ? (int)DEPTH : (int)TILE) / GPU_PACK;
  const int line = threadIdx.x / packs, along = threadIdx.x % packs * GPU_PACK;
  const share result = {runs_deep ? line : along, runs_deep ? along : line, runs_deep};
  return result;
}

/* What lies outside the matrix reads as `outside`. */
FUNCTION real_pack fetch(gpu_matrix matrix, i64 item, share mine, i64 corner, i64 extent, i64 depth,
                         i64 k, real outside) {
  const i64 across = corner + mine.across, deep = depth + mine.deep;
  const i64 line = mine.runs_deep ? across : deep, along = mine.runs_deep ? deep : across;
  const bool line_exists = line < (mine.runs_deep ? extent : k);
  const i64 left = line_exists ? (mine.runs_deep ? k : extent) - along : 0;
  const real *first =
      (const real *)matrix.address + item * matrix.batch_stride + line * matrix.row_stride + along;
  if (matrix.wide && left >= GPU_PACK) return *(const real_pack *)first;
  real_pack pack;
  UNROLL for (int j = 0; j < GPU_PACK; j++) pack.item[j] = j < left ? first[j] : outside;
  return pack;
}

FUNCTION void place(real (*slice)[PITCH], share mine, real_pack pack) {
  UNROLL for (int j = 0; j < GPU_PACK; j++) {
    slice[mine.deep + (mine.runs_deep ? j : 0)][mine.across + (mine.runs_deep ? 0 : j)] =
        pack.item[j];
  }
}

/* Where in the tile the thread at `position` along a side has its row or column number `i`. */
FUNCTION int in_tile(int position, int i) {
  return (i / RUN * SIDE + position) * RUN + i % RUN;
}

FUNCTION void multiply(real (*a)[PITCH], real (*b)[PITCH], real (*chains)[SPAN]) {
  const int down = threadIdx.x / SIDE, across = threadIdx.x % SIDE;
  UNROLL for (int deep = 0; deep < DEPTH; deep++) {
    real from_a[SPAN], from_b[SPAN];
    UNROLL for (int i = 0; i < SPAN; i++) {
      from_a[i] = a[deep][in_tile(down, i)];
      from_b[i] = b[deep][in_tile(across, i)];
    }
    UNROLL for (int i = 0; i < SPAN; i++) {
      UNROLL for (int j = 0; j < SPAN; j++) {
        chains[i][j] = real_fma(from_a[i], from_b[j], chains[i][j]);
      }
    }
  }
}

FUNCTION void finish(gpu_product p, i64 item, i64 top, i64 left, real (*chains)[SPAN]) {
  const real alpha = (real)p.alpha, beta = (real)p.beta;
  UNROLL for (int i = 0; i < SPAN; i++) {
    const i64 row = top + in_tile(threadIdx.x / SIDE, i);
    real *line = (real *)p.c.address + item * p.c.batch_stride + row * p.c.row_stride;
    UNROLL for (int j = 0; j < SPAN; j++) {
      const i64 column = left + in_tile(threadIdx.x % SIDE, j);
      if (row < p.m && column < p.n) {
        line[column] = real_fma(alpha, chains[i][j], beta == 0 ? (real)0 : beta * line[column]);
      }
    }
  }
}

/* Past the end of k, a reads as -0 and b as +0. Adding their product, -0, changes no chain, not
 * even one that is a zero of either sign. */
FUNCTION void make_tile(gpu_product p, i64 item, i64 top, i64 left) {
  __shared__ real a[2][DEPTH][PITCH] __attribute__((aligned(16)));
  __shared__ real b[2][DEPTH][PITCH] __attribute__((aligned(16)));
  const share of_a = share_of(!A_TRANSPOSED), of_b = share_of(B_TRANSPOSED);
  real chains[SPAN][SPAN] = {{0}};
  int ready = 1;
  for (i64 depth = 0; depth < p.k + DEPTH; depth += DEPTH, ready ^= 1) {
    const real_pack next_a = fetch(p.a, item, of_a, top, p.m, depth, p.k, (real)-0.0);
    const real_pack next_b = fetch(p.b, item, of_b, left, p.n, depth, p.k, (real)0.0);
    if (depth) multiply(a[ready], b[ready], chains);
    place(a[ready ^ 1], of_a, next_a);
    place(b[ready ^ 1], of_b, next_b);
    __syncthreads();
  }
  finish(p, item, top, left, chains);
}

extern "C" __global__ void __launch_bounds__(GPU_THREADS, 2) pdrt_kernel(gpu_product p) {
  const i64 tiles_across = (p.n + TILE - 1) / TILE;
  const i64 tiles = (p.m + TILE - 1) / TILE * tiles_across;
  for (i64 item = blockIdx.y; item < p.batch; item += gridDim.y) {
    for (i64 tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
      make_tile(p, item, tile / tiles_across * TILE, tile % tiles_across * TILE);
    }
  }
}
