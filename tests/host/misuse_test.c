/* Wrong types, unknown enumerators, another device's vectors and streams, and sizes that overflow,
 * across the public functions. Each is refused with its cause, and changes nothing. */
#include <pdrt/pdrt.h>

#include "support/test.h"

#define NO_TYPE ((pdrt_type)99)
#define BINDINGS(...) \
  (const pdrt_binding[]){__VA_ARGS__}, COUNT_OF(((const pdrt_binding[]){__VA_ARGS__}))

static const pdrt_shape four = {1, {4}};
static const pdrt_shape vast = {2, {SIZE_MAX / 4 + 2, 4}}; /* its size wraps to 4 */
static const pdrt_layout wide = {{2, {2, 2}}, {PTRDIFF_MAX, PTRDIFF_MAX}, 2};
static const int64_t zeros[4];
static const float values[] = {1, 2, 3, 4};
static float memory[4];

/* What is named `far` is of the other device. */
static pdrt_device *own, *other;
static pdrt_stream *far_stream;
static pdrt_vector *x, *ids, *flags, *square, *id_square, *sequences, *far, *far_ids, *far_square;
static pdrt_buffer *buffer;
static pdrt_lod *lod;
static pdrt_selected_rows *rows, *flag_rows;
static pdrt_mirror *mirror, *id_mirror;
static pdrt_vector_array *array;
static pdrt_collector *collector;
static pdrt_scope *scope, *child;
static pdrt_program *program, *draft;
static pdrt_generator generator;
static void *allocated;

/* Where results would go. */
static struct {
  pdrt_vector *vector;
  pdrt_buffer *buffer;
  pdrt_event *event;
  pdrt_bracket *bracket;
  pdrt_lod *lod;
  pdrt_selected_rows *rows;
  pdrt_mirror *mirror;
  pdrt_vector_array *array;
  pdrt_collector *collector;
  pdrt_program *program;
  pdrt_profiler *profiler;
  pdrt_histogram histogram;
  pdrt_scalar scalar;
  void *address;
  size_t count;
  uint64_t bytes;
} out;

static pdrt_status run_with(pdrt_vector *input, pdrt_stream *stream) {
  assert_ok(pdrt_scope_set_vector(scope, "x", input));
  return pdrt_program_run(program, scope, NULL, 0, stream);
}

static pdrt_status dry_run_with(pdrt_shape shape) {
  pdrt_placeholder input = {"x", PDRT_F32, shape};
  return pdrt_program_dry_run(program, NULL, &input, 1, NULL, 0, &out.profiler);
}

static pdrt_status plan_with(uint64_t bytes, uint64_t alignment) {
  pdrt_plan_variable variable = {"v", PDRT_PLAN_KIND_BYTES, .bytes = bytes};
  pdrt_plan_operation write = {.writes = &(size_t){0}, .write_count = 1};
  pdrt_plan_graph graph = {sizeof graph, &variable, 1, &write, 1};
  pdrt_plan_options options = {sizeof options, .alignment = alignment};
  pdrt_plan_placement placement;
  pdrt_packing_result result = {sizeof result};
  return pdrt_plan_arena(&graph, &options, &placement, &result);
}

static void check_refusal(const char *call, pdrt_status status, pdrt_status expected,
                          const char *words) {
  if (status != expected || !strstr(pdrt_last_error(), words)) {
    fail_test("%s gave %s: %s", call, pdrt_status_name(status), pdrt_last_error());
  }
  float now[4];
  assert_ok(pdrt_vector_read(x, now, sizeof now));
  assert_memory_equal(now, values, sizeof now);
  assert_int_equal(generator.offset, 0);
}

#define REFUSED(status, words, call) check_refusal(#call, call, PDRT_##status, words)

