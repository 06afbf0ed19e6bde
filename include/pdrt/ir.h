/* The kernel IR: straight-line, typed, single-assignment code over a grid of rows and columns.
 * The core composes every vector operation from it, so a backend that implements this page has
 * them all. Each result is defined to the bit, except NaN payloads and signs, and the f64 forms of
 * the opcodes marked "math". kernel_math.h holds the definitions that are too long for a comment.
 *
 * Values. Instruction i defines value i, and its arguments name earlier values. A value is f32,
 * f64, i32, i64 or bool. The narrow types exist only in memory: f16 and bf16 load as f32 and are
 * stored from f32, rounding to nearest even; u8 loads as i32 and is stored from its low byte.
 *
 * Arithmetic is IEEE 754, rounds to nearest even, keeps subnormals and is never contracted,
 * whatever mode the calling thread is in. Integers wrap.
 *
 * Memory. Sinks come last, at most one for each operand, and every load sees memory as it was
 * before the launch. A written operand overlaps no other operand, with one exception: a plain store
 * may hit exactly the bytes that plain loads of the same level read at the same grid position,
 * through the same operand or another. Addresses are aligned to their element and no further.
 *
 * The order of float sums. Values are widened to f64, and every accumulator starts at +0.
 *   - Up to PDRT_IR_SUM_LANES values are added from first to last.
 *   - More are cut into chunks of PDRT_IR_SUM_CHUNK. In each chunk, the last included, value i is
 *     added to lane i mod 32, in order. Then lane j += lane j + w for j < w, with w = 16, 8, 4, 2,
 *     1, and lane 0 is the chunk's sum.
 *   - If there are several chunks, their sums are summed by these same rules. */
#ifndef PDRT_IR_H
#define PDRT_IR_H

#include <pdrt/status.h>
#include <pdrt/types.h>

PDRT_BEGIN_DECLARATIONS

#define PDRT_IR_MAX_INSTRUCTIONS 4096
#define PDRT_IR_MAX_OPERANDS 64
#define PDRT_IR_MAX_SCALARS 128
#define PDRT_IR_SUM_LANES 32
#define PDRT_IR_SUM_CHUNK 4096

/* How often a value varies. An argument of a lower level is broadcast. Arithmetic has the highest
 * level among its arguments. */
typedef enum pdrt_ir_level {
  PDRT_IR_PER_LAUNCH,
  PDRT_IR_PER_ROW,
  PDRT_IR_PER_ELEMENT
} pdrt_ir_level;

/* Sets of value types. */
#define PDRT_IR_FLOATS (1u << PDRT_F32 | 1u << PDRT_F64)
#define PDRT_IR_INTEGERS (1u << PDRT_I32 | 1u << PDRT_I64)
#define PDRT_IR_NUMBERS (PDRT_IR_FLOATS | PDRT_IR_INTEGERS)
#define PDRT_IR_LOGICAL (PDRT_IR_INTEGERS | 1u << PDRT_BOOL)
#define PDRT_IR_VALUES (PDRT_IR_NUMBERS | 1u << PDRT_BOOL)

/* How an opcode's arguments relate to its result. */
typedef enum pdrt_ir_form {
  PDRT_IR_FORM_SOURCE,  /* `types` limits the result */
  PDRT_IR_FORM_PLAIN,   /* the arguments and the result have one of `types` */
  PDRT_IR_FORM_MATH,    /* as plain; f32 is pdrt_math_<name>_f32, f64 is within 4 ulp */
  PDRT_IR_FORM_COMPARE, /* both arguments have one of `types`; the result is bool */
  PDRT_IR_FORM_SELECT,  /* a is bool; b, c and the result have one of `types` */
  PDRT_IR_FORM_CONVERT, /* `types` limits a */
  PDRT_IR_FORM_ROW,     /* `types` limits a; the result is per row */
  PDRT_IR_FORM_SEGMENT, /* a sink, per element; `types` limits a */
  PDRT_IR_FORM_SINK     /* per row or per element; `types` limits a */
} pdrt_ir_form;

/* Enumerator, name, form, number of arguments (a, b, c) and types. Opcodes only append.
 * A sink defines no value, and has the type of its argument a. */
