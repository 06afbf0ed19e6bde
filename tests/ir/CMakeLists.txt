pdrt_add_test(expr_random EVERY_BACKEND SOURCES random_test.c model.c variables.c
              LIBRARIES test_harness)
pdrt_add_test(expr_language EVERY_BACKEND SOURCES language_test.c LIBRARIES test_harness)
pdrt_add_test(expr_errors EVERY_BACKEND SOURCES errors_test.c LIBRARIES test_harness)
pdrt_add_test(expr_chain SOURCES chain_test.c LIBRARIES test_harness)
pdrt_add_test(expr_promotion SOURCES promotion_test.c LIBRARIES test_harness)
pdrt_add_test(expr_costs SOURCES costs_test.c LIBRARIES test_harness pdrt_lazy_control)
pdrt_add_test(ir_verify SOURCES verify_test.c)
