#include "vector/number.h"

#include <math.h>

typedef struct float_format {
  int digits, highest_exponent;
} float_format;

static const float_format formats[] = {
    [PDRT_F32] = {24, 127}, [PDRT_F64] = {53, 1023}, [PDRT_F16] = {11, 15}, [PDRT_BF16] = {8, 127}};

static const int64_t ends[PDRT_TYPE_COUNT][2] = {[PDRT_I32] = {INT32_MIN, INT32_MAX},
                                                 [PDRT_I64] = {INT64_MIN, INT64_MAX},
                                                 [PDRT_U8] = {0, UINT8_MAX},
                                                 [PDRT_BOOL] = {0, 1}};

long double number_value(number x) {
  return x.type == PDRT_F64 ? (long double)x.real : (long double)x.integer;
}

static int exponent_of(double x, float_format format) {
  int lowest = 1 - format.highest_exponent;
  return x == 0 || ilogb(x) < lowest ? lowest : ilogb(x);
}

static double round_to_half(long double x, float_format format) {
  if (!isfinite(x)) return (double)x;
  long double unit = ldexp(1, exponent_of((double)x, format) - format.digits + 1);
  double rounded = (double)(rintl(x / unit) * unit);
  return fabs(rounded) < ldexp(2, format.highest_exponent) ? rounded : copysign(INFINITY, rounded);
}

static int64_t saturate(double x, pdrt_type type) {
  if (isnan(x)) return 0;
  if (x <= (double)ends[type][0]) return ends[type][0];
  return x >= (double)ends[type][1] ? ends[type][1] : (int64_t)x;
}

number number_cast(number x, pdrt_type type) {
  bool is_real = x.type == PDRT_F64;
  if (type == PDRT_F64) return is_real ? x : pdrt_real((double)x.integer);
  if (type == PDRT_F32) return pdrt_real(is_real ? (float)x.real : (float)x.integer);
  if (pdrt_type_is_float(type)) return pdrt_real(round_to_half(number_value(x), formats[type]));
  if (type == PDRT_BOOL) return pdrt_integer(is_real ? x.real != 0 : x.integer != 0);
  if (is_real) return pdrt_integer(saturate(x.real, type));
  if (type == PDRT_I32) return pdrt_integer((int32_t)x.integer);
  return pdrt_integer(type == PDRT_U8 ? (uint8_t)x.integer : x.integer);
}

bool number_same(number a, number b) {
  if ((a.type == PDRT_F64) != (b.type == PDRT_F64)) return false;
  return a.integer == b.integer || (a.type == PDRT_F64 && isnan(a.real) && isnan(b.real));
}

enum { HALF_SIGN = 0x8000 };

static uint16_t encode_half(double x, float_format format) {
  int shift = format.digits - 1;
  int bits = (2 * format.highest_exponent + 1) << shift | (isnan(x) ? 1 << (shift - 1) : 0);
  if (isfinite(x)) {
    int exponent = exponent_of(x, format);
    bits =
        ((exponent + format.highest_exponent - 1) << shift) + (int)ldexp(fabs(x), shift - exponent);
  }
  return (uint16_t)(bits | (signbit(x) ? HALF_SIGN : 0));
}

static double decode_half(uint16_t bits, float_format format) {
  int shift = format.digits - 1;
  int field = (bits & ~HALF_SIGN) >> shift;
  int fraction = bits & ((1 << shift) - 1);
  double x = field ? ldexp(fraction + (1 << shift), field - format.highest_exponent - shift)
                   : ldexp(fraction, 1 - format.highest_exponent - shift);
  if (field > 2 * format.highest_exponent) x = fraction ? NAN : INFINITY;
  return bits & HALF_SIGN ? -x : x;
}

void number_encode(number x, pdrt_type type, void *out_element) {
  /* clang-format off */
  switch (type) {
    case PDRT_F32: *(float *)out_element = (float)x.real; break;
    case PDRT_F64: *(double *)out_element = x.real; break;
    case PDRT_F16:
    case PDRT_BF16: *(uint16_t *)out_element = encode_half(x.real, formats[type]); break;
    case PDRT_I32: *(int32_t *)out_element = (int32_t)x.integer; break;
    case PDRT_I64: *(int64_t *)out_element = x.integer; break;
    default: *(uint8_t *)out_element = (uint8_t)x.integer;
  }
  /* clang-format on */
}

