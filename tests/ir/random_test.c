/* Writes random expressions, and evaluates each with the model as it goes. An argument gives
 * another number of cases, and a second the first seed. */
#include <inttypes.h>
#include <stdio.h>

#include "ir/variables.h"

enum { MAX_ELEMENTS = 20000 };

typedef struct writer {
  variables names;
  model model;
  pdrt_shape grid; /* the shape that most others are cut from */
  bool is_all_f32; /* so that many vectors overlap */
} writer;

typedef struct phrase {
  const char *text;
  tensor value;
} phrase;

static uint64_t next_seed = 1;
static size_t case_count = 2700;

static size_t pick(writer *self, size_t bound) {
  return test_random_below(&self->names.seed, bound);
}

static PDRT_PRINTF(1, 2) const char *printed(const char *format, ...) {
  char text[8192];
  va_list arguments;
  va_start(arguments, format);
  size_t length = (size_t)vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  assert_true(length < sizeof text);
  return memcpy(case_memory(length + 1), text, length);
}

/* ---- Shapes and types ---- */

static size_t any_extent(writer *self, size_t others) {
  static const size_t large[] = {0, 17, 32, 33, 70, 130, 300, 4096, 4100, 8200};
  size_t extent = pick(self, 6) ? 1 + pick(self, 5) : large[pick(self, COUNT_OF(large))];
  return extent * (others ? others : 100) > (harness_is_slow() ? 1000 : MAX_ELEMENTS) ? 2 : extent;
}

static pdrt_shape any_shape(writer *self, size_t others) {
  pdrt_shape shape = {pick(self, 2) ? 2 : pick(self, 5)};
  for (size_t i = shape.rank; i--; others *= shape.dims[i]) {
    shape.dims[i] = any_extent(self, others);
  }
  return shape;
}

/* A shape that broadcasts to `shape`. */
static pdrt_shape part_of(writer *self, pdrt_shape shape) {
  if (pick(self, 2)) return shape;
  if (shape.rank && pick(self, 2)) {
    shape.dims[shape.rank - 1] = 1;
    return shape;
  }
  pdrt_shape part = {pick(self, shape.rank + 1)};
  for (size_t i = 0; i < part.rank; i++) {
    part.dims[i] = pick(self, 3) ? shape.dims[shape.rank - part.rank + i] : 1;
  }
  return part;
}

static bool same_shape(pdrt_shape a, pdrt_shape b) {
  return a.rank == b.rank && memcmp(a.dims, b.dims, a.rank * sizeof a.dims[0]) == 0;
}

static pdrt_type any_type(writer *self) {
  pdrt_type type =
      !self->is_all_f32 && pick(self, 3) ? (pdrt_type)pick(self, PDRT_TYPE_COUNT) : PDRT_F32;
  return type == PDRT_F64 ? self->model.default_float : type;
}

/* ---- Phrases ---- */

static phrase cast_to(phrase x, pdrt_type type) {
  return (phrase){printed("%s(%s)", pdrt_type_name(type), x.text), model_cast(x.value, type)};
}

static phrase weak_number(writer *self) {
  const pdrt_scalar choices[] = {pdrt_integer((int64_t)pick(self, 10)), pdrt_integer(200),
                                 pdrt_real((double)pick(self, 40) / 10 + 0.05),
                                 pdrt_real((double)pick(self, 3)), pdrt_boolean(pick(self, 2))};
  pdrt_scalar scalar = choices[pick(self, COUNT_OF(choices))];
  tensor value = {scalar.type, true, {0}, new_numbers(1)};
  value.values[0] = scalar.type == PDRT_BOOL ? pdrt_integer(scalar.integer) : scalar;
  if (pick(self, 2)) return (phrase){add_scalar(&self->names, value)->name, value};
  if (scalar.type == PDRT_F64) return (phrase){printed("%.16e", scalar.real), value};
  if (scalar.type == PDRT_I64) return (phrase){printed("%" PRId64, scalar.integer), value};
  return (phrase){scalar.integer ? "True" : "False", value};
}

static phrase leaf(writer *self, pdrt_shape shape) {
  if (!shape.rank && pick(self, 4)) return weak_number(self);
  variable *found = NULL;
  for (size_t i = self->names.count; i-- && !found;) {
    variable *item = &self->names.items[i];
    if (same_shape(item->value.shape, shape) && pick(self, 2)) found = item;
  }
  if (!found) found = add_vector(&self->names, any_type(self), shape, false);
  return (phrase){found->name, found->value};
}

