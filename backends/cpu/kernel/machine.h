/* The machine that does a kernel's arithmetic.
 *
 * It has one accumulator of eight SIMD registers, called a block, and runs a list of steps on each
 * block of positions in turn. A step is a handler and the places of its operands. The handler
 * updates the accumulator and passes it, still in registers, to the next step's handler.
 *
 * A block holds as many positions as it has 32-bit lanes. A 64-bit value is two halves, each of
 * which fills the accumulator. A bool is an integer that is 0 or 1. In a bytewise plan, a block has
 * a position for each byte, and operations have the type u8. */
#ifndef PDRT_CPU_KERNEL_MACHINE_H
#define PDRT_CPU_KERNEL_MACHINE_H

#include <pdrt/ir.h>

#define MACHINE_REGISTERS 8

/* The address streams[stream] + position * scale + offset, where position starts the block. */
typedef struct machine_place {
  uint16_t stream;
  uint16_t scale;
  uint32_t offset;
} machine_place;

/* A handler's true type has vectors in it, so only isa/handler.h can name it. */
typedef void machine_code(void);

typedef struct machine_step {
  machine_code *handler;
  /* By argument. A store's target is the second, and an offset in its first ends the list. */
  machine_place places[3];
} machine_step;

/* What the caller tells the handlers about the blocks that it runs. */
typedef struct machine_mode {
  uint64_t uncached; /* the operands whose stores may pass the cache by, as a mask */
  size_t ragged;     /* the positions in a block that has fewer than it could, or 0 */
} machine_mode;

/* The lanes of a running reduction: a sum's PDRT_IR_SUM_LANES doubles, or twice as many floats. */
#define MACHINE_LANE_BYTES (PDRT_IR_SUM_LANES * sizeof(double))

/* An operation is one of these or an opcode of the IR. PDRT_IR_LOAD widens a narrow type, and a row
 * reduction is a kind of store, which folds 32-bit values into lanes. */
enum {
  MACHINE_MOVE = PDRT_IR_OPCODE_COUNT, /* into the accumulator */
  MACHINE_TO_F32,                      /* a widening one reads half of a block in memory, and */
  MACHINE_TO_F64,                      /* a narrowing one takes the two halves as its arguments */
  MACHINE_TO_I32,
  MACHINE_TO_I64,
  MACHINE_PAUSE, /* returns to the caller, and loses the accumulator */
  /* A store to the operand whose number is the third place's offset, that nothing reads again. It
   * passes the cache by if the mode allows. */
  MACHINE_OUTPUT
};

/* Where a handler finds an argument. */
typedef enum machine_source {
  MACHINE_NONE,
  MACHINE_ACCUMULATOR,
  MACHINE_MEMORY,
  MACHINE_SCALAR,
  MACHINE_PRODUCT /* memory times the scalar at the third place */
} machine_source;

typedef struct machine_handler {
  uint16_t operation;
  uint8_t type;       /* of the first argument, or of memory for a load or a store */
  uint8_t sources[3]; /* machine_source */
  machine_code *code;
} machine_handler;

#endif
