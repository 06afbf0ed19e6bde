/* Operations that pick rows by ids on the device. */
#ifndef PDRT_VECTOR_GATHER_H
#define PDRT_VECTOR_GATHER_H

#include "ir/graph.h"

/* Its parameters are the target, the source and the ids. */
extern const pdrt_op pdrt_gather_op;

/* Entries of the first dimension of the parameter `table`, one for each element of the parameter
 * `ids`, as a matrix with a row for each. */
pdrt_value pdrt_graph_gather(pdrt_graph *graph, size_t table, size_t ids);

/* The parameter `ids` as one column. */
pdrt_value pdrt_graph_id_column(pdrt_graph *graph, size_t ids);

#endif
