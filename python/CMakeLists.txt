# The Python package. The build tree's python/ can go on PYTHONPATH as it is. The install component
# `python` is what a wheel holds beside the .py files, and no other install includes it.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)

Python_add_library(pdrt_python MODULE WITH_SOABI
  native/array.c native/convert.c native/device.c native/dlpack_export.c native/dlpack_import.c
  native/evaluate.c native/expr.c native/handle.c native/loan.c native/lod.c native/module.c
  native/operands.c native/operations.c native/order.c native/packing.c native/plan.c
  native/program.c native/random.c native/scope.c native/scratch.c native/stream.c native/vector.c)
pdrt_apply_conventions(pdrt_python)
target_link_libraries(pdrt_python PRIVATE pdrt::pdrt Python::NumPy Threads::Threads)

set(package ${PROJECT_BINARY_DIR}/python/pdrt)
set_target_properties(pdrt_python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package}
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/lib")

file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS pdrt/*.py pdrt/*.pyi pdrt/py.typed)
foreach(path IN LISTS modules ITEMS ${PDRT_BIN_DIR} ${PDRT_LIB_DIR})
  cmake_path(GET path FILENAME name)
  file(CREATE_LINK ${path} ${package}/${name} SYMBOLIC)
endforeach()

if(NOT SKBUILD)
  return()
endif()

install(TARGETS pdrt_python DESTINATION pdrt COMPONENT python)
install(PROGRAMS $<TARGET_FILE:pdrt_command> DESTINATION pdrt/bin COMPONENT python)
# A wheel cannot hold links, so the library goes in once, under its soname.
install(PROGRAMS $<TARGET_FILE:pdrt> DESTINATION pdrt/lib RENAME $<TARGET_SONAME_FILE_NAME:pdrt>
        COMPONENT python)
install(FILES ${PDRT_PLUGIN_DIR}/plugins.conf DESTINATION pdrt/lib/pdrt COMPONENT python)
foreach(plugin pdrt_cpu pdrt_cuda pdrt_hip)
  if(TARGET ${plugin})
    install(PROGRAMS $<TARGET_FILE:${plugin}> DESTINATION pdrt/lib/pdrt COMPONENT python)
  endif()
endforeach()
