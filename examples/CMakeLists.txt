# Host applications, written on the public API alone.
add_subdirectory(train)
add_subdirectory(host_kernel)
add_subdirectory(embedding)
