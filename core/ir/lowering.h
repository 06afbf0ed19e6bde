/* Operations and their lowerings.
 *
 * An operation is a value with a pure function from the types and shapes of its arguments to a
 * lowering: the types and shapes of its outputs, a scratch size, and commands. A lowering holds no
 * address, so an immediate call and a program bind the same one to different memory. */
#ifndef PDRT_IR_LOWERING_H
#define PDRT_IR_LOWERING_H

#include <pdrt/backend.h>
#include <pdrt/expr.h>

#include "base/error.h"

#define PDRT_MAX_PARAMETERS PDRT_EXPR_MAX_NAMES

typedef enum pdrt_argument_kind {
  PDRT_ARGUMENT_NONE,
  PDRT_ARGUMENT_SCALAR,
  PDRT_ARGUMENT_VECTOR,
  PDRT_ARGUMENT_NEW /* an output whose type and shape the lowering gives */
} pdrt_argument_kind;

/* All that a lowering may know of an argument. */
typedef struct pdrt_form {
  pdrt_argument_kind kind;
  pdrt_type type;
  const pdrt_shape *shape;  /* of a vector */
  const ptrdiff_t *strides; /* NULL where it is contiguous */
} pdrt_form;

/* Commands find memory through slots. A vector's slot is its lowest address. Reading a parameter's
 * old value and writing its new one use different slots, so that the old can be a copy. */
typedef uint16_t pdrt_slot;
#define PDRT_SCRATCH_SLOT 0
#define PDRT_SLOT_COUNT(parameter_count) (1 + 2 * (parameter_count))

static inline pdrt_slot pdrt_input_slot(size_t parameter) {
  return (pdrt_slot)(1 + 2 * parameter);
}

static inline pdrt_slot pdrt_output_slot(size_t parameter) {
  return (pdrt_slot)(2 + 2 * parameter);
}

typedef struct pdrt_operand {
  pdrt_slot slot;
  uint8_t type;  /* pdrt_type */
  uint8_t level; /* pdrt_ir_level */
  bool is_written;
  bool is_plain; /* a kernel's LOAD or STORE, which touches only its own grid position */
  size_t offset; /* in bytes, from the slot's address */
  int64_t row_stride, column_stride;
  uint64_t height;
} pdrt_operand;

typedef enum pdrt_command_kind {
  PDRT_COMMAND_KERNEL,
  PDRT_COMMAND_MATMUL, /* its operands are a, b and c */
  PDRT_COMMAND_COPY    /* its operands are the source and the target */
} pdrt_command_kind;

typedef struct pdrt_kernel_command {
  pdrt_ir_instruction *instructions;
  uint16_t *scalars; /* the values of the scalar code that are its arguments */
  uint32_t instruction_count;
  uint32_t scalar_count;
  pdrt_ir_launch launch; /* without its addresses */
  bool has_offsets;      /* the last operand is the segment offsets, and none of the kernel's */
  struct pdrt_kernel *compiled; /* set by the device that keeps the lowering */
} pdrt_kernel_command;

typedef struct pdrt_command {
  pdrt_command_kind kind;
  uint32_t operand_count;
  pdrt_operand *operands;
  union {
    pdrt_kernel_command kernel;
    pdrt_backend_matmul product; /* without its addresses */
    struct {
      pdrt_copy_direction direction;
      size_t bytes;
    } copy;
  };
} pdrt_command;

/* What the commands do with one parameter. */
typedef struct pdrt_effect {
  bool is_read; /* its old value, which includes being written only in part */
  bool is_written;
  bool is_read_late; /* its old value is needed after it has been written */
  pdrt_type type;    /* these two for a new output */
  pdrt_shape shape;
} pdrt_effect;

/* It owns all that it points to, but `compiled`. */
typedef struct pdrt_lowering {
  pdrt_expr *expr; /* the user's text that it came from, for messages; or NULL */
  size_t parameter_count;
  pdrt_effect *effects;
  uint8_t outputs[PDRT_MAX_PARAMETERS]; /* the parameters that are written */
  size_t output_count;
  pdrt_command *commands;
  size_t command_count, command_capacity;
  size_t scratch_bytes;
  pdrt_ir_instruction *scalar_code; /* see scalar_code.h */
  size_t scalar_code_count, scalar_code_capacity;
  bool checks_scalars; /* the scalar code can fail */
  bool checks_ids;
  uint64_t id_limit;
} pdrt_lowering;

typedef struct pdrt_op pdrt_op;

typedef struct pdrt_op_class {
  const char *name;
  /* Adds to an empty lowering: commands, and the type and shape of new outputs. */
  pdrt_status (*lower)(const pdrt_op *op, const pdrt_form *forms, pdrt_lowering *lowering);
} pdrt_op_class;

/* Operations of one class with equal keys have equal lowerings. */
struct pdrt_op {
  const pdrt_op_class *class;
  size_t parameter_count;
  const void *key;
  size_t key_bytes;
  const void *data; /* whatever else `lower` needs, which follows from the key */
};

pdrt_status pdrt_op_lower(const pdrt_op *op, const pdrt_form *forms, pdrt_lowering *out_lowering);
void pdrt_lowering_free(pdrt_lowering *lowering);

/* Adds a command with a copy of `operands`, and all else zero. */
pdrt_status pdrt_lowering_add(pdrt_lowering *lowering, pdrt_command_kind kind,
                              const pdrt_operand *operands, size_t operand_count,
                              pdrt_command **out_command);

/* Gives a new output its type and shape, or checks that a given one has them.
 * `role` names it in messages. */
pdrt_status pdrt_lowering_expect(pdrt_lowering *lowering, const pdrt_form *forms, size_t parameter,
                                 const char *role, pdrt_type type, const pdrt_shape *shape);

/* Whether the parameter `written` may overlap the old value of `read` with no harm. `coincide` says
 * that the two begin at the same address. */
bool pdrt_lowering_tolerates_overlap(const pdrt_lowering *lowering, size_t written, size_t read,
                                     bool coincide);

#endif
