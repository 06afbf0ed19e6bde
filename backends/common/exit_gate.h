/* Keeps threads out of a library while `exit` takes it apart. Streams and callbacks go on until the
 * process is gone, and LLVM's OpenMP runtime, NVRTC and hipRTC crash a thread that is inside them
 * by then. Each plugin has one gate. */
#ifndef PDRT_EXIT_GATE_H
#define PDRT_EXIT_GATE_H

#include <stdbool.h>

/* Has `exit` close the gate before any library's destructor. False if the C library has no room. */
bool pdrt_exit_gate_watch(void);

/* False once another thread has closed the gate. Otherwise the same thread must leave it. */
bool pdrt_exit_gate_enter(void);

void pdrt_exit_gate_leave(void);

/* For the thread that ends the process, whose later exit handlers may still enter. It waits up to
 * ten seconds for the others to leave, unless it is inside itself, where they may be waiting for
 * it. Later calls do nothing. */
void pdrt_exit_gate_close(void);

#endif