number number_decode(pdrt_type type, const void *element) {
  /* clang-format off */
  switch (type) {
    case PDRT_F32: return pdrt_real(*(const float *)element);
    case PDRT_F64: return pdrt_real(*(const double *)element);
    case PDRT_F16:
    case PDRT_BF16: return pdrt_real(decode_half(*(const uint16_t *)element, formats[type]));
    case PDRT_I32: return pdrt_integer(*(const int32_t *)element);
    case PDRT_I64: return pdrt_integer(*(const int64_t *)element);
    default: return pdrt_integer(*(const uint8_t *)element);
  }
  /* clang-format on */
}

static bool is_less(number a, number b) {
  if (a.type != PDRT_F64) return a.integer < b.integer;
  return a.real < b.real || (a.real == b.real && signbit(a.real) && !signbit(b.real));
}

static bool beats(number challenger, number holder, bool is_greatest) {
  if (holder.type == PDRT_F64 && isnan(holder.real)) return false;
  if (holder.type == PDRT_F64 && isnan(challenger.real)) return true;
  return is_greatest ? is_less(holder, challenger) : is_less(challenger, holder);
}

number number_extreme(number a, number b, bool is_greatest) {
  return beats(b, a, is_greatest) ? b : a;
}

size_t number_find_extreme(const number *values, size_t count, size_t step, bool is_greatest) {
  size_t best = 0;
  for (size_t i = 1; i < count; i++) {
    if (beats(values[i * step], values[best * step], is_greatest)) best = i;
  }
  return best;
}

enum { LANES = 32, CHUNK = 4096 };

static number sum_chunk(const number *values, size_t count, size_t step) {
  double lanes[LANES] = {0};
  for (size_t i = 0; i < count && i < CHUNK; i++) lanes[i % LANES] += values[i * step].real;
  for (size_t half = LANES / 2; half; half /= 2) {
    for (size_t i = 0; i < half; i++) lanes[i] += lanes[i + half];
  }
  return pdrt_real(lanes[0]);
}

number number_sum(pdrt_type type, const number *values, size_t count, size_t step) {
  if (!pdrt_type_is_float(type)) {
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) total += (uint64_t)values[i * step].integer;
    return pdrt_integer((int64_t)total);
  }
  if (count <= LANES) {
    double total = 0;
    for (size_t i = 0; i < count; i++) total += values[i * step].real;
    return pdrt_real(total);
  }
  if (count <= CHUNK) return sum_chunk(values, count, step);
  size_t chunks = (count + CHUNK - 1) / CHUNK;
  number *sums = malloc(chunks * sizeof *sums);
  if (!sums) fail_test("out of memory");
  for (size_t i = 0; i < chunks; i++) {
    sums[i] = sum_chunk(values + i * CHUNK * step, count - i * CHUNK, step);
  }
  number total = number_sum(type, sums, chunks, 1);
  free(sums);
  return total;
}

static double special_real(float_format format, uint64_t *seed) {
  double largest = ldexp(2 - ldexp(1, 1 - format.digits), format.highest_exponent);
  double smallest = ldexp(1, 2 - format.highest_exponent - format.digits);
  const double specials[] = {0, 1, 0.5, 2.5, INFINITY, NAN, largest, smallest, 0x1p31, 256};
  return specials[test_random_below(seed, COUNT_OF(specials))];
}

number number_sample(pdrt_type type, bool is_wild, uint64_t *seed) {
  uint64_t bits = test_random(seed);
  bool is_special = is_wild && bits % 8 == 0;
  if (pdrt_type_is_float(type)) {
    /* Magnitudes far apart make a sum depend on its order, even in f64. */
    int exponent = bits & 8 ? (int)(bits >> 4 & 31) - 18 : 2;
    double x = is_special ? special_real(formats[type], seed)
                          : (double)(test_random(seed) >> 11) * ldexp(0x1p-53, exponent);
    return number_cast(pdrt_real(bits >> 63 ? -x : x), type);
  }
  if (is_special) return pdrt_integer(ends[type][bits >> 63]);
  if (type == PDRT_BOOL) return pdrt_integer((int64_t)(bits >> 63));
  bool is_large = is_wild && bits % 8 == 1;
  return number_cast(pdrt_integer(is_large ? (int64_t)bits : (int64_t)(bits >> 8) % 19 - 9), type);
}
