#include "ir/lexer.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"

#define DIGITS "0123456789"

static bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

static bool is_name_letter(char letter) {
  return is_digit(letter) || letter == '_' || ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
}

static size_t name_length(const char *text) {
  size_t length = 0;
  while (is_name_letter(text[length])) length++;
  return length;
}

static const char *skip_blanks(const char *text, bool skips_line_breaks) {
  for (;;) {
    if (*text == '#') {
      text += strcspn(text, "\n");
    } else if (*text == '\\' && text[strspn(text + 1, "\r") + 1] == '\n') {
      text = strchr(text, '\n') + 1;
    } else if (*text == ' ' || *text == '\t' || *text == '\r' ||
               (*text == '\n' && skips_line_breaks)) {
      text++;
    } else {
      return text;
    }
  }
}

/* The extent of all that could be meant as one number, well formed or not. */
static size_t number_length(const char *text, bool is_hexadecimal) {
  size_t length = 0;
  while (is_name_letter(text[length]) || text[length] == '.') {
    bool is_exponent = !is_hexadecimal && (text[length] | 0x20) == 'e';
    length += is_exponent && (text[length + 1] == '+' || text[length + 1] == '-') ? 2 : 1;
  }
  return length;
}

static bool read_integer(const char *digits, int base, int64_t *out_value) {
  int64_t value = 0;
  for (; *digits; digits++) {
    int digit = is_digit(*digits) ? *digits - '0' : (*digits | 0x20) - 'a' + 10;
    if (__builtin_mul_overflow(value, base, &value) ||
        __builtin_add_overflow(value, digit, &value)) {
      return false;
    }
  }
  *out_value = value;
  return true;
}

static pdrt_status read_number(pdrt_token *token) {
  bool is_hexadecimal = token->text[0] == '0' && (token->text[1] | 0x20) == 'x';
  token->kind = PDRT_TOKEN_LITERAL;
  token->length = number_length(token->text, is_hexadecimal);

  char plain[512] = "";
  if (token->length >= sizeof plain) {
    return pdrt_fail(PDRT_LIMIT_EXCEEDED, "a number has more than %zu characters",
                     sizeof plain - 1);
  }
  for (size_t i = 0, kept = 0; i < token->length; i++) {
    if (token->text[i] != '_') plain[kept++] = token->text[i];
  }
  const char *digits = plain + (is_hexadecimal ? 2 : 0);
  if (*digits && !digits[strspn(digits, is_hexadecimal ? DIGITS "abcdefABCDEF" : DIGITS)]) {
    token->literal = pdrt_integer(0);
    if (read_integer(digits, is_hexadecimal ? 16 : 10, &token->literal.integer)) return PDRT_OK;
    return pdrt_fail(PDRT_OUT_OF_RANGE,
                     "%s does not fit in i64; in an expression, write it as a float", plain);
  }
  char *end = plain;
  if (!plain[strspn(plain, DIGITS ".eE+-")]) {
    token->literal = pdrt_real(pdrt_text_to_real(plain, &end));
  }
  return *end ? pdrt_fail(PDRT_SYNTAX_ERROR, "'%s' is not a number", plain) : PDRT_OK;
}

static bool spells(const pdrt_token *token, const char *word) {
  return token->length == strlen(word) && memcmp(token->text, word, token->length) == 0;
}

static pdrt_status read_name(pdrt_token *token) {
  static const char *const keywords[][2] = {
      {"and", "&"}, {"or", "|"}, {"not", "~"}, {"if", "where(condition, a, b)"}};
  token->kind = PDRT_TOKEN_NAME;
  token->length = name_length(token->text);
  if (spells(token, "True") || spells(token, "False")) {
    token->kind = PDRT_TOKEN_LITERAL;
    token->literal = pdrt_boolean(token->text[0] == 'T');
  }
  for (size_t i = 0; i < sizeof keywords / sizeof keywords[0]; i++) {
    if (!spells(token, keywords[i][0])) continue;
    return pdrt_fail(PDRT_SYNTAX_ERROR, "'%s' does not work on vectors; use %s", keywords[i][0],
                     keywords[i][1]);
  }
  return PDRT_OK;
}

static pdrt_status read_operator(pdrt_token *token) {
  char first = token->text[0];
  char second = token->text[1];
  token->kind = PDRT_TOKEN_OPERATOR;
  if (strchr("<>=!", first) && second == '=') {
    token->length = 2;
  } else if (strchr("<>", first)) {
    if (second == first) {
      return pdrt_fail(PDRT_UNSUPPORTED, "there is no operator '%c%c'", first, first);
    }
  } else if (first == '=') {
    token->kind = PDRT_TOKEN_ASSIGN;
  } else if (strchr("+-*/%&|^", first)) {
    token->length += (first == '*' || first == '/') && second == first;
    if (token->text[token->length] == '=') {
      token->kind = PDRT_TOKEN_ASSIGN;
      token->length++;
    }
  } else if (first < ' ' || first > '~') {
    return pdrt_fail(PDRT_SYNTAX_ERROR, "unexpected byte 0x%02x; expressions are ASCII",
                     (unsigned char)first);
  } else if (first != '~') {
    return pdrt_fail(PDRT_SYNTAX_ERROR, "unexpected '%c'", first);
  }
  return PDRT_OK;
}

pdrt_status pdrt_lexer_next(pdrt_lexer *lexer) {
  pdrt_token *token = &lexer->token;
  const char *text = skip_blanks(token->text + token->length, lexer->open_parentheses > 0);
  *token = (pdrt_token){.kind = PDRT_TOKEN_END, .text = text, .length = *text != '\0'};
  if (is_digit(*text) || (*text == '.' && is_digit(text[1]))) return read_number(token);
  if (is_name_letter(*text)) return read_name(token);
  switch (*text) {
    case '\0':
      return PDRT_OK;
    case ';':
    case '\n':
      token->kind = PDRT_TOKEN_SEPARATOR;
      return PDRT_OK;
    case '(':
      token->kind = PDRT_TOKEN_OPEN;
      lexer->open_parentheses++;
      return PDRT_OK;
    case ')':
      token->kind = PDRT_TOKEN_CLOSE;
      lexer->open_parentheses -= lexer->open_parentheses > 0;
      return PDRT_OK;
    case ',':
      token->kind = PDRT_TOKEN_COMMA;
      return PDRT_OK;
    default:
      return read_operator(token);
  }
}
