/* Kernels and products. A result that may pass the modulus goes through a temporary. */
#include <Random123/philox.h>
#include <stdio.h>

#include "model/steps.h"

static size_t any_side(worker *self) {
  return 1 + below(self, 12);
}

pdrt_status step_fill(worker *self) {
  operand target;
  PDRT_TRY(take_target(self, pdrt_shape_1d(1 + below(self, MODULUS)), &target));
  int value = (int)below(self, MODULUS);
  PDRT_TRY(value % 4 ? pdrt_vector_fill(target.vector, pdrt_integer(value), self->stream)
                     : pdrt_vector_sequence(target.vector, self->stream));
  for (size_t i = 0; i < target.count; i++) target.values[i] = value % 4 ? value : (int)i;
  return PDRT_OK;
}

/* The three may overlap in any way, and one is read backwards. */
pdrt_status step_combine(worker *self) {
  pdrt_shape shape = pdrt_shape_1d(any_count(self));
  operand y, a, b;
  PDRT_TRY(take_target(self, shape, &y));
  PDRT_TRY(take_source(self, shape, &a));
  PDRT_TRY(take_source(self, shape, &b));
  int k = (int)below(self, MODULUS), *result = new_values(self, y.count);
  pdrt_layout reversed = {shape, {-1}, y.count - 1};
  PDRT_TRY(
      pdrt_evaluate("y = (y + a * b + k) % " MODULUS_TEXT,
                    BINDINGS(pdrt_bind("y", y.vector), pdrt_bind("a", a.vector),
                             {"b", b.vector, &reversed}, pdrt_bind_scalar("k", pdrt_integer(k))),
                    self->stream));
  for (size_t i = 0; i < y.count; i++) {
    result[i] = (y.values[i] + a.values[i] * b.values[y.count - 1 - i] + k) % MODULUS;
  }
  memcpy(y.values, result, y.count * sizeof(int));
  return PDRT_OK;
}

/* Two outputs, which must be refused where they overlap. The literal makes ever new kernels, so
 * that the device drops old ones while they are queued. */
pdrt_status step_exchange(worker *self) {
  pdrt_shape shape = pdrt_shape_1d(any_count(self));
  operand a, b;
  PDRT_TRY(take_target(self, shape, &a));
  PDRT_TRY(take_target(self, shape, &b));
  int literal = (int)below(self, 5000);
  char text[64];
  snprintf(text, sizeof text, "t = a; a = (b + %d) %% %d; b = t", literal, MODULUS);
  pdrt_status status = pdrt_evaluate(
      text, BINDINGS(pdrt_bind("a", a.vector), pdrt_bind("b", b.vector)), self->stream);
  if (a.view.storage == b.view.storage && a.view.start < b.view.start + b.count &&
      b.view.start < a.view.start + a.count) {
    require(status != PDRT_OK);
    return status == PDRT_INVALID_ARGUMENT ? PDRT_OK : status;
  }
  PDRT_TRY(status);
  for (size_t i = 0; i < a.count; i++) {
    int old = a.values[i];
    a.values[i] = (b.values[i] + literal) % MODULUS;
    b.values[i] = old;
  }
  return PDRT_OK;
}

/* Several passes, with scratch between them, into a new vector. */
pdrt_status step_reduce_rows(worker *self) {
  size_t rows = 1 + below(self, 4), columns = any_count(self);
  operand y, x;
  PDRT_TRY(take_target(self, pdrt_shape_2d(rows, 1), &y));
  PDRT_TRY(take_source(self, pdrt_shape_2d(rows, columns), &x));
  pdrt_expr **expr = HOLD(self, expr);
  pdrt_vector **result = HOLD(self, vector);
  PDRT_TRY(pdrt_expr_compile("row_max(x + col_sum(x)) + sum(x)", NULL, expr));
  PDRT_TRY(pdrt_expr_evaluate(*expr, BINDINGS(pdrt_bind("x", x.vector)), self->stream, result));
  int total = 0, *sums = new_values(self, columns), *values = new_values(self, rows);
  for (size_t i = 0; i < x.count; i++) {
    total += x.values[i];
    sums[i % columns] += x.values[i];
  }
  for (size_t i = 0; i < x.count; i++) {
    int value = x.values[i] + sums[i % columns] + total;
    if (value > values[i / columns]) values[i / columns] = value;
  }
  return assign_result(self, &y, *result, values);
}

