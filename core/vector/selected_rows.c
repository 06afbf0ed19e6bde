#include <pdrt/operations.h>
#include <pdrt/selected_rows.h>

#include "vector/call.h"
#include "vector/gather.h"
#include "vector/id_groups.h"

/* Constant. It holds `values`, a handle that is its own. */
struct pdrt_selected_rows {
  pdrt_ref ref;
  pdrt_vector *values;
  size_t height;
  size_t count;
  bool is_sorted;
  int64_t ids[];
};

static void destroy(pdrt_ref *ref) {
  pdrt_selected_rows *rows = PDRT_CONTAINER_OF(ref, pdrt_selected_rows, ref);
  pdrt_vector_release(rows->values);
  pdrt_host_free(rows);
}

/* Rows with room for `capacity` ids, and no values yet. */
static pdrt_selected_rows *start(size_t capacity, size_t height) {
  pdrt_selected_rows *rows = pdrt_host_allocate(sizeof *rows + capacity * sizeof *rows->ids);
  if (!rows) return NULL;
  pdrt_ref_init(&rows->ref, destroy);
  rows->height = height;
  rows->is_sorted = true;
  return rows;
}

static void append_ids(pdrt_selected_rows *rows, const int64_t *ids, size_t count) {
  for (size_t i = 0; i < count; i++) {
    rows->is_sorted &= !rows->count || rows->ids[rows->count - 1] <= ids[i];
    rows->ids[rows->count++] = ids[i];
  }
}

/* Publishes started rows, if getting their values succeeded. */
static pdrt_status finish(pdrt_selected_rows *rows, pdrt_status status,
                          pdrt_selected_rows **out_rows) {
  if (status == PDRT_OK) {
    *out_rows = rows;
  } else {
    pdrt_selected_rows_release(rows);
  }
  return status;
}

pdrt_status pdrt_selected_rows_create(const int64_t *ids, size_t count, pdrt_vector *values,
                                      size_t height, pdrt_selected_rows **out_rows) {
  if (count) PDRT_REQUIRE(ids);
  PDRT_REQUIRE(values);
  PDRT_REQUIRE(out_rows);
  if (!values->shape.rank || values->shape.dims[0] != count) {
    return pdrt_fail(PDRT_SHAPE_MISMATCH, "there are %zu row ids, but the values are %s", count,
                     pdrt_shape_format(&values->shape).text);
  }
  PDRT_TRY(pdrt_check_host_ids(ids, count, height));
  pdrt_selected_rows *rows = start(count, height);
  if (!rows) return PDRT_OUT_OF_HOST_MEMORY;
  append_ids(rows, ids, count);
  return finish(rows, pdrt_vector_with_lod(values, NULL, &rows->values), out_rows);
}

void pdrt_selected_rows_retain(pdrt_selected_rows *rows) {
  if (rows) pdrt_ref_retain(&rows->ref);
}

void pdrt_selected_rows_release(pdrt_selected_rows *rows) {
  if (rows) pdrt_ref_release(&rows->ref);
}

size_t pdrt_selected_rows_count(const pdrt_selected_rows *rows) {
  return rows ? rows->count : 0;
}

size_t pdrt_selected_rows_height(const pdrt_selected_rows *rows) {
  return rows ? rows->height : 0;
}

const int64_t *pdrt_selected_rows_ids(const pdrt_selected_rows *rows) {
  return rows ? rows->ids : NULL;
}

pdrt_vector *pdrt_selected_rows_values(const pdrt_selected_rows *rows) {
  return rows ? rows->values : NULL;
}

