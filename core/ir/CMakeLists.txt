target_sources(pdrt_objects PRIVATE
  emit.c expr.c functions.c graph.c lexer.c lowering.c mark.c reduce.c scalar_code.c schedule.c
  scratch.c syntax.c typing.c verify.c view.c)
