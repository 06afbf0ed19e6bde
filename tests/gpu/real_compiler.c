/* Usage: real_compiler_<backend> ARCHITECTURE FOLDER
 * Compiles every kernel source in the folder with the vendor's real compiler, opened and given its
 * options by the plugin's own code. */
#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cpu/host.h"
#include "gpu/compiler.h"
#include "support/scratch.h"

#define END_OF_PRELUDE "/* End of the prelude. */"

enum { SKIPPED = 77 };

static test_host host;
static gpu_compiler compiler;
static glob_t sources;

#ifdef CUDA_MAJOR_VERSION
#include "cuda/driver.h"

int cuda_driver_major_version(void) {
  return CUDA_MAJOR_VERSION;
}
#endif

static gpu_image compile(const char *source) {
  gpu_image image = {0};
  assert_ok(gpu_compiler_run(&host.base, &compiler, source, &image));
  assert_memory_equal(image.bytes, "\177ELF", 4);
  return image;
}

static atomic_int compilations;

static void *compile_until_refused(void *source) {
  gpu_image image;
  while (gpu_compiler_run(&host.base, &compiler, source, &image) == PDRT_OK) {
    host.base.free(image.bytes);
    compilations++;
  }
  if (!strstr(pdrt_last_error(), "the process is ending")) _exit(3);
  return NULL;
}

static void *exit_after_two_compilations(void *unused) {
  (void)unused;
  while (compilations < 2) usleep(1000);
  usleep(5000);
  exit(0);
}

/* Without a delay, the main thread ends alone, compiling goes on, and another ends the process. */
static void end_while_compiling(useconds_t delay) {
  static char source[] = "extern \"C\" __global__ void twice(float *x) { *x += *x; }";
  fflush(NULL);
  pid_t child = fork();
  if (child == 0) {
    pthread_t thread;
    signal(SIGSEGV, SIG_DFL);
    alarm(120);
    if (!gpu_compiler_watch_exit()) _exit(2);
    pthread_create(&thread, NULL, compile_until_refused, source);
    if (delay == 0) {
      pthread_create(&thread, NULL, exit_after_two_compilations, NULL);
      pthread_exit(NULL);
    }
    usleep(delay);
    exit(0);
  }
  int status = -1;
  assert_int_equal(waitpid(child, &status, 0), child);
  if (status != 0) fail_test("with a delay of %u us, the child's status was %#x", delay, status);
}

/* It comes first, so that each child makes the compiler's first compilation. */
static void the_process_may_end_during_a_compilation(void **state) {
  (void)state;
  for (useconds_t delay = 10000; delay < 100000; delay += 10000) end_while_compiling(delay);
  for (int i = 0; i < 3; i++) end_while_compiling(0);
}

static void a_kernel_compiles_as_the_plugin_prints_it(void **state) {
  (void)state;
  host.base.free(compile(scratch_read(sources.gl_pathv[0], NULL)).bytes);
}

/* Starting the compiler and reading the prelude cost more than most kernels, so they share both. */
static void every_kernel_compiles(void **state) {
  (void)state;
  char *batch = NULL;
  size_t length = 0;
  FILE *out = open_memstream(&batch, &length);
  for (size_t i = 0; i < sources.gl_pathc; i++) {
    const char *source = scratch_read(sources.gl_pathv[i], NULL);
    const char *kernel = strstr(source, END_OF_PRELUDE);
    assert_non_null(kernel);
    if (i == 0) fwrite(source, 1, (size_t)(kernel - source), out);
    fprintf(out,
            "#line 1 \"%s\"\n#define pdrt_kernel kernel_%zu_\nnamespace space_%zu {\n%s}\n"
            "#undef pdrt_kernel\n",
            strrchr(sources.gl_pathv[i], '/') + 1, i, i, kernel);
  }
  fclose(out);
  gpu_image image = compile(batch);
  for (size_t i = 0; i < sources.gl_pathc; i++) {
    const char *name = scratch_text("kernel_%zu_", i);
    assert_non_null(memmem(image.bytes, image.size, name, strlen(name)));
  }
  print_message("%zu kernels\n", sources.gl_pathc);
  host.base.free(image.bytes);
  free(batch);
}

static void a_failure_quotes_the_compiler(void **state) {
  (void)state;
  gpu_image image;
  assert_fails(gpu_compiler_run(&host.base, &compiler, "int x = no_such_name;", &image),
               PDRT_DEVICE_ERROR, "no_such_name");
}

int main(int count, char **arguments) {
  if (count != 3 || chdir(arguments[2]) != 0 || glob("./*.cu", 0, NULL, &sources) != 0) {
    fputs("give an architecture, and a folder with kernel sources\n", stderr);
    return 2;
  }
  host = test_host_make();
  if (vendor_compiler_open(&host.base, arguments[1], &compiler) != PDRT_OK) {
    puts(pdrt_last_error());
    return SKIPPED;
  }
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_process_may_end_during_a_compilation),
                                     scratch_test(a_kernel_compiles_as_the_plugin_prints_it),
                                     scratch_test(every_kernel_compiles),
                                     scratch_test(a_failure_quotes_the_compiler)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