static void wrong_types_are_refused_by_name(void **state) {
  (void)state;
  REFUSED(INVALID_ARGUMENT, "not an element type",
          pdrt_vector_create(own, NO_TYPE, four, &out.vector));
  REFUSED(INVALID_ARGUMENT, "not an element type",
          pdrt_vector_create_with(own, NO_TYPE, four, NULL, &out.vector));
  REFUSED(INVALID_ARGUMENT, "not an element type",
          pdrt_vector_wrap(own, PDRT_MEMORY_HOST, memory, NO_TYPE, four, NULL, NULL, &out.vector));
  REFUSED(INVALID_ARGUMENT, "not an element type",
          pdrt_vector_view(pdrt_vector_buffer(x), 0, NO_TYPE, four, &out.vector));
  REFUSED(TYPE_MISMATCH, "is f32, not i64", pdrt_vector_resize_or_create(own, PDRT_I64, four, &x));
  REFUSED(TYPE_MISMATCH, "needs a float vector", pdrt_vector_set(ids, 0, pdrt_real(0.5)));
  REFUSED(TYPE_MISMATCH, "the scalar 'value' is unknown",
          pdrt_vector_set(x, 0, (pdrt_scalar){NO_TYPE}));
  REFUSED(TYPE_MISMATCH, "cannot copy i64", pdrt_vector_copy(x, ids, NULL));
  REFUSED(TYPE_MISMATCH, "needs a float vector", pdrt_vector_fill(ids, pdrt_real(0.5), NULL));
  REFUSED(TYPE_MISMATCH, "the scalar 'value' is unknown",
          pdrt_vector_fill(x, (pdrt_scalar){NO_TYPE}, NULL));
  REFUSED(TYPE_MISMATCH, "cannot hold a sequence", pdrt_vector_sequence(flags, NULL));
  REFUSED(TYPE_MISMATCH, "the scalar 'value' is unknown",
          pdrt_vector_equal(flags, x, (pdrt_scalar){NO_TYPE}, NULL));
  REFUSED(TYPE_MISMATCH, "ids must be integers", pdrt_vector_gather(x, x, x, NULL));
  REFUSED(TYPE_MISMATCH, "target is bool", pdrt_vector_gather(flags, x, ids, NULL));
  REFUSED(TYPE_MISMATCH, "rows of i64",
          pdrt_vector_scatter(x, ids, zeros, 4, PDRT_SCATTER_ASSIGN, NULL));
  REFUSED(TYPE_MISMATCH, "rows of bool",
          pdrt_vector_scatter(flags, flags, zeros, 4, PDRT_SCATTER_ADD, NULL));
  REFUSED(TYPE_MISMATCH, "ids must be integers",
          pdrt_vector_one_hot(x, 4, NULL, &out.vector, &out.vector));
  REFUSED(TYPE_MISMATCH, "needs a float vector",
          pdrt_vector_random(ids, &generator, pdrt_uniform(0, 1), NULL));
  REFUSED(TYPE_MISMATCH, "needs an integer vector",
          pdrt_vector_random(x, &generator, pdrt_integers(2), NULL));
  REFUSED(TYPE_MISMATCH, "not f32 and i64",
          pdrt_vector_matmul(square, square, id_square, NULL, NULL));
  REFUSED(TYPE_MISMATCH, "not i64 and i64",
          pdrt_vector_matmul(id_square, id_square, id_square, NULL, NULL));
  REFUSED(TYPE_MISMATCH, "target is i64", pdrt_vector_pool(ids, sequences, 0, PDRT_POOL_SUM, NULL));
  REFUSED(TYPE_MISMATCH, "target is f32", pdrt_lod_positions(lod, 0, x, NULL));
  REFUSED(TYPE_MISMATCH, "target is f32", pdrt_lod_sequence_ids(lod, 0, x, NULL));
  REFUSED(TYPE_MISMATCH, "target is f32", pdrt_lod_pad_ids(lod, 0, 0, square, NULL));
  REFUSED(TYPE_MISMATCH, "target is f32", pdrt_lod_unpad_ids(lod, 0, 1, x, NULL));
  REFUSED(TYPE_MISMATCH, "added to i64", pdrt_selected_rows_add_to(rows, ids, NULL));
  REFUSED(TYPE_MISMATCH, "cannot be joined",
          pdrt_selected_rows_concatenate((pdrt_selected_rows *[]){rows, flag_rows}, 2, NULL,
                                         &out.rows));
  REFUSED(TYPE_MISMATCH, "rows of bool", pdrt_selected_rows_merge(flag_rows, NULL, &out.rows));
  REFUSED(INVALID_ARGUMENT, "not an element type",
          pdrt_mirror_create(own, NO_TYPE, four, &out.mirror));
  REFUSED(INVALID_ARGUMENT, "not an element type",
          pdrt_mirror_wrap(own, PDRT_MEMORY_HOST, memory, NO_TYPE, four, NULL, NULL, &out.mirror));
  REFUSED(TYPE_MISMATCH, "is f32, not i64",
          pdrt_mirror_resize_or_create(own, PDRT_I64, four, &mirror));
  REFUSED(TYPE_MISMATCH, "the scalar 'value' is unknown",
          pdrt_mirror_set(mirror, PDRT_SIDE_HOST, 0, (pdrt_scalar){NO_TYPE}));
  REFUSED(TYPE_MISMATCH, "needs a float vector",
          pdrt_mirror_set(id_mirror, PDRT_SIDE_HOST, 0, pdrt_real(0.5)));
  REFUSED(TYPE_MISMATCH, "cannot copy i64", pdrt_mirror_copy_vector(mirror, PDRT_SIDE_HOST, ids));
  REFUSED(TYPE_MISMATCH, "cannot copy i64",
          pdrt_mirror_copy_range(mirror, PDRT_SIDE_DEVICE, id_mirror, 0, 4));
  REFUSED(TYPE_MISMATCH, "cannot store f32 in i64",
          pdrt_evaluate("i = x", BINDINGS({"i", ids}, {"x", x}), NULL));
  REFUSED(TYPE_MISMATCH, "does not take f32", pdrt_evaluate("x = x & x", BINDINGS({"x", x}), NULL));
  REFUSED(TYPE_MISMATCH, "the scalar 's' is unknown",
          pdrt_evaluate("x = s", BINDINGS({"x", x}, {"s", .scalar = {NO_TYPE}, .is_scalar = true}),
                        NULL));
  REFUSED(INVALID_ARGUMENT, "not an element type", pdrt_program_input(draft, "a", NO_TYPE, "[4]"));
  REFUSED(INVALID_ARGUMENT, "not an element type",
          pdrt_program_variable(draft, "a", NO_TYPE, "[4]"));
  REFUSED(TYPE_MISMATCH, "'x' is i64", run_with(ids, NULL));
  REFUSED(TYPE_MISMATCH, "holds selected rows", pdrt_scope_get_vector(scope, "rows", &out.vector));
  REFUSED(
      INVALID_ARGUMENT, "not an element type",
      pdrt_plan_variable_bytes(&(pdrt_plan_variable){"v", PDRT_PLAN_KIND_SHAPED, .type = NO_TYPE},
                               NULL, 0, &out.bytes));
}

