#include "base/text.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

/* glibc and musl return a static object for this locale, so the call cannot fail. */
static locale_t plain_locale(void) {
  return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

pdrt_text pdrt_text_start(char *buffer, size_t capacity) {
  if (buffer && capacity) buffer[0] = '\0';
  return (pdrt_text){.buffer = buffer, .capacity = buffer ? capacity : 0};
}

void pdrt_text_print_list(pdrt_text *text, const char *format, va_list arguments) {
  size_t room = text->length < text->capacity ? text->capacity - text->length : 0;
  locale_t plain = plain_locale();
  locale_t previous = uselocale(plain);
  int length = vsnprintf(room ? text->buffer + text->length : NULL, room, format, arguments);
  uselocale(previous);
  freelocale(plain);
  if (length > 0) text->length += (size_t)length;
}

void pdrt_text_print(pdrt_text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  pdrt_text_print_list(text, format, arguments);
  va_end(arguments);
}

double pdrt_text_to_real(const char *text, char **out_end) {
  locale_t plain = plain_locale();
  double value = strtod_l(text, out_end, plain);
  freelocale(plain);
  return value;
}
