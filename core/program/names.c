#include "program/names.h"

#include "base/hash_table.h"
#include "ir/lexer.h"

#define SEPARATORS " \t\r\n,"

/* Its key is the name of the first variable or scalar that had it, which lasts as long. */
typedef struct pdrt_name_entry {
  pdrt_link link;
  UT_hash_handle hh;
} pdrt_name_entry;

pdrt_word pdrt_word_next(const char **list) {
  const char *start = *list + strspn(*list, SEPARATORS);
  pdrt_word word = {start, *start == '=' ? 1 : strcspn(start, SEPARATORS "=")};
  *list = start + word.length;
  return word;
}

pdrt_status pdrt_word_only(const char *text, pdrt_word *out_word) {
  const char *rest = text;
  *out_word = pdrt_word_next(&rest);
  if (out_word->length && !pdrt_word_next(&rest).length) return PDRT_OK;
  return pdrt_fail(PDRT_INVALID_ARGUMENT, "expected one name, not '%.200s'", text);
}

static pdrt_name_entry *find_entry(const pdrt_program *program, pdrt_word name) {
  pdrt_name_entry *entry;
  HASH_FIND(hh, program->names, name.text, name.length, entry);
  return entry;
}

bool pdrt_names_find(const pdrt_program *program, pdrt_word name, pdrt_link *out_link) {
  pdrt_name_entry *entry = find_entry(program, name);
  if (entry) *out_link = entry->link;
  return entry != NULL;
}

pdrt_status pdrt_names_find_variable(const pdrt_program *program, pdrt_word name,
                                     size_t *out_index) {
  pdrt_link link;
  if (!pdrt_names_find(program, name, &link)) {
    return pdrt_fail(PDRT_NOT_FOUND, "the program has no '%.*s'; declare it, or assign it first",
                     PDRT_WORD_ARGUMENTS(name));
  }
  if (link.kind == PDRT_LINK_SCALAR) {
    return pdrt_fail(PDRT_TYPE_MISMATCH, "'%.*s' is a scalar, not a vector",
                     PDRT_WORD_ARGUMENTS(name));
  }
  *out_index = link.index;
  return PDRT_OK;
}

pdrt_status pdrt_names_find_contiguous(const pdrt_program *program, pdrt_word name,
                                       size_t *out_index) {
  PDRT_TRY(pdrt_names_find_variable(program, name, out_index));
  if (program->variables[*out_index].kind != PDRT_VARIABLE_TRANSPOSE) return PDRT_OK;
  return pdrt_fail(PDRT_UNSUPPORTED,
                   "'%.*s' is transposed, so only an expression or a product can use it; copy it "
                   "with an expression first",
                   PDRT_WORD_ARGUMENTS(name));
}

void pdrt_names_free(pdrt_program *program) {
  pdrt_name_entry *entry = program->names;
  HASH_CLEAR(hh, program->names);
  for (pdrt_name_entry *next; entry; entry = next) {
    next = entry->hh.next;
    pdrt_host_free(entry);
  }
}

pdrt_edit pdrt_edit_begin(pdrt_program *program) {
  return (pdrt_edit){program, program->variable_count, program->scalar_count};
}

pdrt_word pdrt_word_of(const char *name) {
  return (pdrt_word){name, strlen(name)};
}

bool pdrt_word_equals(pdrt_word a, pdrt_word b) {
  return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
}

/* Frees a name, with its entry if it is that entry's key. */
static void drop_name(pdrt_program *program, char *name) {
  pdrt_name_entry *entry = find_entry(program, pdrt_word_of(name));
  if (program->names && entry && entry->hh.key == name) {
    HASH_DELETE(hh, program->names, entry);
    pdrt_host_free(entry);
  }
  pdrt_host_free(name);
}

