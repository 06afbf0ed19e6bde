/* A floating-point mode that a host might be in: rounding upward and, on x86-64 and AArch64,
 * flushing subnormals to zero. */
#ifndef PDRT_CHECK_ODD_FLOAT_MODE_H
#define PDRT_CHECK_ODD_FLOAT_MODE_H

void odd_float_mode_enter(void);

/* Goes back to the default mode. Fails the rule if the thread had been taken out of the odd one. */
void odd_float_mode_leave(void);

#endif
