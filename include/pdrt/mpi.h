/* Collectives on vectors, over the host's MPI communicator. They are in libpdrt_mpi.
 *
 * Every rank makes the same calls in the same order, with vectors of one type and size; shapes,
 * backends and streams may differ. A call waits for `stream` (NULL is the device's default one) and
 * for other work on its vectors, exchanges the contents, and returns with the result in place or
 * queued on the stream. A vector that the host cannot address takes a copy in pinned memory.
 *
 * If the ranks disagree, or one has a bad argument, no memory or a failed device, every rank gets
 * the same status and message, no vector changes, and the communicator stays usable. Only a failure
 * to queue the result, which every rank hears of too, can leave some ranks with theirs. An error of
 * MPI's own goes to the communicator's handler and, if that returns, is PDRT_IO_ERROR.
 *
 * MPI is called from the calling thread alone, and its rules for threads apply. */
#ifndef PDRT_MPI_H
#define PDRT_MPI_H

#include <mpi.h>
#include <pdrt/vector.h>

PDRT_BEGIN_DECLARATIONS

typedef enum pdrt_mpi_reduction {
  /* Adds in rank order. Floats add in f64 and round once, integers wrap, and bools are or-ed. */
  PDRT_MPI_SUM,
  /* NaN propagates, and -0 is below +0. */
  PDRT_MPI_MAX
} pdrt_mpi_reduction;

/* Gives every rank's vector the contents of the root's. */
PDRT_API pdrt_status pdrt_mpi_broadcast(MPI_Comm communicator, pdrt_vector *vector, int root,
                                        pdrt_stream *stream);

/* Fills `target` with all ranks' sources, in rank order. The two are of one device and type, and
 * may overlap. */
PDRT_API pdrt_status pdrt_mpi_all_gather(MPI_Comm communicator, pdrt_vector *target,
                                         pdrt_vector *source, pdrt_stream *stream);

/* Replaces each element with its reduction over the ranks, which has the same bits on all. */
PDRT_API pdrt_status pdrt_mpi_all_reduce(MPI_Comm communicator, pdrt_vector *vector,
                                         pdrt_mpi_reduction reduction, pdrt_stream *stream);

PDRT_END_DECLARATIONS

#endif