pdrt_status pdrt_edit_end(const pdrt_edit *edit, pdrt_status status) {
  pdrt_program *program = edit->program;
  if (status == PDRT_OK) {
    for (size_t i = edit->variable_count; i < program->variable_count; i++) {
      const pdrt_variable *variable = &program->variables[i];
      pdrt_name_entry *entry = find_entry(program, pdrt_word_of(variable->name));
      if (entry) entry->link.index = i;
      for (size_t d = 0; variable->shape && d < variable->shape->rank; d++) {
        const pdrt_dimension *dimension = &variable->shape->dims[d];
        for (size_t s = 0; s < dimension->symbol_count; s++) {
          program->scalars[dimension->symbols[s]].is_dimension = true;
        }
      }
    }
    pdrt_program_forget(program);
    return PDRT_OK;
  }
  while (program->variable_count > edit->variable_count) {
    pdrt_variable *variable = &program->variables[--program->variable_count];
    drop_name(program, variable->name);
    pdrt_host_free(variable->shape);
  }
  while (program->scalar_count > edit->scalar_count) {
    drop_name(program, program->scalars[--program->scalar_count].name);
  }
  return status;
}

static bool can_be_replaced(const pdrt_variable *variable) {
  return variable->kind == PDRT_VARIABLE_RESULT || pdrt_variable_is_view(variable);
}

/* Copies a name, and enters it unless it `replaces` one. */
static pdrt_status add_name(pdrt_program *program, pdrt_word name, pdrt_link link, bool replaces,
                            char **out_copy) {
  if (name.text[0] == '=') return pdrt_fail(PDRT_INVALID_ARGUMENT, "a name cannot contain '='");
  if (!replaces && find_entry(program, name)) {
    return pdrt_fail(PDRT_ALREADY_EXISTS, "the program already has a '%.*s'",
                     PDRT_WORD_ARGUMENTS(name));
  }
  char *copy = pdrt_host_allocate(name.length + 1);
  if (!copy) return PDRT_OUT_OF_HOST_MEMORY;
  memcpy(copy, name.text, name.length);
  if (!replaces) {
    pdrt_name_entry *entry = PDRT_NEW(pdrt_name_entry);
    if (entry) {
      entry->link = link;
      HASH_ADD_KEYPTR(hh, program->names, copy, name.length, entry);
    }
    if (!entry || !PDRT_HASH_ADDED(entry)) {
      pdrt_host_free(entry);
      pdrt_host_free(copy);
      return PDRT_OUT_OF_HOST_MEMORY;
    }
  }
  *out_copy = copy;
  return PDRT_OK;
}

pdrt_status pdrt_edit_add_variable(const pdrt_edit *edit, pdrt_word name, pdrt_variable variable,
                                   size_t *out_index) {
  pdrt_program *program = edit->program;
  size_t index = program->variable_count;
  PDRT_TRY(PDRT_RESERVE(program->variables, program->variable_capacity, index + 1));
  pdrt_link old;
  bool replaces = can_be_replaced(&variable) && pdrt_names_find(program, name, &old) &&
                  old.kind == PDRT_LINK_READ && old.index < edit->variable_count &&
                  can_be_replaced(&program->variables[old.index]);
  const pdrt_symbolic_shape *shape = variable.shape;
  variable.shape = NULL;
  variable.root =
      pdrt_variable_is_view(&variable) ? program->variables[variable.source].root : index;
  variable.first_step = program->step_count;
  PDRT_TRY(add_name(program, name, (pdrt_link){PDRT_LINK_READ, index}, replaces, &variable.name));
  program->variables[program->variable_count++] = variable;
  *out_index = index;
  if (!shape) return PDRT_OK;

  pdrt_symbolic_shape *copy = program->variables[index].shape = PDRT_NEW(pdrt_symbolic_shape);
  if (!copy) return PDRT_OUT_OF_HOST_MEMORY;
  *copy = *shape;
  return PDRT_OK;
}

pdrt_status pdrt_edit_add_scalar(const pdrt_edit *edit, pdrt_word name, bool is_given,
                                 size_t *out_index) {
  pdrt_program *program = edit->program;
  size_t index = program->scalar_count;
  PDRT_TRY(PDRT_RESERVE(program->scalars, program->scalar_capacity, index + 1));
  pdrt_scalar_entry scalar = {.is_given = is_given};
  PDRT_TRY(add_name(program, name, (pdrt_link){PDRT_LINK_SCALAR, index}, false, &scalar.name));
  program->scalars[program->scalar_count++] = scalar;
  *out_index = index;
  return PDRT_OK;
}

/* ---- Shapes ---- */

