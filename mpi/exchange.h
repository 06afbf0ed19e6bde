/* The collectives on host memory, once the ranks have agreed. MPI counts in int, so each goes in
 * pieces. Nothing but MPI itself can fail here. */
#ifndef PDRT_MPI_EXCHANGE_H
#define PDRT_MPI_EXCHANGE_H

#include "group.h"

pdrt_status pdrt_mpi_exchange_broadcast(const pdrt_mpi_group *group, void *data, size_t bytes,
                                        int root);

/* `bytes` is the size of the source, which may overlap the target. */
pdrt_status pdrt_mpi_exchange_gather(const pdrt_mpi_group *group, void *target, const void *source,
                                     size_t bytes);

size_t pdrt_mpi_reduce_scratch_bytes(const pdrt_mpi_group *group, pdrt_type type, size_t count);
pdrt_status pdrt_mpi_exchange_reduce(const pdrt_mpi_group *group, pdrt_mpi_reduction reduction,
                                     pdrt_type type, void *data, size_t count, void *scratch);

#endif