pdrt_status step_reduce(worker *self) {
  operand x;
  PDRT_TRY(take_source(self, pdrt_shape_1d(any_count(self)), &x));
  int64_t sum = 0, zeros = 0, highest = 0;
  for (size_t i = 0; i < x.count; i++) {
    sum += x.values[i];
    zeros += x.values[i] == 0;
    if (x.values[i] > x.values[highest]) highest = (int64_t)i;
  }
  pdrt_scalar result;
  if (one_in(self, 8)) {
    pdrt_histogram *histogram = step_memory(self, sizeof *histogram);
    PDRT_TRY(pdrt_vector_histogram(x.vector, self->stream, histogram));
    check_scalar(pdrt_integer((int64_t)histogram->zeros), zeros, "a histogram");
    return PDRT_OK;
  }
  bool sums = one_in(self, 2);
  PDRT_TRY(pdrt_vector_reduce(x.vector, sums ? PDRT_SUM : PDRT_ARGMAX, self->stream, &result));
  check_scalar(result, sums ? sum : highest, "a reduction");
  return PDRT_OK;
}

pdrt_status step_draw(worker *self) {
  pdrt_shape shape = pdrt_shape_1d(any_count(self));
  operand y;
  pdrt_vector *drawn;
  PDRT_TRY(take_target(self, shape, &y));
  PDRT_TRY(make_temporary(self, PDRT_I32, shape, &drawn));
  uint32_t seed = (uint32_t)test_random(&self->random);
  PDRT_TRY(pdrt_vector_random(drawn, &(pdrt_generator){seed}, pdrt_integers(1024), self->stream));
  int *values = new_values(self, y.count);
  for (uint32_t i = 0; i < y.count; i++) {
    philox4x32_ctr_t words = philox4x32((philox4x32_ctr_t){{i / 2}}, (philox4x32_key_t){{seed}});
    values[i] = (int)(words.v[i % 2 * 2 + 1] >> 22);
  }
  return assign_result(self, &y, drawn, values);
}

/* The table has a row for every value, so any integer vector can be the ids. */
pdrt_status step_gather(worker *self) {
  size_t rows = any_side(self), columns = 1 + below(self, 3);
  operand y, table, ids;
  PDRT_TRY(take_target(self, pdrt_shape_2d(rows, columns), &y));
  PDRT_TRY(take_source(self, pdrt_shape_2d(MODULUS, columns), &table));
  PDRT_TRY(take(self, (model_wish){one_in(self, 2) ? PDRT_I32 : PDRT_I64, 0, COMPUTABLE, PDRT_READ},
                pdrt_shape_1d(rows), &ids));
  PDRT_TRY(pdrt_vector_gather(y.vector, table.vector, ids.vector, self->stream));
  int *values = new_values(self, y.count);
  for (size_t i = 0; i < y.count; i++) {
    values[i] = table.values[(size_t)ids.values[i / columns] * columns + i % columns];
  }
  memcpy(y.values, values, y.count * sizeof(int));
  return PDRT_OK;
}

static int64_t *random_ids(worker *self, size_t count, size_t height) {
  int64_t *ids = step_memory(self, count * sizeof *ids);
  for (size_t i = 0; i < count; i++) ids[i] = (int64_t)below(self, height);
  return ids;
}

pdrt_status step_scatter(worker *self) {
  size_t height = any_side(self), rows = any_side(self), columns = any_side(self);
  operand y, x;
  PDRT_TRY(take_target(self, pdrt_shape_2d(height, columns), &y));
  PDRT_TRY(take_source(self, pdrt_shape_2d(rows, columns), &x));
  int64_t *ids = random_ids(self, rows, height);
  PDRT_TRY(pdrt_vector_scatter(y.vector, x.vector, ids, rows, PDRT_SCATTER_ASSIGN, self->stream));
  int *old = memcpy(new_values(self, x.count), x.values, x.count * sizeof(int));
  for (size_t i = 0; i < x.count; i++) {
    y.values[(size_t)ids[i / columns] * columns + i % columns] = old[i];
  }
  memset(ids, 0xee, rows * sizeof *ids);
  return PDRT_OK;
}

pdrt_status step_add_selected_rows(worker *self) {
  size_t height = any_side(self), columns = any_side(self);
  operand y;
  pdrt_vector *dense;
  PDRT_TRY(take_target(self, pdrt_shape_2d(height, columns), &y));
  PDRT_TRY(make_temporary(self, self->type, pdrt_vector_shape(y.vector), &dense));
  PDRT_TRY(pdrt_vector_copy(dense, y.vector, step_any_stream(self)));
  int *values = memcpy(new_values(self, y.count), y.values, y.count * sizeof(int));
  pdrt_selected_rows *parts[2];
  for (size_t part = 0; part < COUNT_OF(parts); part++) {
    size_t rows = any_side(self);
    operand x;
    PDRT_TRY(take_source(self, pdrt_shape_2d(rows, columns), &x));
    int64_t *ids = random_ids(self, rows, height);
    pdrt_selected_rows **made = HOLD(self, selected_rows);
    PDRT_TRY(pdrt_selected_rows_create(ids, rows, x.vector, height, made));
    parts[part] = *made;
    for (size_t i = 0; i < x.count; i++) {
      values[(size_t)ids[i / columns] * columns + i % columns] += x.values[i];
    }
  }
  pdrt_selected_rows **joined = HOLD(self, selected_rows), **merged = HOLD(self, selected_rows);
  PDRT_TRY(pdrt_selected_rows_concatenate(parts, COUNT_OF(parts), self->stream, joined));
  if (one_in(self, 2)) PDRT_TRY(pdrt_selected_rows_merge(*joined, step_any_stream(self), merged));
  PDRT_TRY(pdrt_selected_rows_add_to(*merged ? *merged : *joined, dense, self->stream));
  return assign_result(self, &y, dense, values);
}

