#include "report.h"

#include <inttypes.h>
#include <stdio.h>

/* A backend's name has only letters, digits and a few signs, so it needs no escapes. */
static void print_json(const session *self, const result *outcome) {
  const pdrt_program_memory *working = &outcome->working;
  printf(
      "{\"backend\": \"%s\", \"accuracy\": %.4f, \"seconds_per_epoch\": %.6f, \"peak_bytes\": %zu, "
      "\"weights_hash\": \"%016" PRIx64 "\", \"steps\": %" PRIu64
      ", \"memory\": \"%s\", "
      "\"working_bytes\": {\"plan\": %zu, \"collect\": %zu, \"keep\": %zu}}\n",
      pdrt_device_backend(self->device), outcome->accuracy, outcome->seconds_per_epoch,
      outcome->peak_bytes, outcome->hash, outcome->steps, memory_mode_names[self->options.memory],
      working->plan_bytes, working->collect_bytes, working->keep_bytes);
}

static void print_text(const session *self, const result *outcome) {
  const double mebibyte = 1 << 20;
  const pdrt_device_info *device = pdrt_device_describe(self->device);
  const pdrt_program_memory *working = &outcome->working;
  printf("backend         %s (%s, %s)\n", pdrt_device_backend(self->device), device->name,
         device->architecture);
  printf("test accuracy   %.2f%%\n", 100 * outcome->accuracy);
  printf("time            %.3f s for %" PRIu64 " steps, %.3f s an epoch\n", outcome->seconds,
         outcome->steps, outcome->seconds_per_epoch);
  printf("peak memory     %.2f MiB without the data set, in %s mode\n",
         (double)outcome->peak_bytes / mebibyte, memory_mode_names[self->options.memory]);
  printf("working memory  plan %.2f MiB, collect %.2f MiB, keep %.2f MiB\n",
         (double)working->plan_bytes / mebibyte, (double)working->collect_bytes / mebibyte,
         (double)working->keep_bytes / mebibyte);
  printf("weights hash    %016" PRIx64 "\n", outcome->hash);
}

pdrt_status report_result(const session *self, const result *outcome) {
  (self->options.json ? print_json : print_text)(self, outcome);
  if (self->profiler) {
    char table[8192];
    PDRT_TRY(pdrt_profiler_format(self->profiler, table, sizeof table, NULL));
    fprintf(self->options.json ? stderr : stdout, "\n%s", table);
  }
  return fflush(stdout) == 0 ? PDRT_OK : pdrt_fail(PDRT_IO_ERROR, "cannot write the result");
}

int exit_status(pdrt_status status) {
  if (status == PDRT_OK) return 0;
  bool is_bad_input =
      status == PDRT_IO_ERROR || status == PDRT_INVALID_ARGUMENT || status == PDRT_SYNTAX_ERROR;
  return is_bad_input ? 2 : 1;
}