static void unknown_enumerators_are_refused_by_name(void **state) {
  (void)state;
  REFUSED(INVALID_ARGUMENT, "kind 99",
          pdrt_buffer_create(own, 1, &(pdrt_buffer_options){sizeof(pdrt_buffer_options), 99},
                             &out.buffer));
  REFUSED(INVALID_ARGUMENT, "99 is not a pdrt_memory_kind",
          pdrt_buffer_wrap(own, 99, memory, 1, NULL, NULL, &out.buffer));
  REFUSED(INVALID_ARGUMENT, "99 is not a pdrt_access", pdrt_buffer_wait(pdrt_vector_buffer(x), 99));
  REFUSED(INVALID_ARGUMENT, "kind 99",
          pdrt_allocator_statistics(own, 99,
                                    &(pdrt_memory_statistics){sizeof(pdrt_memory_statistics)}));
  REFUSED(INVALID_ARGUMENT, "kind 99", pdrt_allocator_owners(own, 99, NULL, 0, &out.count));
  REFUSED(INVALID_ARGUMENT, "flags 0x40",
          pdrt_event_record(pdrt_device_stream(own), 64, &out.event));
  REFUSED(INVALID_ARGUMENT, "99 is not a pdrt_collector_mode",
          pdrt_collector_create(own, &(pdrt_collector_options){sizeof(pdrt_collector_options), 99},
                                &out.collector));
  REFUSED(INVALID_ARGUMENT, "99 is not a pdrt_memory_kind",
          pdrt_vector_wrap(own, 99, memory, PDRT_F32, four, NULL, NULL, &out.vector));
  REFUSED(INVALID_ARGUMENT, "99 is not a reduction", pdrt_vector_reduce(x, 99, NULL, &out.scalar));
  REFUSED(INVALID_ARGUMENT, "99 is not a scatter", pdrt_vector_scatter(x, x, zeros, 4, 99, NULL));
  REFUSED(INVALID_ARGUMENT, "99 is not a distribution",
          pdrt_vector_random(x, &generator, (pdrt_distribution){99}, NULL));
  REFUSED(INVALID_ARGUMENT, "99 is not a pooling", pdrt_vector_pool(x, sequences, 0, 99, NULL));
  REFUSED(INVALID_ARGUMENT, "99 is not a pdrt_memory_kind",
          pdrt_mirror_wrap(own, 99, memory, PDRT_F32, four, NULL, NULL, &out.mirror));
  REFUSED(INVALID_ARGUMENT, "not 99", pdrt_mirror_set_state(mirror, 99));
  REFUSED(INVALID_ARGUMENT, "99 is not a side",
          pdrt_mirror_access(mirror, 99, PDRT_READ, NULL, &out.vector));
  REFUSED(INVALID_ARGUMENT, "99 is not a pdrt_access",
          pdrt_mirror_access(mirror, PDRT_SIDE_HOST, 99, NULL, &out.vector));
  REFUSED(INVALID_ARGUMENT, "99 is not a side", pdrt_mirror_prefetch(mirror, 99, NULL));
  REFUSED(INVALID_ARGUMENT, "99 is not a side", pdrt_mirror_zero(mirror, 99, NULL));
  REFUSED(INVALID_ARGUMENT, "99 is not a side", pdrt_mirror_sequence(mirror, 99, NULL));
  REFUSED(INVALID_ARGUMENT, "99 is not a side", pdrt_mirror_set(mirror, 99, 0, pdrt_real(1)));
  REFUSED(INVALID_ARGUMENT, "99 is not a side", pdrt_mirror_write(mirror, 99, memory, 16));
  REFUSED(INVALID_ARGUMENT, "99 is not a side", pdrt_mirror_copy_vector(mirror, 99, x));
  REFUSED(INVALID_ARGUMENT, "99 is not a side", pdrt_mirror_copy_range(mirror, 99, mirror, 0, 4));
  REFUSED(INVALID_ARGUMENT, "99 is not a kind",
          pdrt_scope_set(scope, "a", (pdrt_scope_value){99, {x}}));
  REFUSED(INVALID_ARGUMENT, "99 is not a way", pdrt_scope_delete_child(scope, child, 99));
  REFUSED(INVALID_ARGUMENT, "99 is not a memory",
          pdrt_program_create(own, &(pdrt_program_options){sizeof(pdrt_program_options), 99},
                              &out.program));
  REFUSED(INVALID_ARGUMENT, "99 is not a pooling", pdrt_program_pool(draft, "p", "x", "x", 0, 99));
  REFUSED(INVALID_ARGUMENT, "99 is not a distribution",
          pdrt_program_random(draft, "r", (pdrt_distribution){99}));
  REFUSED(INVALID_ARGUMENT, "kind (99)",
          pdrt_plan_variable_bytes(&(pdrt_plan_variable){"v", 99}, NULL, 0, &out.bytes));
}