/* A phrase of exactly this shape. Coordinates are those of `frame`; there are none at rank 0. */
static phrase any_phrase(writer *self, pdrt_shape shape, pdrt_shape frame, unsigned depth);

static phrase side_phrase(writer *self, pdrt_shape shape, pdrt_shape frame, unsigned depth) {
  static const char *const coordinates[] = {"index()", "row()", "col()"};
  if (!pick(self, 5)) return any_phrase(self, (pdrt_shape){0}, frame, depth);
  if (!frame.rank || pick(self, 8)) return any_phrase(self, part_of(self, shape), frame, depth);
  axis along = (axis)pick(self, COUNT_OF(coordinates));
  return (phrase){coordinates[along], model_coordinate(along, frame)};
}

/* Casts the arguments where the operation would be refused, or its bits not defined. */
static void make_acceptable(writer *self, operation which, phrase *arguments) {
  tensor values[] = {arguments[0].value, arguments[1].value, arguments[2].value};
  tensor working = model_working_type(&self->model, which, values);
  for (size_t i = 0; i < spellings[which].arity; i++) {
    pdrt_type type = values[i].type;
    if ((which == POWER || which >= ARCTAN2) && working.type == PDRT_F64) {
      arguments[i] = cast_to(arguments[i], PDRT_F32);
    } else if (which == POWER && values[i].is_weak) {
      arguments[i] = cast_to(arguments[i], kind_of(type) == 2 ? PDRT_F32 : PDRT_U8);
    } else if (which >= AND && which <= NOT && kind_of(type) == 2) {
      arguments[i] = cast_to(arguments[i], pick(self, 2) ? PDRT_I32 : PDRT_BOOL);
    } else if ((which == SUBTRACT || which == NEGATE) && type == PDRT_BOOL) {
      arguments[i] = cast_to(arguments[i], PDRT_I32);
    }
  }
}

static const char *call_text(spelling form, const phrase *arguments) {
  const char *first = arguments[0].text;
  if (form.name[0] < 'a' || form.name[0] > 'z') {
    return form.arity == 1 ? printed("(%s%s)", form.name, first)
                           : printed("(%s %s %s)", first, form.name, arguments[1].text);
  }
  for (size_t i = 1; i < form.arity; i++) first = printed("%s, %s", first, arguments[i].text);
  return printed("%s(%s)", form.name, first);
}

static phrase call(writer *self, pdrt_shape shape, pdrt_shape frame, unsigned depth) {
  operation which = (operation)pick(self, pick(self, 2) ? OPERATION_COUNT : MULTIPLY + 1);
  size_t arity = spellings[which].arity;
  size_t full = pick(self, arity);
  phrase arguments[3] = {0};
  for (size_t i = 0; i < arity; i++) {
    arguments[i] = (i == full ? any_phrase : side_phrase)(self, shape, frame, depth);
  }
  make_acceptable(self, which, arguments);
  make_acceptable(self, which, arguments);
  tensor values[] = {arguments[0].value, arguments[1].value, arguments[2].value};
  return (phrase){call_text(spellings[which], arguments), model_apply(&self->model, which, values)};
}

static phrase reduction(writer *self, pdrt_shape shape, axis along, unsigned depth) {
  static const char *const prefixes[] = {"", "row_", "col_"};
  static const char *const names[] = {"sum", "mean", "min", "max", "argmin", "argmax"};
  const pdrt_shape *grid = &self->grid;
  size_t size = shape_size(shape);
  pdrt_shape source = pick(self, 2) ? *grid : any_shape(self, size);
  if (along == ALONG_ROWS) {
    source = shape;
    bool suits_grid = grid->rank && size * grid->dims[grid->rank - 1] <= MAX_ELEMENTS;
    source.dims[shape.rank - 1] =
        suits_grid && pick(self, 3) ? grid->dims[grid->rank - 1] : any_extent(self, size);
  } else if (along == DOWN_COLUMNS && !(source.rank && source.dims[source.rank - 1] == size)) {
    source = any_shape(self, size);
    source.dims[source.rank++] = size;
  }
  fold which =
      along == DOWN_COLUMNS ? SUM : (fold)pick(self, shape_size(source) ? FOLD_COUNT : MIN);
  phrase x = any_phrase(self, source, source, depth);
  return (phrase){printed("%s%s(%s)", prefixes[along], names[which], x.text),
                  model_reduce(&self->model, which, along, x.value)};
}

