/* What CUDA's language adds to C, as far as the tested kernels use it. The stand-in's build of each
 * kernel begins with this. It includes no system header, which would double the time to compile. */
#include "machine.h"

static standin_machine machine;

#define threadIdx (machine.thread)
#define blockIdx (machine.block)
#define blockDim (machine.block_size)
#define gridDim (machine.grid_size)

#define bool _Bool
#define __global__ static
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(...)

/* One block runs at a time, and its threads take turns. */
#define __shared__ static
#define __syncthreads() machine.block_barrier()
#define __syncwarp() machine.warp_exchange(0, 0)
#define __shfl_sync(mask, value, lane)                          \
  ({                                                            \
    union {                                                     \
      unsigned long long bits;                                  \
      __typeof__((value) + 0) typed;                            \
    } shuffled = {0};                                           \
    shuffled.typed = (value);                                   \
    shuffled.bits = machine.warp_exchange(shuffled.bits, lane); \
    shuffled.typed;                                             \
  })
#define atomicAdd(address, amount) __atomic_fetch_add(address, amount, __ATOMIC_RELAXED)
#define atomicCAS(address, expected, desired) \
  __sync_val_compare_and_swap(address, expected, desired)

float fmaf(float, float, float), fmodf(float, float);
float sqrtf(float), floorf(float), ceilf(float), rintf(float), truncf(float);
double fma(double, double, double), fmod(double, double), atan2(double, double),
    pow(double, double);
double sqrt(double), floor(double), ceil(double), rint(double), trunc(double);
double exp(double), expm1(double), log(double), log1p(double), log2(double), log10(double);
double sin(double), cos(double), tan(double), tanh(double), erf(double);