static void another_devices_vector_is_refused_by_name(void **state) {
  (void)state;
  REFUSED(INVALID_ARGUMENT, "the vector belongs to another",
          pdrt_vector_resize_or_create(own, PDRT_F32, four, &far));
  REFUSED(INVALID_ARGUMENT, "'source' belongs to another",
          pdrt_vector_equal(x, far, pdrt_real(0), NULL));
  REFUSED(INVALID_ARGUMENT, "'source' belongs to another", pdrt_vector_gather(far, x, ids, NULL));
  REFUSED(INVALID_ARGUMENT, "'source' belongs to another", pdrt_vector_gather(x, far, ids, NULL));
  REFUSED(INVALID_ARGUMENT, "'ids' belongs to another", pdrt_vector_gather(x, x, far_ids, NULL));
  REFUSED(INVALID_ARGUMENT, "'source' belongs to another",
          pdrt_vector_scatter(x, far, zeros, 4, PDRT_SCATTER_ADD, NULL));
  REFUSED(INVALID_ARGUMENT, "'a' belongs to another",
          pdrt_vector_matmul(far_square, square, square, NULL, NULL));
  REFUSED(INVALID_ARGUMENT, "'a' belongs to another",
          pdrt_vector_matmul(square, far_square, square, NULL, NULL));
  REFUSED(INVALID_ARGUMENT, "'b' belongs to another",
          pdrt_vector_matmul(square, square, far_square, NULL, NULL));
  REFUSED(INVALID_ARGUMENT, "'source' belongs to another",
          pdrt_vector_pool(far, sequences, 0, PDRT_POOL_SUM, NULL));
  REFUSED(INVALID_ARGUMENT, "'source' belongs to another",
          pdrt_selected_rows_add_to(rows, far, NULL));
  REFUSED(INVALID_ARGUMENT, "the mirror belongs to another",
          pdrt_mirror_resize_or_create(other, PDRT_F32, four, &mirror));
  REFUSED(INVALID_ARGUMENT, "'y' belongs to another",
          pdrt_evaluate("x = y", BINDINGS({"x", x}, {"y", far}), NULL));
  REFUSED(INVALID_ARGUMENT, "'x' belongs to another", run_with(far, NULL));
}

