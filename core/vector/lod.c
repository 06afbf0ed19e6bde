#include "vector/lod.h"

#include <inttypes.h>

#include "vector/vector.h"

static pdrt_status check_offsets(const pdrt_lod_level *levels, size_t index) {
  const int64_t *offsets = levels[index].offsets;
  if (!offsets) return pdrt_fail(PDRT_INVALID_ARGUMENT, "LoD level %zu has no offsets", index);
  if (levels[index].sequence_count >= PTRDIFF_MAX / sizeof *offsets / PDRT_LOD_MAX_LEVELS) {
    return pdrt_fail(PDRT_LIMIT_EXCEEDED, "LoD level %zu cannot have %zu sequences", index,
                     levels[index].sequence_count);
  }
  if (offsets[0] != 0) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "LoD level %zu starts at %" PRId64 ", not at 0", index,
                     offsets[0]);
  }
  for (size_t i = 1; i <= levels[index].sequence_count; i++) {
    if (offsets[i] >= offsets[i - 1]) continue;
    return pdrt_fail(PDRT_INVALID_ARGUMENT,
                     "LoD level %zu decreases from %" PRId64 " to %" PRId64 " at position %zu",
                     index, offsets[i - 1], offsets[i], i);
  }
  return PDRT_OK;
}

static pdrt_status check_levels(const pdrt_lod_level *levels, size_t level_count) {
  if (!level_count || level_count > PDRT_LOD_MAX_LEVELS) {
    return pdrt_fail(level_count ? PDRT_LIMIT_EXCEEDED : PDRT_INVALID_ARGUMENT,
                     "a LoD has from 1 to %d levels, not %zu", PDRT_LOD_MAX_LEVELS, level_count);
  }
  for (size_t i = 0; i < level_count; i++) {
    PDRT_TRY(check_offsets(levels, i));
    size_t end = (size_t)levels[i].offsets[levels[i].sequence_count];
    if (i + 1 == level_count || end == levels[i + 1].sequence_count) continue;
    return pdrt_fail(PDRT_INVALID_ARGUMENT,
                     "LoD level %zu ends at %zu, but level %zu has %zu sequences", i, end, i + 1,
                     levels[i + 1].sequence_count);
  }
  return PDRT_OK;
}

static void destroy(pdrt_ref *ref) {
  pdrt_host_free(PDRT_CONTAINER_OF(ref, pdrt_lod, ref));
}

/* Moves each level to start at 0. Gives NULL if there is no room. */
static pdrt_lod *copy_levels(const pdrt_lod_level *levels, size_t level_count) {
  size_t bytes = 0;
  for (size_t i = 0; i < level_count; i++) {
    bytes += (levels[i].sequence_count + 1) * sizeof(int64_t);
  }
  pdrt_lod *lod = pdrt_host_allocate(sizeof *lod + level_count * sizeof *levels + bytes);
  if (!lod) return NULL;
  pdrt_ref_init(&lod->ref, destroy);
  lod->offset_bytes = bytes;
  lod->level_count = level_count;
  int64_t *offsets = (int64_t *)&lod->levels[level_count];
  for (size_t i = 0; i < level_count; i++) {
    pdrt_lod_level level = levels[i];
    lod->levels[i] = (pdrt_lod_level){offsets, level.sequence_count};
    for (size_t j = 0; j <= level.sequence_count; j++) {
      *offsets++ = level.offsets[j] - level.offsets[0];
    }
  }
  return lod;
}

pdrt_status pdrt_lod_create(const pdrt_lod_level *levels, size_t level_count, pdrt_lod **out_lod) {
  PDRT_REQUIRE(levels);
  PDRT_REQUIRE(out_lod);
  PDRT_TRY(check_levels(levels, level_count));
  pdrt_lod *lod = copy_levels(levels, level_count);
  if (!lod) return PDRT_OUT_OF_HOST_MEMORY;
  *out_lod = lod;
  return PDRT_OK;
}

