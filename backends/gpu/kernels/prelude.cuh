/* What precedes every kernel, under NVRTC and hipRTC alike. It uses no system header, and keeps to
 * what C and C++ share, so that tests can compile kernels for the host. The build replaces each
 * include with the file's text. */
typedef float f32;
typedef double f64;
typedef int i32;
typedef long long i64;
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long long u64;

#define FUNCTION static __device__ __forceinline__
#define UNROLL _Pragma("unroll")

/* A warp is 32 threads here, so an AMD wavefront of 64 holds two. */
#ifdef __HIP__
#define warp_read(value, lane) __shfl(value, lane, 32)
#define warp_barrier() (__threadfence_block(), __builtin_amdgcn_wave_barrier())
/* hipRTC 5.2 rounds sqrtf wrongly, whatever the options. */
#define PDRT_MATH_SQRT_F32(x) ((f32)sqrt((f64)(x)))
#else
#define warp_read(value, lane) __shfl_sync(0xffffffffu, value, lane)
#define warp_barrier() __syncwarp()
#endif

#define uint16_t u16
#define int32_t i32
#define uint32_t u32
#define int64_t i64
#define uint64_t u64
#define PDRT_MATH_EMBEDDED
#define PDRT_MATH_FUNCTION FUNCTION
#define PDRT_MATH_UNROLL UNROLL
#include <pdrt/kernel_math.h>

#include <gpu/kernels/parameters.h>

#include <gpu/kernels/access.cuh>
#include <gpu/kernels/teams.cuh>

FUNCTION f64 sigmoid(f64 x) {
  const f64 small = exp(x < 0 ? x : -x);
  return (x < 0 ? small : 1.0) / (1.0 + small);
}

/* End of the prelude. */
