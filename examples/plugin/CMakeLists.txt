# A backend built outside pdrt's tree. It needs the installed headers and links nothing of pdrt:
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=<pdrt's prefix> && cmake --build build
#   pdrt check --plugin build/libpdrt_example.so
cmake_minimum_required(VERSION 3.21)
project(pdrt_example_backend LANGUAGES C)

find_path(PDRT_INCLUDE_DIR pdrt/backend.h REQUIRED)
find_package(Threads REQUIRED)

add_library(pdrt_example MODULE example.c)
set_target_properties(pdrt_example PROPERTIES C_STANDARD 11 C_VISIBILITY_PRESET hidden)
target_include_directories(pdrt_example PRIVATE ${PDRT_INCLUDE_DIR})
target_link_libraries(pdrt_example PRIVATE Threads::Threads)
