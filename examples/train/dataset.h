/* Fashion-MNIST, or any data set in its format, on a device. */
#ifndef TRAIN_DATASET_H
#define TRAIN_DATASET_H

#include <pdrt/pdrt.h>

enum { PIXELS = 28 * 28, CLASSES = 10 };

typedef struct dataset {
  size_t count;
  pdrt_vector *images; /* u8 [count, PIXELS] */
  pdrt_vector *labels; /* u8 [count, 1] */
} dataset;

/* Reads the images and labels whose files begin with `part`: "train" or "t10k". Free `data` even if
 * this fails. */
pdrt_status dataset_load(pdrt_device *device, const char *folder, const char *part, dataset *data);
void dataset_free(dataset *data);

size_t dataset_bytes(const dataset *data);

#endif
