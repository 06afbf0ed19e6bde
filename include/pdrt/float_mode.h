/* Results are defined for the default floating-point mode: round to nearest even, keep subnormals,
 * trap nothing. A host may have set another, so code that computes does it between these two calls,
 * on each thread that it uses. Where the mode is the default already, they only read it.
 *
 * Compilers keep memory accesses and calls between the two, but may move arithmetic on local
 * variables: pass inputs and results through memory or a function that is not inlined. */
#ifndef PDRT_FLOAT_MODE_H
#define PDRT_FLOAT_MODE_H

#include <pdrt/api.h>

#if defined(__x86_64__)

typedef struct pdrt_float_mode {
  uint32_t sse; /* MXCSR */
  uint16_t x87; /* the C library takes its rounding from here when it parses and prints */
} pdrt_float_mode;

static inline pdrt_float_mode pdrt_float_mode_default(void) {
  pdrt_float_mode mode = {0x1f80, 0x037f};
  return mode;
}

static inline bool pdrt_float_mode_is_default(pdrt_float_mode mode) {
  const uint32_t raised_exceptions = 0x3f;
  pdrt_float_mode usual = pdrt_float_mode_default();
  return (mode.sse & ~raised_exceptions) == usual.sse && mode.x87 == usual.x87;
}

static inline pdrt_float_mode pdrt_float_mode_get(void) {
  uint32_t sse;
  uint16_t x87;
  __asm__ volatile("stmxcsr %0; fnstcw %1" : "=m"(sse), "=m"(x87) : : "memory");
  pdrt_float_mode mode = {sse, x87};
  return mode;
}

static inline void pdrt_float_mode_set(pdrt_float_mode mode) {
  /* An x87 exception left raised would trap as soon as the host's control word unmasks it. */
  const uint16_t masks = 0x3f;
  if ((mode.x87 & masks) != masks) __asm__ volatile("fnclex");
  __asm__ volatile("ldmxcsr %0; fldcw %1" : : "m"(mode.sse), "m"(mode.x87) : "memory");
}

#elif defined(__aarch64__)

typedef struct pdrt_float_mode {
  uint64_t control; /* FPCR */
} pdrt_float_mode;

static inline pdrt_float_mode pdrt_float_mode_default(void) {
  pdrt_float_mode mode = {0};
  return mode;
}

static inline bool pdrt_float_mode_is_default(pdrt_float_mode mode) {
  return mode.control == 0;
}

static inline pdrt_float_mode pdrt_float_mode_get(void) {
  pdrt_float_mode mode;
  __asm__ volatile("mrs %0, fpcr" : "=r"(mode.control) : : "memory");
  return mode;
}

static inline void pdrt_float_mode_set(pdrt_float_mode mode) {
  __asm__ volatile("msr fpcr, %0" : : "r"(mode.control) : "memory");
}

#else

#include <fenv.h>

/* C cannot tell whether an environment is the default, so here it is set every time. */
typedef struct pdrt_float_mode {
  bool saved;
  fenv_t environment;
} pdrt_float_mode;

static inline pdrt_float_mode pdrt_float_mode_default(void) {
  pdrt_float_mode mode = {false};
  return mode;
}

static inline bool pdrt_float_mode_is_default(pdrt_float_mode mode) {
  return !mode.saved;
}

static inline pdrt_float_mode pdrt_float_mode_get(void) {
  pdrt_float_mode mode = {true};
  fegetenv(&mode.environment);
  return mode;
}

static inline void pdrt_float_mode_set(pdrt_float_mode mode) {
  fesetenv(mode.saved ? &mode.environment : FE_DFL_ENV);
}

#endif

/* Puts the calling thread in the default mode, and returns the mode to give to the next call. */
static inline pdrt_float_mode pdrt_float_mode_enter(void) {
  pdrt_float_mode host = pdrt_float_mode_get();
  if (!pdrt_float_mode_is_default(host)) pdrt_float_mode_set(pdrt_float_mode_default());
  return host;
}

static inline void pdrt_float_mode_leave(pdrt_float_mode host) {
  if (!pdrt_float_mode_is_default(host)) pdrt_float_mode_set(host);
}

#endif
