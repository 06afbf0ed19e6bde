/* Programs, modules and launches. An image is the source under a line that records the options. */
#include <dlfcn.h>
#include <fenv.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

#define ARCHITECTURE_OPTION "--gpu-architecture="

/* A kernel is first built quickly, and built again for speed once it has run this long. */
#define SECONDS_BEFORE_OPTIMISING 0.1

enum { MAX_ARGUMENT_BYTES = 4096 };

typedef struct source_program {
  char *source, *image;
} source_program;

int standin_program_create(void *out_program, const char *source) {
  source_program *program = must_allocate(sizeof *program);
  program->source = strdup(source);
  *(void **)out_program = program;
  return 0;
}

int standin_program_compile(void *handle, int count, const char *const *options,
                            const char *no_contraction) {
  source_program *program = handle;
  const char *architecture = "";
  bool contract = true;
  for (int i = 0; i < count; i++) {
    if (strcmp(options[i], no_contraction) == 0) contract = false;
    if (strstr(options[i], ARCHITECTURE_OPTION)) architecture = strchr(options[i], '=') + 1;
  }
  note_compilation();
  return !*architecture ||
         asprintf(&program->image, "%s %d\n%s", architecture, contract, program->source) < 0;
}

const char *standin_program_image(void *program) {
  return ((source_program *)program)->image;
}

void standin_program_destroy(void *program_address) {
  source_program *program = *(void **)program_address;
  free(program->source);
  free(program->image);
  free(program);
}

/* It has one kernel, so it serves as the function's handle too. */
typedef struct loaded_module {
  atomic_long references;
  atomic_bool unloaded;
  int device;
  bool contract;
  char *source, *name;
  built_kernel quick; /* fixed once the function has been asked for */
  built_kernel fast;  /* this and what follows are guarded by `running` */
  double seconds_run;
} loaded_module;

static pthread_mutex_t running = PTHREAD_MUTEX_INITIALIZER; /* one kernel runs at a time */

int standin_module_load(void *out_module, const void *image, const char *architecture) {
  STANDIN_TRY(standin_check_making());
  const char *text = image;
  size_t length = strlen(architecture);
  if (strncmp(text, architecture, length) != 0 || text[length] != ' ') {
    return standin_misuse(STANDIN_INVALID_IMAGE, "an image that is not for %s", architecture);
  }
  loaded_module *module = must_allocate(sizeof *module);
  module->references = 1;
  module->device = standin_bound_device();
  module->contract = text[length + 1] == '1';
  module->source = strdup(strchr(text, '\n') + 1);
  record_source(module->source);
  standin_add_objects(1);
  *(void **)out_module = module;
  return STANDIN_OK;
}

static void release_module(loaded_module *module) {
  if (--module->references) return;
  if (module->quick.library) dlclose(module->quick.library);
  if (module->fast.library) dlclose(module->fast.library);
  free(module->source);
  free(module->name);
  free(module);
}

int standin_module_unload(void *handle) {
  STANDIN_TRY(standin_check_bound());
  loaded_module *module = handle;
  module->unloaded = true;
  release_module(module);
  standin_add_objects(-1);
  return standin_check_well();
}

int standin_module_function(void *out_function, void *handle, const char *name) {
  STANDIN_TRY(standin_check_making());
  loaded_module *module = handle;
  if (module->name) return standin_misuse(STANDIN_NOT_SUPPORTED, "a module's second function");
  module->name = strdup(name);
  /* Only an optimised build contracts, as the vendors' compilers do unless they are told not to. */
  if (!build_kernel(module->source, name, module->contract, module->contract, &module->quick)) {
    return standin_misuse(STANDIN_INVALID_IMAGE, "no kernel named %s", name);
  }
  *(void **)out_function = module;
  return STANDIN_OK;
}

typedef struct launch_job {
  job base;
  loaded_module *module;
  standin_position grid;
  unsigned threads;
  size_t word_count;
  uint64_t words[];
} launch_job;

static standin_entry *choose_build(loaded_module *module, double seconds) {
  module->seconds_run += seconds;
  if (!module->fast.entry && module->seconds_run > SECONDS_BEFORE_OPTIMISING &&
      !build_kernel(module->source, module->name, module->contract, true, &module->fast)) {
    abort();
  }
  return module->fast.entry ? module->fast.entry : module->quick.entry;
}

