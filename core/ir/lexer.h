/* Cuts an expression's text into tokens, by Python's rules. */
#ifndef PDRT_IR_LEXER_H
#define PDRT_IR_LEXER_H

#include <pdrt/status.h>
#include <pdrt/types.h>

typedef enum pdrt_token_kind {
  PDRT_TOKEN_END,
  PDRT_TOKEN_SEPARATOR, /* a semicolon, or a line break outside parentheses */
  PDRT_TOKEN_LITERAL,
  PDRT_TOKEN_NAME,
  PDRT_TOKEN_OPERATOR,
  PDRT_TOKEN_ASSIGN, /* "=", or an operator followed by it */
  PDRT_TOKEN_OPEN,
  PDRT_TOKEN_CLOSE,
  PDRT_TOKEN_COMMA
} pdrt_token_kind;

typedef struct pdrt_token {
  pdrt_token_kind kind;
  const char *text;
  size_t length;
  pdrt_scalar literal;
} pdrt_token;

/* To start, set `token.text` to the text and all else to zero. */
typedef struct pdrt_lexer {
  pdrt_token token;
  size_t open_parentheses;
} pdrt_lexer;

/* Moves to the next token. On failure `token.text` is where the fault is. */
pdrt_status pdrt_lexer_next(pdrt_lexer *lexer);

#endif
