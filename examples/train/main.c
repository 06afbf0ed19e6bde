/* pdrt-train. The network is in network.c, and the loop over batches in session.c. */
#include <stdio.h>

#include "report.h"

static pdrt_status take_step(session *self, size_t start, size_t count, uint64_t step) {
  PDRT_TRY(session_use_batch(self, start, count));
  pdrt_binding t = pdrt_bind_scalar("t", pdrt_integer((int64_t)step));
  return pdrt_program_run(self->training, self->scope, &t, 1, NULL);
}

static pdrt_status run(session *self) {
  result outcome;
  PDRT_TRY(session_open(self));
  PDRT_TRY(network_record_training(self->training, network_record_adam));
  PDRT_TRY(session_run(self, take_step, &outcome));
  return report_result(self, &outcome);
}

int main(int argc, char **argv) {
  session self = {options_parse(argc, argv)};
  pdrt_status status = run(&self);
  if (status != PDRT_OK) fprintf(stderr, "pdrt-train: %s\n", pdrt_last_error());
  session_close(&self);
  return exit_status(status);
}
