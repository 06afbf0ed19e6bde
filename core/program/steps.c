/* Recording operations. */
#include "ir/expr.h"
#include "program/names.h"
#include "vector/pool.h"
#include "vector/random.h"

/* How an operation uses a name. Only one that infers its output can make a variable. */
enum { READS = 1, WRITES = 2, INFERS = 4, TAKES_SCALAR = 8, TAKES_STRIDES = 16, FOLLOWS_LOD = 32 };

typedef struct operand {
  pdrt_word name;
  unsigned use;
} operand;

static pdrt_status link_operand(const pdrt_edit *edit, operand wanted, pdrt_link *out_link) {
  const pdrt_program *program = edit->program;
  pdrt_link found;
  bool exists = pdrt_names_find(program, wanted.name, &found);
  if (exists && found.kind == PDRT_LINK_SCALAR && (wanted.use & TAKES_SCALAR) &&
      !(wanted.use & WRITES)) {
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

  PDRT_TRY(wanted.use & TAKES_STRIDES
               ? pdrt_names_find_variable(program, wanted.name, &out_link->index)
               : pdrt_names_find_contiguous(program, wanted.name, &out_link->index));
  const pdrt_variable *variable = &program->variables[out_link->index];
  const pdrt_variable *root = &program->variables[variable->root];
  if ((wanted.use & READS) && !root->is_written) {
    return pdrt_fail(PDRT_NOT_FOUND, "'%s' is read before anything writes it", variable->name);
  }
  if ((wanted.use & WRITES) && root->kind == PDRT_VARIABLE_INPUT) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "'%s' is an input; to update it, declare it persistent",
                     root->name);
  }
  if ((wanted.use & FOLLOWS_LOD) && !pdrt_variable_is_in_scope(variable)) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "'%s' has no sequences: only the scope's vectors do",
                     variable->name);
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
      if ((operands[i].use & operands[j].use & WRITES) &&
          pdrt_word_equals(name, operands[j].name)) {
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
    root->is_updated |= link->kind == PDRT_LINK_UPDATE;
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

static pdrt_status read_renames(const char *renames, const operand *operands, size_t count,
                                pdrt_word *new_names) {
  for (pdrt_word from; (from = pdrt_word_next(&renames)).length;) {
    pdrt_word sign = pdrt_word_next(&renames);
    pdrt_word to = pdrt_word_next(&renames);
    if (sign.text[0] != '=' || !to.length) {
      return pdrt_fail(PDRT_SYNTAX_ERROR, "expected 'name=variable' at '%.40s'", from.text);
    }
    size_t i = 0;
    while (i < count && !pdrt_word_equals(operands[i].name, from)) i++;
    if (i == count) {
      return pdrt_fail(PDRT_NOT_FOUND, "'%.*s' is renamed, but the operation has no such name",
                       PDRT_WORD_ARGUMENTS(from));
    }
    if (new_names[i].length) {
      return pdrt_fail(PDRT_ALREADY_EXISTS, "'%.*s' is renamed twice", PDRT_WORD_ARGUMENTS(from));
    }
    new_names[i] = to;
  }
  return PDRT_OK;
}

/* Adds a step whose first `renamed_count` operands may have other names in the program. */
static pdrt_status add_renamed_step(pdrt_program *program, pdrt_step step, operand *operands,
                                    size_t count, size_t renamed_count, const char *renames) {
  pdrt_word new_names[PDRT_MAX_PARAMETERS] = {0};
  pdrt_status status = read_renames(renames ? renames : "", operands, renamed_count, new_names);
  if (status != PDRT_OK) {
    pdrt_step_free(&step);
    return status;
  }
  for (size_t i = 0; i < renamed_count; i++) {
    if (new_names[i].length) operands[i].name = new_names[i];
  }
  return add_step(program, step, operands, count);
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
    operands[i] = (operand){pdrt_word_of(name->text), TAKES_SCALAR | TAKES_STRIDES};
    operands[i].use |= (name->is_input ? READS : 0) | (name->is_assigned ? WRITES | INFERS : 0);
  }
  return add_renamed_step(program, step, operands, syntax->name_count, syntax->name_count, renames);
}

