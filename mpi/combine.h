/* The arithmetic of all-reduce. MPI's own leaves the order open, and lacks the 16-bit floats. */
#ifndef PDRT_MPI_COMBINE_H
#define PDRT_MPI_COMBINE_H

#include <pdrt/mpi.h>

/* Reduces `row_count` rows of `count` elements, from the first to the last, into `result`. */
void pdrt_mpi_combine(pdrt_mpi_reduction reduction, pdrt_type type, const void *rows,
                      size_t row_count, size_t count, void *result);

#endif
