/* The device counts by sign, exponent field and whether the fraction is zero. That tells zeros,
 * subnormals, infinities and NaNs apart with no branch, and the host sorts the counts out. */
#include <inttypes.h>
#include <pdrt/float_mode.h>
#include <pdrt/histogram.h>
#include <string.h>

#include "base/text.h"
#include "ir/graph.h"
#include "vector/call.h"

typedef struct format {
  pdrt_type type;
  int fraction_bits, exponent_bits;
} format;

static format format_of(pdrt_type type) {
  bool is_narrow = pdrt_ir_value_type(type) == PDRT_F32 || pdrt_type_size(type) == 1;
  return is_narrow ? (format){PDRT_F32, 23, 8} : (format){PDRT_F64, 52, 11};
}

static size_t bin_count(format layout) {
  return (size_t)4 << layout.exponent_bits;
}

static pdrt_value with_constant(pdrt_graph *graph, pdrt_ir_opcode opcode, pdrt_value value,
                                int64_t constant) {
  pdrt_value other =
      pdrt_graph_constant(graph, pdrt_graph_type(graph, value), pdrt_integer(constant));
  return pdrt_graph_apply(graph, opcode, value, other, 0);
}

/* A long integer could round up to the next power of two, so it is cut toward zero first. */
static pdrt_value drop_low_digits(pdrt_graph *graph, pdrt_value value) {
  const int64_t unit = INT64_C(1) << 32;
  pdrt_value is_negative = with_constant(graph, PDRT_IR_LESS, value, 0);
  pdrt_value raised = pdrt_graph_apply(graph, PDRT_IR_SELECT, is_negative,
                                       with_constant(graph, PDRT_IR_ADD, value, unit - 1), value);
  pdrt_value high = with_constant(graph, PDRT_IR_AND, raised, -unit);
  return pdrt_graph_apply(graph, PDRT_IR_SELECT, with_constant(graph, PDRT_IR_EQUAL, high, 0),
                          value, high);
}

enum { COUNTS, VECTOR };

static pdrt_value bin_of(pdrt_graph *graph, format layout) {
  pdrt_value value = pdrt_graph_input(graph, VECTOR, NULL);
  if (graph->forms[VECTOR].type == PDRT_I64) value = drop_low_digits(graph, value);
  pdrt_value bits = pdrt_graph_apply(graph, PDRT_IR_BIT_CAST,
                                     pdrt_graph_convert(graph, value, layout.type), 0, 0);
  /* The low bit of the bin is the fraction's top bit, into which any lower one carries. */
  int64_t below = (INT64_C(1) << (layout.fraction_bits - 1)) - 1;
  pdrt_value carry =
      with_constant(graph, PDRT_IR_ADD, with_constant(graph, PDRT_IR_AND, bits, below), below);
  pdrt_value sticky = pdrt_graph_apply(graph, PDRT_IR_OR, carry, bits, 0);
  return with_constant(graph, PDRT_IR_SHIFT_RIGHT, sticky, layout.fraction_bits - 1);
}

static pdrt_status lower_histogram(const pdrt_op *op, const pdrt_form *forms,
                                   pdrt_lowering *lowering) {
  (void)op;
  format layout = format_of(forms[VECTOR].type);
  pdrt_shape shape = pdrt_shape_1d(bin_count(layout));
  PDRT_TRY(pdrt_lowering_expect(lowering, forms, COUNTS, "the counts", PDRT_I64, &shape));
  pdrt_graph graph;
  pdrt_graph_start(&graph, forms);
  pdrt_value zero = pdrt_graph_constant(&graph, PDRT_I64, pdrt_integer(0));
  pdrt_graph_store(&graph, COUNTS, PDRT_I64, pdrt_graph_pin(&graph, zero, &shape));
  PDRT_TRY(pdrt_graph_lower(&graph, lowering));

  pdrt_graph_start(&graph, forms);
  pdrt_graph_count(&graph, COUNTS, shape.dims[0], bin_of(&graph, layout));
  return pdrt_graph_lower(&graph, lowering);
}

