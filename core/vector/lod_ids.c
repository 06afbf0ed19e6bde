/* Ids that follow from a LoD. The host has the offsets, so it makes them and copies them over. */
#include "vector/lod.h"
#include "vector/vector.h"

static pdrt_status check_target(const pdrt_lod *lod, size_t level, const pdrt_vector *target) {
  PDRT_TRY(pdrt_lod_check_level(lod, level));
  if (target->type == PDRT_I64) return PDRT_OK;
  return pdrt_fail(PDRT_TYPE_MISMATCH, "a LoD's ids are i64, but the target is %s",
                   pdrt_type_name(target->type));
}

static pdrt_status check_length(const pdrt_lod *lod, size_t level, size_t length) {
  size_t longest;
  PDRT_TRY(pdrt_lod_longest(lod, level, &longest));
  size_t sequences = lod->levels[level].sequence_count;
  if (longest > length) {
    return pdrt_fail(PDRT_OUT_OF_RANGE, "a sequence of %zu rows does not fit in the length %zu",
                     longest, length);
  }
  if (!sequences || length <= INT64_MAX / sequences) return PDRT_OK;
  return pdrt_fail(PDRT_OUT_OF_RANGE, "%zu sequences of length %zu are too many rows for i64",
                   sequences, length);
}

static pdrt_status write_and_free(pdrt_vector *target, int64_t *ids, pdrt_stream *stream) {
  pdrt_status status = pdrt_vector_write_async(target, ids, target->span.bytes, stream);
  pdrt_host_free(ids);
  return status;
}

/* Gives each row its sequence times `sequence_step`, plus its position times `position_step`. */
static pdrt_status number_rows(const pdrt_lod *lod, size_t level, size_t sequence_step,
                               size_t position_step, pdrt_vector *target, pdrt_stream *stream) {
  PDRT_TRY(check_target(lod, level, target));
  size_t rows = pdrt_lod_rows(lod);
  if (pdrt_vector_size(target) != rows) {
    return pdrt_fail(PDRT_SHAPE_MISMATCH, "the LoD has %zu rows, but the target is %s", rows,
                     pdrt_shape_format(&target->shape).text);
  }
  int64_t *ids = PDRT_NEW_ARRAY(int64_t, rows);
  if (!ids) return PDRT_OUT_OF_HOST_MEMORY;
  for (size_t sequence = 0, row = 0; row < rows; sequence++) {
    size_t end = pdrt_lod_first_row(lod, level, sequence + 1);
    for (size_t position = 0; row < end; position++) {
      ids[row++] = (int64_t)(sequence * sequence_step + position * position_step);
    }
  }
  return write_and_free(target, ids, stream);
}

pdrt_status pdrt_lod_positions(const pdrt_lod *lod, size_t level, pdrt_vector *target,
                               pdrt_stream *stream) {
  PDRT_REQUIRE(target);
  return number_rows(lod, level, 0, 1, target, stream);
}

pdrt_status pdrt_lod_sequence_ids(const pdrt_lod *lod, size_t level, pdrt_vector *target,
                                  pdrt_stream *stream) {
  PDRT_REQUIRE(target);
  return number_rows(lod, level, 1, 0, target, stream);
}

pdrt_status pdrt_lod_unpad_ids(const pdrt_lod *lod, size_t level, size_t length,
                               pdrt_vector *target, pdrt_stream *stream) {
  PDRT_REQUIRE(target);
  PDRT_TRY(check_length(lod, level, length));
  return number_rows(lod, level, length, 1, target, stream);
}

pdrt_status pdrt_lod_pad_ids(const pdrt_lod *lod, size_t level, int64_t pad_id, pdrt_vector *target,
                             pdrt_stream *stream) {
  PDRT_REQUIRE(target);
  PDRT_TRY(check_target(lod, level, target));
  size_t sequences = lod->levels[level].sequence_count;
  if (target->shape.rank != 2 || target->shape.dims[0] != sequences) {
    return pdrt_fail(PDRT_SHAPE_MISMATCH, "padding needs a target of [%zu,length], not %s",
                     sequences, pdrt_shape_format(&target->shape).text);
  }
  size_t length = target->shape.dims[1];
  PDRT_TRY(check_length(lod, level, length));
  int64_t *ids = PDRT_NEW_ARRAY(int64_t, sequences * length);
  if (!ids) return PDRT_OUT_OF_HOST_MEMORY;
  for (size_t sequence = 0, row = 0; sequence < sequences; sequence++) {
    size_t end = pdrt_lod_first_row(lod, level, sequence + 1);
    for (size_t position = 0; position < length; position++) {
      ids[sequence * length + position] = row < end ? (int64_t)row++ : pad_id;
    }
  }
  return write_and_free(target, ids, stream);
}