/* An operation with up to three operands, each given by one name. */
static pdrt_status add_simple_step(pdrt_program *program, pdrt_step step, const char *const *names,
                                   const unsigned *uses, size_t count) {
  operand operands[3];
  for (size_t i = 0; i < count; i++) {
    PDRT_TRY(pdrt_word_only(names[i], &operands[i].name));
    operands[i].use = uses[i];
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
  const unsigned uses[] = {WRITES | INFERS, READS, READS};
  return add_simple_step(program, (pdrt_step){PDRT_STEP_GATHER}, names, uses, 3);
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
  const unsigned uses[] = {WRITES | TAKES_STRIDES | (step.matmul.beta != 0 ? READS : INFERS),
                           READS | TAKES_STRIDES, READS | TAKES_STRIDES};
  return add_simple_step(program, step, names, uses, 3);
}

pdrt_status pdrt_program_random(pdrt_program *program, const char *target,
                                pdrt_distribution distribution) {
  PDRT_REQUIRE(program);
  PDRT_REQUIRE(target);
  PDRT_TRY(pdrt_distribution_check_kind(distribution));
  pdrt_step step = {PDRT_STEP_RANDOM, .distribution = distribution};
  return add_simple_step(program, step, &target, (unsigned[]){WRITES}, 1);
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

pdrt_status pdrt_program_pool(pdrt_program *program, const char *target, const char *source,
                              const char *sequences, size_t level, pdrt_pooling pooling) {
  PDRT_REQUIRE(program);
  PDRT_REQUIRE(target);
  PDRT_REQUIRE(source);
  PDRT_REQUIRE(sequences);
  pdrt_step step = {PDRT_STEP_POOL, .sequences.level = level};
  PDRT_TRY(pdrt_pool_op(pooling, &step.sequences.pool));
  const char *names[] = {target, source, sequences};
  const unsigned uses[] = {WRITES | INFERS, READS, READS | FOLLOWS_LOD};
  return add_simple_step(program, step, names, uses, 3);
}

/* What keeps a program from being a body, or NULL. */
static const char *find_obstacle(const pdrt_program *program, const pdrt_program *body) {
  if (body == program) return "is the program itself";
  if (body->device != program->device) return "belongs to another device";
  for (size_t i = 0; i < body->variable_count; i++) {
    if (body->variables[i].is_fetched) return "fetches a variable";
  }
  for (size_t i = 0; i < body->scalar_count; i++) {
    if (body->scalars[i].is_given) return "declares a scalar";
  }
  for (size_t i = 0; i < body->step_count; i++) {
    if (pdrt_step_follows_sequences(&body->steps[i])) return "follows sequences itself";
  }
  return NULL;
}

pdrt_status pdrt_program_for_each_sequence(pdrt_program *program, pdrt_program *body,
                                           const char *renames, const char *sequences,
                                           size_t level) {
  PDRT_REQUIRE(program);
  PDRT_REQUIRE(body);
  PDRT_REQUIRE(sequences);
  const char *obstacle = find_obstacle(program, body);
  if (obstacle) return pdrt_fail(PDRT_INVALID_ARGUMENT, "%s: the body %s", __func__, obstacle);
  operand operands[PDRT_MAX_BODY_VECTORS + 1];
  size_t count = 0;
  for (size_t i = 0; i < body->variable_count; i++) {
    const pdrt_variable *variable = &body->variables[i];
    if (!pdrt_variable_is_in_scope(variable)) continue;
    if (count == PDRT_MAX_BODY_VECTORS) {
      return pdrt_fail(PDRT_LIMIT_EXCEEDED, "a body can take at most %d vectors",
                       PDRT_MAX_BODY_VECTORS);
    }
    operands[count++] = (operand){pdrt_word_of(variable->name),
                                  variable->kind == PDRT_VARIABLE_INPUT ? READS : WRITES};
  }
  operands[count].use = READS | FOLLOWS_LOD;
  PDRT_TRY(pdrt_word_only(sequences, &operands[count].name));
  pdrt_program_retain(body);
  pdrt_step step = {PDRT_STEP_BODY,
                    .sequences = {level, .body = body, .body_revision = body->revision}};
  return add_renamed_step(program, step, operands, count + 1, count, renames);
}
