if(NOT PDRT_WITH_MPI)
  add_feature_info(MPI OFF "PDRT_WITH_MPI is off")
  return()
endif()
find_package(MPI COMPONENTS C)
if(NOT MPI_FOUND)
  add_feature_info(MPI OFF "it is missing (libopenmpi-dev)")
  return()
endif()
add_feature_info(MPI ON "libpdrt_mpi.so, on ${MPI_C_LIBRARIES}")

add_library(pdrt_mpi SHARED collectives.c combine.c exchange.c group.c stage.c)
pdrt_apply_conventions(pdrt_mpi)
# An installed pdrt finds MPI anew, for the host's language.
target_link_libraries(pdrt_mpi PUBLIC pdrt $<BUILD_INTERFACE:MPI::MPI_C> PRIVATE m)
target_link_options(pdrt_mpi PRIVATE LINKER:-z,nodelete)
set_target_properties(pdrt_mpi PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} EXPORT_NAME mpi
  LIBRARY_OUTPUT_DIRECTORY ${PDRT_LIB_DIR} BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")
add_library(pdrt::mpi ALIAS pdrt_mpi)
