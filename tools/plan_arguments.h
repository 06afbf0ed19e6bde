/* The command line of `pdrt plan`, which takes MiniMalloc's flags. */
#ifndef PDRT_TOOLS_PLAN_ARGUMENTS_H
#define PDRT_TOOLS_PLAN_ARGUMENTS_H

#include <pdrt/api.h>

typedef struct plan_arguments {
  const char *input, *output, *svg;
  uint64_t capacity, effort; /* 0 if not given */
  double timeout;            /* in seconds; negative if not given */
  bool validate, minimize;
} plan_arguments;

/* Exits after --help or bad usage. */
plan_arguments plan_arguments_parse(int argc, char **argv);

#endif
