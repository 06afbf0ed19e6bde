/* Loads, stores, checked indices and counts. */

/* For each type in memory: one element at any strides, and an aligned pack of four. */
#define DEFINE_ACCESS(name, stored, type, widen, narrow)                                      \
  typedef struct __attribute__((aligned(GPU_PACK_ALIGNMENT(sizeof(stored))))) {               \
    stored item[GPU_PACK];                                                                    \
  } pack_##name;                                                                              \
  FUNCTION type load_##name(gpu_operand o, i64 row, i64 column) {                             \
    return widen(((const stored *)o.address)[row * o.row_stride + column * o.column_stride]); \
  }                                                                                           \
  FUNCTION void store_##name(gpu_operand o, i64 row, i64 column, type value) {                \
    ((stored *)o.address)[row * o.row_stride + column * o.column_stride] = narrow(value);     \
  }                                                                                           \
  FUNCTION void load_pack_##name(gpu_operand o, i64 row, i64 column, type *values) {          \
    const stored *first = (const stored *)o.address + row * o.row_stride + column;            \
    const pack_##name pack = *(const pack_##name *)first;                                     \
    UNROLL for (int j = 0; j < GPU_PACK; j++) values[j] = widen(pack.item[j]);                \
  }                                                                                           \
  FUNCTION void store_pack_##name(gpu_operand o, i64 row, i64 column, type a, type b, type c, \
                                  type d) {                                                   \
    const pack_##name pack = {{narrow(a), narrow(b), narrow(c), narrow(d)}};                  \
    *(pack_##name *)((stored *)o.address + row * o.row_stride + column) = pack;               \
  }

DEFINE_ACCESS(f32, f32, f32, (f32), (f32))
DEFINE_ACCESS(f64, f64, f64, (f64), (f64))
DEFINE_ACCESS(f16, u16, f32, pdrt_math_f32_from_f16, pdrt_math_f16_from_f32)
DEFINE_ACCESS(bf16, u16, f32, pdrt_math_f32_from_bf16, pdrt_math_bf16_from_f32)
DEFINE_ACCESS(i32, i32, i32, (i32), (i32))
DEFINE_ACCESS(i64, i64, i64, (i64), (i64))
DEFINE_ACCESS(u8, u8, i32, (i32), (u8))
DEFINE_ACCESS(bool, u8, bool, (bool), (u8))

/* Constants and scalars. */
FUNCTION f32 f32_of_bits(u64 bits) {
  return pdrt_math_f32_from_bits((u32)bits);
}

FUNCTION f64 f64_of_bits(u64 bits) {
  return pdrt_math_f64_from_bits(bits);
}

FUNCTION i32 i32_of_bits(u64 bits) {
  return (i32)(u32)bits;
}

FUNCTION i64 i64_of_bits(u64 bits) {
  return (i64)bits;
}

FUNCTION bool bool_of_bits(u64 bits) {
  return (u8)bits != 0;
}

/* Four positions from a multiple of four, with every word of each counter used. */
FUNCTION void random_pack_i32(u64 key, u64 counter, u64 position, i32 *values) {
  const pdrt_math_philox_words words = pdrt_math_philox(key, counter + position / 4);
  UNROLL for (int j = 0; j < GPU_PACK; j++) {
    values[j] = (i32)((j < 2 ? words.low : words.high) >> (j % 2 * 32));
  }
}

FUNCTION void random_pack_i64(u64 key, u64 counter, u64 position, i64 *values) {
  UNROLL for (int j = 0; j < GPU_PACK; j += 2) {
    const pdrt_math_philox_words words = pdrt_math_philox(key, counter + (position + j) / 2);
    values[j] = (i64)words.low;
    values[j + 1] = (i64)words.high;
  }
}

#define NO_FAULT (~0ull)

/* Each thread keeps its own lowest bad position, and reports it once. */
FUNCTION bool is_good_index(gpu_operand o, i64 index, u64 position, u64 *fault) {
  const bool good = index >= 0 && (u64)index < o.height;
  if (!good && position < *fault) *fault = position;
  return good;
}

/* The word is in host memory, and PCI Express can compare and swap but has no atomic minimum. */
FUNCTION void report_fault(u64 *word, u64 position) {
  if (position == NO_FAULT || !word) return;
  u64 seen = *(volatile u64 *)word;
  while (position < seen) {
    const u64 before = atomicCAS(word, seen, position);
    seen = before == seen ? position : before;
  }
}

FUNCTION void add_count(gpu_operand o, i64 index, u64 amount) {
  atomicAdd((u64 *)o.address + index * o.row_stride, amount);
}

/* A block counts the low indices in shared memory, where contention costs far less. The bins cover
 * a histogram of f64 exponents by sign. */
enum { BINS = 4608 };

FUNCTION void clear_bins(gpu_operand o, u32 *bins) {
  for (u32 bin = threadIdx.x; bin < BINS && bin < o.height; bin += GPU_THREADS) bins[bin] = 0;
  __syncthreads();
}

FUNCTION void count_in_bins(gpu_operand o, i64 index, u32 *bins) {
  if (index < BINS) {
    atomicAdd(&bins[index], 1u);
  } else {
    add_count(o, index, 1);
  }
}

FUNCTION void flush_bins(gpu_operand o, const u32 *bins) {
  __syncthreads();
  for (u32 bin = threadIdx.x; bin < BINS && bin < o.height; bin += GPU_THREADS) {
    if (bins[bin]) add_count(o, bin, bins[bin]);
  }
}
