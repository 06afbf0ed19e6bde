/* The command line of pdrt-train. */
#ifndef TRAIN_OPTIONS_H
#define TRAIN_OPTIONS_H

#include <pdrt/pdrt.h>

#define NO_LIMIT UINT64_MAX

typedef struct options {
  const char *data;
  uint64_t epochs, steps; /* training ends at whichever comes first */
  uint64_t batch;
  uint64_t seed;
  pdrt_memory_mode memory;
  bool json, profile;
} options;

extern const char *const memory_mode_names[3];

/* Exits with status 2 on bad usage. */
options options_parse(int argc, char **argv);

#endif
