pkg_check_modules(SLEEF REQUIRED IMPORTED_TARGET GLOBAL sleef)
target_link_libraries(pdrt_cpu_usage INTERFACE PkgConfig::SLEEF)

target_sources(pdrt_cpu_objects PRIVATE
  kernel.c
  compile/draft.c compile/emit.c compile/layout.c compile/lower.c compile/ranges.c
  compile/schedule.c compile/sections.c
  execute/accumulator.c execute/launch.c execute/segments.c execute/worker.c)

# The code is unrolled and vectorised as written, so -O3 would only take longer. GCC's early
# scheduler interleaves a handler's eight chains of arithmetic.
pdrt_cpu_add_isa_sources(kernel
  SOURCES isa/byte_handlers.c isa/compute.c isa/copy.c isa/find.c isa/float_handlers.c
          isa/indexed.c isa/integer_handlers.c isa/logic_handlers.c isa/math_handlers.c
          isa/move_handlers.c isa/reduce.c isa/transfer.c
  OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O2> -fno-math-errno
          $<$<C_COMPILER_ID:GNU>:-fschedule-insns> $<$<C_COMPILER_ID:GNU>:-fsched-pressure>)
