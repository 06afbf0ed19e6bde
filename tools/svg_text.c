#include "svg_text.h"

#include <string.h>

#include "command.h"

void svg_write_text(FILE *stream, const char *text) {
  json_t *valid = command_json_text(text);
  for (const char *next = json_string_value(valid); next && *next; next++) {
    bool is_noncharacter = !strncmp(next, "\xef\xbf\xbe", 3) || !strncmp(next, "\xef\xbf\xbf", 3);
    if (strchr("<>&\"'\t\n\r", *next)) {
      fprintf(stream, "&#%d;", *next);
    } else if ((unsigned char)*next < ' ' || is_noncharacter) {
      fputs("\xef\xbf\xbd", stream);
      if (is_noncharacter) next += 2;
    } else {
      putc(*next, stream);
    }
  }
  json_decref(valid);
}