pdrt_status step_multiply(worker *self) {
  size_t m = any_side(self), n = any_side(self), k = any_side(self);
  pdrt_matmul_options options = {sizeof options, .transpose_b = one_in(self, 2)};
  if (!pdrt_type_is_float(self->type)) self->type = PDRT_F32;
  operand y, a, b;
  pdrt_vector *product;
  PDRT_TRY(take_target(self, pdrt_shape_2d(m, n), &y));
  PDRT_TRY(take_source(self, pdrt_shape_2d(m, k), &a));
  PDRT_TRY(take_source(self, options.transpose_b ? pdrt_shape_2d(n, k) : pdrt_shape_2d(k, n), &b));
  PDRT_TRY(make_temporary(self, self->type, pdrt_shape_2d(m, n), &product));
  PDRT_TRY(pdrt_vector_matmul(product, a.vector, b.vector, &options, self->stream));
  int *values = new_values(self, y.count);
  for (size_t i = 0; i < y.count; i++) {
    for (size_t j = 0; j < k; j++) {
      values[i] +=
          a.values[i / n * k + j] * b.values[options.transpose_b ? i % n * k + j : j * n + i % n];
    }
  }
  return assign_result(self, &y, product, values);
}

pdrt_status with_sequences(worker *self, pdrt_vector **vector, size_t count, int64_t *offsets) {
  int64_t rows = (int64_t)pdrt_vector_shape(*vector).dims[0];
  offsets[0] = 0;
  for (size_t i = 1; i < count; i++) {
    offsets[i] = offsets[i - 1] + (int64_t)below(self, (size_t)(rows - offsets[i - 1]) / 2 + 1);
  }
  offsets[count] = rows;
  pdrt_lod **lod = HOLD(self, lod);
  pdrt_vector **cut = HOLD(self, vector);
  PDRT_TRY(pdrt_lod_create(&(pdrt_lod_level){offsets, count}, 1, lod));
  PDRT_TRY(pdrt_vector_with_lod(*vector, *lod, cut));
  *vector = *cut;
  return PDRT_OK;
}

/* Each row gets the maximum of its sequence. */
pdrt_status step_pool(worker *self) {
  size_t rows = any_side(self) + any_side(self), columns = any_side(self);
  size_t count = 1 + below(self, MOST_SEQUENCES);
  int64_t offsets[MOST_SEQUENCES + 1];
  operand y, x;
  pdrt_vector *pooled, *ids;
  PDRT_TRY(take_target(self, pdrt_shape_2d(rows, columns), &y));
  PDRT_TRY(take_source(self, pdrt_shape_2d(rows, columns), &x));
  PDRT_TRY(with_sequences(self, &x.vector, count, offsets));
  PDRT_TRY(make_temporary(self, self->type, pdrt_shape_2d(count, columns), &pooled));
  PDRT_TRY(make_temporary(self, PDRT_I64, pdrt_shape_1d(rows), &ids));
  PDRT_TRY(pdrt_vector_pool(pooled, x.vector, 0, PDRT_POOL_MAX, self->stream));
  PDRT_TRY(pdrt_lod_sequence_ids(pdrt_vector_lod(x.vector), 0, ids, step_any_stream(self)));
  PDRT_TRY(pdrt_vector_gather(y.vector, pooled, ids, step_any_stream(self)));
  int *maxima = new_values(self, count * columns);
  for (int pass = 0; pass < 2; pass++) {
    for (size_t i = 0, sequence = 0; i < x.count; i++) {
      while ((int64_t)(i / columns) >= offsets[sequence + 1]) sequence++;
      int *maximum = &maxima[sequence * columns + i % columns];
      if (pass == 0 && x.values[i] > *maximum) *maximum = x.values[i];
      if (pass == 1) y.values[i] = *maximum;
    }
  }
  return PDRT_OK;
}
