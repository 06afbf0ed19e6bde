/* NumPy 2's type rules, and what each function of the language means under them. */
#ifndef PDRT_IR_TYPING_H
#define PDRT_IR_TYPING_H

#include "ir/graph.h"

/* A value with its type as the language sees it. An f16 or bf16 is held as an f32 that need not
 * have been rounded yet, and a u8 as an i32 that has been wrapped. */
typedef struct pdrt_typed {
  pdrt_value value;
  pdrt_type type;
  bool is_weak; /* a literal, a scalar, or a function of only those: it adapts to the other side */
} pdrt_typed;

typedef struct pdrt_typing {
  pdrt_graph *graph;
  pdrt_type default_float; /* for where NumPy turns to f64 by itself */
  bool follows_numpy;      /* which rounds each f16 or bf16, and each weak number that meets one */
} pdrt_typing;

/* These leave their failures on the graph. */

pdrt_typed pdrt_typing_call(const pdrt_typing *typing, const pdrt_function *function,
                            const pdrt_typed *arguments);

/* The value as a vector of `type` would hold it. Going from float to integer, or from a number to
 * bool, is an error: it takes a cast. So is, for NumPy, going from a signed integer to u8 in the
 * result of a bare expression. */
pdrt_value pdrt_typing_assign(const pdrt_typing *typing, pdrt_typed source, pdrt_type type,
                              bool is_result);

/* The type that a value has where nothing else decides. */
pdrt_type pdrt_typing_settle(const pdrt_typing *typing, pdrt_typed value);

#endif
