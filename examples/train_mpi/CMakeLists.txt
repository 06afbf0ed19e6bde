if(TARGET pdrt_mpi)
  pdrt_add_program(pdrt-train-mpi main.c)
  target_link_libraries(pdrt-train-mpi PRIVATE train_session pdrt::mpi)
endif()
