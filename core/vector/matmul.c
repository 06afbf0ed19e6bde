#include "vector/matmul.h"

#include "ir/view.h"
#include "vector/call.h"
#include "vector/element.h"

/* A batch whose dimensions do not collapse to one stride takes a command for each outer entry. */
enum { MAX_COMMANDS = 65536 };

/* An operand as a batch of matrices. */
typedef struct matrices {
  pdrt_layout batch;
  size_t rows, columns;
  ptrdiff_t row_stride, column_stride;
} matrices;

/* Takes a dimension off the end of the batch, or gives one of size 1. */
static void take_dimension(matrices *operand, bool is_present, size_t *size, ptrdiff_t *stride) {
  pdrt_shape *shape = &operand->batch.shape;
  *size = is_present ? shape->dims[--shape->rank] : 1;
  *stride = is_present ? operand->batch.strides[shape->rank] : 0;
}

static matrices as_matrices(const pdrt_layout *view, bool has_rows, bool has_columns,
                            bool transposes) {
  matrices operand = {*view};
  if (transposes && has_rows && has_columns) {
    take_dimension(&operand, true, &operand.rows, &operand.row_stride);
    take_dimension(&operand, true, &operand.columns, &operand.column_stride);
  } else {
    take_dimension(&operand, has_columns, &operand.columns, &operand.column_stride);
    take_dimension(&operand, has_rows, &operand.rows, &operand.row_stride);
  }
  return operand;
}

static pdrt_status describe(const matrices *operand, char name, pdrt_backend_matrix *out_matrix) {
  bool is_empty = !operand->rows || !operand->columns;
  bool along_rows = is_empty || operand->columns == 1 || operand->column_stride == 1;
  bool along_columns = name != 'c' && (operand->rows == 1 || operand->row_stride == 1);
  if (operand->batch.start || (!along_rows && !along_columns)) {
    return pdrt_fail(PDRT_UNSUPPORTED,
                     "matmul: '%c' has the strides (%td, %td); it needs 1 along its rows%s, and no "
                     "negative one",
                     name, operand->row_stride, operand->column_stride,
                     name == 'c' ? "" : " or columns");
  }
  size_t length = along_rows ? operand->columns : operand->rows;
  size_t count = along_rows ? operand->rows : operand->columns;
  ptrdiff_t stride = along_rows ? operand->row_stride : operand->column_stride;
  *out_matrix = (pdrt_backend_matrix){
      .row_stride = count > 1 && !is_empty ? (uint64_t)stride : length, .transposed = !along_rows};
  return PDRT_OK;
}

/* Finds how many of the batch's last dimensions have one stride in each operand. */
static size_t collapse_batch(const matrices operands[3], const pdrt_shape *batch,
                             pdrt_backend_matmul *product) {
  pdrt_backend_matrix *described[] = {&product->a, &product->b, &product->c};
  for (size_t outer = 0;; outer++) {
    pdrt_shape inner = {.rank = batch->rank - outer};
    for (size_t i = 0; i < inner.rank; i++) inner.dims[i] = batch->dims[outer + i];
    bool collapses = true;
    for (size_t i = 0; i < 3 && collapses; i++) {
      ptrdiff_t stride = 0;
      collapses = pdrt_view_collapses(&operands[i].batch, &inner, inner.rank, &stride);
      described[i]->batch_stride = (uint64_t)stride;
    }
    product->batch = pdrt_shape_size(&inner);
    if (collapses) return outer;
  }
}

/* A batch of matrices that lie end to end, times one matrix, is one taller product. */
static void merge_batch_into_rows(pdrt_backend_matmul *product) {
  if (product->b.batch_stride || product->a.transposed) return;
  if (product->m == 1 && product->batch > 1) {
    product->a.row_stride = product->a.batch_stride;
    product->c.row_stride = product->c.batch_stride;
  }
  if (product->a.batch_stride == product->m * product->a.row_stride &&
      product->c.batch_stride == product->m * product->c.row_stride) {
    product->m *= product->batch;
    product->batch = 1;
  }
}

static pdrt_status add_commands(const matrices operands[3], const pdrt_shape *batch,
                                pdrt_backend_matmul product, pdrt_lowering *lowering) {
  PDRT_TRY(describe(&operands[0], 'a', &product.a));
  PDRT_TRY(describe(&operands[1], 'b', &product.b));
  PDRT_TRY(describe(&operands[2], 'c', &product.c));
  size_t outer = collapse_batch(operands, batch, &product);
  size_t command_count = pdrt_shape_size(batch) / product.batch;
  if (command_count > MAX_COMMANDS) {
    return pdrt_fail(PDRT_LIMIT_EXCEEDED,
                     "matmul: the batch %s takes %zu separate products; the limit is %d",
                     pdrt_shape_format(batch).text, command_count, MAX_COMMANDS);
  }
  merge_batch_into_rows(&product);

  for (size_t entry = 0; entry < command_count; entry++) {
    pdrt_operand places[] = {{pdrt_input_slot(PDRT_MATMUL_A)},
                             {pdrt_input_slot(PDRT_MATMUL_B)},
                             {pdrt_output_slot(PDRT_MATMUL_C), .is_written = true}};
    for (size_t d = outer, rest = entry; d--; rest /= batch->dims[d]) {
      for (size_t i = product.k ? 0 : 2; i < 3; i++) {
        size_t stride = (size_t)pdrt_view_stride(&operands[i].batch, batch, d);
        places[i].offset += rest % batch->dims[d] * stride * pdrt_type_size(product.type);
      }
    }
    pdrt_command *command;
    PDRT_TRY(pdrt_lowering_add(lowering, PDRT_COMMAND_MATMUL, places, 3, &command));
    command->product = product;
  }
  return PDRT_OK;
}