static void another_devices_stream_is_refused_by_name(void **state) {
  (void)state;
  REFUSED(INVALID_ARGUMENT, "another device",
          pdrt_buffer_create(
              own, 1, &(pdrt_buffer_options){sizeof(pdrt_buffer_options), .stream = far_stream},
              &out.buffer));
  REFUSED(INVALID_ARGUMENT, "another device",
          pdrt_allocator_allocate(
              own, 1, &(pdrt_buffer_options){sizeof(pdrt_buffer_options), .stream = far_stream},
              &out.address));
  REFUSED(INVALID_ARGUMENT, "another device", pdrt_allocator_free(own, allocated, far_stream));
  REFUSED(INVALID_ARGUMENT, "another device",
          pdrt_collector_create(
              own, &(pdrt_collector_options){sizeof(pdrt_collector_options), .stream = far_stream},
              &out.collector));
  REFUSED(INVALID_ARGUMENT, "another device", pdrt_vector_write_async(x, memory, 16, far_stream));
  REFUSED(INVALID_ARGUMENT, "another device", pdrt_vector_read_async(x, memory, 16, far_stream));
  REFUSED(INVALID_ARGUMENT, "another device", pdrt_vector_copy(x, sequences, far_stream));
  REFUSED(INVALID_ARGUMENT, "another device", pdrt_vector_zero(x, far_stream));
  REFUSED(INVALID_ARGUMENT, "another device", pdrt_vector_fill(x, pdrt_real(1), far_stream));
  REFUSED(INVALID_ARGUMENT, "another device", pdrt_vector_sequence(x, far_stream));
  REFUSED(INVALID_ARGUMENT, "another device",
          pdrt_vector_equal(flags, x, pdrt_real(0), far_stream));
  REFUSED(INVALID_ARGUMENT, "another device",
          pdrt_vector_reduce(x, PDRT_SUM, far_stream, &out.scalar));
  REFUSED(INVALID_ARGUMENT, "another device", pdrt_vector_gather(x, x, ids, far_stream));
  REFUSED(INVALID_ARGUMENT, "another device",
          pdrt_vector_scatter(x, x, zeros, 4, PDRT_SCATTER_ADD, far_stream));
  REFUSED(INVALID_ARGUMENT, "another device",
          pdrt_vector_one_hot(ids, 4, far_stream, &out.vector, &out.vector));
  REFUSED(INVALID_ARGUMENT, "another device",
          pdrt_vector_random(x, &generator, pdrt_uniform(0, 1), far_stream));
  REFUSED(INVALID_ARGUMENT, "another device", pdrt_vector_histogram(x, far_stream, &out.histogram));
  REFUSED(INVALID_ARGUMENT, "another device",
          pdrt_vector_matmul(square, square, square, NULL, far_stream));
  REFUSED(INVALID_ARGUMENT, "another device",
          pdrt_vector_pool(x, sequences, 0, PDRT_POOL_SUM, far_stream));
  REFUSED(INVALID_ARGUMENT, "another device", pdrt_lod_positions(lod, 0, ids, far_stream));
  REFUSED(INVALID_ARGUMENT, "another device", pdrt_lod_sequence_ids(lod, 0, ids, far_stream));
  REFUSED(INVALID_ARGUMENT, "another device", pdrt_lod_unpad_ids(lod, 0, 1, ids, far_stream));
  REFUSED(INVALID_ARGUMENT, "another device",
          pdrt_selected_rows_concatenate(&rows, 1, far_stream, &out.rows));
  REFUSED(INVALID_ARGUMENT, "another device",
          pdrt_selected_rows_merge(rows, far_stream, &out.rows));
  REFUSED(INVALID_ARGUMENT, "another device", pdrt_selected_rows_add_to(rows, x, far_stream));
  REFUSED(INVALID_ARGUMENT, "another device",
          pdrt_mirror_access(mirror, PDRT_SIDE_DEVICE, PDRT_READ, far_stream, &out.vector));
  REFUSED(INVALID_ARGUMENT, "another device",
          pdrt_mirror_prefetch(mirror, PDRT_SIDE_DEVICE, far_stream));
  REFUSED(INVALID_ARGUMENT, "another device",
          pdrt_mirror_zero(mirror, PDRT_SIDE_DEVICE, far_stream));
  REFUSED(INVALID_ARGUMENT, "another device", pdrt_mirror_zero(mirror, PDRT_SIDE_HOST, far_stream));
  REFUSED(INVALID_ARGUMENT, "another device",
          pdrt_mirror_sequence(mirror, PDRT_SIDE_DEVICE, far_stream));
  REFUSED(INVALID_ARGUMENT, "another device",
          pdrt_mirror_write_async(mirror, PDRT_SIDE_DEVICE, memory, 16, far_stream));
  REFUSED(INVALID_ARGUMENT, "another device",
          pdrt_mirror_copy_vector_async(mirror, PDRT_SIDE_DEVICE, x, far_stream));
  REFUSED(INVALID_ARGUMENT, "another device",
          pdrt_mirror_copy_range_async(mirror, PDRT_SIDE_DEVICE, mirror, 0, 4, far_stream));
  REFUSED(INVALID_ARGUMENT, "another device",
          pdrt_evaluate("x = 1", BINDINGS({"x", x}), far_stream));
  REFUSED(INVALID_ARGUMENT, "another device", run_with(x, far_stream));
}

