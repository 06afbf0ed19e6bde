#include "model.h"

/* Softmax with cross-entropy. Each score is replaced by the change that its words should get. */
static const char learn_text[] =
    "e = exp(scores - row_max(scores)); p = e / row_sum(e);"
    "loss = -mean(row_sum(where(col() == topics, log(p), 0)));"
    "scores = rate * where(col() == topics, 1 - p, -p)";

pdrt_status text_model_start(text_model *model, pdrt_device *device, size_t vocabulary) {
  PDRT_TRY(pdrt_expr_compile(learn_text, NULL, &model->learn));
  PDRT_TRY(pdrt_vector_create(device, PDRT_F32, pdrt_shape_1d(1), &model->loss));
  PDRT_TRY(pdrt_vector_create(device, PDRT_F32, pdrt_shape_2d(vocabulary, TOPICS), &model->table));
  return pdrt_vector_zero(model->table, NULL);
}

/* What one step holds. */
typedef struct step {
  pdrt_vector *words, *topics; /* the batch, on the device */
  pdrt_vector *rows;           /* one for each word */
  pdrt_vector *texts;          /* the same rows, with the batch's LoD */
  pdrt_vector *scores;         /* one row for each text */
  pdrt_vector *text_of_word;
  pdrt_selected_rows *update;
} step;

static pdrt_status forward(const text_model *model, const text_batch *batch, step *held) {
  /* No copy and no wait here: the work below is ordered after the uploads on the other stream. */
  PDRT_TRY(pdrt_mirror_access(batch->words, PDRT_SIDE_DEVICE, PDRT_READ, NULL, &held->words));
  PDRT_TRY(pdrt_mirror_access(batch->topics, PDRT_SIDE_DEVICE, PDRT_READ, NULL, &held->topics));

  pdrt_device *device = pdrt_vector_device(model->table);
  pdrt_shape rows = pdrt_shape_2d(pdrt_vector_size(held->words), TOPICS);
  pdrt_shape scores = pdrt_shape_2d(pdrt_vector_size(held->topics), TOPICS);
  PDRT_TRY(pdrt_vector_create(device, PDRT_F32, rows, &held->rows));
  PDRT_TRY(pdrt_vector_create(device, PDRT_F32, scores, &held->scores));
  PDRT_TRY(pdrt_vector_gather(held->rows, model->table, held->words, NULL));
  PDRT_TRY(pdrt_vector_with_lod(held->rows, batch->lod, &held->texts));
  return pdrt_vector_pool(held->scores, held->texts, 0, PDRT_POOL_SUM, NULL);
}

static pdrt_status backward(text_model *model, const text_batch *batch, double rate, step *held) {
  pdrt_binding bindings[] = {pdrt_bind("scores", held->scores), pdrt_bind("topics", held->topics),
                             pdrt_bind("loss", model->loss),
                             pdrt_bind_scalar("rate", pdrt_real(rate))};
  PDRT_TRY(pdrt_expr_run(model->learn, bindings, 4, NULL));

  size_t count = pdrt_vector_size(held->words);
  PDRT_TRY(pdrt_vector_create(pdrt_vector_device(model->table), PDRT_I64, pdrt_shape_1d(count),
                              &held->text_of_word));
  PDRT_TRY(pdrt_lod_sequence_ids(batch->lod, 0, held->text_of_word, NULL));
  PDRT_TRY(pdrt_vector_gather(held->rows, held->scores, held->text_of_word, NULL));

  int64_t *words;
  size_t height = pdrt_vector_shape(model->table).dims[0];
  PDRT_TRY(ids_on_host(batch->words, PDRT_READ, &words));
  PDRT_TRY(pdrt_selected_rows_create(words, count, held->rows, height, &held->update));
  return pdrt_selected_rows_add_to(held->update, model->table, NULL);
}

pdrt_status text_model_train(text_model *model, const text_batch *batch, double rate) {
  step held = {0};
  pdrt_status status = forward(model, batch, &held);
  if (status == PDRT_OK) status = backward(model, batch, rate, &held);
  pdrt_vector_release(held.words);
  pdrt_vector_release(held.topics);
  pdrt_vector_release(held.rows);
  pdrt_vector_release(held.texts);
  pdrt_vector_release(held.scores);
  pdrt_vector_release(held.text_of_word);
  pdrt_selected_rows_release(held.update);
  return status;
}

void text_model_free(text_model *model) {
  pdrt_expr_release(model->learn);
  pdrt_vector_release(model->table);
  pdrt_vector_release(model->loss);
}
