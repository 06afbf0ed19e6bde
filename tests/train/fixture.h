/* A small data set of noise in the scratch folder, and runs of pdrt-train on it. */
#ifndef PDRT_TESTS_TRAIN_FIXTURE_H
#define PDRT_TESTS_TRAIN_FIXTURE_H

#include <zlib.h>

#include "support/scratch.h"
#include "tools/json.h"

enum { EXAMPLES = 150, PIXELS = 784 };

static inline const char *write_compressed(const char *name, const uint8_t *bytes, size_t size) {
  const char *path = scratch_path(name);
  gzFile file = gzopen(path, "wb1");
  assert_non_null(file);
  assert_int_equal(gzfwrite(bytes, 1, size, file), size);
  assert_int_equal(gzclose(file), Z_OK);
  return path;
}

typedef struct idx_contents {
  uint8_t bytes[16 + EXAMPLES * PIXELS + 1];
  size_t size;
} idx_contents;

/* The result lasts until the next call. */
static inline idx_contents *make_idx(bool of_images) {
  static idx_contents file;
  const uint8_t header[] = {0, 0, 8, of_images ? 3 : 1, 0, 0, 0, EXAMPLES, 0, 0, 0, 28, 0,
                            0, 0, 28};
  size_t header_size = of_images ? 16 : 8;
  memcpy(file.bytes, header, header_size);
  file.size = header_size + EXAMPLES * (of_images ? PIXELS : 1);
  uint64_t seed = 3;
  for (size_t i = header_size; i < file.size; i++) {
    file.bytes[i] = (uint8_t)test_random_below(&seed, of_images ? 256 : 10);
  }
  return &file;
}

static inline void write_data(void) {
  const char *const names[] = {"data/train-images-idx3-ubyte.gz", "data/t10k-images-idx3-ubyte.gz",
                               "data/train-labels-idx1-ubyte.gz", "data/t10k-labels-idx1-ubyte.gz"};
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    idx_contents *file = make_idx(i < 2);
    write_compressed(names[i], file->bytes, file->size);
  }
}

/* `setting` and `option` may be NULL. */
static inline test_output train(const char *setting, const char *option) {
  return test_run((test_command){
      TEST_LIST(PDRT_TRAIN, "--json", "--data", scratch_path("data"), "--steps=4", option),
      TEST_LIST(setting)});
}

static inline const char *hash_of(test_output output) {
  assert_exits(output, 0);
  return scratch_text("%s", json_text_at(json_of(output), "weights_hash"));
}

#endif
