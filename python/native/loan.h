/* Loans: memory of Python objects that pdrt wraps.
 *
 * pdrt may end a loan on its callback thread, while a thread that has the GIL waits for that one or
 * the interpreter shuts down. So ending a loan never takes the GIL: a thread without it leaves the
 * owner for one that has it to release. After the interpreter's exit handlers, owners are kept. */
#ifndef PDRT_PYTHON_LOAN_H
#define PDRT_PYTHON_LOAN_H

#include "array.h"

bool py_loans_start(void);

/* Wraps the array's memory as a vector of `shape`, which keeps its owner alive. A NULL `device`
 * means the one that the memory is on; another can only be given host memory. */
bool py_loan_wrap(const py_array *array, pdrt_device *device, pdrt_shape shape,
                  pdrt_vector **out_vector);

/* Releases the owners that other threads have left. An exception that is set stays so. */
void py_loans_settle(void);

/* pdrt has no notion of read-only memory, so the loan of the vector's buffer remembers it. */
bool py_is_read_only(const pdrt_vector *vector);
bool py_check_writable(const pdrt_vector *vector, const char *role);
PyObject *py_fail_read_only(const char *role);

/* Whether any read-only loan is open. */
bool py_has_read_only_loans(void);

#endif
