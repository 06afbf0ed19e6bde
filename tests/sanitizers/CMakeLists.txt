# A sanitizer that cannot report, as in some containers, would let every test pass.
set(address_faults leak overflow)
set(undefined_faults wraparound)
set(thread_faults race)

add_executable(planted_fault planted_fault.c)
pdrt_apply_conventions(planted_fault)
target_link_libraries(planted_fault PRIVATE pdrt::pdrt Threads::Threads)

# Unchecked, each fault ends with status 0, as does a name that the program does not know.
string(REPLACE "," ";" sanitizers "${PDRT_SANITIZE}")
foreach(sanitizer IN LISTS sanitizers)
  foreach(fault IN LISTS ${sanitizer}_faults)
    add_test(NAME sanitizer_finds.${fault} COMMAND planted_fault ${fault})
    set_tests_properties(sanitizer_finds.${fault} PROPERTIES WILL_FAIL ON)
  endforeach()
endforeach()

# LLVM's Archer tells ThreadSanitizer how OpenMP orders its threads. The test preset names the link.
if(thread IN_LIST sanitizers)
  cmake_path(GET OpenMP_omp_LIBRARY PARENT_PATH llvm_libraries)
  find_library(PDRT_ARCHER_LIBRARY archer HINTS ${llvm_libraries} REQUIRED)
  file(CREATE_LINK ${PDRT_ARCHER_LIBRARY} ${PROJECT_BINARY_DIR}/libarcher.so SYMBOLIC)
endif()
