# find_package(pdrt) gives pdrt::pdrt and pdrt::static. The component `mpi` adds pdrt::mpi.

# Found through a link such as /lib, the files would take the wrong folder for their prefix.
get_filename_component(_pdrt_folder "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
include("${_pdrt_folder}/pdrt-targets.cmake")

function(_pdrt_import_mpi)
  set(targets "${_pdrt_folder}/pdrt-mpi-targets.cmake")
  if(TARGET pdrt::mpi OR NOT EXISTS "${targets}")
    return()
  endif()
  # In C++, mpi.h may refer to a library that C does not need.
  set(language C)
  if(CMAKE_CXX_COMPILER_LOADED)
    set(language CXX)
  endif()
  find_package(MPI QUIET COMPONENTS ${language})
  if(MPI_FOUND)
    include("${targets}")
    target_link_libraries(pdrt::mpi INTERFACE MPI::MPI_${language})
  endif()
endfunction()

foreach(_pdrt_component IN LISTS pdrt_FIND_COMPONENTS)
  if(_pdrt_component STREQUAL "mpi")
    _pdrt_import_mpi()
  endif()
  if(TARGET pdrt::${_pdrt_component})
    set(pdrt_${_pdrt_component}_FOUND TRUE)
  elseif(pdrt_FIND_REQUIRED_${_pdrt_component})
    set(pdrt_FOUND FALSE)
    string(CONCAT pdrt_NOT_FOUND_MESSAGE "The component ${_pdrt_component} is missing. The optional "
                  "one is mpi, which needs the package pdrt-mpi and MPI's development files.")
  endif()
endforeach()
unset(_pdrt_component)
unset(_pdrt_folder)
