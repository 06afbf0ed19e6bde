/* LoD (levels of detail): offsets that cut a vector's rows into sequences, and those into longer
 * ones. A row is an entry of the first dimension. Level 0 is the outermost, and the last level
 * counts rows. vector.h says what `stream` means. */
#ifndef PDRT_LOD_H
#define PDRT_LOD_H

#include <pdrt/vector.h>

PDRT_BEGIN_DECLARATIONS

#define PDRT_LOD_MAX_LEVELS 64

/* Constant, on the host, and of no device or runtime. */
typedef struct pdrt_lod pdrt_lod;

/* Sequence i has the entries from offsets[i] to just before offsets[i + 1], of the next level or,
 * in the last, of the rows. So there are sequence_count + 1 offsets. */
typedef struct pdrt_lod_level {
  const int64_t *offsets;
  size_t sequence_count;
} pdrt_lod_level;

/* Copies one or more levels. Each must start at 0, never decrease, and end at the next one's
 * sequence_count; otherwise the error names the level and the position. */
PDRT_API pdrt_status pdrt_lod_create(const pdrt_lod_level *levels, size_t level_count,
                                     pdrt_lod **out_lod);
PDRT_API void pdrt_lod_retain(pdrt_lod *lod);
PDRT_API void pdrt_lod_release(pdrt_lod *lod);

/* A NULL LoD gives zeros. The levels last as long as the LoD. */
PDRT_API size_t pdrt_lod_level_count(const pdrt_lod *lod);
PDRT_API const pdrt_lod_level *pdrt_lod_levels(const pdrt_lod *lod);
PDRT_API size_t pdrt_lod_rows(const pdrt_lod *lod);

/* The most rows that a sequence of this level covers. */
PDRT_API pdrt_status pdrt_lod_longest(const pdrt_lod *lod, size_t level, size_t *out_rows);

/* ---- Vectors with a LoD ---- */

/* Makes a view of all of `vector` that has this LoD, or for NULL none. The two must have as many
 * rows. Other views do not inherit a LoD, and a resize to another number of rows drops it. */
PDRT_API pdrt_status pdrt_vector_with_lod(pdrt_vector *vector, pdrt_lod *lod,
                                          pdrt_vector **out_view);

/* Borrowed, or NULL. */
PDRT_API pdrt_lod *pdrt_vector_lod(const pdrt_vector *vector);

/* Makes a view of the rows of `count` sequences of a level. Its LoD has that level and those below
 * it, cut likewise and starting at 0 again. */
PDRT_API pdrt_status pdrt_vector_slice_sequences(pdrt_vector *vector, size_t level, size_t start,
                                                 size_t count, pdrt_vector **out_slice);

/* An empty sequence gives 0. Floats keep their type, and are rounded once. For the other types the
 * sum is i64 and the mean f64. */
typedef enum pdrt_pooling { PDRT_POOL_SUM, PDRT_POOL_MEAN, PDRT_POOL_MAX } pdrt_pooling;

/* Reduces the rows of each sequence of a level of the source's LoD to one row of `target`. */
PDRT_API pdrt_status pdrt_vector_pool(pdrt_vector *target, pdrt_vector *source, size_t level,
                                      pdrt_pooling pooling, pdrt_stream *stream);

/* ---- Ids for pdrt_vector_gather. Each fills an i64 `target`, for the sequences of a level. ----
 */

/* For each row, its position in its sequence. */
PDRT_API pdrt_status pdrt_lod_positions(const pdrt_lod *lod, size_t level, pdrt_vector *target,
                                        pdrt_stream *stream);

/* For each row, the number of its sequence. Gathering by these spreads pooled rows out again. */
PDRT_API pdrt_status pdrt_lod_sequence_ids(const pdrt_lod *lod, size_t level, pdrt_vector *target,
                                           pdrt_stream *stream);

/* `target` is [sequences, length], with a length that the longest fits in. Each sequence gets the
 * numbers of its rows, and then `pad_id`: the row of the gather's source that holds the padding. */
PDRT_API pdrt_status pdrt_lod_pad_ids(const pdrt_lod *lod, size_t level, int64_t pad_id,
                                      pdrt_vector *target, pdrt_stream *stream);

/* For each row, its place among sequences * length padded rows. */
PDRT_API pdrt_status pdrt_lod_unpad_ids(const pdrt_lod *lod, size_t level, size_t length,
                                        pdrt_vector *target, pdrt_stream *stream);

PDRT_END_DECLARATIONS

#endif
