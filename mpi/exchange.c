#include "exchange.h"

#include <string.h>

#include "combine.h"

enum {
  MESSAGE_BYTES = 1 << 30,
  SCRATCH_ELEMENTS = 1 << 18,
  SHORT_BYTES = 1 << 10 /* up to here, a second round costs more than it saves */
};

static size_t least(size_t a, size_t b) {
  return a < b ? a : b;
}

static pdrt_status gather_in_place(const pdrt_mpi_group *group, void *rows, size_t row_bytes) {
  return pdrt_mpi_check(MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, rows, (int)row_bytes, MPI_BYTE,
                                      group->communicator));
}

pdrt_status pdrt_mpi_exchange_broadcast(const pdrt_mpi_group *group, void *data, size_t bytes,
                                        int root) {
  for (size_t done = 0; done < bytes; done += MESSAGE_BYTES) {
    int length = (int)least(bytes - done, MESSAGE_BYTES);
    PDRT_TRY(pdrt_mpi_check(
        MPI_Bcast((char *)data + done, length, MPI_BYTE, root, group->communicator)));
  }
  return PDRT_OK;
}

pdrt_status pdrt_mpi_exchange_gather(const pdrt_mpi_group *group, void *target, const void *source,
                                     size_t bytes) {
  if (!bytes) return PDRT_OK;
  char *rows = target;
  memmove(rows + group->rank * bytes, source, bytes);
  if (group->size * bytes <= MESSAGE_BYTES) return gather_in_place(group, rows, bytes);
  for (int root = 0; root < group->size; root++) {
    PDRT_TRY(pdrt_mpi_exchange_broadcast(group, rows + root * bytes, bytes, root));
  }
  return PDRT_OK;
}

/* The most elements that one rank reduces at a time. The scratch has that many from each rank. */
static size_t longest_share(const pdrt_mpi_group *group, size_t count) {
  size_t fitting = SCRATCH_ELEMENTS / group->size;
  return least(count, fitting ? fitting : 1);
}

size_t pdrt_mpi_reduce_scratch_bytes(const pdrt_mpi_group *group, pdrt_type type, size_t count) {
  return longest_share(group, count) * pdrt_type_size(type) * group->size;
}

/* Every rank reduces all `count` elements. */
static pdrt_status reduce_whole(const pdrt_mpi_group *group, pdrt_mpi_reduction reduction,
                                pdrt_type type, char *data, size_t count, void *scratch) {
  PDRT_TRY(pdrt_mpi_exchange_gather(group, scratch, data, count * pdrt_type_size(type)));
  pdrt_mpi_combine(reduction, type, scratch, group->size, count, data);
  return PDRT_OK;
}

/* Each rank reduces its own `share` of the elements, and hands the results round. */
static pdrt_status reduce_in_shares(const pdrt_mpi_group *group, pdrt_mpi_reduction reduction,
                                    pdrt_type type, char *data, size_t share, void *scratch) {
  size_t bytes = share * pdrt_type_size(type);
  PDRT_TRY(pdrt_mpi_check(MPI_Alltoall(data, (int)bytes, MPI_BYTE, scratch, (int)bytes, MPI_BYTE,
                                       group->communicator)));
  pdrt_mpi_combine(reduction, type, scratch, group->size, share, data + group->rank * bytes);
  return gather_in_place(group, data, bytes);
}

pdrt_status pdrt_mpi_exchange_reduce(const pdrt_mpi_group *group, pdrt_mpi_reduction reduction,
                                     pdrt_type type, void *data, size_t count, void *scratch) {
  size_t longest = longest_share(group, count);
  size_t ranks = group->size;
  for (size_t done = 0; done < count;) {
    char *next = (char *)data + done * pdrt_type_size(type);
    size_t left = count - done;
    if (left < ranks || left * pdrt_type_size(type) <= SHORT_BYTES) {
      size_t length = least(left, longest);
      PDRT_TRY(reduce_whole(group, reduction, type, next, length, scratch));
      done += length;
    } else {
      size_t share = least(left / ranks, longest);
      PDRT_TRY(reduce_in_shares(group, reduction, type, next, share, scratch));
      done += share * ranks;
    }
  }
  return PDRT_OK;
}