static pdrt_status check_types(const pdrt_form *a, const pdrt_form *b) {
  if (a->type == b->type && (a->type == PDRT_F32 || a->type == PDRT_F64)) return PDRT_OK;
  return pdrt_fail(PDRT_TYPE_MISMATCH, "matmul takes two f32 or two f64 vectors, not %s and %s",
                   pdrt_type_name(a->type), pdrt_type_name(b->type));
}

static pdrt_status fail_shapes(const pdrt_matmul_key *key, const pdrt_form *a, const pdrt_form *b) {
  return pdrt_fail(PDRT_SHAPE_MISMATCH, "cannot multiply %s%s by %s%s",
                   pdrt_shape_format(a->shape).text, key->transpose_a ? " transposed" : "",
                   pdrt_shape_format(b->shape).text, key->transpose_b ? " transposed" : "");
}

static pdrt_status lower_matmul(const pdrt_op *op, const pdrt_form *forms,
                                pdrt_lowering *lowering) {
  const pdrt_matmul_key *key = op->key;
  const pdrt_form *a = &forms[PDRT_MATMUL_A];
  const pdrt_form *b = &forms[PDRT_MATMUL_B];
  PDRT_TRY(check_types(a, b));
  if (!a->shape->rank || !b->shape->rank) return fail_shapes(key, a, b);
  bool has_rows = a->shape->rank > 1;
  bool has_columns = b->shape->rank > 1;
  pdrt_layout views[] = {pdrt_view_of_form(a, a->shape), pdrt_view_of_form(b, b->shape)};
  matrices operands[3] = {as_matrices(&views[0], has_rows, true, key->transpose_a),
                          as_matrices(&views[1], true, has_columns, key->transpose_b)};
  pdrt_shape batch;
  if (operands[0].columns != operands[1].rows ||
      !pdrt_shape_broadcast(&operands[0].batch.shape, &operands[1].batch.shape, &batch)) {
    return fail_shapes(key, a, b);
  }

  pdrt_shape shape = batch;
  if (has_rows) shape.dims[shape.rank++] = operands[0].rows;
  if (has_columns) shape.dims[shape.rank++] = operands[1].columns;
  PDRT_TRY(
      pdrt_lowering_expect(lowering, forms, PDRT_MATMUL_C, "the product's 'c'", a->type, &shape));
  if (!pdrt_shape_size(&shape)) return PDRT_OK;
  pdrt_layout result = pdrt_view_of_form(&forms[PDRT_MATMUL_C], &shape);
  operands[2] = as_matrices(&result, has_rows, has_columns, false);

  pdrt_backend_matmul product = {sizeof product,
                                 a->type,
                                 .m = operands[0].rows,
                                 .n = operands[1].columns,
                                 .k = operands[0].columns,
                                 .alpha = pdrt_element_round(a->type, key->alpha),
                                 .beta = pdrt_element_round(a->type, key->beta)};
  lowering->effects[PDRT_MATMUL_C].is_read = product.beta != 0;
  return add_commands(operands, &batch, product, lowering);
}

pdrt_matmul_key pdrt_matmul_key_of(const pdrt_matmul_options *options) {
  double alpha = options->has_alpha || options->alpha != 0 ? options->alpha : 1;
  return (pdrt_matmul_key){alpha, options->beta, options->transpose_a, options->transpose_b};
}

pdrt_op pdrt_matmul_op(const pdrt_matmul_key *key) {
  static const pdrt_op_class class = {"matmul", lower_matmul};
  return (pdrt_op){&class, PDRT_MATMUL_PARAMETER_COUNT, key, sizeof *key};
}

pdrt_status pdrt_vector_matmul(pdrt_vector *c, pdrt_vector *a, pdrt_vector *b,
                               const pdrt_matmul_options *options, pdrt_stream *stream) {
  PDRT_REQUIRE(c);
  PDRT_REQUIRE(a);
  PDRT_REQUIRE(b);
  pdrt_matmul_options given;
  PDRT_TRY(pdrt_options_read("pdrt_matmul_options", options, &given, sizeof given));
  pdrt_matmul_key key = pdrt_matmul_key_of(&given);
  pdrt_op op = pdrt_matmul_op(&key);
  pdrt_argument arguments[] = {
      {PDRT_ARGUMENT_VECTOR, .role = "c", c, given.c_layout, .is_output = true},
      {PDRT_ARGUMENT_VECTOR, .role = "a", a, given.a_layout},
      {PDRT_ARGUMENT_VECTOR, .role = "b", b, given.b_layout}};
  return pdrt_call(&op, arguments, stream);
}
