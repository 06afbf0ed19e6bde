# pdrt check: the conformance rules for backends, and what runs them.
add_subdirectory(reference)

target_sources(pdrt_command PRIVATE
  arena.c board.c check.c child.c counter.c entries.c lent_host.c mismatch.c odd_float_mode.c
  placement.c probe.c relay.c rule.c runner.c samples.c subject.c trial.c
  rules/bookkeeping.c rules/concurrency.c rules/copies.c rules/devices.c rules/events.c
  rules/indices.c rules/kernels.c rules/matmul.c rules/memory.c rules/native.c rules/opcodes.c
  rules/ranges.c rules/reductions.c rules/sources.c rules/streams.c rules/threads.c)
target_link_libraries(pdrt_command PRIVATE pdrt_reference Threads::Threads)
