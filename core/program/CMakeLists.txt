target_sources(pdrt_objects PRIVATE
  arena_plan.c arguments.c instance.c names.c program.c report.c run.c sequences.c steps.c)
