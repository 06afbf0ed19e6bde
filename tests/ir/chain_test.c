/* Long texts, which take many passes and reuse their scratch, against their statements run singly.
 */
#include <stdio.h>

#include "vector/harness.h"

enum { NAME_COUNT = 4, MOST_STATEMENTS = 100, STATEMENT_BYTES = 64 };

static const char *const names[NAME_COUNT] = {"A", "B", "C", "D"};

static void evaluate_with_its_names(const char *text, const pdrt_binding *all) {
  pdrt_binding used[NAME_COUNT];
  size_t count = 0;
  for (size_t i = 0; i < NAME_COUNT; i++) {
    if (strstr(text, names[i])) used[count++] = all[i];
  }
  assert_ok(pdrt_evaluate(text, used, count, NULL));
}

/* Each keeps its values near 1, and reads the result of the one before. */
static void write_statement(char *text, size_t *latest, uint64_t *seed) {
  static const char *const reductions[] = {"row_mean", "row_max", "row_min", "row_mean",
                                           "row_max",  "row_min", "col_sum", "mean"};
  size_t choices = test_random_below(seed, 4) ? 6 : COUNT_OF(reductions);
  const char *reduction = reductions[test_random_below(seed, choices)];
  const char *other = names[test_random_below(seed, NAME_COUNT)];
  size_t target = test_random_below(seed, NAME_COUNT);
  snprintf(text, STATEMENT_BYTES, "%s = sin(3 * %s - %s(%s)); ", names[target], other, reduction,
           names[*latest]);
  *latest = target;
}

static void check_chain(size_t length, pdrt_shape shape, uint64_t *seed) {
  static const pdrt_type types[] = {PDRT_F32, PDRT_F32, PDRT_F16, PDRT_F64};
  pdrt_binding together[NAME_COUNT], singly[NAME_COUNT];
  for (size_t i = 0; i < NAME_COUNT; i++) {
    pdrt_type type = types[test_random_below(seed, COUNT_OF(types))];
    number *values = sample_numbers(type, shape_size(shape), false, seed);
    together[i] = pdrt_bind(names[i], new_vector(type, shape, values));
    singly[i] = pdrt_bind(names[i], new_vector(type, shape, values));
  }
  char *text = case_memory(MOST_STATEMENTS * STATEMENT_BYTES);
  char *end = text;
  for (size_t i = 0, latest = 0; i < length; i++, end += strlen(end)) {
    write_statement(end, &latest, seed);
    evaluate_with_its_names(end, singly);
  }
  evaluate_with_its_names(text, together);
  for (size_t i = 0; i < NAME_COUNT; i++) {
    check_holds(together[i].vector, numbers_in(singly[i].vector), text);
  }
  end_case();
}

static void a_long_text_gives_the_bits_of_its_statements(void **state) {
  (void)state;
  static const size_t shapes[][2] = {{3, 7}, {2, 700}, {1, 5000}, {40, 1}};
  uint64_t seed = 1;
  for (size_t i = 0; i < 60; i++) {
    const size_t *shape = shapes[i % COUNT_OF(shapes)];
    size_t length = 9 + test_random_below(&seed, MOST_STATEMENTS - 9);
    check_chain(length, pdrt_shape_2d(shape[0], shape[1]), &seed);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {harness_test(a_long_text_gives_the_bits_of_its_statements)};
  return harness_run(tests);
}
