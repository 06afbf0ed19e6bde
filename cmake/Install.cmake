# The install rules, by component. The layout is fixed, and its parts find each other by relative
# paths, so an installed tree can be moved.
include(CMakePackageConfigHelpers)

set(generated ${PROJECT_BINARY_DIR}/install)
set(cmake_folder lib/cmake/pdrt)

function(pdrt_install_pkg_config name component summary requires libraries)
  configure_file(cmake/pdrt.pc.in ${generated}/${name}.pc @ONLY)
  install(FILES ${generated}/${name}.pc DESTINATION lib/pkgconfig COMPONENT ${component})
endfunction()

function(pdrt_install_program target component)
  if(TARGET ${target})
    install(TARGETS ${target} DESTINATION bin COMPONENT ${component})
  endif()
endfunction()

set(PDRT_COMPONENTS core dev)

install(TARGETS pdrt pdrt_linked_in EXPORT pdrt-targets
  LIBRARY DESTINATION lib COMPONENT core NAMELINK_COMPONENT dev
  INCLUDES DESTINATION include)
install(TARGETS pdrt_cpu DESTINATION lib/pdrt COMPONENT core)
install(FILES plugins.conf DESTINATION lib/pdrt COMPONENT core)
pdrt_install_program(pdrt_command core)
pdrt_install_program(pdrt-train core)

install(DIRECTORY include/pdrt DESTINATION include COMPONENT dev PATTERN mpi.h EXCLUDE)
install(DIRECTORY docs/ DESTINATION share/doc/pdrt-dev COMPONENT dev)
install(TARGETS pdrt_static pdrt_cpu_static DESTINATION lib COMPONENT dev)
install(EXPORT pdrt-targets NAMESPACE pdrt:: DESTINATION ${cmake_folder} COMPONENT dev)
write_basic_package_version_file(${generated}/pdrt-config-version.cmake
  COMPATIBILITY SameMajorVersion)
install(FILES cmake/pdrt-config.cmake ${generated}/pdrt-config-version.cmake
  DESTINATION ${cmake_folder} COMPONENT dev)

pdrt_install_pkg_config(pdrt dev "the shared library" "" "-L\${libdir} -lpdrt")
list(TRANSFORM PDRT_STATIC_ARCHIVES PREPEND "\${libdir}/" OUTPUT_VARIABLE archives)
list(TRANSFORM PDRT_STATIC_SYSTEM_LIBRARIES PREPEND -l OUTPUT_VARIABLE system_libraries)
string(JOIN " " static_libraries ${archives} ${system_libraries})
pdrt_install_pkg_config(pdrt-static dev "archives with the CPU backend" "" "${static_libraries}")

foreach(vendor cuda hip)
  if(TARGET pdrt_${vendor})
    list(APPEND PDRT_COMPONENTS ${vendor})
    install(TARGETS pdrt_${vendor} DESTINATION lib/pdrt COMPONENT ${vendor})
  endif()
endforeach()

if(TARGET pdrt_mpi)
  list(APPEND PDRT_COMPONENTS mpi)
  install(TARGETS pdrt_mpi EXPORT pdrt-mpi-targets DESTINATION lib COMPONENT mpi)
  install(FILES include/pdrt/mpi.h DESTINATION include/pdrt COMPONENT mpi)
  install(EXPORT pdrt-mpi-targets NAMESPACE pdrt:: DESTINATION ${cmake_folder} COMPONENT mpi)
  pdrt_install_pkg_config(pdrt-mpi mpi "collectives, for use with mpicc" pdrt
                          "-L\${libdir} -lpdrt_mpi")
  pdrt_install_program(pdrt-train-mpi mpi)
endif()

# Each component is a package, and carries the licence under the package's name.
foreach(component IN LISTS PDRT_COMPONENTS)
  string(REGEX REPLACE "-core$" "" PDRT_PACKAGE_${component} pdrt-${component})
  install(FILES LICENSE DESTINATION share/doc/${PDRT_PACKAGE_${component}} RENAME copyright
          COMPONENT ${component})
endforeach()