static void overflowing_sizes_are_refused_by_name(void **state) {
  (void)state;
  REFUSED(OUT_OF_MEMORY, "cannot allocate",
          pdrt_allocator_allocate(own, SIZE_MAX, NULL, &out.address));
  REFUSED(OUT_OF_MEMORY, "cannot allocate", pdrt_buffer_create(own, SIZE_MAX, NULL, &out.buffer));
  REFUSED(OUT_OF_RANGE, "address space",
          pdrt_buffer_wrap(own, PDRT_MEMORY_HOST, memory, SIZE_MAX, NULL, NULL, &out.buffer));
  REFUSED(OUT_OF_RANGE, "too many",
          pdrt_stream_begin(pdrt_device_stream(own), &buffer, SIZE_MAX, &buffer, 2, &out.bracket));
  REFUSED(OUT_OF_RANGE, "overflows", pdrt_vector_create(own, PDRT_F32, vast, &out.vector));
  REFUSED(OUT_OF_RANGE, "overflows",
          pdrt_vector_create(own, PDRT_F32, pdrt_shape_1d(SIZE_MAX / 4 + 2), &out.vector));
  REFUSED(LIMIT_EXCEEDED, "the limit is 8",
          pdrt_vector_create(own, PDRT_F32, (pdrt_shape){SIZE_MAX}, &out.vector));
  REFUSED(OUT_OF_RANGE, "overflows",
          pdrt_vector_wrap(own, PDRT_MEMORY_HOST, memory, PDRT_F32, vast, NULL, NULL, &out.vector));
  REFUSED(OUT_OF_RANGE, "overflows", pdrt_vector_view(buffer, 0, PDRT_F32, vast, &out.vector));
  REFUSED(OUT_OF_RANGE, "passes the end",
          pdrt_vector_view(buffer, SIZE_MAX - 3, PDRT_F32, four, &out.vector));
  REFUSED(OUT_OF_RANGE, "passes the end", pdrt_vector_slice(x, SIZE_MAX, 2, &out.vector));
  REFUSED(OUT_OF_RANGE, "passes the end", pdrt_vector_slice(x, 2, SIZE_MAX, &out.vector));
  REFUSED(OUT_OF_RANGE, "passes the end",
          pdrt_vector_slice_rows(square, SIZE_MAX / 2 + 1, 1, &out.vector));
  REFUSED(OUT_OF_RANGE, "passes the end", pdrt_vector_slice_rows(square, 1, SIZE_MAX, &out.vector));
  REFUSED(OUT_OF_RANGE, "passes the end",
          pdrt_vector_slice_sequences(sequences, 0, 2, SIZE_MAX, &out.vector));
  REFUSED(OUT_OF_RANGE, "no level",
          pdrt_vector_slice_sequences(sequences, SIZE_MAX, 0, 1, &out.vector));
  REFUSED(OUT_OF_RANGE, "overflows", pdrt_vector_reshape(x, vast, &out.vector));
  REFUSED(OUT_OF_RANGE, "overflows", pdrt_vector_resize(x, vast));
  REFUSED(OUT_OF_RANGE, "overflows", pdrt_vector_resize_or_create(own, PDRT_F32, vast, &x));
  REFUSED(OUT_OF_RANGE, "passes the end", pdrt_vector_address(x, SIZE_MAX / 4 + 1, &out.address));
  REFUSED(OUT_OF_RANGE, "passes the end", pdrt_vector_get(x, SIZE_MAX, &out.scalar));
  REFUSED(OUT_OF_RANGE, "passes the end", pdrt_vector_set(x, SIZE_MAX, pdrt_real(0)));
  REFUSED(SHAPE_MISMATCH, "has 16 bytes", pdrt_vector_write(x, memory, SIZE_MAX));
  REFUSED(SHAPE_MISMATCH, "has 16 bytes", pdrt_vector_read(x, memory, SIZE_MAX));
  REFUSED(SHAPE_MISMATCH, "cannot scatter",
          pdrt_vector_scatter(x, x, zeros, SIZE_MAX, PDRT_SCATTER_ADD, NULL));
  REFUSED(OUT_OF_RANGE, "does not fit in i64",
          pdrt_vector_one_hot(ids, SIZE_MAX, NULL, &out.vector, &out.vector));
  REFUSED(OUT_OF_RANGE, "reaches outside",
          pdrt_vector_matmul(square, square, square,
                             &(pdrt_matmul_options){sizeof(pdrt_matmul_options), .a_layout = &wide},
                             NULL));
  REFUSED(OUT_OF_RANGE, "reaches outside",
          pdrt_evaluate("s = w", BINDINGS({"s", square}, {"w", x, &wide}), NULL));
  REFUSED(OUT_OF_RANGE, "overflows",
          pdrt_evaluate("sum(w)", BINDINGS({"w", x, &(pdrt_layout){vast}}), NULL));
  REFUSED(OUT_OF_RANGE, "reaches outside",
          pdrt_evaluate("x = w", BINDINGS({"x", x}, {"w", x, &(pdrt_layout){four, {1}, SIZE_MAX}}),
                        NULL));
  REFUSED(LIMIT_EXCEEDED, "cannot have",
          pdrt_lod_create(&(pdrt_lod_level){zeros, SIZE_MAX}, 1, &out.lod));
  REFUSED(LIMIT_EXCEEDED, "64 levels",
          pdrt_lod_create(&(pdrt_lod_level){zeros, 1}, SIZE_MAX, &out.lod));
  REFUSED(OUT_OF_RANGE, "too many", pdrt_lod_unpad_ids(lod, 0, SIZE_MAX, ids, NULL));
  REFUSED(SHAPE_MISMATCH, "row ids", pdrt_selected_rows_create(zeros, SIZE_MAX, x, 4, &out.rows));
  REFUSED(OUT_OF_HOST_MEMORY, "no room", pdrt_vector_array_create(SIZE_MAX, &out.array));
  REFUSED(OUT_OF_HOST_MEMORY, "no room", pdrt_vector_array_resize(array, SIZE_MAX / 8 + 2));
  REFUSED(OUT_OF_RANGE, "no entry", pdrt_vector_array_set(array, SIZE_MAX, x));
  REFUSED(OUT_OF_RANGE, "overflows", pdrt_mirror_create(own, PDRT_F32, vast, &out.mirror));
  REFUSED(OUT_OF_RANGE, "overflows",
          pdrt_mirror_wrap(own, PDRT_MEMORY_HOST, memory, PDRT_F32, vast, NULL, NULL, &out.mirror));
  REFUSED(OUT_OF_RANGE, "overflows", pdrt_mirror_resize(mirror, vast));
  REFUSED(OUT_OF_RANGE, "passes the end", pdrt_mirror_slice(mirror, 2, SIZE_MAX, &out.mirror));
  REFUSED(OUT_OF_RANGE, "passes the end", pdrt_mirror_get(mirror, SIZE_MAX, &out.scalar));
  REFUSED(OUT_OF_RANGE, "passes the end",
          pdrt_mirror_set(mirror, PDRT_SIDE_HOST, SIZE_MAX, pdrt_real(0)));
  REFUSED(SHAPE_MISMATCH, "whole number",
          pdrt_mirror_write(mirror, PDRT_SIDE_HOST, memory, SIZE_MAX));
  REFUSED(OUT_OF_RANGE, "passes the end",
          pdrt_mirror_copy_range(mirror, PDRT_SIDE_HOST, mirror, SIZE_MAX, 4));
  REFUSED(OUT_OF_RANGE, "does not fit in i64",
          pdrt_program_input(draft, "a", PDRT_F32, "[18446744073709551620]"));
  REFUSED(INVALID_ARGUMENT, "axes", pdrt_program_transpose(draft, "t", "x", &out.count, SIZE_MAX));
  REFUSED(OUT_OF_RANGE, "overflows", dry_run_with(vast));
  REFUSED(LIMIT_EXCEEDED, "past the limit", plan_with(8, UINT64_MAX));
  REFUSED(OUT_OF_RANGE, "overflows", plan_with(UINT64_MAX, 64));
  REFUSED(LIMIT_EXCEEDED, "past the limit",
          pdrt_packing_buffer_validate(&(pdrt_packing_buffer){0, 1, UINT64_MAX}));
  REFUSED(LIMIT_EXCEEDED, "the limit of",
          pdrt_packing_solve(&(pdrt_packing_buffer){0, 1, 1}, SIZE_MAX, NULL, &out.bytes,
                             &(pdrt_packing_result){sizeof(pdrt_packing_result)}));
  REFUSED(OUT_OF_RANGE, "passes the capacity",
          pdrt_packing_check(&(pdrt_packing_buffer){0, 1, 2}, 1, &(uint64_t){UINT64_MAX}, 0));
  REFUSED(INVALID_ARGUMENT, "64 bits", pdrt_parse_bytes("18446744073709551620", &out.bytes));
  REFUSED(INVALID_ARGUMENT, "64 bits", pdrt_parse_bytes("99999999999GiB", &out.bytes));
}

