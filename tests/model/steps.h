/* The steps, with how often each is chosen. Those that wait are rare, so that work piles up. A step
 * may fail only for want of memory under a limit, and must leave the model true even then. */
#ifndef PDRT_TESTS_MODEL_STEPS_H
#define PDRT_TESTS_MODEL_STEPS_H

#include "model/probe.h"

#define STEPS(X)             \
  /* steps/memory.c */       \
  X(make_storage, 50)        \
  X(publish_slice, 15)       \
  X(wrap_again, 15)          \
  X(resize, 8)               \
  X(collect_buffer, 15)      \
  X(collect_probe, 8)        \
  X(tend_collector, 4)       \
  X(trim, 1)                 \
  X(set_limit, 2)            \
  X(squeeze, 6)              \
  X(check_accounts, 4)       \
  /* steps/transfer.c */     \
  X(copy, 60)                \
  X(write, 20)               \
  X(read, 25)                \
  X(touch_on_host, 10)       \
  X(lend_without_deleter, 4) \
  /* steps/compute.c */      \
  X(fill, 15)                \
  X(combine, 80)             \
  X(exchange, 20)            \
  X(reduce_rows, 25)         \
  X(reduce, 6)               \
  X(draw, 15)                \
  X(gather, 20)              \
  X(scatter, 20)             \
  X(add_selected_rows, 12)   \
  X(multiply, 20)            \
  X(pool, 15)                \
  /* steps/order.c */        \
  X(replace_stream, 8)       \
  X(call_back, 10)           \
  X(await_event, 8)          \
  X(join_streams, 12)        \
  X(wait, 2)                 \
  X(profile, 1)              \
  /* steps/mirrors.c */      \
  X(prefetch, 15)            \
  X(write_mirror, 25)        \
  X(copy_mirror, 15)         \
  X(read_mirror, 6)          \
  /* steps/scopes.c */       \
  X(enter_scope, 8)          \
  X(leave_scope, 6)          \
  X(set_variable, 20)        \
  X(find_variable, 15)       \
  X(drop_variable, 8)        \
  /* steps/programs.c */     \
  X(replace_program, 1)      \
  X(run_program, 25)

#define DECLARE_STEP(name, weight) pdrt_status step_##name(worker *self);
STEPS(DECLARE_STEP)
#undef DECLARE_STEP

/* Releases the worker's scopes. */
void leave_all_scopes(worker *self);

/* Cuts `rows` into up to 8 sequences, some empty. `offsets` gets one more than their count. */
enum { MOST_SEQUENCES = 8 };
pdrt_status with_sequences(worker *self, pdrt_vector **vector, size_t count, int64_t *offsets);

#endif
