#include "batch.h"

static int64_t random_below(text_source *source, size_t bound) {
  source->random = source->random * 6364136223846793005u + 1442695040888963407u;
  return (int64_t)((source->random >> 32) % bound);
}

/* Low ids are far more common than high ones. Word w belongs to the topic w % TOPICS, and half of a
 * text's words are picked from its own topic. */
static int64_t random_word(text_source *source, int64_t topic) {
  size_t choices = source->vocabulary / TOPICS >> random_below(source, 16);
  if (random_below(source, 2)) topic = random_below(source, TOPICS);
  return random_below(source, choices ? choices : 1) * TOPICS + topic;
}

pdrt_status ids_on_host(pdrt_mirror *mirror, pdrt_access access, int64_t **out_ids) {
  pdrt_vector *vector;
  PDRT_TRY(pdrt_mirror_access(mirror, PDRT_SIDE_HOST, access, NULL, &vector));
  void *address = NULL;
  pdrt_status status = pdrt_vector_address(vector, 0, &address);
  pdrt_vector_release(vector);
  *out_ids = address;
  return status;
}

pdrt_status text_batch_load(text_batch *batch, text_source *source, pdrt_stream *feed) {
  int64_t offsets[MAX_TEXTS + 1] = {0};
  for (size_t text = 0; text < source->texts; text++) {
    offsets[text + 1] = offsets[text] + 1 + random_below(source, MAX_TEXT_LENGTH);
  }
  pdrt_lod *lod;
  PDRT_TRY(pdrt_lod_create(&(pdrt_lod_level){offsets, source->texts}, 1, &lod));
  pdrt_lod_release(batch->lod);
  batch->lod = lod;

  pdrt_device *device = pdrt_stream_device(feed);
  PDRT_TRY(pdrt_mirror_resize_or_create(device, PDRT_I64, pdrt_shape_1d(pdrt_lod_rows(lod)),
                                        &batch->words));
  PDRT_TRY(pdrt_mirror_resize_or_create(device, PDRT_I64, pdrt_shape_2d(source->texts, 1),
                                        &batch->topics));

  /* Overwriting fetches nothing from the device, and waits for any work that still reads here. */
  int64_t *words, *topics;
  PDRT_TRY(ids_on_host(batch->words, PDRT_OVERWRITE, &words));
  PDRT_TRY(ids_on_host(batch->topics, PDRT_OVERWRITE, &topics));
  for (size_t text = 0; text < source->texts; text++) {
    topics[text] = random_below(source, TOPICS);
    for (int64_t i = offsets[text]; i < offsets[text + 1]; i++) {
      words[i] = random_word(source, topics[text]);
    }
  }
  PDRT_TRY(pdrt_mirror_prefetch(batch->words, PDRT_SIDE_DEVICE, feed));
  return pdrt_mirror_prefetch(batch->topics, PDRT_SIDE_DEVICE, feed);
}

void text_batch_free(text_batch *batch) {
  pdrt_mirror_release(batch->words);
  pdrt_mirror_release(batch->topics);
  pdrt_lod_release(batch->lod);
}