static void sort_out(const uint64_t *counts, pdrt_type type, pdrt_histogram *result) {
  format layout = format_of(type);
  int field_count = 1 << layout.exponent_bits;
  int bias = field_count / 2 - 1;
  int lowest_normal = type == PDRT_F16 ? -14 : 1 - bias;
  int64_t exponent_sum = 0;
  memset(result, 0, sizeof *result);
  for (int i = 0; i < 2 * field_count; i++) {
    uint64_t whole = counts[2 * i];
    uint64_t other = counts[2 * i + 1];
    int exponent = i % field_count - bias;
    if (exponent > bias) {
      result->infinities += whole;
      result->nans += other;
    } else if (exponent < lowest_normal) {
      *(exponent == -bias ? &result->zeros : &result->subnormals) += whole;
      result->subnormals += other;
    } else {
      uint64_t *bins = i < field_count ? result->positive : result->negative;
      bins[exponent - PDRT_HISTOGRAM_LOWEST_EXPONENT] = whole + other;
      result->normals += whole + other;
      exponent_sum += exponent * (int64_t)(whole + other);
    }
  }
  if (result->normals) result->mean_exponent = (double)exponent_sum / (double)result->normals;
}

pdrt_status pdrt_vector_histogram(pdrt_vector *vector, pdrt_stream *stream,
                                  pdrt_histogram *out_histogram) {
  static const pdrt_op_class class = {"histogram", lower_histogram};
  PDRT_REQUIRE(vector);
  PDRT_REQUIRE(out_histogram);
  uint64_t *counts = PDRT_NEW_ARRAY(uint64_t, bin_count(format_of(vector->type)));
  if (!counts) return PDRT_OUT_OF_HOST_MEMORY;
  pdrt_vector *on_device = NULL;
  pdrt_argument arguments[] = {PDRT_NEW_ARGUMENT(&on_device), PDRT_VECTOR_ARGUMENT(vector)};
  pdrt_status status = pdrt_call(&(pdrt_op){&class, 2}, arguments, stream);
  if (on_device) status = pdrt_span_read(on_device->span, counts, stream);
  pdrt_float_mode mode = pdrt_float_mode_enter();
  if (status == PDRT_OK) sort_out(counts, vector->type, out_histogram);
  pdrt_float_mode_leave(mode);
  pdrt_vector_release(on_device);
  pdrt_host_free(counts);
  return status;
}

static void print_bin(pdrt_text *text, const pdrt_histogram *histogram, int bin, bool is_negative) {
  uint64_t count = (is_negative ? histogram->negative : histogram->positive)[bin];
  if (!count) return;
  pdrt_text_print(text, "%s2^%d: %g%%\n", is_negative ? "-" : "",
                  bin + PDRT_HISTOGRAM_LOWEST_EXPONENT,
                  100.0 * (double)count / (double)histogram->normals);
}

pdrt_status pdrt_histogram_format(const pdrt_histogram *histogram, char *text, size_t capacity,
                                  size_t *out_length) {
  PDRT_REQUIRE(histogram);
  if (capacity) PDRT_REQUIRE(text);
  pdrt_text result = pdrt_text_start(text, capacity);
  pdrt_text_print(&result, "zeros: %" PRIu64 "\n", histogram->zeros);
  if (histogram->subnormals) {
    pdrt_text_print(&result, "subnormals: %" PRIu64 "\n", histogram->subnormals);
  }
  if (histogram->infinities) {
    pdrt_text_print(&result, "infinities: %" PRIu64 "\n", histogram->infinities);
  }
  if (histogram->nans) pdrt_text_print(&result, "NaNs: %" PRIu64 "\n", histogram->nans);
  pdrt_float_mode mode = pdrt_float_mode_enter();
  for (int bin = PDRT_HISTOGRAM_BINS; bin--;) print_bin(&result, histogram, bin, true);
  for (int bin = 0; bin < PDRT_HISTOGRAM_BINS; bin++) print_bin(&result, histogram, bin, false);
  if (histogram->normals) pdrt_text_print(&result, "mean exponent: %g\n", histogram->mean_exponent);
  pdrt_float_mode_leave(mode);
  if (out_length) *out_length = result.length;
  return PDRT_OK;
}
