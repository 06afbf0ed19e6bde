# Not on every backend: the stand-in driver would spend minutes compiling its kernels.
pdrt_add_test(model LIBRARIES pdrt_lazy_control SOURCES
  model_test.c operands.c probe.c world.c
  steps/compute.c steps/memory.c steps/mirrors.c steps/order.c steps/programs.c steps/scopes.c
  steps/transfer.c)