static phrase any_phrase(writer *self, pdrt_shape shape, pdrt_shape frame, unsigned depth) {
  if (!depth-- || self->names.count > 30 || !pick(self, 8)) return leaf(self, shape);
  if (!shape.rank && !pick(self, 3)) return reduction(self, shape, OVER_ALL, depth);
  if (shape.rank && shape.dims[shape.rank - 1] == 1 && pick(self, 2)) {
    return reduction(self, shape, ALONG_ROWS, depth);
  }
  if (shape.rank == 1 && !pick(self, 3)) return reduction(self, shape, DOWN_COLUMNS, depth);
  if (pick(self, 8)) return call(self, shape, frame, depth);
  phrase x = any_phrase(self, shape, frame, depth);
  return cast_to(x, any_type(self));
}

/* ---- Statements ---- */

static variable *choose_output(writer *self, pdrt_type type, pdrt_shape shape) {
  for (size_t i = 0; i < self->names.count; i++) {
    variable *item = &self->names.items[i];
    if (same_shape(item->value.shape, shape) && !pick(self, 3) && claim_as_output(item)) {
      return item;
    }
  }
  bool keeps_type = pick(self, 3) && (type != PDRT_F64 || self->model.default_float == PDRT_F64);
  return add_vector(&self->names, keeps_type ? type : any_type(self), shape, true);
}

static const char *statement(writer *self) {
  pdrt_shape shape = part_of(self, self->grid);
  unsigned depth = 1 + (unsigned)pick(self, 4);
  const char *before = "";
  phrase x;
  if (pick(self, 4)) {
    x = (pick(self, 6) ? any_phrase : side_phrase)(self, shape, shape, depth);
  } else {
    x = any_phrase(self, shape, (pdrt_shape){0}, depth);
    const char *name = add_temporary(&self->names, x.value)->name;
    before = printed("%s = %s; ", name, x.text);
    x.text = name;
  }
  variable *output = choose_output(self, x.value.type, shape);
  pdrt_type type = output->value.type;
  if (kind_of(x.value.type) > kind_of(type)) x = cast_to(x, type);
  output->value = model_assign(&self->model, x.value, type, shape);
  return printed("%s%s = %s\n", before, output->name, x.text);
}

static void check_case(uint64_t seed) {
  writer *self = case_memory(sizeof *self);
  self->names.seed = seed;
  self->names.is_wild = !pick(self, 3);
  pdrt_expr_options options = {sizeof options, .numpy_types = pick(self, 2)};
  self->model.default_float = options.numpy_types ? PDRT_F64 : PDRT_F32;
  self->is_all_f32 = !pick(self, 3);
  self->grid = any_shape(self, 1);
  const char *text = printed("# seed %" PRIu64 "\n", seed);
  for (size_t count = 1 + pick(self, 3); count--;) text = printed("%s%s", text, statement(self));

  pdrt_expr *expr;
  assert_ok(pdrt_expr_compile(text, &options, &expr));
  pdrt_status status = pdrt_expr_run(expr, self->names.bindings, self->names.binding_count, NULL);
  pdrt_expr_release(expr);
  if (status != (self->model.has_overflowed ? PDRT_OUT_OF_RANGE : PDRT_OK)) {
    fail_test("%s (%s) from\n%s", pdrt_status_name(status), pdrt_last_error(), text);
  }
  check_stores(&self->names, status == PDRT_OK, text);
  end_case();
}

static void check_cases(void) {
  size_t count = harness_is_slow() ? case_count / 200 : case_count / 9;
  while (count--) check_case(next_seed++);
}

static void random_expressions_match_a_scalar_evaluator(void **state) {
  (void)state;
  for_each_processor(check_cases);
}

int main(int argc, char **argv) {
  if (argc > 1) case_count = strtoull(argv[1], NULL, 10);
  if (argc > 2) next_seed = strtoull(argv[2], NULL, 10);
  const struct CMUnitTest tests[] = {harness_test(random_expressions_match_a_scalar_evaluator)};
  return harness_run(tests);
}
