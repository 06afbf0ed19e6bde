/* An expression's text, parsed. Nothing here depends on types or shapes. */
#ifndef PDRT_IR_SYNTAX_H
#define PDRT_IR_SYNTAX_H

#include <pdrt/expr.h>

#include "ir/functions.h"

typedef enum pdrt_term_kind {
  PDRT_TERM_LITERAL,
  PDRT_TERM_NAME,
  PDRT_TERM_CALL, /* operators too */
  PDRT_TERM_ASSIGN
} pdrt_term_kind;

/* Terms are in the order of evaluation, and refer to earlier ones. */
typedef struct pdrt_term {
  pdrt_term_kind kind;
  uint32_t offset; /* in the text, for messages */
  uint16_t name;   /* that is read or assigned */
  uint16_t arguments[3];
  const pdrt_function *function;
  pdrt_scalar literal;
} pdrt_term;

typedef struct pdrt_name {
  const char *text;
  uint32_t offset;          /* of its first appearance */
  uint16_t last_assignment; /* a term, where `is_assigned` */
  bool is_input;            /* read before any assignment */
  bool is_assigned;
  bool is_result_read; /* read after its last assignment */
} pdrt_name;

typedef struct pdrt_syntax {
  char *text; /* followed, in the same block, by the names' texts */
  size_t length;
  pdrt_term *terms;
  size_t term_count, term_capacity;
  pdrt_name *names;
  size_t name_count, name_capacity;
} pdrt_syntax;

pdrt_status pdrt_syntax_parse(const char *text, pdrt_syntax *out_syntax);
void pdrt_syntax_free(pdrt_syntax *syntax);

/* The position of a name, or -1. */
int pdrt_syntax_find(const pdrt_syntax *syntax, const char *name);

/* Adds to the calling thread's error message the line and column of `offset`, and the text around
 * it with a caret. Returns `status`. */
pdrt_status pdrt_syntax_blame(const pdrt_syntax *syntax, size_t offset, pdrt_status status);

/* Whether that is name number `index`. Names are short, and compared on every call. */
static inline bool pdrt_syntax_has_name(const pdrt_syntax *syntax, size_t index, const char *name) {
  if (index >= syntax->name_count) return false;
  const char *text = syntax->names[index].text;
  while (*text && *text == *name) text++, name++;
  return *text == *name;
}

#endif
