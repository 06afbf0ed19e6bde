/* The embedding example against the same training with dense matrices, in plain C and double. */
#include <math.h>

#include "embedding/model.h"
#include "vector/value_fixture.h"

enum { WORDS = 96, TEXTS = 12, STEPS = 6 };
static const double rate = 0.05;

static const int64_t *host_ids(pdrt_mirror *mirror) {
  void *address;
  assert_ok(pdrt_vector_address(side_of(mirror, PDRT_SIDE_HOST, PDRT_READ), 0, &address));
  return address;
}

/* With N the matrix of word counts, the scores are N * table and the gradient is N^T * errors. */
static double dense_step(double table[WORDS][TOPICS], const text_batch *batch) {
  const int64_t *words = host_ids(batch->words), *topics = host_ids(batch->topics);
  const int64_t *offsets = pdrt_lod_levels(batch->lod)->offsets;
  double counts[TEXTS][WORDS] = {{0}}, errors[TEXTS][TOPICS] = {{0}}, loss = 0;
  for (size_t text = 0; text < TEXTS; text++) {
    for (int64_t i = offsets[text]; i < offsets[text + 1]; i++) counts[text][words[i]]++;
    double *error = errors[text], total = 0;
    for (size_t topic = 0; topic < TOPICS; topic++) {
      for (size_t word = 0; word < WORDS; word++) {
        error[topic] += counts[text][word] * table[word][topic];
      }
      total += error[topic] = exp(error[topic]);
    }
    for (size_t topic = 0; topic < TOPICS; topic++) error[topic] /= total;
    loss -= log(error[topics[text]]--);
  }
  for (size_t word = 0; word < WORDS; word++) {
    for (size_t topic = 0; topic < TOPICS; topic++) {
      for (size_t text = 0; text < TEXTS; text++) {
        table[word][topic] -= rate * counts[text][word] * errors[text][topic];
      }
    }
  }
  return loss / TEXTS;
}

static void sparse_training_matches_dense(void **state) {
  (void)state;
  static double expected[WORDS][TOPICS];
  text_model model = {0};
  text_batch batch = {0};
  text_source source = {WORDS, TEXTS};
  assert_ok(text_model_start(&model, device, WORDS));
  for (int step = 0; step < STEPS; step++) {
    pdrt_scalar loss;
    assert_ok(text_batch_load(&batch, &source, side_stream));
    assert_ok(text_model_train(&model, &batch, rate));
    double expected_loss = dense_step(expected, &batch);
    assert_ok(pdrt_vector_get(model.loss, 0, &loss));
    assert_true(fabs(loss.real - expected_loss) < 1e-5);
  }

  float table[WORDS][TOPICS];
  double largest = 0;
  assert_ok(pdrt_vector_read(model.table, table, sizeof table));
  for (size_t word = 0; word < WORDS; word++) {
    for (size_t topic = 0; topic < TOPICS; topic++) {
      assert_true(fabs(table[word][topic] - expected[word][topic]) < 1e-5);
      largest = fmax(largest, expected[word][topic]);
    }
  }
  assert_true(largest > 0.1);
  text_batch_free(&batch);
  text_model_free(&model);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      value_test(sparse_training_matches_dense),
  };
  return run_value_tests(tests, COUNT_OF(tests));
}