#define PDRT_IR_OPCODES(X)                                                                         \
  /* Per launch: `bits`, and scalar number `slot`. A 32-bit or bool value is in the low bits. */   \
  X(CONSTANT, constant, SOURCE, 0, PDRT_IR_VALUES)                                                 \
  X(SCALAR, scalar, SOURCE, 0, PDRT_IR_VALUES)                                                     \
  /* The position in the grid: per row, and per element. */                                        \
  X(ROW, row, SOURCE, 0, PDRT_IR_INTEGERS)                                                         \
  X(COLUMN, column, SOURCE, 0, PDRT_IR_INTEGERS)                                                   \
  /* Operand `slot` at (row, column) per element, (row, 0) per row, or (0, 0) per launch. */       \
  X(LOAD, load, SOURCE, 0, PDRT_IR_VALUES)                                                         \
  /* Operand `slot` at (a, column) per element, or (a, 0) per row; a is an integer of no higher    \
   * level. A bad index gives 0: see pdrt_ir_launch.fault. */                                      \
  X(LOAD_AT, load_at, SOURCE, 1, PDRT_IR_VALUES)                                                   \
  /* Per element; a and b are i64 per launch. Philox4x32-10 with key a gives a stream of words,    \
   * four for each of the counters b, b + 1, ... (modulo 2^64; the low word first, the upper two   \
   * zero). At p = row * columns + column, an i32 is word p, and an i64 is words 2p (low) and      \
   * 2p + 1. */                                                                                    \
  X(RANDOM, random, SOURCE, 2, PDRT_IR_INTEGERS)                                                   \
  X(NEGATE, negate, PLAIN, 1, PDRT_IR_NUMBERS)                                                     \
  X(ABS, abs, PLAIN, 1, PDRT_IR_NUMBERS)                                                           \
  X(NOT, not, PLAIN, 1, PDRT_IR_LOGICAL)                                                           \
  X(SQRT, sqrt, PLAIN, 1, PDRT_IR_FLOATS)                                                          \
  X(FLOOR, floor, PLAIN, 1, PDRT_IR_FLOATS)                                                        \
  X(CEIL, ceil, PLAIN, 1, PDRT_IR_FLOATS)                                                          \
  /* Half to even. */                                                                              \
  X(ROUND, round, PLAIN, 1, PDRT_IR_FLOATS)                                                        \
  X(TRUNC, trunc, PLAIN, 1, PDRT_IR_FLOATS)                                                        \
  X(EXP, exp, MATH, 1, PDRT_IR_FLOATS)                                                             \
  X(EXPM1, expm1, MATH, 1, PDRT_IR_FLOATS)                                                         \
  X(LOG, log, MATH, 1, PDRT_IR_FLOATS)                                                             \
  X(LOG1P, log1p, MATH, 1, PDRT_IR_FLOATS)                                                         \
  X(LOG2, log2, MATH, 1, PDRT_IR_FLOATS)                                                           \
  X(LOG10, log10, MATH, 1, PDRT_IR_FLOATS)                                                         \
  X(SIN, sin, MATH, 1, PDRT_IR_FLOATS)                                                             \
  X(COS, cos, MATH, 1, PDRT_IR_FLOATS)                                                             \
  X(TAN, tan, MATH, 1, PDRT_IR_FLOATS)                                                             \
  X(TANH, tanh, MATH, 1, PDRT_IR_FLOATS)                                                           \
  X(SIGMOID, sigmoid, MATH, 1, PDRT_IR_FLOATS)                                                     \
  X(ERF, erf, MATH, 1, PDRT_IR_FLOATS)                                                             \
  X(ATAN2, atan2, MATH, 2, PDRT_IR_FLOATS)                                                         \
  X(POW, pow, MATH, 2, PDRT_IR_FLOATS)                                                             \
  X(ADD, add, PLAIN, 2, PDRT_IR_NUMBERS)                                                           \
  X(SUBTRACT, subtract, PLAIN, 2, PDRT_IR_NUMBERS)                                                 \
  X(MULTIPLY, multiply, PLAIN, 2, PDRT_IR_NUMBERS)                                                 \
  X(DIVIDE, divide, PLAIN, 2, PDRT_IR_FLOATS)                                                      \
  /* Python's // and %, as NumPy computes them. An integer divisor of 0 gives 0. */                \
  X(FLOOR_DIVIDE, floor_divide, PLAIN, 2, PDRT_IR_NUMBERS)                                         \
  X(MODULO, modulo, PLAIN, 2, PDRT_IR_NUMBERS)                                                     \
  /* a to the power b. A negative b gives 0, unless a is 1 or -1. */                               \
  X(INTEGER_POW, integer_pow, PLAIN, 2, PDRT_IR_INTEGERS)                                          \
  /* The upper half of the unsigned product. */                                                    \
  X(MULTIPLY_HIGH, multiply_high, PLAIN, 2, PDRT_IR_INTEGERS)                                      \
  /* NaN if either is, and -0 < +0. The reductions follow the same rule. */                        \
  X(MINIMUM, minimum, PLAIN, 2, PDRT_IR_NUMBERS)                                                   \
  X(MAXIMUM, maximum, PLAIN, 2, PDRT_IR_NUMBERS)                                                   \
  X(AND, and, PLAIN, 2, PDRT_IR_LOGICAL)                                                           \
  X(OR, or, PLAIN, 2, PDRT_IR_LOGICAL)                                                             \
  X(XOR, xor, PLAIN, 2, PDRT_IR_LOGICAL)                                                           \
  /* By b modulo the width. Both fill with zeros. */                                               \
  X(SHIFT_LEFT, shift_left, PLAIN, 2, PDRT_IR_INTEGERS)                                            \
  X(SHIFT_RIGHT, shift_right, PLAIN, 2, PDRT_IR_INTEGERS)                                          \
  X(FMA, fma, PLAIN, 3, PDRT_IR_FLOATS)                                                            \
  X(EQUAL, equal, COMPARE, 2, PDRT_IR_NUMBERS)                                                     \
  X(NOT_EQUAL, not_equal, COMPARE, 2, PDRT_IR_NUMBERS)                                             \
  X(LESS, less, COMPARE, 2, PDRT_IR_NUMBERS)                                                       \
  X(LESS_EQUAL, less_equal, COMPARE, 2, PDRT_IR_NUMBERS)                                           \
  /* a ? b : c */                                                                                  \
  X(SELECT, select, SELECT, 3, PDRT_IR_VALUES)                                                     \
  /* To any other value type, rounding once. Float to integer truncates and saturates, and NaN     \
   * gives 0; i64 to i32 wraps; to bool is a != 0. */                                              \
  X(CAST, cast, CONVERT, 1, PDRT_IR_VALUES)                                                        \
  /* Between f32 and i32, or f64 and i64. */                                                       \
  X(BIT_CAST, bit_cast, CONVERT, 1, PDRT_IR_NUMBERS)                                               \
  /* The f16 or bf16 nearest to a, rounded once, as an f32. */                                     \
  X(ROUND_F16, round_f16, CONVERT, 1, PDRT_IR_NUMBERS)                                             \
  X(ROUND_BF16, round_bf16, CONVERT, 1, PDRT_IR_NUMBERS)                                           \
  /* Random bits to a finite standard normal: i32 to f32, or i64 to f64. */                        \
  X(NORMAL, normal, CONVERT, 1, PDRT_IR_INTEGERS)                                                  \
  /* Over the columns of each row. A sum is f64 or i64; the others have the type of a. */          \
  X(ROW_SUM, row_sum, ROW, 1, PDRT_IR_NUMBERS)                                                     \
  X(ROW_MIN, row_min, ROW, 1, PDRT_IR_NUMBERS)                                                     \
  X(ROW_MAX, row_max, ROW, 1, PDRT_IR_NUMBERS)                                                     \
  /* The first column, as an i64, where a has the bits of b or both are NaN; else INT64_MAX. b has \
   * the type of a, and does not vary along the row. */                                            \
  X(ROW_FIND, row_find, ROW, 2, PDRT_IR_NUMBERS)                                                   \
  /* Over the rows of each segment, into operand `slot` at (segment, column); 0 for an empty one.  \
   * The operand of a float sum is f64 or f32, that of an integer sum i64, and any other has the   \
   * type of a. A kernel with these has no row reduction and no other kind of sink. */             \
  X(SEGMENT_SUM, segment_sum, SEGMENT, 1, PDRT_IR_NUMBERS)                                         \
  X(SEGMENT_MIN, segment_min, SEGMENT, 1, PDRT_IR_NUMBERS)                                         \
  X(SEGMENT_MAX, segment_max, SEGMENT, 1, PDRT_IR_NUMBERS)                                         \
  /* Writes a where a load of the same level would read. */                                        \
  X(STORE, store, SINK, 1, PDRT_IR_VALUES)                                                         \
  /* Per element: writes a at (b, column), where b is an integer. A bad index writes nothing. No   \
   * two positions of a launch write the same address. */                                          \
  X(STORE_AT, store_at, SINK, 2, PDRT_IR_VALUES)                                                   \
  /* Per element: adds 1 to an i64 operand at (a, 0). A bad index counts nothing. */               \
  X(COUNT, count, SINK, 1, PDRT_IR_INTEGERS)

