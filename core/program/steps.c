/* Recording operations. */
#include <string.h>

#include "ir/expr.h"
#include "program/names.h"

/* How an operation uses a name. Only an expression takes scalars, and only an operation that infers
 * its output can make a variable. */
enum { READS = 1, WRITES = 2, TAKES_SCALAR = 4, INFERS = 8 };

typedef struct operand {
  pdrt_word name;
  unsigned use;
} operand;

static pdrt_status link_operand(const pdrt_edit *edit, operand wanted, pdrt_link *out_link) {
  const pdrt_program *program = edit->program;
  pdrt_link found;
  bool exists = pdrt_names_find(program, wanted.name, &found);
  if (exists && found.kind == PDRT_LINK_SCALAR && wanted.use == (READS | TAKES_SCALAR)) {
    *out_link = found;
    return PDRT_OK;
  }
  bool is_free = !exists || (found.kind == PDRT_LINK_READ &&
                             program->variables[found.index].kind == PDRT_VARIABLE_RESULT);
  if (is_free && (wanted.use & INFERS) && !(wanted.use & READS)) {
    out_link->kind = PDRT_LINK_MAKE;
    return pdrt_edit_add_variable(edit, wanted.name, (pdrt_variable){.kind = PDRT_VARIABLE_RESULT},
                                  &out_link->index);
  }

  PDRT_TRY(pdrt_names_find_variable(program, wanted.name, &out_link->index));
  const pdrt_variable *variable = &program->variables[out_link->index];
  const pdrt_variable *root = &program->variables[variable->root];
  if ((wanted.use & READS) && !root->is_written) {
    return pdrt_fail(PDRT_NOT_FOUND, "'%s' is read before anything writes it", variable->name);
  }
  if ((wanted.use & WRITES) && root->kind == PDRT_VARIABLE_INPUT) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "'%s' is an input; to update it, declare it persistent",
                     root->name);
  }
  out_link->kind = wanted.use & WRITES ? PDRT_LINK_UPDATE : PDRT_LINK_READ;
  return PDRT_OK;
}

static pdrt_status link_all(const pdrt_edit *edit, const operand *operands, pdrt_step *step) {
  pdrt_program *program = edit->program;
  PDRT_TRY(PDRT_RESERVE(program->steps, program->step_capacity, program->step_count + 1));
  step->links = PDRT_NEW_ARRAY(pdrt_link, step->link_count);
  if (!step->links) return PDRT_OUT_OF_HOST_MEMORY;
  for (size_t i = 0; i < step->link_count; i++) {
    for (size_t j = 0; j < i; j++) {
      pdrt_word name = operands[i].name;
      if ((operands[i].use & operands[j].use & WRITES) && name.length == operands[j].name.length &&
          memcmp(name.text, operands[j].name.text, name.length) == 0) {
        return pdrt_fail(PDRT_INVALID_ARGUMENT, "one operation writes '%.*s' twice",
                         PDRT_WORD_ARGUMENTS(name));
      }
    }
    PDRT_TRY(link_operand(edit, operands[i], &step->links[i]));
  }
  return PDRT_OK;
}

static void note_uses(pdrt_program *program, const pdrt_step *step) {
  for (const pdrt_link *link = step->links; link < step->links + step->link_count; link++) {
    if (link->kind == PDRT_LINK_SCALAR) continue;
    pdrt_variable *root = &program->variables[program->variables[link->index].root];
    if (!root->is_written) root->first_write = program->step_count;
    root->is_written |= link->kind != PDRT_LINK_READ;
    root->is_used_later |= link->kind != PDRT_LINK_MAKE;
    root->last_step = program->step_count;
  }
}

/* Takes the step, and frees it on failure. */
static pdrt_status add_step(pdrt_program *program, pdrt_step step, const operand *operands,
                            size_t count) {
  pdrt_edit edit = pdrt_edit_begin(program);
  step.link_count = count;
  pdrt_status status = link_all(&edit, operands, &step);
  if (status == PDRT_OK) {
    note_uses(program, &step);
    program->steps[program->step_count++] = step;
  } else {
    pdrt_step_free(&step);
  }
  return pdrt_edit_end(&edit, status);
}

static pdrt_status apply_renames(const pdrt_syntax *syntax, const char *renames,
                                 operand *operands) {
  for (pdrt_word from; (from = pdrt_word_next(&renames)).length;) {
    pdrt_word sign = pdrt_word_next(&renames);
    pdrt_word to = pdrt_word_next(&renames);
    if (sign.text[0] != '=' || !to.length) {
      return pdrt_fail(PDRT_SYNTAX_ERROR, "expected 'name=variable' at '%.40s'", from.text);
    }
    size_t i = 0;
    while (i < syntax->name_count && (strncmp(syntax->names[i].text, from.text, from.length) != 0 ||
                                      syntax->names[i].text[from.length])) {
      i++;
    }
    if (i == syntax->name_count) {
      return pdrt_fail(PDRT_NOT_FOUND, "'%.*s' is renamed, but the expression has no such name",
                       PDRT_WORD_ARGUMENTS(from));
    }
    if (operands[i].name.text != syntax->names[i].text) {
      return pdrt_fail(PDRT_ALREADY_EXISTS, "'%.*s' is renamed twice", PDRT_WORD_ARGUMENTS(from));
    }
    operands[i].name = to;
  }
  return PDRT_OK;
}

