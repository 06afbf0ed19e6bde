# One folder per plugin. A vendor's plugin is left out where its toolkit is missing.
add_subdirectory(cpu)
