/* A vector's contents where MPI can reach them: in place if the host can address the vector, and
 * otherwise in pinned memory. */
#ifndef PDRT_MPI_STAGE_H
#define PDRT_MPI_STAGE_H

#include <pdrt/vector.h>

typedef struct pdrt_mpi_stage {
  void *address;
  pdrt_vector *pinned;      /* or NULL */
  pdrt_vector *destination; /* borrowed; where `pinned` goes in the end, or NULL */
} pdrt_mpi_stage;

/* Both fill a zeroed stage, which is to be released even if they fail. When they return, no queued
 * work conflicts with the host's use of `address`. */
pdrt_status pdrt_mpi_stage_vector(pdrt_vector *vector, pdrt_access access, pdrt_stream *stream,
                                  pdrt_mpi_stage *stage);
pdrt_status pdrt_mpi_stage_scratch(size_t bytes, pdrt_stream *stream, pdrt_mpi_stage *stage);

/* Queues the copy of what the host wrote back to the vector, if one is needed. */
pdrt_status pdrt_mpi_stage_publish(const pdrt_mpi_stage *stage, pdrt_stream *stream);

void pdrt_mpi_stage_release(pdrt_mpi_stage *stage);

#endif