void pdrt_lod_retain(pdrt_lod *lod) {
  if (lod) pdrt_ref_retain(&lod->ref);
}

void pdrt_lod_release(pdrt_lod *lod) {
  if (lod) pdrt_ref_release(&lod->ref);
}

size_t pdrt_lod_level_count(const pdrt_lod *lod) {
  return lod ? lod->level_count : 0;
}

const pdrt_lod_level *pdrt_lod_levels(const pdrt_lod *lod) {
  return lod ? lod->levels : NULL;
}

size_t pdrt_lod_rows(const pdrt_lod *lod) {
  return lod ? pdrt_lod_first_row(lod, 0, lod->levels[0].sequence_count) : 0;
}

pdrt_status pdrt_lod_check_level(const pdrt_lod *lod, size_t level) {
  if (!lod) return pdrt_fail(PDRT_INVALID_ARGUMENT, "there is no LoD to give the sequences");
  if (level < lod->level_count) return PDRT_OK;
  return pdrt_fail(PDRT_OUT_OF_RANGE, "there is no level %zu among the LoD's %zu", level,
                   lod->level_count);
}

pdrt_status pdrt_lod_longest(const pdrt_lod *lod, size_t level, size_t *out_rows) {
  PDRT_REQUIRE(out_rows);
  PDRT_TRY(pdrt_lod_check_level(lod, level));
  size_t longest = 0;
  for (size_t i = 0; i < lod->levels[level].sequence_count; i++) {
    size_t rows = pdrt_lod_first_row(lod, level, i + 1) - pdrt_lod_first_row(lod, level, i);
    if (rows > longest) longest = rows;
  }
  *out_rows = longest;
  return PDRT_OK;
}

/* ---- Vectors with a LoD ---- */

pdrt_status pdrt_vector_with_lod(pdrt_vector *vector, pdrt_lod *lod, pdrt_vector **out_view) {
  PDRT_REQUIRE(vector);
  PDRT_REQUIRE(out_view);
  if (lod && (!vector->shape.rank || vector->shape.dims[0] != pdrt_lod_rows(lod))) {
    return pdrt_fail(PDRT_SHAPE_MISMATCH, "the LoD ends at row %zu, but the vector is %s",
                     pdrt_lod_rows(lod), pdrt_shape_format(&vector->shape).text);
  }
  PDRT_TRY(pdrt_vector_from_span(vector->span, vector->type, &vector->shape, out_view));
  pdrt_lod_retain(lod);
  (*out_view)->lod = lod;
  return PDRT_OK;
}

pdrt_lod *pdrt_vector_lod(const pdrt_vector *vector) {
  return vector ? vector->lod : NULL;
}

pdrt_status pdrt_vector_slice_sequences(pdrt_vector *vector, size_t level, size_t start,
                                        size_t count, pdrt_vector **out_slice) {
  PDRT_REQUIRE(vector);
  PDRT_REQUIRE(out_slice);
  const pdrt_lod *whole = vector->lod;
  PDRT_TRY(pdrt_lod_check_level(whole, level));
  PDRT_TRY(pdrt_check_range(start, count, whole->levels[level].sequence_count, "sequences"));

  pdrt_lod_level parts[PDRT_LOD_MAX_LEVELS];
  size_t part_count = whole->level_count - level;
  for (size_t i = 0; i < part_count; i++) {
    const int64_t *offsets = whole->levels[level + i].offsets + start;
    parts[i] = (pdrt_lod_level){offsets, count};
    start = (size_t)offsets[0];
    count = (size_t)offsets[count] - start;
  }
  pdrt_lod *lod = copy_levels(parts, part_count);
  if (!lod) return PDRT_OUT_OF_HOST_MEMORY;
  pdrt_status status = pdrt_vector_slice_rows(vector, start, count, out_slice);
  if (status == PDRT_OK) {
    (*out_slice)->lod = lod;
  } else {
    pdrt_lod_release(lod);
  }
  return status;
}
