/* What the files of the printer share.
 *
 * In the printed text, value i is `v<i>`, or the array `v<i>[WIDTH]` if it is inner; operand i is
 * `o<i>` and scalar i is `s<i>`. A reduction's lane is `lane<i>`. */
#ifndef PDRT_GPU_PRINTER_PRINTER_H
#define PDRT_GPU_PRINTER_PRINTER_H

#include "gpu/printer/schedule.h"

typedef struct gpu_printer {
  gpu_text *text;
  const gpu_code *code;
  gpu_schedule schedule;
  bool in_pass[PDRT_IR_MAX_INSTRUCTIONS];   /* the pass being printed evaluates it */
  bool evaluated[PDRT_IR_MAX_INSTRUCTIONS]; /* an earlier pass did */
} gpu_printer;

/* Prints `pattern`, with these replaced by facts about instruction `index`:
 *   $i  its number             $v  its value           $a $b $c  its arguments
 *   $t  its type               $u  that, unsigned      $s  the type of $a
 *   $n  its opcode's name      $o  its operand         $m  that operand's type
 *   $x  its index              $p  that index's position in the grid
 *   $r  its reduction's name   $w  the type of that reduction's result
 *   $k  its constant or scalar, as bits
 *   $e  the expression of its value, or the statement of a sink */
void gpu_print_about(gpu_printer *printer, uint32_t index, const char *pattern);

/* Prints the declaration of `good<i>`, if the instruction has an index: whether that is in range.
 * `condition` is empty, or ends in &&. */
void gpu_print_index_check(gpu_printer *printer, uint32_t index, const char *condition);

/* Chooses what a pass evaluates: number 1 to code->passes makes the reductions of that stage, and
 * the one after them the sinks. Returns whether there is anything to do. */
bool gpu_begin_pass(gpu_printer *printer, uint32_t pass);

/* Prints the pass's work on a batch: elements `first`, `first + step` and so on, before `end`. The
 * text around it declares those three, and `row` or `column`, whichever does not vary. */
void gpu_print_batch(gpu_printer *printer);

#endif
