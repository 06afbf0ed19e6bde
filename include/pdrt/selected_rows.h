/* Selected rows: a few rows of a tall matrix, such as the gradient of an embedding table. Nothing
 * here costs more for a greater height. vector.h says what `stream` means. */
#ifndef PDRT_SELECTED_ROWS_H
#define PDRT_SELECTED_ROWS_H

#include <pdrt/vector.h>

PDRT_BEGIN_DECLARATIONS

/* Entry i of the first dimension of `values` is row ids[i] of the matrix. The ids are copied and
 * may repeat; one outside [0, height) is PDRT_OUT_OF_RANGE. The values share their storage, and
 * are all that can change afterwards. */
PDRT_API pdrt_status pdrt_selected_rows_create(const int64_t *ids, size_t count,
                                               pdrt_vector *values, size_t height,
                                               pdrt_selected_rows **out_rows);
PDRT_API void pdrt_selected_rows_retain(pdrt_selected_rows *rows);
PDRT_API void pdrt_selected_rows_release(pdrt_selected_rows *rows);

/* NULL gives zeros. The ids and the values are borrowed, and the values must not be resized. */
PDRT_API size_t pdrt_selected_rows_count(const pdrt_selected_rows *rows);
PDRT_API size_t pdrt_selected_rows_height(const pdrt_selected_rows *rows);
PDRT_API const int64_t *pdrt_selected_rows_ids(const pdrt_selected_rows *rows);
PDRT_API pdrt_vector *pdrt_selected_rows_values(const pdrt_selected_rows *rows);

/* The first position of `id`, or -1. It bisects if the ids never decrease, as after a merge, and
 * otherwise scans them. */
PDRT_API int64_t pdrt_selected_rows_find(const pdrt_selected_rows *rows, int64_t id);

/* Copies one or more parts, of one type, row shape and height, to the device of the first. */
PDRT_API pdrt_status pdrt_selected_rows_concatenate(pdrt_selected_rows *const *parts,
                                                    size_t part_count, pdrt_stream *stream,
                                                    pdrt_selected_rows **out_rows);

/* Gives each id once, in rising order, with the sum of its rows in order of position. The values
 * are new, and keep their type, which is not bool. */
PDRT_API pdrt_status pdrt_selected_rows_merge(pdrt_selected_rows *rows, pdrt_stream *stream,
                                              pdrt_selected_rows **out_merged);

/* Adds the rows to a vector of the full height, as PDRT_SCATTER_ADD does. */
PDRT_API pdrt_status pdrt_selected_rows_add_to(pdrt_selected_rows *rows, pdrt_vector *dense,
                                               pdrt_stream *stream);

PDRT_END_DECLARATIONS

#endif