#define PDRT_IR_ENUMERATOR(opcode, name, form, arity, types) PDRT_IR_##opcode,
typedef enum pdrt_ir_opcode {
  PDRT_IR_OPCODES(PDRT_IR_ENUMERATOR) PDRT_IR_OPCODE_COUNT
} pdrt_ir_opcode;
#undef PDRT_IR_ENUMERATOR

typedef struct pdrt_ir_opcode_info {
  const char *name;
  pdrt_ir_form form;
  unsigned arity;
  unsigned types;
} pdrt_ir_opcode_info;

/* NULL for an opcode newer than this header. */
static inline const pdrt_ir_opcode_info *pdrt_ir_describe(unsigned opcode) {
#define PDRT_IR_INFO(opcode, name, form, arity, types) {#name, PDRT_IR_FORM_##form, arity, types},
  static const pdrt_ir_opcode_info table[] = {PDRT_IR_OPCODES(PDRT_IR_INFO)};
#undef PDRT_IR_INFO
  return opcode < PDRT_IR_OPCODE_COUNT ? &table[opcode] : NULL;
}

/* The value type that memory of type `stored` loads as. */
static inline pdrt_type pdrt_ir_value_type(pdrt_type stored) {
  if (stored == PDRT_F16 || stored == PDRT_BF16) return PDRT_F32;
  return stored == PDRT_U8 ? PDRT_I32 : stored;
}

