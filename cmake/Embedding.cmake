# What a host links besides pdrt::pdrt, and what it gets when it builds pdrt as a part of itself.

# Plugins are found at run time, so nothing else would make a host's build produce them.
if(NOT PROJECT_IS_TOP_LEVEL)
  foreach(plugin pdrt_cpu pdrt_cuda pdrt_hip)
    if(TARGET ${plugin})
      add_dependencies(pdrt ${plugin})
    endif()
  endforeach()
endif()

# pdrt::static is the core and the CPU backend as archives. Once installed, it names the system's
# libraries and leaves finding them to the host's linker.
set(PDRT_STATIC_ARCHIVES libpdrt.a libpdrt_cpu_static.a)
set(PDRT_STATIC_SYSTEM_LIBRARIES
  ${INIH_LIBRARIES} ${SLEEF_LIBRARIES} ${OpenMP_C_LIB_NAMES} pthread ${CMAKE_DL_LIBS} m)
list(REMOVE_DUPLICATES PDRT_STATIC_SYSTEM_LIBRARIES)

add_library(pdrt_linked_in INTERFACE)
add_library(pdrt::static ALIAS pdrt_linked_in)
set_target_properties(pdrt_linked_in PROPERTIES EXPORT_NAME static)
target_include_directories(pdrt_linked_in INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(pdrt_linked_in INTERFACE
  $<BUILD_INTERFACE:$<LINK_ONLY:pdrt_static>> $<BUILD_INTERFACE:$<LINK_ONLY:pdrt_cpu_static>>)
foreach(archive IN LISTS PDRT_STATIC_ARCHIVES)
  target_link_libraries(pdrt_linked_in INTERFACE
    $<INSTALL_INTERFACE:$<INSTALL_PREFIX>/lib/${archive}>)
endforeach()
foreach(library IN LISTS PDRT_STATIC_SYSTEM_LIBRARIES)
  target_link_libraries(pdrt_linked_in INTERFACE $<INSTALL_INTERFACE:-l${library}>)
endforeach()