/* Launches take turns to run their blocks forward and backward, and blocks their threads. */
static bool run_grid(const launch_job *launch, const uint64_t *arguments) {
  static unsigned launches;
  bool backward = launches++ % 2;
  uint64_t blocks = (uint64_t)launch->grid.x * launch->grid.y;
  double seconds = 0;
  for (uint64_t turn = 0; turn < blocks; turn++) {
    uint64_t block = backward ? blocks - 1 - turn : turn;
    standin_entry *entry = choose_build(launch->module, seconds);
    *entry->machine = (standin_machine){.block = {block % launch->grid.x, block / launch->grid.x},
                                        .block_size = {launch->threads, 1, 1},
                                        .grid_size = launch->grid};
    double start = seconds_now();
    if (!run_block(entry, arguments, (turn + backward) % 2)) {
      return standin_misuse(0, "a barrier that not all of its threads reach");
    }
    seconds = seconds_now() - start;
  }
  launch->module->seconds_run += seconds;
  return true;
}

static bool run_launch(job *work) {
  const launch_job *launch = (launch_job *)work;
  if (launch->module->unloaded) return standin_misuse(0, "a kernel was unloaded before it ran");
  uint64_t arguments[MAX_ARGUMENT_BYTES / sizeof(uint64_t)];
  for (size_t i = 0; i < launch->word_count; i++) {
    arguments[i] = launch->words[i];
    if (!translate_argument(&arguments[i])) {
      return standin_misuse(0, "a kernel was given freed or pageable memory, in word %zu", i);
    }
  }
  /* A device knows nothing of the floating-point mode of the thread that waits for it. */
  fenv_t mode;
  fegetenv(&mode);
  fesetenv(FE_DFL_ENV);
  pthread_mutex_lock(&running);
  bool well = run_grid(launch, arguments);
  pthread_mutex_unlock(&running);
  fesetenv(&mode);
  for (size_t i = 0; well && i < launch->word_count; i++) {
    well = guards_are_intact(launch->words[i]);
  }
  return well;
}

static void discard_launch(job *work) {
  release_module(((launch_job *)work)->module);
}

/* The limits of both vendors. Only one dimension of threads and two of blocks are modelled. */
static bool is_valid_shape(const standin_launch *launch, const standin_entry *entry) {
  const unsigned *grid = launch->grid, *block = launch->block;
  return block[0] >= 1 && block[0] <= entry->most_threads && block[1] == 1 && block[2] == 1 &&
         grid[0] >= 1 && (uint64_t)grid[0] * block[0] <= UINT32_MAX && grid[1] >= 1 &&
         grid[1] <= 65535 && grid[2] == 1;
}

int standin_launch_kernel(void *function, void *stream, const standin_launch *launch) {
  STANDIN_TRY(standin_check_well());
  loaded_module *module = function;
  const standin_entry *entry = module->quick.entry;
  standin_parameter last = entry->parameters[entry->parameter_count - 1];
  size_t bytes = last.offset + last.bytes;
  if (module->device != standin_bound_device()) {
    return standin_misuse(STANDIN_INVALID_HANDLE, "a launch of another device's kernel");
  }
  if (!is_valid_shape(launch, entry) || bytes > MAX_ARGUMENT_BYTES ||
      (!launch->arguments && launch->buffer_bytes != bytes)) {
    return standin_misuse(STANDIN_INVALID_VALUE,
                          "a launch of %u by %u blocks of %u, with %zu bytes", launch->grid[0],
                          launch->grid[1], launch->block[0], launch->buffer_bytes);
  }
  size_t word_count = (bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
  launch_job *queued = must_allocate(sizeof *queued + word_count * sizeof(uint64_t));
  *queued = (launch_job){{run_launch, discard_launch},
                         module,
                         {launch->grid[0], launch->grid[1], 1},
                         launch->block[0],
                         word_count};
  for (unsigned i = 0; i < entry->parameter_count; i++) {
    standin_parameter parameter = entry->parameters[i];
    const void *value =
        launch->arguments ? launch->arguments[i] : (const char *)launch->buffer + parameter.offset;
    memcpy((char *)queued->words + parameter.offset, value, parameter.bytes);
  }
  module->references++;
  return queue_job(stream, &queued->base);
}