/* On a sum: the values are one chunk of a longer sum, so they go to lanes however few they are. */
#define PDRT_IR_CHUNK 1u

/* 24 bytes without padding, in every version. Unused fields are zero. */
typedef struct pdrt_ir_instruction {
  uint16_t opcode; /* pdrt_ir_opcode */
  uint8_t type;    /* pdrt_type */
  uint8_t level;   /* pdrt_ir_level */
  uint16_t arguments[3];
  uint16_t slot; /* which operand or scalar */
  uint32_t flags;
  uint64_t bits;
} pdrt_ir_instruction;

typedef struct pdrt_ir_kernel {
  size_t struct_size;
  const pdrt_ir_instruction *instructions;
  const uint8_t *operand_types; /* the pdrt_type of each operand's memory */
  uint32_t instruction_count;
  uint32_t operand_count;
  uint32_t scalar_count;
} pdrt_ir_kernel;

/* Position (r, c) is element r * row_stride + c * column_stride from `address`. A stride may be
 * negative, and on an operand that is only read, 0. 32 bytes in every version. */
typedef struct pdrt_ir_operand {
  void *address;
  int64_t row_stride;
  int64_t column_stride;
  uint64_t height; /* for indexed access: an index is good from 0 to height - 1 */
} pdrt_ir_operand;

#define PDRT_IR_NO_FAULT UINT64_MAX

typedef struct pdrt_ir_launch {
  size_t struct_size;
  uint64_t rows; /* both at least 1 */
  uint64_t columns;
  const pdrt_ir_operand *operands;
  const uint64_t *scalars; /* the bits above a narrower type are ignored */

  /* For segment sinks. Segment s is the rows from segment_offsets[s] to segment_offsets[s + 1].
   * The offsets are in device memory, never decrease, and stay within 0 to `rows`. Where they are
   * NULL, each segment has `segment_rows` rows and the last has those that remain. */
  uint64_t segment_count;
  uint64_t segment_rows;
  const int64_t *segment_offsets;

  /* NULL, or a word of this device's pinned memory. A bad index lowers the word to its position if
   * that is smaller: row * columns + column for an index per element, else the row. */
  uint64_t *fault;
} pdrt_ir_launch;

/* For hosts and tools; a plugin is given only kernels that have passed. Fails with
 * PDRT_INVALID_ARGUMENT, naming the instruction and the rule, or with PDRT_LIMIT_EXCEEDED. */
PDRT_API pdrt_status pdrt_ir_verify(const pdrt_ir_kernel *kernel);

PDRT_END_DECLARATIONS

#endif
