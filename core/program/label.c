#include "program/label.h"

#include <string.h>

#define ELLIPSIS "..."

/* Appends to text whose unused bytes are zero. Returns false if that had to be cut. */
static bool append(char *text, size_t capacity, const char *more) {
  size_t length = strlen(text);
  size_t room = capacity - length;
  size_t count = strnlen(more, room);
  memcpy(text + length, more, count);
  if (count < room) return true;

  size_t end = capacity - sizeof ELLIPSIS;
  while (end && (text[end] & 0xc0) == 0x80) end--;
  memset(text + end, 0, capacity - end);
  memcpy(text + end, ELLIPSIS, sizeof ELLIPSIS);
  return false;
}

const pdrt_step_label *pdrt_step_label_write(const pdrt_program *program,
                                             const pdrt_instance *instance, size_t index,
                                             pdrt_step_label *label) {
  const pdrt_step *step = &program->steps[index];
  *label = (pdrt_step_label){index + 1};
  for (const pdrt_link *link = step->links; link < step->links + step->link_count; link++) {
    bool is_written = link->kind == PDRT_LINK_MAKE || link->kind == PDRT_LINK_UPDATE;
    if (!is_written || !instance->variables[link->index].exists) continue;
    if (label->writes[0] && !append(label->writes, sizeof label->writes, ", ")) break;
    if (!append(label->writes, sizeof label->writes, program->variables[link->index].name)) break;
  }
  return label;
}
