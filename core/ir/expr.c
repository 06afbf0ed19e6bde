#include "ir/expr.h"

#include "base/host_memory.h"
#include "base/shape.h"
#include "ir/typing.h"

typedef struct translation {
  const pdrt_syntax *syntax;
  const pdrt_form *forms;
  pdrt_lowering *lowering;
  pdrt_typing typing;
  pdrt_typed *terms;
  pdrt_typed names[PDRT_EXPR_MAX_NAMES]; /* the current values */
} translation;

static bool mentions_f64(const pdrt_syntax *syntax, const pdrt_form *forms) {
  for (size_t i = 0; i < syntax->name_count; i++) {
    if (forms[i].kind == PDRT_ARGUMENT_VECTOR && forms[i].type == PDRT_F64) return true;
  }
  for (size_t i = 0; i < syntax->term_count; i++) {
    const pdrt_function *function = syntax->terms[i].function;
    if (function && function->rule == PDRT_RULE_CAST && function->code == PDRT_F64) return true;
  }
  return false;
}

static pdrt_typed read_name(translation *self, size_t index) {
  pdrt_graph *graph = self->typing.graph;
  const pdrt_form *form = &self->forms[index];
  pdrt_typed *name = &self->names[index];
  if (name->value) return *name;
  if (form->kind == PDRT_ARGUMENT_SCALAR) {
    *name = (pdrt_typed){pdrt_graph_scalar(graph, index), form->type, true};
  } else if (form->kind == PDRT_ARGUMENT_VECTOR) {
    *name = (pdrt_typed){pdrt_graph_input(graph, index, NULL), form->type};
  } else {
    pdrt_graph_fail(
        graph, pdrt_fail(PDRT_NOT_FOUND, "'%s' has no value", self->syntax->names[index].text));
  }
  return *name;
}

/* Comparing sizes would not do: all empty shapes have the same. */
static bool only_adds_ones(const pdrt_shape *broadcast, const pdrt_shape *original) {
  size_t added = broadcast->rank - original->rank;
  for (size_t i = 0; i < broadcast->rank; i++) {
    if (broadcast->dims[i] != (i < added ? 1 : original->dims[i - added])) return false;
  }
  return true;
}

/* The shape in which a value fills a vector: the two broadcast together or, for one result of each
 * row, that column, which a vector without the last dimension holds as well. */
static bool fit_shape(const pdrt_shape *value, const pdrt_shape *vector, pdrt_shape *out_shape) {
  if (pdrt_shape_broadcast(value, vector, out_shape) && only_adds_ones(out_shape, vector)) {
    return true;
  }
  *out_shape = *value;
  pdrt_shape rows = *value;
  return rows.rank && rows.dims[--rows.rank] == 1 && pdrt_shape_equal(&rows, vector);
}

static pdrt_typed fit_vector(translation *self, size_t index, pdrt_typed source) {
  pdrt_graph *graph = self->typing.graph;
  const pdrt_form *form = &self->forms[index];
  pdrt_shape own = pdrt_graph_shape(graph, source.value);
  pdrt_shape shape;
  if (!fit_shape(&own, form->shape, &shape)) {
    pdrt_graph_fail(
        graph, pdrt_fail(PDRT_SHAPE_MISMATCH, "a value of shape %s does not fit '%s' of shape %s",
                         pdrt_shape_format(&own).text, self->syntax->names[index].text,
                         pdrt_shape_format(form->shape).text));
    return source;
  }
  bool is_result = pdrt_syntax_has_name(self->syntax, index, PDRT_EXPR_RESULT);
  pdrt_value value = pdrt_typing_assign(&self->typing, source, form->type, is_result);
  return (pdrt_typed){pdrt_graph_pin(graph, value, &shape), form->type};
}

static pdrt_typed make_vector(translation *self, size_t index, pdrt_typed source) {
  pdrt_graph *graph = self->typing.graph;
  pdrt_effect *effect = &self->lowering->effects[index];
  effect->type = pdrt_typing_settle(&self->typing, source);
  pdrt_value value =
      pdrt_graph_settle(graph, pdrt_typing_assign(&self->typing, source, effect->type, true));
  effect->shape = pdrt_graph_shape(graph, value);
  return (pdrt_typed){value, effect->type};
}

static void assign_name(translation *self, size_t term_index) {
  pdrt_graph *graph = self->typing.graph;
  const pdrt_term *term = &self->syntax->terms[term_index];
  const pdrt_name *name = &self->syntax->names[term->name];
  pdrt_argument_kind kind = self->forms[term->name].kind;
  bool is_last = name->last_assignment == term_index;
  pdrt_typed value = self->terms[term->arguments[0]];

  if (kind == PDRT_ARGUMENT_SCALAR) {
    pdrt_graph_fail(graph, pdrt_fail(PDRT_TYPE_MISMATCH, "'%s' is a scalar, and cannot be assigned",
                                     name->text));
  } else if (kind == PDRT_ARGUMENT_VECTOR) {
    value = fit_vector(self, term->name, value);
  } else if (kind == PDRT_ARGUMENT_NEW && is_last) {
    value = make_vector(self, term->name, value);
  } else if (is_last && !name->is_result_read) {
    pdrt_graph_fail(
        graph, pdrt_fail(PDRT_NOT_FOUND,
                         "'%s' is assigned, but it is not bound and nothing reads it", name->text));
  }
  self->names[term->name] = value;
  if (is_last && kind != PDRT_ARGUMENT_NONE) {
    pdrt_graph_store(graph, term->name, value.type, value.value);
  }
}