int64_t pdrt_selected_rows_find(const pdrt_selected_rows *rows, int64_t id) {
  if (!rows) return -1;
  size_t low = 0;
  if (rows->is_sorted) {
    for (size_t high = rows->count; low < high;) {
      size_t middle = low + (high - low) / 2;
      if (rows->ids[middle] < id) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
  } else {
    while (low < rows->count && rows->ids[low] != id) low++;
  }
  return low < rows->count && rows->ids[low] == id ? (int64_t)low : -1;
}

/* ---- Concatenating ---- */

/* The shape of the matrix that the rows are selected from. */
static pdrt_shape full_shape(const pdrt_selected_rows *rows) {
  pdrt_shape shape = rows->values->shape;
  shape.dims[0] = rows->height;
  return shape;
}

static pdrt_status check_matrix(const pdrt_selected_rows *rows, const char *action, pdrt_type type,
                                const pdrt_shape *shape) {
  pdrt_type own_type = rows->values->type;
  pdrt_shape own_shape = full_shape(rows);
  if (own_type == type && pdrt_shape_equal(&own_shape, shape)) return PDRT_OK;
  return pdrt_fail(own_type == type ? PDRT_SHAPE_MISMATCH : PDRT_TYPE_MISMATCH,
                   "rows selected from %s%s cannot be %s %s%s", pdrt_type_name(own_type),
                   pdrt_shape_format(&own_shape).text, action, pdrt_type_name(type),
                   pdrt_shape_format(shape).text);
}

static pdrt_status append_part(pdrt_selected_rows *rows, const pdrt_selected_rows *part,
                               pdrt_stream *stream) {
  pdrt_vector *place;
  PDRT_TRY(pdrt_vector_slice_rows(rows->values, rows->count, part->count, &place));
  append_ids(rows, part->ids, part->count);
  pdrt_status status = pdrt_vector_copy(place, part->values, stream);
  pdrt_vector_release(place);
  return status;
}

pdrt_status pdrt_selected_rows_concatenate(pdrt_selected_rows *const *parts, size_t part_count,
                                           pdrt_stream *stream, pdrt_selected_rows **out_rows) {
  if (!part_count) return pdrt_fail(PDRT_INVALID_ARGUMENT, "there are no parts to concatenate");
  PDRT_REQUIRE(parts);
  PDRT_REQUIRE(parts[0]);
  PDRT_REQUIRE(out_rows);
  const pdrt_vector *first = parts[0]->values;
  pdrt_shape shape = full_shape(parts[0]);
  size_t count = 0;
  for (size_t i = 0; i < part_count; i++) {
    PDRT_REQUIRE(parts[i]);
    PDRT_TRY(check_matrix(parts[i], "joined to rows of", first->type, &shape));
    count += parts[i]->count;
  }
  PDRT_TRY(pdrt_device_choose_stream(pdrt_vector_device(first), stream, &stream));

  pdrt_selected_rows *rows = start(count, parts[0]->height);
  if (!rows) return PDRT_OUT_OF_HOST_MEMORY;
  shape.dims[0] = count;
  pdrt_status status =
      pdrt_vector_allocate(stream, first->type, &shape, "selected rows", &rows->values);
  for (size_t i = 0; i < part_count && status == PDRT_OK; i++) {
    status = append_part(rows, parts[i], stream);
  }
  return finish(rows, status, out_rows);
}

/* ---- Summing ---- */

enum { SUMS, VALUES, POSITIONS, OFFSETS, PARAMETER_COUNT };

static pdrt_status lower_merge(const pdrt_op *op, const pdrt_form *forms, pdrt_lowering *lowering) {
  (void)op;
  pdrt_type type = forms[VALUES].type;
  if (type == PDRT_BOOL) return pdrt_fail(PDRT_TYPE_MISMATCH, "cannot add up rows of bool");
  pdrt_shape shape = *forms[VALUES].shape;
  shape.dims[0] = pdrt_shape_size(forms[OFFSETS].shape) - 1;
  PDRT_TRY(pdrt_lowering_expect(lowering, forms, SUMS, "the merged rows", type, &shape));

  pdrt_graph graph;
  pdrt_graph_start(&graph, forms);
  pdrt_value rows = pdrt_graph_gather(&graph, VALUES, POSITIONS);
  pdrt_value sums = pdrt_graph_reduce_segments(&graph, PDRT_IR_ROW_SUM, rows, OFFSETS);
  pdrt_graph_store(&graph, SUMS, type, pdrt_graph_convert(&graph, sums, type));
  return pdrt_graph_lower(&graph, lowering);
}

static pdrt_status sum_groups(pdrt_vector *values, const pdrt_id_groups *groups,
                              pdrt_stream *stream, pdrt_vector **out_sums) {
  static const pdrt_op_class class = {"merge", lower_merge};
  pdrt_id_tables tables;
  PDRT_TRY(pdrt_id_groups_upload(groups, stream, &tables));
  pdrt_argument arguments[] = {PDRT_NEW_ARGUMENT(out_sums), PDRT_VECTOR_ARGUMENT(values),
                               PDRT_VECTOR_ARGUMENT(&tables.positions),
                               PDRT_VECTOR_ARGUMENT(&tables.offsets)};
  pdrt_status status = pdrt_call(&(pdrt_op){&class, PARAMETER_COUNT}, arguments, stream);
  pdrt_vector_release(tables.whole);
  return status;
}

pdrt_status pdrt_selected_rows_merge(pdrt_selected_rows *rows, pdrt_stream *stream,
                                     pdrt_selected_rows **out_merged) {
  PDRT_REQUIRE(rows);
  PDRT_REQUIRE(out_merged);
  PDRT_TRY(pdrt_device_choose_stream(pdrt_vector_device(rows->values), stream, &stream));
  pdrt_id_groups groups;
  PDRT_TRY(pdrt_id_groups_make(rows->ids, rows->count, rows->height, &groups));
  pdrt_selected_rows *merged = start(groups.count, rows->height);
  pdrt_status status = PDRT_OUT_OF_HOST_MEMORY;
  if (merged) {
    append_ids(merged, groups.ids, groups.count);
    status = sum_groups(rows->values, &groups, stream, &merged->values);
  }
  pdrt_host_free(groups.positions);
  return finish(merged, status, out_merged);
}

pdrt_status pdrt_selected_rows_add_to(pdrt_selected_rows *rows, pdrt_vector *dense,
                                      pdrt_stream *stream) {
  PDRT_REQUIRE(rows);
  PDRT_REQUIRE(dense);
  PDRT_TRY(check_matrix(rows, "added to", dense->type, &dense->shape));
  return pdrt_vector_scatter(dense, rows->values, rows->ids, rows->count, PDRT_SCATTER_ADD, stream);
}