static pdrt_vector *zeroed(pdrt_device *device, pdrt_type type, pdrt_shape shape) {
  pdrt_vector *vector;
  assert_ok(pdrt_vector_create(device, type, shape, &vector));
  assert_ok(pdrt_vector_zero(vector, NULL));
  return vector;
}

static void make_vectors(void) {
  x = zeroed(own, PDRT_F32, four);
  ids = zeroed(own, PDRT_I64, four);
  flags = zeroed(own, PDRT_BOOL, four);
  square = zeroed(own, PDRT_F32, pdrt_shape_2d(2, 2));
  id_square = zeroed(own, PDRT_I64, pdrt_shape_2d(2, 2));
  far = zeroed(other, PDRT_F32, four);
  far_ids = zeroed(other, PDRT_I64, four);
  far_square = zeroed(other, PDRT_F32, pdrt_shape_2d(2, 2));
  buffer = pdrt_vector_buffer(ids);
  assert_ok(pdrt_vector_write(x, values, sizeof values));
  assert_ok(pdrt_lod_create(&(pdrt_lod_level){(int64_t[]){0, 1, 2, 3, 4}, 4}, 1, &lod));
  assert_ok(pdrt_vector_with_lod(x, lod, &sequences));
  assert_ok(pdrt_selected_rows_create(zeros, 4, x, 4, &rows));
  assert_ok(pdrt_selected_rows_create(zeros, 4, flags, 4, &flag_rows));
  assert_ok(pdrt_mirror_create(own, PDRT_F32, four, &mirror));
  assert_ok(pdrt_mirror_create(own, PDRT_I64, four, &id_mirror));
  assert_ok(pdrt_vector_array_create(1, &array));
}

