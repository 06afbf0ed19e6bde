# Host applications, written on the public API alone.
add_subdirectory(train)
add_subdirectory(train_mpi)
add_subdirectory(host_kernel)
add_subdirectory(embedding)
