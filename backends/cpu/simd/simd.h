/* SIMD vectors for the instruction set that the file is compiled for: AVX-512, AVX2, or 16 bytes
 * on any other little-endian processor. Every function gives the same bits on all of them.
 *
 * A vector has SIMD_BYTES bytes: SIMD_LANES32 lanes in simd_f32, simd_i32 and simd_u32, and
 * SIMD_LANES64 in simd_f64, simd_i64 and simd_u64. simd_u16 and simd_u8 have SIMD_LANES32 lanes,
 * and simd_bytes has SIMD_BYTES.
 * C's operators work on them, x[i] is a lane, and a cast keeps the bits. Arithmetic that may wrap
 * belongs on the unsigned types.
 *
 * Every name below starts with simd_. F is f32 or f64, I is i32 or i64, N is any of the four, and M
 * is mask32 or mask64.
 *
 *   spread_N(x), iota_I()
 *   load_T(address), store_T(address, x)          T is N, u16 or u8; any alignment
 *   load_part_T(address, count)                   the other lanes are 0, and their memory untouched
 *   store_part_T(address, x, count)               count is from 0 to all the lanes
 *   stream(address, x), stream_fence()            a store of a simd_u32 past the cache, aligned to
 *                                                 SIMD_BYTES; fence before another thread reads
 *
 *   less_N, less_equal_N, equal_N, not_equal_N    give a mask; masks combine with &, | and ^
 *   select_N(mask, a, b), not_M, any_M            any_M is expected to be false
 *   bits_M(mask), first_M(count)                  a bit for each lane; the first lanes set
 *   ones_M(mask)                                  integer lanes of 1 or 0
 *   unordered_F(a, b)                             integer lanes of -1 where either is NaN, else 0
 *   lesser_I, greater_I, lesser_bytes, greater_bytes
 *
 *   fma_F, sqrt_F, abs_F, floor_F, ceil_F, round_F, trunc_F
 *   f32_from_i32, f64_from_i64, i32_from_u8
 *   bytes_from_i32(vectors)                       the low bytes of four vectors
 *   the functions of kernel_math.h, such as exp_f32 and f16_from_f32, but for random_I
 *   random_block and random_words, in random.h
 *   the f64 forms of the math opcodes, which need math_f64.h
 *
 * A conversion to wider lanes takes (x, half), where half is 0 for the first lanes and 1 for the
 * rest: f64_from_f32, f64_from_i32, i64_from_f32, i64_from_i32, mask64_from_mask32. One to
 * narrower lanes takes (low, high): f32_from_f64, f32_from_i64, i32_from_f64, i32_from_i64,
 * mask32_from_mask64, and round_f16 and round_bf16 of f64 and i64. */
#ifndef PDRT_CPU_SIMD_SIMD_H
#define PDRT_CPU_SIMD_SIMD_H

#include "simd/convert.h"
#include "simd/primitives.h"
#include "simd/random.h"

#endif
