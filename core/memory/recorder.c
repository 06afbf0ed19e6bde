#include "memory/recorder.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/host_memory.h"

typedef struct lifetime {
  uint64_t lower;
  uint64_t upper; /* 0 until it ends */
  size_t bytes;
} lifetime;

struct pdrt_recorder {
  lifetime *entries;
  size_t count, capacity;
  uint64_t clock;
};

pdrt_status pdrt_recorder_create(pdrt_recorder **out_recorder) {
  pdrt_recorder *recorder = PDRT_NEW(pdrt_recorder);
  if (!recorder) return PDRT_OUT_OF_HOST_MEMORY;
  *out_recorder = recorder;
  return PDRT_OK;
}

pdrt_status pdrt_recorder_copy(const pdrt_recorder *recorder, pdrt_recorder **out_copy) {
  pdrt_recorder *copy = PDRT_NEW(pdrt_recorder);
  lifetime *entries = copy ? PDRT_NEW_ARRAY(lifetime, recorder->count) : NULL;
  if (!entries) {
    pdrt_host_free(copy);
    return PDRT_OUT_OF_HOST_MEMORY;
  }
  if (recorder->count) memcpy(entries, recorder->entries, recorder->count * sizeof *entries);
  *copy = (pdrt_recorder){entries, recorder->count, recorder->count, recorder->clock};
  *out_copy = copy;
  return PDRT_OK;
}

void pdrt_recorder_destroy(pdrt_recorder *recorder) {
  if (recorder) pdrt_host_free(recorder->entries);
  pdrt_host_free(recorder);
}

pdrt_status pdrt_recorder_reserve(pdrt_recorder *recorder) {
  return PDRT_RESERVE(recorder->entries, recorder->capacity, recorder->count + 1);
}

size_t pdrt_recorder_begin(pdrt_recorder *recorder, size_t bytes) {
  recorder->entries[recorder->count] = (lifetime){.lower = recorder->clock++, .bytes = bytes};
  return recorder->count++;
}

void pdrt_recorder_end(pdrt_recorder *recorder, size_t entry) {
  recorder->entries[entry].upper = recorder->clock++;
}

static bool print_and_close(const pdrt_recorder *recorder, FILE *file) {
  fputs("id,lower,upper,size\n", file);
  for (size_t i = 0; i < recorder->count; i++) {
    const lifetime *entry = &recorder->entries[i];
    fprintf(file, "%zu,%" PRIu64 ",%" PRIu64 ",%zu\n", i, entry->lower,
            entry->upper ? entry->upper : recorder->clock, entry->bytes);
  }
  bool is_whole = !ferror(file);
  return fclose(file) == 0 && is_whole;
}

pdrt_status pdrt_recorder_write(const pdrt_recorder *recorder, const char *path) {
  char draft[PATH_MAX + 32];
  snprintf(draft, sizeof draft, "%s.%d.part", path, (int)gettid());
  FILE *file = fopen(draft, "wxe");
  if (file && print_and_close(recorder, file) && rename(draft, path) == 0) return PDRT_OK;
  int error = errno;
  if (file) unlink(draft);
  return pdrt_fail(PDRT_IO_ERROR, "cannot write the allocation log '%s': %s", path,
                   strerror(error));
}
