/* An IDX file is a big-endian magic number, whose last byte is the rank, then the dimensions, then
 * the bytes. zlib reads it whether it is compressed or not. */
#include "dataset.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { UNSIGNED_BYTES = 0x800, SIDE = 28, MAX_COUNT = 2000000 };

typedef struct idx_file {
  char path[PATH_MAX];
  gzFile stream;
  size_t count;
  uint8_t *bytes;
} idx_file;

static pdrt_status open_file(idx_file *file, const char *folder, const char *part,
                             const char *kind) {
  int length = snprintf(file->path, sizeof file->path, "%s/%s-%s-ubyte.gz", folder, part, kind);
  if (length >= PATH_MAX) return pdrt_fail(PDRT_IO_ERROR, "the data folder's name is too long");
  file->stream = gzopen(file->path, "rb");
  if (file->stream) return PDRT_OK;
  pdrt_status status = pdrt_fail(PDRT_IO_ERROR,
                                 "cannot open %s: %s. Install Debian's dataset-fashion-mnist, or "
                                 "name the folder with --data",
                                 file->path, strerror(errno));
  file->path[length - strlen(".gz")] = '\0';
  file->stream = gzopen(file->path, "rb");
  return file->stream ? PDRT_OK : status;
}

/* At the `end`, it reads on so that zlib checks the checksum. */
static pdrt_status read_bytes(idx_file *file, void *bytes, size_t size, bool end) {
  bool is_short = gzfread(bytes, 1, size, file->stream) < size;
  bool is_long = end && !is_short && gzgetc(file->stream) != -1;
  int error;
  const char *message = gzerror(file->stream, &error);
  if (error != Z_OK && error != Z_BUF_ERROR) {
    return pdrt_fail(PDRT_IO_ERROR, "cannot read %s", message);
  }
  if (is_short || error) return pdrt_fail(PDRT_IO_ERROR, "%s is truncated", file->path);
  return is_long ? pdrt_fail(PDRT_IO_ERROR, "%s is longer than its header says", file->path)
                 : PDRT_OK;
}

static pdrt_status read_file(idx_file *file, uint32_t rank) {
  uint32_t header[4] = {0};
  for (uint32_t i = 0; i <= rank; i++) {
    uint8_t bytes[4];
    PDRT_TRY(read_bytes(file, bytes, sizeof bytes, false));
    for (size_t j = 0; j < sizeof bytes; j++) header[i] = header[i] << 8 | bytes[j];
    if (header[0] != UNSIGNED_BYTES + rank || (i > 1 && header[i] != SIDE)) {
      return pdrt_fail(PDRT_IO_ERROR, "%s is not an IDX file of %s", file->path,
                       rank == 1 ? "labels" : "28 by 28 images");
    }
  }
  file->count = header[1];
  if (file->count < 1 || file->count > MAX_COUNT) {
    return pdrt_fail(PDRT_IO_ERROR, "%s claims %zu examples; it must have from 1 to %d", file->path,
                     file->count, MAX_COUNT);
  }
  size_t size = file->count * (rank == 1 ? 1 : PIXELS);
  file->bytes = malloc(size);
  if (!file->bytes) return pdrt_fail(PDRT_OUT_OF_HOST_MEMORY, "no room for %s", file->path);
  return read_bytes(file, file->bytes, size, true);
}

static pdrt_status upload(pdrt_device *device, const idx_file *file, size_t columns,
                          pdrt_vector **out_vector) {
  pdrt_buffer_options options = {sizeof options, .owner = "data set"};
  PDRT_TRY(pdrt_vector_create_with(device, PDRT_U8, pdrt_shape_2d(file->count, columns), &options,
                                   out_vector));
  return pdrt_vector_write(*out_vector, file->bytes, file->count * columns);
}

static pdrt_status load(pdrt_device *device, idx_file *images, idx_file *labels, dataset *data) {
  PDRT_TRY(read_file(images, 3));
  PDRT_TRY(read_file(labels, 1));
  if (images->count != labels->count) {
    return pdrt_fail(PDRT_IO_ERROR, "%s has %zu images, but %s has %zu labels", images->path,
                     images->count, labels->path, labels->count);
  }
  for (size_t i = 0; i < labels->count; i++) {
    if (labels->bytes[i] < CLASSES) continue;
    return pdrt_fail(PDRT_IO_ERROR, "%s: label %zu is %u; the classes are 0 to %d", labels->path, i,
                     labels->bytes[i], CLASSES - 1);
  }
  data->count = images->count;
  PDRT_TRY(upload(device, images, PIXELS, &data->images));
  return upload(device, labels, 1, &data->labels);
}

pdrt_status dataset_load(pdrt_device *device, const char *folder, const char *part, dataset *data) {
  idx_file files[2] = {0};
  pdrt_status status = open_file(&files[0], folder, part, "images-idx3");
  if (status == PDRT_OK) status = open_file(&files[1], folder, part, "labels-idx1");
  if (status == PDRT_OK) status = load(device, &files[0], &files[1], data);
  for (size_t i = 0; i < 2; i++) {
    if (files[i].stream) gzclose(files[i].stream);
    free(files[i].bytes);
  }
  return status;
}

void dataset_free(dataset *data) {
  pdrt_vector_release(data->images);
  pdrt_vector_release(data->labels);
}

size_t dataset_bytes(const dataset *data) {
  return pdrt_vector_bytes(data->images) + pdrt_vector_bytes(data->labels);
}
