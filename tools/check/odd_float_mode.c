#include "odd_float_mode.h"

#include <fenv.h>
#include <float.h>

#include "board.h"

typedef struct symptoms {
  float rounded, flushed;
} symptoms;

static symptoms on_entry;

static symptoms observe(void) {
  volatile float one = 1;
  volatile float least_normal = FLT_MIN;
  volatile symptoms seen = {one + least_normal, least_normal / 2};
  return seen;
}

void odd_float_mode_enter(void) {
  fesetround(FE_UPWARD);
  fenv_t environment;
  fegetenv(&environment);
#if defined(__x86_64__)
  environment.__mxcsr |= 1u << 15 | 1u << 6; /* flush to zero; denormals are zero */
#elif defined(__aarch64__)
  environment.__fpcr |= 1u << 24;
#endif
  fesetenv(&environment);
  on_entry = observe();
}

void odd_float_mode_leave(void) {
  symptoms now = observe();
  fesetenv(FE_DFL_ENV);
  REQUIRE(now.rounded == on_entry.rounded && now.flushed == on_entry.flushed,
          "the backend changed the calling thread's floating-point mode");
}
