#include "base/parse.h"

#include <errno.h>
#include <inttypes.h>
#include <pdrt/settings.h>
#include <stdlib.h>
#include <string.h>

#include "base/host_memory.h"

#define SPACES " \t\r\n\v\f"
#define DIGITS "0123456789"

char *pdrt_trim(char *text) {
  text += strspn(text, SPACES);
  size_t length = strlen(text);
  while (length && strchr(SPACES, text[length - 1])) length--;
  text[length] = '\0';
  return text;
}

char *pdrt_lower(char *text) {
  for (char *letter = text; *letter; letter++) {
    if (*letter >= 'A' && *letter <= 'Z') *letter += 'a' - 'A';
  }
  return text;
}

pdrt_status pdrt_parse_integer(const char *text, int64_t lowest, int64_t highest,
                               int64_t *out_value) {
  char *end;
  errno = 0;
  long long value = strtoll(text, &end, 10);
  if (end == text || *end || errno || value < lowest || value > highest) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT,
                     "'%.100s' is not a whole number from %" PRId64 " to %" PRId64, text, lowest,
                     highest);
  }
  *out_value = value;
  return PDRT_OK;
}

/* The bytes in a unit, or 0 if `text` is none. */
static uint64_t unit_bytes(const char *text) {
  static const struct {
    const char *name;
    uint64_t bytes;
  } units[] = {{"", 1},
               {"b", 1},
               {"kb", 1000},
               {"mb", 1000000},
               {"gb", 1000000000},
               {"tb", 1000000000000},
               {"kib", UINT64_C(1) << 10},
               {"mib", UINT64_C(1) << 20},
               {"gib", UINT64_C(1) << 30},
               {"tib", UINT64_C(1) << 40}};
  text += strspn(text, SPACES);
  size_t length = strcspn(text, SPACES);
  char name[4] = "";
  if (length >= sizeof name || text[length + strspn(text + length, SPACES)]) return 0;
  pdrt_lower(memcpy(name, text, length));
  for (size_t i = 0; i < PDRT_COUNT_OF(units); i++) {
    if (strcmp(name, units[i].name) == 0) return units[i].bytes;
  }
  return 0;
}

/* unit * 0.digits, rounded down. Working from the last digit keeps it exact. */
static uint64_t fraction_of(uint64_t unit, const char *digits, size_t count) {
  uint64_t part = 0;
  while (count--) part = (part + (uint64_t)(digits[count] - '0') * unit) / 10;
  return part;
}

pdrt_status pdrt_parse_bytes(const char *text, uint64_t *out_bytes) {
  PDRT_REQUIRE(text);
  PDRT_REQUIRE(out_bytes);
  const char *whole = text + strspn(text, SPACES);
  size_t whole_digits = strspn(whole, DIGITS);
  bool has_point = whole[whole_digits] == '.';
  const char *fraction = whole + whole_digits + has_point;
  size_t fraction_digits = strspn(fraction, DIGITS);
  uint64_t unit = unit_bytes(fraction + fraction_digits);
  if (whole_digits + fraction_digits == 0 || unit == 0 || (has_point && unit == 1)) {
    return pdrt_fail(
        PDRT_INVALID_ARGUMENT,
        "'%.100s' is not a count of bytes such as 4096, 512MiB or 1.5GB (the units are "
        "kB, MB, GB, TB, KiB, MiB, GiB and TiB)",
        text);
  }
  errno = 0;
  uint64_t bytes = strtoull(whole, NULL, 10);
  if (errno == ERANGE || __builtin_mul_overflow(bytes, unit, &bytes) ||
      __builtin_add_overflow(bytes, fraction_of(unit, fraction, fraction_digits), &bytes)) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "'%.100s' is more bytes than 64 bits can count", text);
  }
  *out_bytes = bytes;
  return PDRT_OK;
}

static pdrt_status read_name(const char *text, size_t length, pdrt_backend_name *out_name) {
  pdrt_backend_name name = {0};
  if (length <= PDRT_BACKEND_NAME_MAX) pdrt_lower(memcpy(name.text, text, length));
  if (length == 0 || strspn(name.text, "abcdefghijklmnopqrstuvwxyz_-." DIGITS) != length) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT,
                     "'%.100s' is not a backend's name, which is 1 to %d letters, digits, '_', '-' "
                     "or '.'",
                     text, PDRT_BACKEND_NAME_MAX);
  }
  *out_name = name;
  return PDRT_OK;
}

pdrt_status pdrt_parse_backend_name(const char *text, pdrt_backend_name *out_name) {
  pdrt_backend_name name;
  PDRT_TRY(read_name(text, strlen(text), &name));
  if (strcmp(name.text, "auto") == 0) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "a backend cannot be named 'auto'");
  }
  *out_name = name;
  return PDRT_OK;
}

pdrt_status pdrt_parse_selector(const char *text, pdrt_selector *out_selector) {
  pdrt_selector selector = {0};
  size_t name_length = strcspn(text, ":");
  PDRT_TRY(read_name(text, name_length, &selector.name));
  selector.automatic = strcmp(selector.name.text, "auto") == 0;
  if (text[name_length]) {
    if (selector.automatic) {
      return pdrt_fail(PDRT_INVALID_ARGUMENT, "'%.100s': a device index needs a backend's name",
                       text);
    }
    int64_t index;
    if (pdrt_parse_integer(text + name_length + 1, 0, UINT32_MAX, &index) != PDRT_OK) {
      return pdrt_fail(PDRT_INVALID_ARGUMENT, "the device index %s", pdrt_last_error());
    }
    selector.index = (uint32_t)index;
  }
  *out_selector = selector;
  return PDRT_OK;
}
