find_package(OpenMP REQUIRED COMPONENTS C)

# What code that includes the backend's headers, or links its objects, needs.
add_library(pdrt_cpu_usage INTERFACE)
target_include_directories(pdrt_cpu_usage INTERFACE
  ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/backends)
target_link_libraries(pdrt_cpu_usage INTERFACE OpenMP::OpenMP_C Threads::Threads m ${CMAKE_DL_LIBS})

# The instruction sets of isa.h, and the compiler's flags for each.
set(isas baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  list(APPEND isas avx2 avx512)
endif()
# Every processor with AVX2 accepts PREFETCHW, at worst as a no-op.
set(avx2_flags -mavx2 -mfma -mf16c -mbmi -mbmi2 -mprfchw)
set(avx512_flags ${avx2_flags} -mavx512f -mavx512cd -mavx512dq -mavx512bw -mavx512vl)
set_property(GLOBAL PROPERTY PDRT_CPU_ISAS ${isas})

# Each pdrt_cpu_isa_<isa> makes a target compile for that instruction set.
foreach(isa IN LISTS isas)
  add_library(pdrt_cpu_isa_${isa} INTERFACE)
  target_compile_options(pdrt_cpu_isa_${isa} INTERFACE ${${isa}_flags})
  target_compile_definitions(pdrt_cpu_isa_${isa} INTERFACE PDRT_CPU_ISA_SUFFIX=${isa})
endforeach()

# The whole backend as an archive, for the plugin, for tests and for hosts that link it in.
add_library(pdrt_cpu_static STATIC $<TARGET_OBJECTS:pdrt_cpu_objects>)
target_link_libraries(pdrt_cpu_static PUBLIC pdrt_cpu_usage)

add_library(pdrt_cpu_objects OBJECT
  cgroup.c compute.c device.c event.c fork.c isa.c memory.c pages.c queue.c stream.c table.c team.c
  ../common/exit_gate.c)
pdrt_apply_conventions(pdrt_cpu_objects)
target_link_libraries(pdrt_cpu_objects PRIVATE pdrt_cpu_usage)

pdrt_add_plugin(pdrt_cpu entry.c)
target_link_libraries(pdrt_cpu PRIVATE pdrt_cpu_static)

# pdrt_cpu_add_isa_sources(name SOURCES file... [OPTIONS flag...] [DEFINITIONS macro...])
# Compiles the sources once for each instruction set, as the targets pdrt_cpu_<name>_<isa>.
function(pdrt_cpu_add_isa_sources name)
  cmake_parse_arguments(ISA "" "" "SOURCES;OPTIONS;DEFINITIONS" ${ARGN})
  get_property(isas GLOBAL PROPERTY PDRT_CPU_ISAS)
  foreach(isa IN LISTS isas)
    set(target pdrt_cpu_${name}_${isa})
    add_library(${target} OBJECT ${ISA_SOURCES})
    pdrt_apply_conventions(${target})
    target_compile_options(${target} PRIVATE ${ISA_OPTIONS})
    target_compile_definitions(${target} PRIVATE ${ISA_DEFINITIONS})
    target_link_libraries(${target} PRIVATE pdrt_cpu_usage pdrt_cpu_isa_${isa})
    target_sources(pdrt_cpu_static PRIVATE $<TARGET_OBJECTS:${target}>)
  endforeach()
endfunction()

add_subdirectory(matmul)
add_subdirectory(kernel)
