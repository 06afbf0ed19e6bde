#include "group.h"

#include <stdio.h>

enum { STATUS, COLLECTIVE, ROOT, TYPE, COUNT, FIELD_COUNT };

/* The layout of MPI_LONG_INT. */
typedef struct vote {
  long value;
  int rank;
} vote;

/* With its negation beside each value, one search for the greatest finds the least too. */
typedef struct extremes {
  vote highest, negated_lowest;
} extremes;

pdrt_status pdrt_mpi_check(int code) {
  if (code == MPI_SUCCESS) return PDRT_OK;
  char text[MPI_MAX_ERROR_STRING] = "";
  int length;
  MPI_Error_string(code, text, &length);
  return pdrt_fail(PDRT_IO_ERROR, "MPI failed with code %d: %s", code, text);
}

pdrt_status pdrt_mpi_group_find(MPI_Comm communicator, pdrt_mpi_group *out_group) {
  int has_started, has_ended, joins_two_groups;
  PDRT_TRY(pdrt_mpi_check(MPI_Initialized(&has_started)));
  PDRT_TRY(pdrt_mpi_check(MPI_Finalized(&has_ended)));
  if (!has_started || has_ended) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "a collective was called %s",
                     has_ended ? "after MPI_Finalize" : "before MPI_Init");
  }
  if (communicator == MPI_COMM_NULL) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "the communicator is MPI_COMM_NULL");
  }
  PDRT_TRY(pdrt_mpi_check(MPI_Comm_test_inter(communicator, &joins_two_groups)));
  if (joins_two_groups) {
    return pdrt_fail(PDRT_UNSUPPORTED, "collectives do not run on an intercommunicator");
  }
  out_group->communicator = communicator;
  PDRT_TRY(pdrt_mpi_check(MPI_Comm_rank(communicator, &out_group->rank)));
  return pdrt_mpi_check(MPI_Comm_size(communicator, &out_group->size));
}

static pdrt_status share_failure(const pdrt_mpi_group *group, vote failure) {
  char message[2048] = "";
  if (group->rank == failure.rank) snprintf(message, sizeof message, "%s", pdrt_last_error());
  PDRT_TRY(pdrt_mpi_check(
      MPI_Bcast(message, sizeof message, MPI_CHAR, failure.rank, group->communicator)));
  return pdrt_fail((pdrt_status)failure.value, "rank %d: %s", failure.rank, message);
}

static pdrt_status fail_to_agree(size_t field, vote low, vote high) {
  static const char *const collectives[] = {[PDRT_MPI_BROADCAST] = "broadcast",
                                            [PDRT_MPI_ALL_GATHER] = "all-gather",
                                            [PDRT_MPI_ALL_SUM] = "all-reduce (sum)",
                                            [PDRT_MPI_ALL_MAX] = "all-reduce (max)"};
  switch (field) {
    case COLLECTIVE:
      return pdrt_fail(PDRT_INVALID_ARGUMENT, "rank %d called %s, but rank %d called %s", low.rank,
                       collectives[low.value], high.rank, collectives[high.value]);
    case ROOT:
      return pdrt_fail(PDRT_INVALID_ARGUMENT, "rank %d has root %ld, but rank %d has root %ld",
                       low.rank, low.value, high.rank, high.value);
    case TYPE:
      return pdrt_fail(PDRT_TYPE_MISMATCH, "rank %d has %s, but rank %d has %s", low.rank,
                       pdrt_type_name((pdrt_type)low.value), high.rank,
                       pdrt_type_name((pdrt_type)high.value));
    default:
      return pdrt_fail(PDRT_SHAPE_MISMATCH, "rank %d has %ld elements, but rank %d has %ld",
                       low.rank, low.value, high.rank, high.value);
  }
}

pdrt_status pdrt_mpi_agree(const pdrt_mpi_group *group, pdrt_status local, pdrt_mpi_terms terms) {
  const long values[FIELD_COUNT] = {[STATUS] = local,
                                    [COLLECTIVE] = terms.collective,
                                    [ROOT] = terms.root,
                                    [TYPE] = terms.type,
                                    [COUNT] = (long)terms.count};
  extremes fields[FIELD_COUNT];
  for (size_t i = 0; i < FIELD_COUNT; i++) {
    fields[i] = (extremes){{values[i], group->rank}, {-values[i], group->rank}};
  }
  PDRT_TRY(pdrt_mpi_check(MPI_Allreduce(MPI_IN_PLACE, fields, 2 * FIELD_COUNT, MPI_LONG_INT,
                                        MPI_MAXLOC, group->communicator)));
  if (fields[STATUS].highest.value != PDRT_OK) return share_failure(group, fields[STATUS].highest);
  for (size_t i = COLLECTIVE; i < FIELD_COUNT; i++) {
    vote lowest = {-fields[i].negated_lowest.value, fields[i].negated_lowest.rank};
    if (lowest.value != fields[i].highest.value) return fail_to_agree(i, lowest, fields[i].highest);
  }
  return PDRT_OK;
}
