pdrt_add_test(expr_random EVERY_BACKEND SOURCES random_test.c model.c variables.c
              LIBRARIES test_harness)
