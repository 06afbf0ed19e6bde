/* Shapes on both sides of each choice that the plugins make, against the scalar reference. The
 * conformance checks know nothing of these choices. */
#include <math.h>

#include "gpu/rig.h"
#include "reference/evaluate.h"
#include "reference/product.h"

enum { MAX_OPERANDS = 4 };

static uint64_t seed = 1;
static kernel_writer writer;

/* Of very different magnitudes, so that the order of a sum shows in its result. */
static void *random_elements(pdrt_type type, size_t count) {
  void *elements = test_malloc(count * pdrt_type_size(type));
  for (size_t i = 0; i < count; i++) {
    uint64_t bits = test_random(&seed);
    double value = ldexp((double)(int32_t)bits, (int)(bits >> 58) - 64);
    if (type == PDRT_F32) ((float *)elements)[i] = (float)value;
    if (type == PDRT_F64) ((double *)elements)[i] = value;
  }
  return elements;
}

static void assert_device_holds(const void *address, void *expected, size_t bytes) {
  void *actual = test_malloc(bytes);
  rig_download(actual, address, bytes);
  bool same = memcmp(actual, expected, bytes) == 0;
  test_free(actual);
  test_free(expected);
  assert_true(same);
}

static void run_on_device(pdrt_ir_launch launch) {
  pdrt_ir_kernel code = writer_kernel(&writer);
  pdrt_backend_kernel *kernel = NULL;
  assert_ok(CALL(kernel_compile, &code, &kernel));
  assert_ok(CALL(kernel_launch, rig.stream, kernel, &launch));
  assert_ok(CALL(stream_wait, rig.stream));
  CALL(kernel_release, kernel);
}

/* Runs the writer's kernel both ways. Operand i is dense, of shapes[i][0] rows by shapes[i][1]. */
static void assert_kernel_agrees(pdrt_ir_launch launch, size_t shapes[MAX_OPERANDS][2]) {
  pdrt_ir_kernel code = writer_kernel(&writer);
  assert_ok(pdrt_ir_verify(&code));
  if (code.operand_count > MAX_OPERANDS) fail_test("too many operands");
  pdrt_ir_operand on_host[MAX_OPERANDS] = {0}, on_device[MAX_OPERANDS] = {0};
  size_t bytes[MAX_OPERANDS] = {0};
  for (uint32_t i = 0; i < code.operand_count; i++) {
    size_t count = shapes[i][0] * shapes[i][1];
    bytes[i] = count * pdrt_type_size(code.operand_types[i]);
    on_host[i] = on_device[i] =
        (pdrt_ir_operand){random_elements(code.operand_types[i], count),
                          shapes[i][0] > 1 ? (int64_t)shapes[i][1] : 0, shapes[i][1] > 1};
    on_device[i].address = rig_upload(on_host[i].address, bytes[i]);
  }
  launch.struct_size = sizeof launch;
  launch.operands = on_host;
  assert_true(reference_launch(&code, &launch));

  launch.operands = on_device;
  run_on_device(launch);
  for (uint32_t i = 0; i < code.operand_count; i++) {
    assert_device_holds(on_device[i].address, on_host[i].address, bytes[i]);
  }
}

static writer_value start_with_load(pdrt_type type, pdrt_ir_level level) {
  memset(&writer, 0, sizeof writer);
  return writer_load(&writer, writer_operand(&writer, type), level);
}

static void softmax_agrees_whether_a_thread_a_warp_or_a_block_takes_a_row(void **state) {
  (void)state;
  writer_value x = start_with_load(PDRT_F32, PDRT_IR_PER_ELEMENT);
  writer_value shifted =
      writer_binary(&writer, PDRT_IR_SUBTRACT, x, writer_unary(&writer, PDRT_IR_ROW_MAX, x));
  writer_value weight = writer_unary(&writer, PDRT_IR_EXP, shifted);
  writer_value total = writer_unary(&writer, PDRT_IR_ROW_SUM, weight);
  writer_store(
      &writer, 0, PDRT_IR_PER_ELEMENT,
      writer_binary(&writer, PDRT_IR_DIVIDE, weight, writer_cast(&writer, PDRT_F32, total)));
  writer_store(&writer, writer_operand(&writer, PDRT_F64), PDRT_IR_PER_ROW, total);
  const size_t widths[] = {32, 33, 256, 769, 1024, 1025, 4096, 4097, 8193, 16385, 65537};
  for (size_t i = 0; i < COUNT_OF(widths); i++) {
    size_t rows = widths[i] > 4096 ? 2 : 9;
    assert_kernel_agrees((pdrt_ir_launch){.rows = rows, .columns = widths[i]},
                         (size_t[MAX_OPERANDS][2]){{rows, widths[i]}, {rows, 1}});
  }
}

