/* Compiles a kernel's source as C, with the host's compiler, into a library of its own. */
#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "internal.h"

#define LINKAGE "extern \"C\""
#define BOUNDS "__launch_bounds__("

static unsigned long long hash(const char *text) {
  return XXH3_64bits(text, strlen(text));
}

static bool write_file(const char *path, const char *text) {
  FILE *file = fopen(path, "we");
  if (!file) return false;
  bool written = fputs(text, file) >= 0;
  return fclose(file) == 0 && written;
}

void record_source(const char *source) {
  const char *folder = getenv("PDRT_STANDIN_SOURCES");
  if (!folder) return;
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%016llx.cu", folder, hash(source));
  mkdir(folder, 0777);
  if (access(path, F_OK) != 0) write_file(path, source);
}

/* Prints `format` for each parameter, given as the text after the kernel's opening parenthesis. In
 * the format, @ stands for the declaration, and each ? for the name. */
static void print_parameters(FILE *out, const char *list, const char *format, const char *between) {
  for (const char *start = list; start[-1] != ')';) {
    const char *end = start + strcspn(start, ",)"), *name = end;
    while (name > start && (isalnum((unsigned char)name[-1]) || name[-1] == '_')) name--;
    if (start != list) fputs(between, out);
    for (const char *letter = format; *letter; letter++) {
      const char *from = *letter == '@' ? start : *letter == '?' ? name : NULL;
      fwrite(from ? from : letter, 1, from ? (size_t)(end - from) : 1, out);
    }
    start = end + 1;
  }
}

/* Prints the standin_entry of the kernel whose heading and parameters begin at these places. */
static void print_entry(FILE *out, const char *name, const char *heading, const char *list) {
  const char *bounds = strstr(heading, BOUNDS);
  bounds = bounds && bounds < list ? bounds + strlen(BOUNDS) : "1024)";
  fputs("\ntypedef struct {", out);
  print_parameters(out, list, "@;", "");
  fputs("} standin_arguments;\nstatic const standin_parameter standin_parameters[] = {", out);
  print_parameters(out, list,
                   "{__builtin_offsetof(standin_arguments, ?), sizeof((standin_arguments *)0)->?}",
                   ",");
  fprintf(out, "};\nstatic void standin_run(const void *given) { %s(", name);
  print_parameters(out, list, "((const standin_arguments *)given)->?", ",");
  fprintf(out,
          "); }\nstandin_entry standin_kernel = {&machine, standin_run, standin_parameters,"
          " sizeof standin_parameters / sizeof *standin_parameters, %.*s};\n",
          (int)strcspn(bounds, ",)"), bounds);
}

/* The source as C, or NULL if it has no such kernel. */
static char *translate(const char *source, const char *name) {
  char call[256];
  snprintf(call, sizeof call, " %s(", name);
  const char *heading = strstr(source, LINKAGE " __global__");
  const char *list = heading ? strstr(heading, call) : NULL;
  if (!list) return NULL;
  char *text = NULL;
  size_t length = 0;
  FILE *out = open_memstream(&text, &length);
  fprintf(out, "#include \"%s\" /* %s */\n%.*s%s", STANDIN_DIALECT, STANDIN_DIALECT_HASH,
          (int)(heading - source), source, heading + strlen(LINKAGE));
  print_entry(out, name, heading, list + strlen(call));
  fclose(out);
  return text;
}

static const char *processor_option(void) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("fma")) return "-mfma";
#endif
  return "-w";
}

/* The quick build traps on what a GPU faults on, and on what its compiler may assume away. */
static bool run_compiler(const char *input, const char *output, bool contract, bool optimise) {
  const char *checks = "-fsanitize=alignment,bounds,shift-exponent,float-cast-overflow";
  const char *command[] = {STANDIN_COMPILER,
                           optimise ? "-O2" : "-O0",
                           optimise ? "-fpeel-loops" : checks,
                           contract ? "-ffp-contract=fast" : "-ffp-contract=off",
                           processor_option(),
                           "-fsanitize-undefined-trap-on-error",
                           "-fno-math-errno",
                           "-fno-strict-aliasing",
                           "-fno-stack-protector",
                           "-fcf-protection=none",
                           "-fno-asynchronous-unwind-tables",
                           "-std=gnu11",
                           "-w",
                           "-pipe",
                           "-fPIC",
                           "-shared",
                           "-nostdlib",
                           input,
                           "-o",
                           output,
                           "-lm",
                           NULL};
  const char *environment[] = {"PATH=" STANDIN_PATH, NULL};
  pid_t child;
  int status = -1;
  if (posix_spawn(&child, command[0], NULL, NULL, (char **)command, (char **)environment)) {
    return false;
  }
  return TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0;
}

static bool compile(const char *text, const char *library, bool contract, bool optimise) {
  char input[PATH_MAX + 32], output[PATH_MAX + 32];
  snprintf(input, sizeof input, "%s.%d.c", library, gettid());
  snprintf(output, sizeof output, "%s.%d", library, gettid());
  mkdir(STANDIN_KERNEL_DIR, 0777);
  return write_file(input, text) && run_compiler(input, output, contract, optimise) &&
         rename(output, library) == 0 && unlink(input) == 0;
}

static void name_library(char path[PATH_MAX], const char *text, bool contract, bool optimised) {
  snprintf(path, PATH_MAX, "%s/%016llx%s%s%s.so", STANDIN_KERNEL_DIR, hash(text),
           processor_option(), contract ? "-contracted" : "", optimised ? "-optimised" : "");
}

bool build_kernel(const char *source, const char *name, bool contract, bool optimise,
                  built_kernel *out_kernel) {
  char *text = translate(source, name);
  if (!text) return false;
  char path[PATH_MAX];
  name_library(path, text, contract, optimise);
  bool exists = access(path, F_OK) == 0 || compile(text, path, contract, optimise);
  free(text);
  void *library = exists ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
  if (!library) return standin_misuse(0, "%s: %s", path, exists ? dlerror() : "did not compile");
  *out_kernel = (built_kernel){library, dlsym(library, "standin_kernel")};
  return true;
}