static pdrt_status add_symbol(const pdrt_edit *edit, pdrt_word name, pdrt_dimension *dimension) {
  if (dimension->symbol_count == PDRT_PLAN_MAX_SYMBOLS) {
    return pdrt_fail(PDRT_LIMIT_EXCEEDED, "a dimension can have at most %d symbols",
                     PDRT_PLAN_MAX_SYMBOLS);
  }
  pdrt_link link;
  if (!pdrt_names_find(edit->program, name, &link) || link.kind != PDRT_LINK_SCALAR) {
    PDRT_TRY(pdrt_edit_add_scalar(edit, name, false, &link.index));
  }
  dimension->symbols[dimension->symbol_count++] = link.index;
  return PDRT_OK;
}

static bool is_operator(const pdrt_token *token, char sign) {
  return token->kind == PDRT_TOKEN_OPERATOR && token->length == 1 && token->text[0] == sign;
}

static bool is_integer(const pdrt_token *token) {
  return token->kind == PDRT_TOKEN_LITERAL && token->literal.type == PDRT_I64;
}

static pdrt_status parse_factor(const pdrt_edit *edit, pdrt_lexer *lexer,
                                pdrt_dimension *dimension) {
  const pdrt_token *token = &lexer->token;
  bool is_negative = is_operator(token, '-');
  if (is_negative) PDRT_TRY(pdrt_lexer_next(lexer));
  if (is_negative && is_integer(token) && token->literal.integer == 1) {
    return add_symbol(edit, pdrt_word_of(PDRT_PLAN_BATCH), dimension);
  }
  if (is_negative || (token->kind != PDRT_TOKEN_NAME && !is_integer(token))) {
    return pdrt_fail(PDRT_SYNTAX_ERROR, "expected a count, a symbol or -1");
  }
  if (token->kind == PDRT_TOKEN_NAME) {
    return add_symbol(edit, (pdrt_word){token->text, token->length}, dimension);
  }
  if (!__builtin_mul_overflow(dimension->constant, token->literal.integer, &dimension->constant)) {
    return PDRT_OK;
  }
  return pdrt_fail(PDRT_OUT_OF_RANGE, "the dimension overflows");
}

static pdrt_status parse_dimensions(const pdrt_edit *edit, pdrt_lexer *lexer,
                                    pdrt_symbolic_shape *shape) {
  const pdrt_token *token = &lexer->token;
  PDRT_TRY(pdrt_lexer_next(lexer));
  while (token->kind != PDRT_TOKEN_END) {
    if (shape->rank == PDRT_MAX_RANK) {
      return pdrt_fail(PDRT_LIMIT_EXCEEDED, "a shape can have at most %d dimensions",
                       PDRT_MAX_RANK);
    }
    pdrt_dimension *dimension = &shape->dims[shape->rank++];
    *dimension = (pdrt_dimension){.constant = 1};
    for (bool continues = true; continues;) {
      PDRT_TRY(parse_factor(edit, lexer, dimension));
      PDRT_TRY(pdrt_lexer_next(lexer));
      continues = is_operator(token, '*');
      if (token->kind == PDRT_TOKEN_END) break;
      if (!continues && token->kind != PDRT_TOKEN_COMMA) {
        return pdrt_fail(PDRT_SYNTAX_ERROR, "expected ',' or '*'");
      }
      PDRT_TRY(pdrt_lexer_next(lexer));
    }
  }
  return PDRT_OK;
}

pdrt_status pdrt_edit_parse_shape(const pdrt_edit *edit, const char *text,
                                  pdrt_symbolic_shape *shape) {
  /* Shapes print in brackets, so they may be written in them. */
  char *plain = pdrt_host_copy_text(text);
  if (!plain) return PDRT_OUT_OF_HOST_MEMORY;
  char *close = strrchr(plain, ']');
  char *open = plain + strspn(plain, " ");
  if (close && *open == '[') *open = *close = ' ';

  pdrt_lexer lexer = {.token.text = plain};
  pdrt_status status = parse_dimensions(edit, &lexer, shape);
  size_t column = (size_t)(lexer.token.text - plain) + 1;
  pdrt_host_free(plain);
  if (status == PDRT_OK) return PDRT_OK;
  return pdrt_fail(status, "the shape '%.200s', column %zu: %s", text, column, pdrt_last_error());
}
