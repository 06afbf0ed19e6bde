#include "plan/variable.h"

#include <inttypes.h>
#include <string.h>

#include "base/error.h"

enum {
  BATCH = -1,
  KNOWN_FLAGS = PDRT_PLAN_PERSISTENT | PDRT_PLAN_INPUT | PDRT_PLAN_FETCHED | PDRT_PLAN_ON_HOST |
                PDRT_PLAN_VIEW
};

const char *pdrt_plan_variable_name(const pdrt_plan_variable *variable) {
  return variable->name ? variable->name : "(unnamed)";
}

pdrt_status pdrt_plan_variable_validate(const pdrt_plan_variable *variable) {
  PDRT_REQUIRE(variable);
  const char *name = pdrt_plan_variable_name(variable);
  if ((unsigned)variable->kind > PDRT_PLAN_KIND_OTHER || variable->flags & ~(unsigned)KNOWN_FLAGS) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "%s has an unknown kind (%d) or flag (%#x)", name,
                     (int)variable->kind, variable->flags);
  }
  if (variable->kind != PDRT_PLAN_KIND_SHAPED) return PDRT_OK;
  if (variable->bytes) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "%s gives bytes, so it needs PDRT_PLAN_KIND_BYTES",
                     name);
  }
  if (!pdrt_type_size(variable->type)) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "%s: %d is not an element type", name,
                     (int)variable->type);
  }
  if (variable->rank > PDRT_MAX_RANK) {
    return pdrt_fail(PDRT_LIMIT_EXCEEDED, "%s has %zu dimensions; the limit is %d", name,
                     variable->rank, PDRT_MAX_RANK);
  }
  if (variable->rank) PDRT_REQUIRE(variable->dims);
  for (size_t i = 0; i < variable->rank; i++) {
    if (variable->dims[i].constant >= BATCH) continue;
    return pdrt_fail(PDRT_INVALID_ARGUMENT,
                     "dimension %zu of %s is %" PRId64 "; only -1, the batch, may be negative", i,
                     name, variable->dims[i].constant);
  }
  return PDRT_OK;
}

static size_t count_symbols(const pdrt_plan_dimension *dimension) {
  size_t count = 0;
  while (count < PDRT_PLAN_MAX_SYMBOLS && dimension->symbols[count]) count++;
  return count;
}

static void print_dimension(const pdrt_plan_dimension *dimension, pdrt_text *text) {
  size_t symbols = count_symbols(dimension);
  bool shows_constant = dimension->constant != 1 || !symbols;
  if (shows_constant) pdrt_text_print(text, "%" PRId64, dimension->constant);
  for (size_t i = 0; i < symbols; i++) {
    pdrt_text_print(text, "%s%s", i || shows_constant ? "*" : "", dimension->symbols[i]);
  }
}

void pdrt_plan_variable_print_shape(const pdrt_plan_variable *variable, pdrt_text *text) {
  if (variable->kind != PDRT_PLAN_KIND_SHAPED) return;
  pdrt_text_print(text, "[");
  for (size_t i = 0; i < variable->rank; i++) {
    if (i) pdrt_text_print(text, ",");
    print_dimension(&variable->dims[i], text);
  }
  pdrt_text_print(text, "]");
}

pdrt_status pdrt_plan_variable_format(const pdrt_plan_variable *variable, char *text,
                                      size_t capacity, size_t *out_length) {
  if (capacity) PDRT_REQUIRE(text);
  PDRT_TRY(pdrt_plan_variable_validate(variable));
  pdrt_text result = pdrt_text_start(text, capacity);
  pdrt_text_print(&result, "%s", pdrt_plan_variable_name(variable));
  pdrt_plan_variable_print_shape(variable, &result);
  if (out_length) *out_length = result.length;
  return PDRT_OK;
}

static pdrt_status scale(const pdrt_plan_variable *variable, uint64_t factor, uint64_t *bytes) {
  if (!__builtin_mul_overflow(*bytes, factor, bytes) && *bytes <= INT64_MAX) return PDRT_OK;
  char description[256];
  PDRT_TRY(pdrt_plan_variable_format(variable, description, sizeof description, NULL));
  return pdrt_fail(PDRT_OUT_OF_RANGE, "the size of %s overflows", description);
}

static void add_symbol(pdrt_symbolic_size *size, const char *symbol) {
  size_t place = size->symbol_count++;
  for (; place && strcmp(size->symbols[place - 1], symbol) > 0; place--) {
    size->symbols[place] = size->symbols[place - 1];
  }
  size->symbols[place] = symbol;
}

pdrt_status pdrt_plan_variable_size(const pdrt_plan_variable *variable,
                                    pdrt_symbolic_size *out_size) {
  PDRT_TRY(pdrt_plan_variable_validate(variable));
  out_size->symbol_count = 0;
  out_size->bytes = 1;
  if (variable->kind == PDRT_PLAN_KIND_BYTES) {
    return scale(variable, variable->bytes, &out_size->bytes);
  }
  if (variable->kind != PDRT_PLAN_KIND_SHAPED) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "%s has no shape, so it has no size",
                     pdrt_plan_variable_name(variable));
  }
  out_size->bytes = pdrt_type_size(variable->type);
  for (size_t i = 0; i < variable->rank; i++) {
    const pdrt_plan_dimension *dimension = &variable->dims[i];
    if (dimension->constant == BATCH) {
      add_symbol(out_size, PDRT_PLAN_BATCH);
    } else {
      PDRT_TRY(scale(variable, (uint64_t)dimension->constant, &out_size->bytes));
    }
    for (size_t j = 0; j < count_symbols(dimension); j++) {
      add_symbol(out_size, dimension->symbols[j]);
    }
  }
  return PDRT_OK;
}

bool pdrt_symbolic_size_equal(const pdrt_symbolic_size *a, const pdrt_symbolic_size *b) {
  if (a->bytes != b->bytes || a->symbol_count != b->symbol_count) return false;
  for (size_t i = 0; i < a->symbol_count; i++) {
    if (strcmp(a->symbols[i], b->symbols[i]) != 0) return false;
  }
  return true;
}

static const pdrt_plan_symbol *find_symbol(const pdrt_plan_symbol *symbols, size_t count,
                                           const char *name) {
  for (size_t i = 0; i < count; i++) {
    if (symbols[i].name && strcmp(symbols[i].name, name) == 0) return &symbols[i];
  }
  return NULL;
}

pdrt_status pdrt_plan_variable_bytes(const pdrt_plan_variable *variable,
                                     const pdrt_plan_symbol *symbols, size_t symbol_count,
                                     uint64_t *out_bytes) {
  PDRT_REQUIRE(out_bytes);
  if (symbol_count) PDRT_REQUIRE(symbols);
  pdrt_symbolic_size size;
  PDRT_TRY(pdrt_plan_variable_size(variable, &size));
  for (size_t i = 0; i < size.symbol_count; i++) {
    const pdrt_plan_symbol *symbol = find_symbol(symbols, symbol_count, size.symbols[i]);
    if (!symbol) {
      return pdrt_fail(PDRT_NOT_FOUND, "the symbol '%s' in the shape of %s has no value",
                       size.symbols[i], pdrt_plan_variable_name(variable));
    }
    PDRT_TRY(scale(variable, symbol->value, &size.bytes));
  }
  *out_bytes = size.bytes;
  return PDRT_OK;
}
