#include "ir/syntax.h"

#include <pdrt/float_mode.h>
#include <string.h>

#include "base/host_memory.h"
#include "ir/lexer.h"

/* Each parse_ function adds the terms of what it reads, so the last term is its value. */
typedef struct parser {
  pdrt_syntax *syntax;
  pdrt_lexer lexer;
  char *free_text; /* where the next name's text goes */
  unsigned depth;
} parser;

pdrt_status pdrt_syntax_blame(const pdrt_syntax *syntax, size_t offset, pdrt_status status) {
  enum { CONTEXT = 50 };
  if (status == PDRT_OUT_OF_HOST_MEMORY) return status;
  const char *text = syntax->text;
  size_t line = 1;
  size_t line_start = 0;
  for (size_t i = 0; i < offset; i++) {
    if (text[i] != '\n') continue;
    line++;
    line_start = i + 1;
  }
  size_t shown = offset - line_start > CONTEXT ? offset - CONTEXT : line_start;
  char excerpt[2 * CONTEXT + 1] = "";
  for (size_t i = 0; i + 1 < sizeof excerpt && !strchr("\r\n", text[shown + i]); i++) {
    char letter = text[shown + i];
    excerpt[i] = (char)(letter == '\t' ? ' ' : letter < ' ' || letter > '~' ? '?' : letter);
  }
  return pdrt_fail(status, "line %zu, column %zu: %s\n  %s\n  %*s", line, offset - line_start + 1,
                   pdrt_last_error(), excerpt, (int)(offset - shown + 1), "^");
}

static uint32_t offset_of(const parser *self, const pdrt_token *token) {
  return (uint32_t)(token->text - self->syntax->text);
}

static pdrt_status blame(const parser *self, const pdrt_token *token, pdrt_status status) {
  return pdrt_syntax_blame(self->syntax, offset_of(self, token), status);
}

static pdrt_status advance(parser *self) {
  pdrt_status status = pdrt_lexer_next(&self->lexer);
  return status == PDRT_OK ? PDRT_OK : blame(self, &self->lexer.token, status);
}

static pdrt_status fail_expecting(const parser *self, const char *expected) {
  const pdrt_token *token = &self->lexer.token;
  if (token->kind == PDRT_TOKEN_END || token->text[0] == '\n') {
    return blame(self, token, pdrt_fail(PDRT_SYNTAX_ERROR, "expected %s at the end", expected));
  }
  int length = token->length < 40 ? (int)token->length : 40;
  return blame(
      self, token,
      pdrt_fail(PDRT_SYNTAX_ERROR, "expected %s, not '%.*s'", expected, length, token->text));
}

static pdrt_status fail_limit(const parser *self, const char *what, int limit) {
  return blame(self, &self->lexer.token,
               pdrt_fail(PDRT_LIMIT_EXCEEDED, "an expression can have at most %d %s", limit, what));
}

static uint16_t last_term(const parser *self) {
  return (uint16_t)(self->syntax->term_count - 1);
}

static pdrt_status add_term(parser *self, const pdrt_token *token, pdrt_term term) {
  pdrt_syntax *syntax = self->syntax;
  if (syntax->term_count == PDRT_EXPR_MAX_TERMS) {
    return fail_limit(self, "terms", PDRT_EXPR_MAX_TERMS);
  }
  PDRT_TRY(PDRT_RESERVE(syntax->terms, syntax->term_capacity, syntax->term_count + 1));
  term.offset = offset_of(self, token);
  syntax->terms[syntax->term_count++] = term;
  return PDRT_OK;
}

static pdrt_status add_operator(parser *self, const pdrt_token *token,
                                const pdrt_function *function, uint16_t left) {
  pdrt_term term = {PDRT_TERM_CALL, .function = function, .arguments = {left}};
  term.arguments[function->arity - 1] = last_term(self);
  return add_term(self, token, term);
}

int pdrt_syntax_find(const pdrt_syntax *syntax, const char *name) {
  for (size_t i = 0; i < syntax->name_count; i++) {
    if (pdrt_syntax_has_name(syntax, i, name)) return (int)i;
  }
  return -1;
}

/* `text` is the token's, or PDRT_EXPR_RESULT for a bare expression that starts at the token. */
static pdrt_status intern(parser *self, const pdrt_token *token, const char *text, size_t length,
                          uint16_t *out_name) {
  pdrt_syntax *syntax = self->syntax;
  size_t found = 0;
  while (found < syntax->name_count && (strncmp(syntax->names[found].text, text, length) != 0 ||
                                        syntax->names[found].text[length])) {
    found++;
  }
  if (found == PDRT_EXPR_MAX_NAMES) return fail_limit(self, "names", PDRT_EXPR_MAX_NAMES);
  if (found == syntax->name_count) {
    PDRT_TRY(PDRT_RESERVE(syntax->names, syntax->name_capacity, found + 1));
    syntax->names[syntax->name_count++] = (pdrt_name){.text = memcpy(self->free_text, text, length),
                                                      .offset = offset_of(self, token)};
    self->free_text += length + 1;
  }
  *out_name = (uint16_t)found;
  return PDRT_OK;
}

