# The folders of the core, lowest first. Each may include only those before it.
set(PDRT_LAYERS base plan ir plugin timeline memory device vector scope program)

add_library(pdrt_objects OBJECT)
pdrt_apply_conventions(pdrt_objects)
target_include_directories(pdrt_objects PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(pdrt_objects PRIVATE PDRT_VERSION_TEXT="${PROJECT_VERSION}")
target_compile_options(pdrt_objects PRIVATE -fno-semantic-interposition)

# What both libraries link. A layer adds its own dependencies here.
add_library(pdrt_dependencies INTERFACE)
target_link_libraries(pdrt_dependencies INTERFACE Threads::Threads ${CMAKE_DL_LIBS} m)
target_link_libraries(pdrt_objects PRIVATE pdrt_dependencies)

foreach(layer IN LISTS PDRT_LAYERS)
  add_subdirectory(${layer})
endforeach()

add_library(pdrt SHARED $<TARGET_OBJECTS:pdrt_objects>)
add_library(pdrt_static STATIC $<TARGET_OBJECTS:pdrt_objects>)
foreach(library pdrt pdrt_static)
  pdrt_apply_conventions(${library})
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE pdrt_dependencies)
  set_target_properties(${library} PROPERTIES
    OUTPUT_NAME pdrt
    LIBRARY_OUTPUT_DIRECTORY ${PDRT_LIB_DIR} ARCHIVE_OUTPUT_DIRECTORY ${PDRT_LIB_DIR})
endforeach()
set_target_properties(pdrt PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
target_link_options(pdrt PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
add_library(pdrt::pdrt ALIAS pdrt)