static void translate(translation *self, size_t index) {
  const pdrt_term *term = &self->syntax->terms[index];
  pdrt_typed *terms = self->terms;
  switch (term->kind) {
    case PDRT_TERM_LITERAL:
      terms[index] =
          (pdrt_typed){pdrt_graph_constant(self->typing.graph, term->literal.type, term->literal),
                       term->literal.type, true};
      break;
    case PDRT_TERM_NAME:
      terms[index] = read_name(self, term->name);
      break;
    case PDRT_TERM_CALL: {
      const uint16_t *from = term->arguments;
      pdrt_typed arguments[] = {terms[from[0]], terms[from[1]], terms[from[2]]};
      terms[index] = pdrt_typing_call(&self->typing, term->function, arguments);
      break;
    }
    case PDRT_TERM_ASSIGN:
      assign_name(self, index);
  }
}

/* Gives the term that a failure belongs to, or NULL. */
static pdrt_status lower(const pdrt_syntax *syntax, bool numpy_types, const pdrt_form *forms,
                         pdrt_lowering *lowering, const pdrt_term **out_culprit) {
  pdrt_graph graph;
  pdrt_graph_start(&graph, forms);
  pdrt_type default_float = numpy_types || mentions_f64(syntax, forms) ? PDRT_F64 : PDRT_F32;
  translation self = {syntax,
                      forms,
                      lowering,
                      {&graph, default_float, numpy_types},
                      PDRT_NEW_ARRAY(pdrt_typed, syntax->term_count)};
  if (!self.terms) return PDRT_OUT_OF_HOST_MEMORY;
  for (size_t i = 0; i < syntax->term_count && graph.status == PDRT_OK; i++) {
    graph.place = syntax->terms[i].offset;
    translate(&self, i);
    if (graph.status != PDRT_OK) *out_culprit = &syntax->terms[i];
  }
  pdrt_host_free(self.terms);
  return pdrt_graph_lower(&graph, lowering);
}

pdrt_status pdrt_lower_formula(const pdrt_op *op, const pdrt_form *forms, pdrt_lowering *lowering) {
  pdrt_syntax syntax;
  PDRT_TRY(pdrt_syntax_parse(op->data, &syntax));
  const pdrt_term *culprit = NULL;
  pdrt_status status = lower(&syntax, true, forms, lowering, &culprit);
  pdrt_syntax_free(&syntax);
  return culprit ? pdrt_fail(status, "%s: %s", op->class->name, pdrt_last_error()) : status;
}

static pdrt_status lower_expression(const pdrt_op *op, const pdrt_form *forms,
                                    pdrt_lowering *lowering);

/* The option is part of an operation's identity through its class, so the key is the text alone. */
static const pdrt_op_class usual_class = {"expression", lower_expression};
static const pdrt_op_class numpy_class = {"expression", lower_expression};

static pdrt_status lower_expression(const pdrt_op *op, const pdrt_form *forms,
                                    pdrt_lowering *lowering) {
  const pdrt_syntax *syntax = op->data;
  lowering->expr = PDRT_CONTAINER_OF(syntax, pdrt_expr, syntax);
  pdrt_expr_retain(lowering->expr);
  const pdrt_term *culprit = NULL;
  pdrt_status status = lower(syntax, op->class == &numpy_class, forms, lowering, &culprit);
  return culprit ? pdrt_syntax_blame(syntax, culprit->offset, status) : status;
}

static void destroy(pdrt_ref *ref) {
  pdrt_expr *expr = PDRT_CONTAINER_OF(ref, pdrt_expr, ref);
  pdrt_syntax_free(&expr->syntax);
  pdrt_host_free(expr);
}

pdrt_status pdrt_expr_compile(const char *text, const pdrt_expr_options *options,
                              pdrt_expr **out_expr) {
  PDRT_REQUIRE(text);
  PDRT_REQUIRE(out_expr);
  pdrt_expr_options given;
  PDRT_TRY(pdrt_options_read("pdrt_expr_options", options, &given, sizeof given));
  pdrt_expr *expr = PDRT_NEW(pdrt_expr);
  if (!expr) return PDRT_OUT_OF_HOST_MEMORY;
  pdrt_syntax *syntax = &expr->syntax;
  pdrt_status status = pdrt_syntax_parse(text, syntax);
  if (status != PDRT_OK) {
    pdrt_host_free(expr);
    return status;
  }
  pdrt_ref_init(&expr->ref, destroy);
  expr->op = (pdrt_op){given.numpy_types ? &numpy_class : &usual_class, syntax->name_count,
                       syntax->text, syntax->length, syntax};
  *out_expr = expr;
  return PDRT_OK;
}

void pdrt_expr_retain(pdrt_expr *expr) {
  if (expr) pdrt_ref_retain(&expr->ref);
}

void pdrt_expr_release(pdrt_expr *expr) {
  if (expr) pdrt_ref_release(&expr->ref);
}

pdrt_expr_name pdrt_expr_name_at(const pdrt_expr *expr, size_t position) {
  if (!expr || position >= expr->syntax.name_count) return (pdrt_expr_name){0};
  const pdrt_name *name = &expr->syntax.names[position];
  return (pdrt_expr_name){name->text, name->is_input, name->is_assigned};
}