static pdrt_status add_read(parser *self, const pdrt_token *token) {
  uint16_t index;
  PDRT_TRY(intern(self, token, token->text, token->length, &index));
  pdrt_name *name = &self->syntax->names[index];
  name->is_input |= !name->is_assigned;
  name->is_result_read = name->is_assigned;
  return add_term(self, token, (pdrt_term){PDRT_TERM_NAME, .name = index});
}

static pdrt_status parse_binary(parser *self, unsigned lowest_precedence);

static pdrt_status parse_expression(parser *self) {
  return parse_binary(self, PDRT_PRECEDENCE_COMPARISON);
}

/* The current token is the opening parenthesis. */
static pdrt_status parse_call(parser *self, const pdrt_token *name) {
  const pdrt_function *function = pdrt_function_find(name->text, name->length, 0);
  if (!function) {
    int length = name->length < 40 ? (int)name->length : 40;
    return blame(self, name,
                 pdrt_fail(PDRT_UNSUPPORTED, "there is no function '%.*s'", length, name->text));
  }
  pdrt_term term = {PDRT_TERM_CALL, .function = function};
  unsigned count = 0;
  PDRT_TRY(advance(self));
  for (; self->lexer.token.kind != PDRT_TOKEN_CLOSE; count++) {
    PDRT_TRY(parse_expression(self));
    if (count < PDRT_COUNT_OF(term.arguments)) term.arguments[count] = last_term(self);
    if (self->lexer.token.kind == PDRT_TOKEN_CLOSE) continue;
    if (self->lexer.token.kind != PDRT_TOKEN_COMMA) return fail_expecting(self, "',' or ')'");
    PDRT_TRY(advance(self));
  }
  if (count != function->arity) {
    return blame(self, name,
                 pdrt_fail(PDRT_SYNTAX_ERROR, "%s takes %u argument%s, not %u", function->name,
                           function->arity, function->arity == 1 ? "" : "s", count));
  }
  PDRT_TRY(add_term(self, name, term));
  return advance(self);
}

static pdrt_status parse_atom(parser *self) {
  pdrt_token token = self->lexer.token;
  switch (token.kind) {
    case PDRT_TOKEN_LITERAL:
      PDRT_TRY(add_term(self, &token, (pdrt_term){PDRT_TERM_LITERAL, .literal = token.literal}));
      return advance(self);
    case PDRT_TOKEN_NAME:
      PDRT_TRY(advance(self));
      if (self->lexer.token.kind == PDRT_TOKEN_OPEN) return parse_call(self, &token);
      return add_read(self, &token);
    case PDRT_TOKEN_OPEN:
      PDRT_TRY(advance(self));
      PDRT_TRY(parse_expression(self));
      if (self->lexer.token.kind != PDRT_TOKEN_CLOSE) return fail_expecting(self, "')'");
      return advance(self);
    default:
      return fail_expecting(self, "a value");
  }
}

/* The current token as an operator with `arity` operands, or NULL. */
static const pdrt_function *current_operator(const parser *self, unsigned arity) {
  const pdrt_token *token = &self->lexer.token;
  if (token->kind != PDRT_TOKEN_OPERATOR) return NULL;
  const pdrt_function *function = pdrt_function_find(token->text, token->length, arity);
  return function && function->arity == arity ? function : NULL;
}

/* A sign binds less tightly than a power on its right, and more tightly than one on its left. */
static pdrt_status parse_unary(parser *self) {
  if (++self->depth > PDRT_EXPR_MAX_DEPTH) {
    return fail_limit(self, "levels of nesting", PDRT_EXPR_MAX_DEPTH);
  }
  const pdrt_function *function = current_operator(self, 1);
  if (!function) {
    PDRT_TRY(parse_atom(self));
    function = current_operator(self, 2);
    if (function && function->rule != PDRT_RULE_POWER) function = NULL;
  }
  if (function) {
    pdrt_token token = self->lexer.token;
    uint16_t base = last_term(self);
    PDRT_TRY(advance(self));
    PDRT_TRY(parse_unary(self));
    PDRT_TRY(add_operator(self, &token, function, base));
  }
  self->depth--;
  return PDRT_OK;
}

