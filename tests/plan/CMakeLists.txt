pdrt_add_test(packing SOURCES packing_test.c reference.c)
pdrt_add_test(plan_graph SOURCES graph_test.c)
pdrt_add_test(plan_variable SOURCES variable_test.c)
