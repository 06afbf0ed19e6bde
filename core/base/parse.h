/* Reading numbers and names as people type them, the same in every locale. */
#ifndef PDRT_BASE_PARSE_H
#define PDRT_BASE_PARSE_H

#include "base/error.h"

#define PDRT_BACKEND_NAME_MAX 31

/* Cuts white space from the end of `text`, and returns where the rest starts. */
char *pdrt_trim(char *text);

/* Lowers ASCII letters, and returns `text`. */
char *pdrt_lower(char *text);

/* A decimal integer from `lowest` to `highest`, with nothing after it. */
pdrt_status pdrt_parse_integer(const char *text, int64_t lowest, int64_t highest,
                               int64_t *out_value);

typedef struct pdrt_backend_name {
  char text[PDRT_BACKEND_NAME_MAX + 1];
} pdrt_backend_name;

/* Letters, digits, '_', '-' and '.', other than "auto". The result is in lower case. */
pdrt_status pdrt_parse_backend_name(const char *text, pdrt_backend_name *out_name);

typedef struct pdrt_selector {
  bool automatic;
  pdrt_backend_name name;
  uint32_t index;
} pdrt_selector;

/* "auto", "name" or "name:index". */
pdrt_status pdrt_parse_selector(const char *text, pdrt_selector *out_selector);

#endif
