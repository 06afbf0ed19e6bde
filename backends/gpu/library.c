#include "gpu/library.h"

#include <dlfcn.h>
#include <string.h>

void *gpu_library_open(const char *file, const gpu_symbol *symbols, size_t count,
                       const char **out_reason) {
  void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
  bool complete = library != NULL;
  for (size_t i = 0; complete && i < count; i++) {
    void *address = dlsym(library, symbols[i].name);
    memcpy(symbols[i].pointer, &address, sizeof address);
    complete = address != NULL;
  }
  if (complete) return library;
  *out_reason = dlerror();
  return NULL;
}
