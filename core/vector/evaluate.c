/* Running an expression on vectors that are bound by name. */
#include "ir/expr.h"
#include "vector/call.h"

static pdrt_status bind_name(const pdrt_expr *expr, const pdrt_binding *binding, size_t position,
                             pdrt_argument *arguments) {
  if (!binding->name) return pdrt_fail(PDRT_INVALID_ARGUMENT, "binding %zu has no name", position);
  int index = pdrt_syntax_has_name(&expr->syntax, position, binding->name)
                  ? (int)position
                  : pdrt_syntax_find(&expr->syntax, binding->name);
  if (index < 0) {
    return pdrt_fail(PDRT_NOT_FOUND, "'%s' is bound, but the expression has no such name",
                     binding->name);
  }
  if (arguments[index].kind != PDRT_ARGUMENT_NONE) {
    return pdrt_fail(PDRT_ALREADY_EXISTS, "'%s' is bound twice", binding->name);
  }
  if (binding->is_scalar) {
    arguments[index] =
        (pdrt_argument){PDRT_ARGUMENT_SCALAR, .role = binding->name, .scalar = binding->scalar};
    return PDRT_OK;
  }
  if (!binding->vector && !(binding->host_address && binding->layout)) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "'%s' is bound to NULL", binding->name);
  }
  arguments[index] = (pdrt_argument){PDRT_ARGUMENT_VECTOR,
                                     .role = binding->name,
                                     binding->vector,
                                     binding->layout,
                                     .host = {binding->host_address, binding->host_type},
                                     .is_output = expr->syntax.names[index].is_assigned};
  return PDRT_OK;
}

static pdrt_status bind_names(const pdrt_expr *expr, const pdrt_binding *bindings, size_t count,
                              pdrt_argument *arguments) {
  for (size_t i = 0; i < expr->syntax.name_count; i++) {
    arguments[i].kind = PDRT_ARGUMENT_NONE;
    arguments[i].layout = NULL;
  }
  for (size_t i = 0; i < count; i++) PDRT_TRY(bind_name(expr, &bindings[i], i, arguments));
  return PDRT_OK;
}

bool pdrt_expr_is_elementwise(const pdrt_expr *expr) {
  for (size_t i = 0; expr && i < expr->syntax.term_count; i++) {
    const pdrt_term *term = &expr->syntax.terms[i];
    if (term->kind != PDRT_TERM_CALL) continue;
    pdrt_rule rule = term->function->rule;
    if (rule == PDRT_RULE_COORDINATE || rule == PDRT_RULE_REDUCE || rule == PDRT_RULE_MEAN ||
        rule == PDRT_RULE_POSITION) {
      return false;
    }
  }
  return expr != NULL;
}

pdrt_status pdrt_expr_run(pdrt_expr *expr, const pdrt_binding *bindings, size_t count,
                          pdrt_stream *stream) {
  PDRT_REQUIRE(expr);
  if (count) PDRT_REQUIRE(bindings);
  pdrt_argument arguments[PDRT_MAX_PARAMETERS];
  PDRT_TRY(bind_names(expr, bindings, count, arguments));
  return pdrt_call(&expr->op, arguments, stream);
}

pdrt_status pdrt_expr_evaluate(pdrt_expr *expr, const pdrt_binding *bindings, size_t count,
                               pdrt_stream *stream, pdrt_vector **out_result) {
  PDRT_REQUIRE(expr);
  PDRT_REQUIRE(out_result);
  if (count) PDRT_REQUIRE(bindings);
  pdrt_argument arguments[PDRT_MAX_PARAMETERS];
  PDRT_TRY(bind_names(expr, bindings, count, arguments));
  int result = pdrt_syntax_find(&expr->syntax, PDRT_EXPR_RESULT);
  if (result < 0 || !expr->syntax.names[result].is_assigned ||
      arguments[result].kind != PDRT_ARGUMENT_NONE) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT,
                     "%s needs text that ends in a bare expression whose result is not bound; use "
                     "pdrt_expr_run",
                     __func__);
  }
  arguments[result] = (pdrt_argument)PDRT_NEW_ARGUMENT(out_result);
  return pdrt_call(&expr->op, arguments, stream);
}

pdrt_status pdrt_evaluate(const char *text, const pdrt_binding *bindings, size_t count,
                          pdrt_stream *stream) {
  PDRT_REQUIRE(text);
  pdrt_expr *expr;
  PDRT_TRY(pdrt_expr_compile(text, NULL, &expr));
  pdrt_status status = pdrt_expr_run(expr, bindings, count, stream);
  pdrt_expr_release(expr);
  return status;
}
