# How every target of the project is compiled and where it lands. The build tree's bin/ and lib/
# have the installed layout, and find each other by relative paths alone.
include(FeatureSummary)

set(PDRT_BIN_DIR ${PROJECT_BINARY_DIR}/bin)
set(PDRT_LIB_DIR ${PROJECT_BINARY_DIR}/lib)
set(PDRT_PLUGIN_DIR ${PDRT_LIB_DIR}/pdrt)

function(pdrt_apply_conventions target)
  set_target_properties(${target} PROPERTIES
    C_STANDARD 11 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF
    C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  # A host's -ffast-math must not reach the code that promises the same bits everywhere.
  if(NOT PROJECT_IS_TOP_LEVEL)
    target_compile_options(${target} PRIVATE -fno-fast-math)
    target_link_options(${target} PRIVATE -fno-fast-math)
  endif()
  # A contracted multiply-add would change results between processors.
  target_compile_options(${target} PRIVATE
    -ffp-contract=off -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
    -Wformat=2 -Wno-missing-field-initializers $<$<BOOL:${PDRT_WERROR}>:-Werror>)
  # GCC would clear small structs with `rep stos`, whose start-up shows in every short call.
  if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    target_compile_options(${target} PRIVATE
      -mmemset-strategy=vector_loop:256:noalign,libcall:-1:noalign)
  endif()
  if(PDRT_SANITIZE)
    target_compile_options(${target} PRIVATE
      -fsanitize=${PDRT_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    target_link_options(${target} PRIVATE -fsanitize=${PDRT_SANITIZE})
  endif()
endfunction()

# A program in bin/ that uses the public API of the shared library.
function(pdrt_add_program target)
  add_executable(${target} ${ARGN})
  pdrt_apply_conventions(${target})
  target_link_libraries(${target} PRIVATE pdrt::pdrt)
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PDRT_BIN_DIR}
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/../lib")
endfunction()

# A backend in lib/pdrt/. It links nothing of pdrt, and stays mapped because its threads and its
# vendor's callbacks may outlive a dlclose.
function(pdrt_add_plugin target)
  add_library(${target} MODULE ${ARGN})
  pdrt_apply_conventions(${target})
  target_link_options(${target} PRIVATE LINKER:-z,nodelete)
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PDRT_PLUGIN_DIR})
endfunction()
