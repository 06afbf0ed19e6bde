#include "gpu/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static bool reserve(gpu_text *text, size_t more) {
  if (more < text->capacity - text->length) return true;
  size_t capacity = 2 * (text->length + more + 1);
  char *characters = text->host->allocate(capacity);
  if (!characters) return false;
  if (text->characters) memcpy(characters, text->characters, text->length);
  gpu_text_free(text);
  text->characters = characters;
  text->capacity = capacity;
  return true;
}

void gpu_print(gpu_text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(NULL, 0, format, arguments);
  va_end(arguments);
  text->failed = text->failed || length < 0 || !reserve(text, (size_t)length);
  if (text->failed) return;
  va_start(arguments, format);
  vsnprintf(text->characters + text->length, (size_t)length + 1, format, arguments);
  va_end(arguments);
  text->length += (size_t)length;
}

void gpu_text_free(gpu_text *text) {
  if (text->characters) text->host->free(text->characters);
}