pdrt_status pdrt_program_expr(pdrt_program *program, const char *text, const char *renames) {
  PDRT_REQUIRE(program);
  PDRT_REQUIRE(text);
  pdrt_step step = {PDRT_STEP_EXPR};
  PDRT_TRY(pdrt_expr_compile(text, NULL, &step.expr));
  const pdrt_syntax *syntax = &step.expr->syntax;
  operand operands[PDRT_EXPR_MAX_NAMES];
  for (size_t i = 0; i < syntax->name_count; i++) {
    const pdrt_name *name = &syntax->names[i];
    operands[i] = (operand){
        {name->text, strlen(name->text)},
        (name->is_input ? READS | TAKES_SCALAR : 0) | (name->is_assigned ? WRITES | INFERS : 0)};
  }
  pdrt_status status = apply_renames(syntax, renames ? renames : "", operands);
  if (status == PDRT_OK) return add_step(program, step, operands, syntax->name_count);
  pdrt_step_free(&step);
  return status;
}

/* An operation with one output, and up to two inputs. */
static pdrt_status add_simple_step(pdrt_program *program, pdrt_step step, unsigned output_use,
                                   const char *const *names, size_t count) {
  operand operands[3];
  for (size_t i = 0; i < count; i++) {
    PDRT_TRY(pdrt_word_only(names[i], &operands[i].name));
    operands[i].use = i ? READS : output_use;
  }
  return add_step(program, step, operands, count);
}

pdrt_status pdrt_program_gather(pdrt_program *program, const char *target, const char *source,
                                const char *ids) {
  PDRT_REQUIRE(program);
  PDRT_REQUIRE(target);
  PDRT_REQUIRE(source);
  PDRT_REQUIRE(ids);
  const char *names[] = {target, source, ids};
  return add_simple_step(program, (pdrt_step){PDRT_STEP_GATHER}, WRITES | INFERS, names, 3);
}

pdrt_status pdrt_program_matmul(pdrt_program *program, const char *c, const char *a, const char *b,
                                const pdrt_matmul_options *options) {
  PDRT_REQUIRE(program);
  PDRT_REQUIRE(c);
  PDRT_REQUIRE(a);
  PDRT_REQUIRE(b);
  pdrt_matmul_options given;
  PDRT_TRY(pdrt_options_read("pdrt_matmul_options", options, &given, sizeof given));
  if (given.a_layout || given.b_layout || given.c_layout) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "%s: a program's product takes views, not layouts",
                     __func__);
  }
  pdrt_step step = {PDRT_STEP_MATMUL, .matmul = pdrt_matmul_key_of(&given)};
  const char *names[] = {c, a, b};
  return add_simple_step(program, step, WRITES | (step.matmul.beta != 0 ? READS : INFERS), names,
                         3);
}

pdrt_status pdrt_program_random(pdrt_program *program, const char *target,
                                pdrt_distribution distribution) {
  PDRT_REQUIRE(program);
  PDRT_REQUIRE(target);
  pdrt_step step = {PDRT_STEP_RANDOM, .distribution = distribution};
  return add_simple_step(program, step, WRITES, &target, 1);
}

static pdrt_status add_list(const char *names, unsigned use, operand *operands, size_t *count) {
  for (pdrt_word name; names && (name = pdrt_word_next(&names)).length;) {
    if (*count == PDRT_MAX_PARAMETERS) {
      return pdrt_fail(PDRT_LIMIT_EXCEEDED, "an operation can have at most %d operands",
                       PDRT_MAX_PARAMETERS);
    }
    operands[(*count)++] = (operand){name, use};
  }
  return PDRT_OK;
}

pdrt_status pdrt_program_host(pdrt_program *program, pdrt_host_function function, void *user,
                              const char *reads, const char *writes) {
  PDRT_REQUIRE(program);
  PDRT_REQUIRE(function);
  operand operands[PDRT_MAX_PARAMETERS];
  size_t count = 0;
  PDRT_TRY(add_list(reads, READS, operands, &count));
  pdrt_step step = {PDRT_STEP_HOST, .host = {function, user, count}};
  PDRT_TRY(add_list(writes, WRITES, operands, &count));
  return add_step(program, step, operands, count);
}