static pdrt_status parse_binary(parser *self, unsigned lowest_precedence) {
  PDRT_TRY(parse_unary(self));
  for (bool has_compared = false;;) {
    const pdrt_function *function = current_operator(self, 2);
    if (!function || function->precedence < lowest_precedence) return PDRT_OK;
    pdrt_token token = self->lexer.token;
    if (has_compared) {
      return blame(self, &token,
                   pdrt_fail(PDRT_SYNTAX_ERROR,
                             "comparisons do not chain, and & and | bind more tightly than they "
                             "do: write (a < b) & (b < c)"));
    }
    has_compared = function->precedence == PDRT_PRECEDENCE_COMPARISON;
    uint16_t left = last_term(self);
    PDRT_TRY(advance(self));
    PDRT_TRY(parse_binary(self, function->precedence + 1));
    PDRT_TRY(add_operator(self, &token, function, left));
  }
}

static pdrt_status add_assignment(parser *self, const pdrt_token *token, uint16_t index) {
  pdrt_term term = {PDRT_TERM_ASSIGN, .name = index, .arguments = {last_term(self)}};
  PDRT_TRY(add_term(self, token, term));
  pdrt_name *name = &self->syntax->names[index];
  name->last_assignment = last_term(self);
  name->is_assigned = true;
  name->is_result_read = false;
  return PDRT_OK;
}

/* The current token is the assignment's sign. */
static pdrt_status parse_assignment(parser *self, const pdrt_token *target) {
  pdrt_token sign = self->lexer.token;
  uint16_t name;
  PDRT_TRY(intern(self, target, target->text, target->length, &name));
  const pdrt_function *update =
      sign.length > 1 ? pdrt_function_find(sign.text, sign.length - 1, 2) : NULL;
  if (update) PDRT_TRY(add_read(self, target));
  uint16_t old_value = last_term(self);
  PDRT_TRY(advance(self));
  PDRT_TRY(parse_expression(self));
  if (update) PDRT_TRY(add_operator(self, &sign, update, old_value));
  return add_assignment(self, target, name);
}

static pdrt_status parse_statement(parser *self, bool *out_is_bare) {
  pdrt_lexer start = self->lexer;
  if (start.token.kind == PDRT_TOKEN_NAME) {
    PDRT_TRY(advance(self));
    if (self->lexer.token.kind == PDRT_TOKEN_ASSIGN) return parse_assignment(self, &start.token);
    self->lexer = start;
  }
  *out_is_bare = true;
  PDRT_TRY(parse_expression(self));
  uint16_t name;
  PDRT_TRY(intern(self, &start.token, PDRT_EXPR_RESULT, strlen(PDRT_EXPR_RESULT), &name));
  return add_assignment(self, &start.token, name);
}

static pdrt_status parse_text(parser *self) {
  const pdrt_token *token = &self->lexer.token;
  bool was_bare = false;
  do {
    PDRT_TRY(advance(self));
    if (token->kind == PDRT_TOKEN_SEPARATOR || token->kind == PDRT_TOKEN_END) continue;
    if (was_bare) {
      return pdrt_syntax_blame(
          self->syntax, self->syntax->terms[last_term(self)].offset,
          pdrt_fail(PDRT_SYNTAX_ERROR, "only the last statement can do without 'name ='"));
    }
    PDRT_TRY(parse_statement(self, &was_bare));
    if (token->kind != PDRT_TOKEN_SEPARATOR && token->kind != PDRT_TOKEN_END) {
      return fail_expecting(self, "an operator");
    }
  } while (token->kind != PDRT_TOKEN_END);
  return self->syntax->term_count ? PDRT_OK : fail_expecting(self, "a value");
}

pdrt_status pdrt_syntax_parse(const char *text, pdrt_syntax *out_syntax) {
  size_t length = strnlen(text, PDRT_EXPR_MAX_BYTES + 1);
  if (length > PDRT_EXPR_MAX_BYTES) {
    return pdrt_fail(PDRT_LIMIT_EXCEEDED, "an expression can have at most %d bytes",
                     PDRT_EXPR_MAX_BYTES);
  }
  /* Names are apart in the text, so with their terminators they are no longer than it is. */
  pdrt_syntax syntax = {.text = pdrt_host_allocate(2 * (length + 1) + sizeof PDRT_EXPR_RESULT),
                        .length = length};
  if (!syntax.text) return PDRT_OUT_OF_HOST_MEMORY;
  memcpy(syntax.text, text, length);

  parser self = {&syntax, .lexer.token.text = syntax.text, .free_text = syntax.text + length + 1};
  pdrt_float_mode mode = pdrt_float_mode_enter();
  pdrt_status status = parse_text(&self);
  pdrt_float_mode_leave(mode);
  if (status == PDRT_OK) {
    *out_syntax = syntax;
  } else {
    pdrt_syntax_free(&syntax);
  }
  return status;
}

void pdrt_syntax_free(pdrt_syntax *syntax) {
  pdrt_host_free(syntax->text);
  pdrt_host_free(syntax->terms);
  pdrt_host_free(syntax->names);
}
