/* Printing into a caller's buffer as snprintf does: what does not fit is counted but not written.
 * Numbers print the same whatever the host's locale. */
#ifndef PDRT_BASE_TEXT_H
#define PDRT_BASE_TEXT_H

#include <pdrt/api.h>
#include <stdarg.h>

typedef struct pdrt_text {
  char *buffer; /* may be NULL where the capacity is 0 */
  size_t capacity;
  size_t length; /* of the whole text, without its terminator */
} pdrt_text;

pdrt_text pdrt_text_start(char *buffer, size_t capacity);
void pdrt_text_print(pdrt_text *text, const char *format, ...) PDRT_PRINTF(2, 3);
void pdrt_text_print_list(pdrt_text *text, const char *format, va_list arguments) PDRT_PRINTF(2, 0);

/* strtod, with a decimal point whatever the host's locale. */
double pdrt_text_to_real(const char *text, char **out_end);

#endif
