if(NOT TARGET pdrt-train)
  return()
endif()

find_package(ZLIB REQUIRED)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

pdrt_add_test(train SOURCES train_test.c LIBRARIES test_support PkgConfig::JANSSON ZLIB::ZLIB)
pdrt_add_test(train_backend SOURCES backend_test.c EVERY_BACKEND
              LIBRARIES test_support PkgConfig::JANSSON ZLIB::ZLIB)
foreach(target test_train test_train_backend)
  target_compile_definitions(${target} PRIVATE PDRT_TRAIN="$<TARGET_FILE:pdrt-train>")
  add_dependencies(${target} pdrt-train pdrt_cpu)
endforeach()
