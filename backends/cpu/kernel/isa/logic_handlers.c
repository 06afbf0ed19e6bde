/* Comparisons and selection. A bool is an integer as wide as what is compared or selected. */
#include "kernel/isa/handler.h"

#define TRUTH(width, mask) simd_ones_mask##width(mask)

#define COMPARISONS(X, TYPE, type, width)                                                     \
  FREQUENT_BINARY(X, PDRT_IR_EQUAL, TYPE, simd_##type, TRUTH(width, simd_equal_##type(a, b))) \
  FREQUENT_BINARY(X, PDRT_IR_NOT_EQUAL, TYPE, simd_##type,                                    \
                  TRUTH(width, simd_not_equal_##type(a, b)))                                  \
  ORDERED_BINARY(X, PDRT_IR_LESS, TYPE, simd_##type, TRUTH(width, simd_less_##type(a, b)))    \
  ORDERED_BINARY(X, PDRT_IR_LESS_EQUAL, TYPE, simd_##type,                                    \
                 TRUTH(width, simd_less_equal_##type(a, b)))

#define SELECTIONS(X, TYPE, type)                 \
  SELECTION(X, PDRT_IR_SELECT, TYPE, simd_##type, \
            simd_select_##type(simd_equal_##type(a, simd_spread_##type(0)), c, b))

#define HANDLERS(X)            \
  COMPARISONS(X, F32, f32, 32) \
  COMPARISONS(X, F64, f64, 64) \
  COMPARISONS(X, I32, i32, 32) \
  COMPARISONS(X, I64, i64, 64) \
  SELECTIONS(X, I32, i32)      \
  SELECTIONS(X, I64, i64)

HANDLERS(DEFINE_HANDLER)
const machine_handler PART(logic_handlers)[] = {HANDLERS(LIST_HANDLER){0}};
