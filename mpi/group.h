/* The ranks of a communicator, and how they agree to go on or to fail together. */
#ifndef PDRT_MPI_GROUP_H
#define PDRT_MPI_GROUP_H

#include <pdrt/mpi.h>

typedef struct pdrt_mpi_group {
  MPI_Comm communicator;
  int rank, size;
} pdrt_mpi_group;

typedef enum pdrt_mpi_collective {
  PDRT_MPI_BROADCAST,
  PDRT_MPI_ALL_GATHER,
  PDRT_MPI_ALL_SUM,
  PDRT_MPI_ALL_MAX
} pdrt_mpi_collective;

/* What must be the same on all ranks. */
typedef struct pdrt_mpi_terms {
  pdrt_mpi_collective collective;
  int root;
  pdrt_type type;
  size_t count;
} pdrt_mpi_terms;

/* Turns the result of an MPI function into a status. */
pdrt_status pdrt_mpi_check(int code);

/* Fails, without a word to other ranks, where there is no way to reach them. */
pdrt_status pdrt_mpi_group_find(MPI_Comm communicator, pdrt_mpi_group *out_group);

/* A collective. Gives all ranks the failure of one, or else the first term that they differ on. */
pdrt_status pdrt_mpi_agree(const pdrt_mpi_group *group, pdrt_status local, pdrt_mpi_terms terms);

#endif
