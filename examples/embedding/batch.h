/* Made-up texts of different lengths, each about one topic. */
#ifndef EMBEDDING_BATCH_H
#define EMBEDDING_BATCH_H

#include <pdrt/pdrt.h>

enum { TOPICS = 8, MAX_TEXTS = 256, MAX_TEXT_LENGTH = 40 };

typedef struct text_source {
  size_t vocabulary; /* a multiple of TOPICS */
  size_t texts;      /* in a batch; at most MAX_TEXTS */
  uint64_t random;
} text_source;

/* All zeros is an empty batch. */
typedef struct text_batch {
  pdrt_mirror *words;  /* the word ids of all the texts, end to end */
  pdrt_lod *lod;       /* where each text starts */
  pdrt_mirror *topics; /* one row for each text */
} text_batch;

/* Writes the next batch on the host, and queues its upload on `feed`. */
pdrt_status text_batch_load(text_batch *batch, text_source *source, pdrt_stream *feed);
void text_batch_free(text_batch *batch);

/* Gives the host's side of a mirror of ids. The mirror keeps the memory alive. */
pdrt_status ids_on_host(pdrt_mirror *mirror, pdrt_access access, int64_t **out_ids);

#endif
