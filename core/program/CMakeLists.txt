target_sources(pdrt_objects PRIVATE
  arena_plan.c arguments.c check.c dry_run.c footprint.c instance.c label.c names.c profiler.c
  program.c report.c run.c sequences.c steps.c)
