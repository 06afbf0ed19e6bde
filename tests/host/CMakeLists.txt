pdrt_add_test(host_fork SOURCES fork_test.c)
pdrt_add_test(host_state SOURCES state_test.c LIBRARIES test_support)
