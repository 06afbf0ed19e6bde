find_package(ZLIB REQUIRED)

# All but main.c, for the data-parallel example too.
add_library(train_session OBJECT dataset.c network.c options.c report.c session.c)
pdrt_apply_conventions(train_session)
target_include_directories(train_session INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(train_session PUBLIC ZLIB::ZLIB m)

pdrt_add_program(pdrt-train main.c)
target_link_libraries(pdrt-train PRIVATE train_session)