static pdrt_program *new_program(void) {
  pdrt_program *result;
  assert_ok(pdrt_program_create(own, NULL, &result));
  assert_ok(pdrt_program_input(result, "x", PDRT_F32, "[n]"));
  assert_ok(pdrt_program_variable(result, "r", PDRT_F32, "[n]"));
  assert_ok(pdrt_program_expr(result, "r = x + 1", NULL));
  return result;
}

static int setup(void **state) {
  (void)state;
  assert_ok(pdrt_device_open(NULL, NULL, &own));
  bool is_cpu = strcmp(pdrt_device_backend(own), "cpu") == 0;
  assert_ok(pdrt_device_open(pdrt_device_runtime(own), is_cpu ? "lazy" : "cpu", &other));
  far_stream = pdrt_device_stream(other);
  make_vectors();
  assert_ok(pdrt_allocator_allocate(own, 1, NULL, &allocated));
  assert_ok(pdrt_collector_create(own, NULL, &collector));
  assert_ok(pdrt_scope_create(NULL, &scope));
  assert_ok(pdrt_scope_create_child(scope, &child));
  assert_ok(pdrt_scope_set(scope, "rows", (pdrt_scope_value){PDRT_VALUE_SELECTED_ROWS, {rows}}));
  program = new_program();
  draft = new_program();
  return 0;
}

static int teardown(void **state) {
  (void)state;
  pdrt_vector *vectors[] = {x, ids, flags, square, id_square, sequences, far, far_ids, far_square};
  for (size_t i = 0; i < COUNT_OF(vectors); i++) pdrt_vector_release(vectors[i]);
  pdrt_lod_release(lod);
  pdrt_selected_rows_release(rows);
  pdrt_selected_rows_release(flag_rows);
  pdrt_mirror_release(mirror);
  pdrt_mirror_release(id_mirror);
  pdrt_vector_array_release(array);
  pdrt_collector_release(collector);
  pdrt_scope_release(child);
  pdrt_scope_release(scope);
  pdrt_program_release(program);
  pdrt_program_release(draft);
  assert_ok(pdrt_allocator_free(own, allocated, NULL));
  pdrt_device_release(other);
  pdrt_device_release(own);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(wrong_types_are_refused_by_name),
      cmocka_unit_test(unknown_enumerators_are_refused_by_name),
      cmocka_unit_test(another_devices_vector_is_refused_by_name),
      cmocka_unit_test(another_devices_stream_is_refused_by_name),
      cmocka_unit_test(overflowing_sizes_are_refused_by_name),
  };
  return cmocka_run_group_tests(tests, setup, teardown);
}
