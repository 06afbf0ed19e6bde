/* What a run prints, and how it exits. */
#ifndef TRAIN_REPORT_H
#define TRAIN_REPORT_H

#include "session.h"

/* To standard output, as text or as JSON. */
pdrt_status report_result(const session *self, const result *outcome);

/* 2 for bad input, and 1 where the machine cannot do the job. */
int exit_status(pdrt_status status);

#endif
