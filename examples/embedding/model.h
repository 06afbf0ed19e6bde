/* A classifier that scores a text by adding up the rows that its words have in a table. */
#ifndef EMBEDDING_MODEL_H
#define EMBEDDING_MODEL_H

#include "batch.h"

/* It starts as all zeros. */
typedef struct text_model {
  pdrt_vector *table; /* [vocabulary, TOPICS] */
  pdrt_vector *loss;  /* the mean over the latest batch */
  pdrt_expr *learn;
} text_model;

pdrt_status text_model_start(text_model *model, pdrt_device *device, size_t vocabulary);

/* Queues one step of gradient descent, which touches only the rows of the batch's words. */
pdrt_status text_model_train(text_model *model, const text_batch *batch, double rate);
void text_model_free(text_model *model);

#endif
