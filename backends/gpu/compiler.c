#include "gpu/compiler.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/exit_gate.h"
#include "gpu/library.h"

/* glibc's hook for the destructors of C++'s thread_local, which `exit` runs before all handlers. */
int at_thread_exit(void (*destructor)(void *), void *argument,
                   void *address_in_library) __asm__("__cxa_thread_atexit_impl");

static void close_gate(void *unused) {
  (void)unused;
  pdrt_exit_gate_close();
}

/* Exit handlers run newest first, and both compilers add theirs during their first compilations.
 * The main thread's destructors precede them all, and run only when it calls `exit`. */
bool gpu_compiler_watch_exit(void) {
  static bool watches_main_thread;
  if (gettid() == getpid() && !watches_main_thread) {
    watches_main_thread = at_thread_exit(close_gate, NULL, &watches_main_thread) == 0;
  }
  return pdrt_exit_gate_watch();
}

/* For an `exit` on any other thread. Handlers are never freed, so it acts at powers of two. */
static void overtake_exit_handlers(void) {
  static atomic_ulong count;
  unsigned long earlier = count++;
  if ((earlier & (earlier + 1)) == 0) (void)atexit(pdrt_exit_gate_close);
}

const char *gpu_compiler_open(gpu_compiler *compiler, const char *file, const char *prefix,
                              const char *image_word) {
  char get_size[32], get_image[32];
  snprintf(get_size, sizeof get_size, "Get%sSize", image_word);
  snprintf(get_image, sizeof get_image, "Get%s", image_word);
  gpu_symbol symbols[] = {{"Version", &compiler->version},
                          {"GetErrorString", &compiler->result_name},
                          {"CreateProgram", &compiler->create},
                          {"CompileProgram", &compiler->compile},
                          {"GetProgramLogSize", &compiler->log_size},
                          {"GetProgramLog", &compiler->log},
                          {get_size, &compiler->image_size},
                          {get_image, &compiler->image},
                          {"DestroyProgram", &compiler->destroy}};
  char names[GPU_COUNT_OF(symbols)][48];
  for (size_t i = 0; i < GPU_COUNT_OF(symbols); i++) {
    snprintf(names[i], sizeof names[i], "%s%s", prefix, symbols[i].name);
    symbols[i].name = names[i];
  }
  const char *reason = NULL;
  compiler->library = gpu_library_open(file, symbols, GPU_COUNT_OF(symbols), &reason);
  return reason;
}

const char *gpu_compiler_path(const gpu_compiler *compiler) {
  struct link_map *map = NULL;
  return dlinfo(compiler->library, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : "";
}

static pdrt_status fail_to_compile(const pdrt_backend_host *host, const gpu_compiler *compiler,
                                   void *program, int result) {
  size_t size = 0;
  char *log = NULL;
  if (program && compiler->log_size(program, &size) == 0 && size) log = host->allocate(size + 1);
  if (log) compiler->log(program, log);
  pdrt_status status =
      host->fail(PDRT_DEVICE_ERROR, "%s could not compile a kernel: %s\n%s",
                 gpu_compiler_path(compiler), compiler->result_name(result), log ? log : "");
  if (log) host->free(log);
  return status;
}

static pdrt_status build(const pdrt_backend_host *host, const gpu_compiler *compiler, void *program,
                         gpu_image *out_image) {
  const char *options[GPU_COMPILER_MAX_OPTIONS];
  memcpy(options, compiler->options, sizeof options);
  int option_count = 0;
  while (options[option_count]) option_count++;

  gpu_image image = {0};
  int result = compiler->compile(program, option_count, options);
  if (!result) result = compiler->image_size(program, &image.size);
  if (result) return fail_to_compile(host, compiler, program, result);
  image.bytes = host->allocate(image.size);
  if (!image.bytes) return PDRT_OUT_OF_HOST_MEMORY;
  result = compiler->image(program, image.bytes);
  if (result) {
    host->free(image.bytes);
    return fail_to_compile(host, compiler, program, result);
  }
  *out_image = image;
  return PDRT_OK;
}

pdrt_status gpu_compiler_run(const pdrt_backend_host *host, const gpu_compiler *compiler,
                             const char *source, gpu_image *out_image) {
  if (!pdrt_exit_gate_enter()) {
    return host->fail(PDRT_DEVICE_ERROR, "cannot compile a kernel while the process is ending");
  }
  void *program = NULL;
  int result = compiler->create(&program, source, "pdrt_kernel", 0, NULL, NULL);
  pdrt_status status = result ? fail_to_compile(host, compiler, NULL, result)
                              : build(host, compiler, program, out_image);
  if (!result) compiler->destroy(&program);
  overtake_exit_handlers();
  pdrt_exit_gate_leave();
  return status;
}
