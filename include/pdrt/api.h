/* What every public header needs, and the conventions that they share.
 *
 * - Handles are opaque and counted. A function that makes one returns it through an `out_`
 *   parameter with one reference, which the caller gives up with `pdrt_<noun>_release`. Releasing
 *   NULL does nothing. Handles may be released in any order.
 * - A function that returns a pdrt_status changes nothing when it fails, unless its header says
 *   otherwise, and pdrt_last_error says why.
 * - Where a struct begins with `struct_size`, the caller sets that to its sizeof, in an `out_`
 *   parameter too. In options, a zero field, or NULL for the whole struct, means the default.
 * - A function named `format` writes `text` as snprintf does: it is cut to fit `capacity`, and
 *   `out_length`, which may be NULL, gets the length of the whole.
 * - `bytes` counts bytes. A vector's or a mirror's `size`, `count`, `start` and `index` are in
 *   elements.
 * - Every function is thread-safe unless its header says otherwise. */
#ifndef PDRT_API_H
#define PDRT_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PDRT_API __attribute__((visibility("default")))
#define PDRT_PRINTF(format_index, first_index) \
  __attribute__((format(printf, format_index, first_index)))

/* clang-format off */
#ifdef __cplusplus
#define PDRT_BEGIN_DECLARATIONS extern "C" {
#define PDRT_END_DECLARATIONS }
#else
#define PDRT_BEGIN_DECLARATIONS
#define PDRT_END_DECLARATIONS
#endif
/* clang-format on */

#endif
