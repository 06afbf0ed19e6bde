#include "base/error.h"

#include <string.h>

#include "base/text.h"

/* No tagged struct comes near this size, so a larger tag is uninitialised memory. */
enum { MAX_STRUCT_SIZE = 4096 };

static _Thread_local char last_error[PDRT_ERROR_CAPACITY];

const char *pdrt_status_name(pdrt_status status) {
#define NAME(name) #name,
  static const char *const names[] = {PDRT_STATUSES(NAME)};
#undef NAME
  return (size_t)status < sizeof names / sizeof names[0] ? names[status] : "an unknown status";
}

const char *pdrt_last_error(void) {
  return last_error;
}

pdrt_status(pdrt_fail)(pdrt_status status, const char *format, ...) {
  char message[PDRT_ERROR_CAPACITY];
  pdrt_text text = pdrt_text_start(message, sizeof message);
  va_list arguments;
  va_start(arguments, format);
  if (format) pdrt_text_print_list(&text, format, arguments);
  va_end(arguments);
  memcpy(last_error, message, strlen(message) + 1);
  return status;
}

static pdrt_status read_tag(const char *type_name, const void *tagged, size_t *out_size) {
  size_t size = *(const size_t *)tagged;
  if (size < sizeof size || size > MAX_STRUCT_SIZE) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "struct_size is %zu; set it to sizeof(%s)", size,
                     type_name);
  }
  *out_size = size;
  return PDRT_OK;
}

pdrt_status pdrt_options_read(const char *type_name, const void *given, void *out, size_t size) {
  memset(out, 0, size);
  if (!given) return PDRT_OK;
  size_t given_size;
  PDRT_TRY(read_tag(type_name, given, &given_size));
  for (size_t i = size; i < given_size; i++) {
    if (((const char *)given)[i]) {
      return pdrt_fail(PDRT_UNSUPPORTED, "%s sets a field at byte %zu that pdrt %s does not have",
                       type_name, i, PDRT_VERSION_TEXT);
    }
  }
  memcpy(out, given, given_size < size ? given_size : size);
  return PDRT_OK;
}

pdrt_status pdrt_options_write(const char *type_name, const void *value, size_t size, void *out) {
  size_t out_size;
  PDRT_TRY(read_tag(type_name, out, &out_size));
  memset(out, 0, out_size);
  memcpy(out, value, out_size < size ? out_size : size);
  *(size_t *)out = out_size;
  return PDRT_OK;
}
