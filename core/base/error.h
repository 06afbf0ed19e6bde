/* Argument checks. pdrt_fail and PDRT_TRY are in <pdrt/status.h>. */
#ifndef PDRT_BASE_ERROR_H
#define PDRT_BASE_ERROR_H

#include <pdrt/status.h>

#define PDRT_ERROR_CAPACITY 2048

/* Shows the compiler and the analyser that the result is `status`, which is evaluated twice. */
#define pdrt_fail(status, ...) (pdrt_fail(status, __VA_ARGS__), (pdrt_status)(status))

/* Fails, naming the function and the argument, if `pointer` is NULL. */
#define PDRT_REQUIRE(pointer)                                                                      \
  do {                                                                                             \
    if (!(pointer)) return pdrt_fail(PDRT_INVALID_ARGUMENT, "%s: %s is NULL", __func__, #pointer); \
  } while (0)

/* Copies a caller's size-tagged struct into `out`, with zeros for the fields that the caller's
 * version lacks, or for all if `given` is NULL. Fails if the tag is unset, or if a field that this
 * version lacks is not zero. */
pdrt_status pdrt_options_read(const char *type_name, const void *given, void *out, size_t size);

/* Fills a caller's size-tagged struct from `value`, as far as both reach, and keeps its tag. */
pdrt_status pdrt_options_write(const char *type_name, const void *value, size_t size, void *out);

#endif
