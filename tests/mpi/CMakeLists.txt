if(NOT TARGET pdrt_mpi OR NOT MPIEXEC_EXECUTABLE)
  return()
endif()

# Ranks stay on this machine, talk through shared memory, and may outnumber the cores. Open MPI
# leaks at exit, so the tests count pdrt's memory themselves. A rank whose assertion fails aborts,
# since the others would wait for it.
set(mpi_environment
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  OMPI_MCA_plm=isolated OMPI_MCA_ras=^slurm,gridengine OMPI_MCA_oob_tcp_if_include=lo
  OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_osc=sm
  OMPI_MCA_btl_vader_single_copy_mechanism=none HWLOC_COMPONENTS=-gl,-opencl
  OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none
  OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_odls_base_sigkill_timeout=0
  PDRT_THREADS=1 ASAN_OPTIONS=detect_leaks=0)

function(add_mpi_program name)
  add_executable(test_mpi_${name} ${name}_test.c)
  pdrt_apply_conventions(test_mpi_${name})
  target_include_directories(test_mpi_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(test_mpi_${name} PRIVATE pdrt::mpi PkgConfig::CMOCKA m ${ARGN})
  add_dependencies(test_mpi_${name} pdrt_lazy)
endfunction()

function(add_mpi_test name backend ranks)
  get_property(environment GLOBAL PROPERTY PDRT_TEST_ENVIRONMENT_${backend})
  set(test mpi_${name}.${ranks}_ranks.${backend})
  add_test(NAME ${test} COMMAND ${MPIEXEC_EXECUTABLE} -n ${ranks} $<TARGET_FILE:test_mpi_${name}>)
  set_tests_properties(${test} PROPERTIES
    ENVIRONMENT "${environment};${mpi_environment};CMOCKA_TEST_ABORT=1" SKIP_RETURN_CODE 77)
endfunction()

add_mpi_program(collectives)
get_property(backends GLOBAL PROPERTY PDRT_TEST_BACKENDS)
foreach(backend IN LISTS backends)
  add_mpi_test(collectives ${backend} 3)
endforeach()
add_mpi_test(collectives cpu 1)

add_mpi_program(failure pdrt_lazy_control)
add_mpi_test(failure lazy 3)

add_mpi_program(large)
if(NOT PDRT_SANITIZE)
  add_mpi_test(large cpu 2)
endif()

if(TARGET pdrt-train-mpi)
  find_package(ZLIB REQUIRED)
  pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
  pdrt_add_test(mpi_train SOURCES train_test.c LIBRARIES test_support PkgConfig::JANSSON ZLIB::ZLIB)
  target_compile_definitions(test_mpi_train PRIVATE MPIRUN="${MPIEXEC_EXECUTABLE}"
    PDRT_TRAIN="$<TARGET_FILE:pdrt-train>" PDRT_TRAIN_MPI="$<TARGET_FILE:pdrt-train-mpi>")
  add_dependencies(test_mpi_train pdrt-train pdrt-train-mpi pdrt_lazy)
  get_property(environment GLOBAL PROPERTY PDRT_TEST_ENVIRONMENT_cpu)
  set_tests_properties(mpi_train PROPERTIES ENVIRONMENT "${environment};${mpi_environment}")
endif()