static void a_row_value_is_read_by_all_before_it_is_overwritten(void **state) {
  (void)state;
  writer_value old = start_with_load(PDRT_F32, PDRT_IR_PER_ROW);
  writer_store(&writer, 0, PDRT_IR_PER_ROW, writer_unary(&writer, PDRT_IR_NEGATE, old));
  writer_store(&writer, writer_operand(&writer, PDRT_F32), PDRT_IR_PER_ELEMENT, old);
  const size_t widths[] = {5, 100, 5000};
  for (size_t i = 0; i < COUNT_OF(widths); i++) {
    assert_kernel_agrees((pdrt_ir_launch){.rows = 3, .columns = widths[i]},
                         (size_t[MAX_OPERANDS][2]){{3, 1}, {3, widths[i]}});
  }
}

/* Each group of 4096 chunks repeats one value, and the three sum to 2^53, 1 and 4 - 2^53. Adding
 * them in order loses the 1, which folding by halves would keep. */
static void a_row_of_more_chunks_than_a_chunk_holds_has_a_third_tier(void **state) {
  (void)state;
  const double values[] = {0x1p29, 0x1p-24, 4 - 0x1p53};
  memset(&writer, 0, sizeof writer);
  writer_value group = writer_binary(&writer, PDRT_IR_SHIFT_RIGHT, writer_column(&writer, PDRT_I32),
                                     writer_constant(&writer, PDRT_I32, 24));
  writer_value term =
      writer_load_at(&writer, writer_operand(&writer, PDRT_F64), PDRT_IR_PER_ELEMENT, group);
  writer_store(&writer, writer_operand(&writer, PDRT_F64), PDRT_IR_PER_ROW,
               writer_unary(&writer, PDRT_IR_ROW_SUM, term));
  double sum = 0;
  pdrt_ir_operand operands[] = {{rig_upload(values, sizeof values), 1, 0, COUNT_OF(values)},
                                {rig_upload(&sum, sizeof sum), 1, 1}};
  run_on_device((pdrt_ir_launch){sizeof(pdrt_ir_launch), 1, (2 << 24) + 1, operands});
  rig_download(&sum, operands[1].address, sizeof sum);
  assert_true(sum == 4);
}

static void more_segments_than_a_grid_has_blocks_are_all_reached(void **state) {
  (void)state;
  writer_value x = start_with_load(PDRT_F32, PDRT_IR_PER_ELEMENT);
  writer_segment(&writer, PDRT_IR_SEGMENT_SUM, writer_operand(&writer, PDRT_F64), x, 0);
  const size_t segments = 2051, rows = 33 * segments - 20;
  assert_kernel_agrees(
      (pdrt_ir_launch){.rows = rows, .columns = 2, .segment_count = segments, .segment_rows = 33},
      (size_t[MAX_OPERANDS][2]){{rows, 2}, {segments, 2}});
}

static void assert_product_agrees(pdrt_type type, uint64_t side, unsigned transposes) {
  const uint64_t batch = 120, k = 20, stride = side + 3, each = side * stride;
  pdrt_backend_matmul product = {sizeof product, type, batch, side, side, k, 0.5, 2};
  pdrt_backend_matmul on_device = product;
  pdrt_backend_matrix *matrices[] = {&product.a, &product.b, &product.c};
  pdrt_backend_matrix *uploaded[] = {&on_device.a, &on_device.b, &on_device.c};
  size_t bytes = batch * each * pdrt_type_size(type);
  for (size_t i = 0; i < COUNT_OF(matrices); i++) {
    *uploaded[i] = *matrices[i] = (pdrt_backend_matrix){random_elements(type, batch * each), stride,
                                                        each, transposes >> i & 1};
    uploaded[i]->address = rig_upload(matrices[i]->address, bytes);
  }
  reference_matmul(&product);
  assert_ok(CALL(matmul, rig.stream, &on_device));
  for (size_t i = 0; i < COUNT_OF(matrices); i++) {
    assert_device_holds(uploaded[i]->address, matrices[i]->address, bytes);
  }
}

static void products_agree_with_the_larger_tiles(void **state) {
  (void)state;
  assert_product_agrees(PDRT_F32, 69, 0);
  assert_product_agrees(PDRT_F32, 69, 3);
  assert_product_agrees(PDRT_F32, 37, 1);
  assert_product_agrees(PDRT_F64, 37, 2);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      rig_test(softmax_agrees_whether_a_thread_a_warp_or_a_block_takes_a_row),
      rig_test(a_row_value_is_read_by_all_before_it_is_overwritten),
      rig_test(a_row_of_more_chunks_than_a_chunk_holds_has_a_third_tier),
      rig_test(more_segments_than_a_grid_has_blocks_are_all_reached),
      rig_test(products_agree_with_the_larger_tiles)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
