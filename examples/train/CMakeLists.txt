find_package(ZLIB REQUIRED)

pdrt_add_program(pdrt-train dataset.c main.c network.c options.c)
target_link_libraries(pdrt-train PRIVATE ZLIB::ZLIB m)
