pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
string(COMPARE NOTEQUAL "${PDRT_SANITIZE}" "" sanitized)

# Names a backend for EVERY_BACKEND tests to run on, with the environment that selects it.
function(pdrt_add_test_backend name)
  set_property(GLOBAL APPEND PROPERTY PDRT_TEST_BACKENDS ${name})
  set_property(GLOBAL PROPERTY PDRT_TEST_ENVIRONMENT_${name} ${ARGN})
endfunction()

# pdrt_add_test(name SOURCES file... [LIBRARIES target...] [INTERNAL] [EVERY_BACKEND])
# Builds the cmocka program test_<name>. An INTERNAL test sees the core's own headers.
function(pdrt_add_test name)
  cmake_parse_arguments(TEST "INTERNAL;EVERY_BACKEND" "" "SOURCES;LIBRARIES" ${ARGN})
  set(target test_${name})
  add_executable(${target} ${TEST_SOURCES})
  pdrt_apply_conventions(${target})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${target} PRIVATE
    PDRT_TEST_BUILD_DIR="${PROJECT_BINARY_DIR}" IS_SANITIZED=${sanitized})
  target_link_libraries(${target} PRIVATE ${TEST_LIBRARIES} PkgConfig::CMOCKA Threads::Threads m)
  if(TEST_INTERNAL)
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/core)
    target_link_libraries(${target} PRIVATE pdrt_static)
  else()
    target_link_libraries(${target} PRIVATE pdrt::pdrt)
  endif()

  if(TEST_EVERY_BACKEND)
    get_property(backends GLOBAL PROPERTY PDRT_TEST_BACKENDS)
    foreach(backend IN LISTS backends)
      get_property(environment GLOBAL PROPERTY PDRT_TEST_ENVIRONMENT_${backend})
      add_test(NAME ${name}.${backend} COMMAND ${target})
      set_tests_properties(${name}.${backend} PROPERTIES ENVIRONMENT "${environment}")
    endforeach()
  else()
    add_test(NAME ${name} COMMAND ${target})
  endif()
endfunction()

# The folders that declare test backends come first.
foreach(folder support lazy standin sanitizers base plan ir plugin timeline memory vector scope program
               host math cpu gpu tools train mpi docs fuzz model)
  add_subdirectory(${folder})
endforeach()
