#include "samples.h"

#include <float.h>
#include <math.h>

#include "probe.h"
#include "reference/value.h"

/* clang-format off */
static const double special_reals[] = {
    0.0, -0.0, 1, -1, INFINITY, -INFINITY, NAN, 2, -2, 3, -3, 0.1, 10,
    /* Ties of ROUND. */
    0.5, -0.5, 1.5, 2.5, -2.5, 0x1.fffffep-2, 0x1.fffffep22,
    /* The ends of the integer types. */
    0x1p31, -0x1p31, 0x1.fffffep30, 0x1p63, -0x1p63,
    /* Ties and ends of f16 and bf16; and in f64, what rounding twice gets wrong. */
    65504, 65520, 0x1p-24, 0x1p-25, 0x1.002p0, 0x1.006p0, 0x1.01p0, 0x1.03p0, 0x1.ffp127,
    0x1.0020000000001p0, 0x1.0100000000001p0, 0x1.000001p0,
    /* The ends of f32, and of exp in both types. */
    FLT_MAX, -FLT_MAX, FLT_MIN, 0x1p-149, -0x1.8p-130, 88.7, -103.9, 709.7, -720,
    /* Hard arguments of sin, cos and tan. */
    M_PI, -M_PI_2, 1e22,
    /* The ends of f64. */
    DBL_MAX, -DBL_MAX, DBL_MIN, 0x1p-1074, -0x1.8p-1030, 0x1.fffffffffffffp-2,
    0x1.fffffffffffffp51};

static const int64_t special_integers[] = {
    0, 1, -1, 2, -2, 3, -3, 7, -7, 10, 31, 32, 33, 63, 64, 65, -32, -64, 127, 128, 255, 256,
    INT32_MAX, INT32_MIN, INT32_MIN + 1, UINT32_MAX, 0x100000000, -0x100000000,
    INT64_MAX, INT64_MIN, INT64_MIN + 1,
    /* Ties of each float type, and what rounding twice gets wrong. */
    2049, 2051, 65519, 65520, 257, 259, 0x1000001, 0x1000003, 0x1010001, 0x20000000000001,
    0x1000001000000001, 0x1010000000000001, -0x1000001000000001};
/* clang-format on */

_Static_assert(COUNT_OF(special_reals) <= SPECIAL_VALUES, "SPECIAL_VALUES is too low");
_Static_assert(COUNT_OF(special_integers) <= SPECIAL_VALUES, "SPECIAL_VALUES is too low");

static uint64_t below(const sample_place *place, uint64_t bound) {
  return random_next(place->random) % bound;
}

static uint64_t real_bits(pdrt_type stored, double real) {
  pdrt_type type = stored == PDRT_F64 ? PDRT_F64 : PDRT_F32;
  uint64_t element = 0;
  value_store(stored, &element, value_from_real(type, real));
  return element_read(stored, &element);
}

/* Either sign and every digit random, from 2^-spread to 2^spread. */
static double seeded_real(const sample_place *place, int spread) {
  uint64_t bits = random_next(place->random);
  uint64_t exponent = 1023 - spread + below(place, 2 * (uint64_t)spread);
  return value_to_real(PDRT_F64, (bits & 0x800fffffffffffffu) | exponent << 52);
}

static uint64_t special(const sample_place *place, uint64_t number) {
  if (place->stored == PDRT_BOOL) return number % 2;
  if (pdrt_type_is_float(place->stored)) {
    return real_bits(place->stored, special_reals[number % COUNT_OF(special_reals)]);
  }
  return (uint64_t)special_integers[number % COUNT_OF(special_integers)];
}

uint64_t sample_moderate(const sample_place *place) {
  if (pdrt_type_is_float(place->stored)) return real_bits(place->stored, seeded_real(place, 4));
  return below(place, 200) - 100;
}

static uint64_t seeded(const sample_place *place) {
  if (place->stored == PDRT_BOOL) return below(place, 2) ? random_next(place->random) : 0;
  uint64_t choice = below(place, 4);
  if (choice < 2) return sample_moderate(place);
  if (choice == 2) return random_next(place->random);
  if (pdrt_type_is_float(place->stored)) return real_bits(place->stored, seeded_real(place, 30));
  uint64_t bits = random_next(place->random);
  return bits >> below(place, 64);
}

uint64_t sample_any(const sample_place *place) {
  return below(place, 2) ? special(place, below(place, SPECIAL_VALUES)) : seeded(place);
}

uint64_t sample_by_row(const sample_place *place) {
  return place->row < SPECIAL_VALUES ? special(place, place->row) : seeded(place);
}

uint64_t sample_by_column(const sample_place *place) {
  return place->column < SPECIAL_VALUES ? special(place, place->column) : seeded(place);
}

uint64_t sample_position(const sample_place *place) {
  return place->row * place->columns + place->column;
}

static uint64_t term(const sample_place *place, uint64_t line, uint64_t at, uint64_t length) {
  enum { POSITIVE = 2, NAN_LAST, NEGATIVE, MINUS_ZERO, NAN_FIRST, ZEROS, INFINITE, KINDS = 11 };
  uint64_t kind = line % KINDS;
  if (!pdrt_type_is_float(place->stored)) {
    uint64_t bits = random_next(place->random);
    uint64_t sign = (uint64_t)1 << (place->stored == PDRT_I64 ? 63 : 31);
    if (kind == POSITIVE) return bits & ~sign;
    return kind == NEGATIVE ? bits | sign : bits;
  }
  double real = seeded_real(place, 24);
  if (kind == POSITIVE) real = fabs(real);
  if (kind == NEGATIVE) real = -fabs(real);
  if (kind == MINUS_ZERO) real = -0.0;
  if (kind == ZEROS) real = copysign(0, real);
  if (kind == INFINITE && at % 29 == 0) real = copysign(INFINITY, real);
  if ((kind == NAN_FIRST && at == 0) || (kind == NAN_LAST && at == length - 1)) real = NAN;
  return real_bits(place->stored, real);
}

uint64_t sample_row_terms(const sample_place *place) {
  return term(place, place->row, place->column, place->columns);
}

uint64_t sample_column_terms(const sample_place *place) {
  return term(place, place->column, place->row, place->rows);
}

static uint64_t spoil(const sample_place *place, uint64_t index) {
  if (!place->bad_indices || below(place, place->bad_indices)) return index;
  /* Only the upper half makes the last two bad. */
  const uint64_t bad[] = {place->height,       UINT64_MAX,        place->height + 1, INT32_MAX,
                          (uint64_t)INT32_MIN, (uint64_t)1 << 32, (uint64_t)1 << 63};
  return bad[below(place, COUNT_OF(bad) - (place->stored == PDRT_I64 ? 0 : 2))];
}

uint64_t sample_index(const sample_place *place) {
  return spoil(place, place->height ? below(place, place->height) : 0);
}

uint64_t sample_distinct_index(const sample_place *place) {
  if (place->row >= place->height) return place->height;
  return spoil(place, (place->height - place->row + 3 * place->column) % place->height);
}
