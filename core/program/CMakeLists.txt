target_sources(pdrt_objects PRIVATE
  arena_plan.c arguments.c instance.c names.c program.c report.c run.c sequences.c steps.c)

# The profiler.
target_sources(pdrt_objects PRIVATE dry_run.c footprint.c label.c profiler.c)
