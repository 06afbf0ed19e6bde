#include "device/kernel_cache.h"

#include <utlist.h>

#include "base/fork.h"
#include "base/hash_table.h"
#include "timeline/record.h"
#include "timeline/stream.h"

enum { MAX_IDLE_KERNELS = 256 };

typedef struct entry {
  pdrt_kernel kernel;
  size_t holders;
  struct entry *prev, *next; /* in `idle` or `leaving` */
  UT_hash_handle hh;
  size_t key_bytes;
  char key[]; /* the instructions, then the operands' types */
} entry;

struct pdrt_kernel_cache {
  pdrt_timeline *timeline;
  const pdrt_context *context;
  pdrt_fork_guard fork_guard;

  /* Guards the rest. It is taken before a track's mutex, and not held while compiling. */
  pthread_mutex_t mutex;
  entry *table;
  entry *idle; /* oldest first */
  size_t idle_count;
  entry *leaving;           /* out of the table, but perhaps still running */
  pdrt_record leaving_work; /* all that may be running them */
};

pdrt_status pdrt_kernel_cache_create(pdrt_timeline *timeline, const pdrt_context *context,
                                     pdrt_kernel_cache **out_cache) {
  pdrt_kernel_cache *cache = PDRT_NEW(pdrt_kernel_cache);
  if (!cache) return PDRT_OUT_OF_HOST_MEMORY;
  cache->timeline = timeline;
  cache->context = context;
  pdrt_fork_guard_init(&cache->fork_guard, &cache->mutex, PDRT_LOCK_CACHE, NULL);
  *out_cache = cache;
  return PDRT_OK;
}

static void free_entries(pdrt_kernel_cache *cache, entry *list) {
  const pdrt_context *context = cache->context;
  for (entry *next; list; list = next) {
    next = list->next;
    if (list->kernel.handle) context->table.kernel_release(context->handle, list->kernel.handle);
    pdrt_host_free(list);
  }
}

void pdrt_kernel_cache_destroy(pdrt_kernel_cache *cache) {
  if (!cache) return;
  HASH_CLEAR(hh, cache->table);
  free_entries(cache, cache->idle);
  free_entries(cache, cache->leaving);
  pdrt_record_clear(&cache->leaving_work);
  pdrt_fork_guard_destroy(&cache->fork_guard);
  pdrt_host_free(cache);
}

/* Gives the kernels that can be released, and sends the older half of the idle ones after them. */
static entry *evict(pdrt_kernel_cache *cache) {
  if (cache->idle_count <= MAX_IDLE_KERNELS || !pdrt_record_poll(&cache->leaving_work)) return NULL;
  entry *finished = cache->leaving;
  cache->leaving = NULL;
  if (pdrt_record_add_context(&cache->leaving_work, cache->timeline, cache->context) != PDRT_OK) {
    return finished;
  }
  for (; cache->table && cache->idle && cache->idle_count > MAX_IDLE_KERNELS / 2;
       cache->idle_count--) {
    entry *oldest = cache->idle;
    DL_DELETE(cache->idle, oldest);
    HASH_DELETE(hh, cache->table, oldest);
    LL_PREPEND(cache->leaving, oldest);
  }
  return finished;
}

/* Holds the entry with the candidate's key. Failing that, it adds a compiled candidate. */
static entry *hold(pdrt_kernel_cache *cache, entry *candidate) {
  entry *found;
  pthread_mutex_lock(&cache->mutex);
  HASH_FIND(hh, cache->table, candidate->key, candidate->key_bytes, found);
  if (found && !found->holders) {
    DL_DELETE(cache->idle, found);
    cache->idle_count--;
  } else if (!found && candidate->kernel.handle) {
    HASH_ADD(hh, cache->table, key, candidate->key_bytes, candidate);
    if (PDRT_HASH_ADDED(candidate)) found = candidate;
  }
  if (found) found->holders++;
  pthread_mutex_unlock(&cache->mutex);
  return found;
}

static pdrt_status compile(const pdrt_context *context, const pdrt_ir_kernel *code,
                           pdrt_kernel *kernel) {
  if (pdrt_ir_verify(code) != PDRT_OK) {
    return pdrt_fail(PDRT_INTERNAL_ERROR, "pdrt made a bad kernel: %s", pdrt_last_error());
  }
  return context->table.kernel_compile(context->handle, code, &kernel->handle);
}

static pdrt_status load_kernel(pdrt_kernel_cache *cache, pdrt_command *command) {
  if (!cache->context->table.kernel_compile) {
    return pdrt_fail_missing_group(cache->context, "kernels");
  }
  pdrt_kernel_command *kernel = &command->kernel;
  uint32_t operand_count = command->operand_count - kernel->has_offsets;
  size_t code_bytes = kernel->instruction_count * sizeof *kernel->instructions;
  entry *candidate = pdrt_host_allocate(sizeof *candidate + code_bytes + operand_count);
  if (!candidate) return PDRT_OUT_OF_HOST_MEMORY;
  candidate->key_bytes = code_bytes + operand_count;
  memcpy(candidate->key, kernel->instructions, code_bytes);
  uint8_t *types = (uint8_t *)candidate->key + code_bytes;
  for (uint32_t i = 0; i < operand_count; i++) types[i] = command->operands[i].type;

  pdrt_status status = PDRT_OK;
  entry *held = hold(cache, candidate);
  if (!held) {
    pdrt_ir_kernel code = {sizeof code,   kernel->instructions, types, kernel->instruction_count,
                           operand_count, kernel->scalar_count};
    status = compile(cache->context, &code, &candidate->kernel);
    if (status == PDRT_OK) held = hold(cache, candidate);
    if (status == PDRT_OK && !held) status = PDRT_OUT_OF_HOST_MEMORY;
  }
  if (held != candidate) free_entries(cache, candidate);
  if (held) kernel->compiled = &held->kernel;
  return status;
}

pdrt_status pdrt_kernel_cache_load(pdrt_kernel_cache *cache, pdrt_lowering *lowering) {
  for (size_t i = 0; i < lowering->command_count; i++) {
    pdrt_command *command = &lowering->commands[i];
    if (command->kind == PDRT_COMMAND_KERNEL) PDRT_TRY(load_kernel(cache, command));
    if (command->kind == PDRT_COMMAND_MATMUL && !cache->context->table.matmul) {
      return pdrt_fail_missing_group(cache->context, "matrix product");
    }
  }
  return PDRT_OK;
}

void pdrt_kernel_cache_unload(pdrt_kernel_cache *cache, pdrt_lowering *lowering) {
  pthread_mutex_lock(&cache->mutex);
  for (size_t i = 0; i < lowering->command_count; i++) {
    pdrt_command *command = &lowering->commands[i];
    if (command->kind != PDRT_COMMAND_KERNEL || !command->kernel.compiled) continue;
    entry *held = PDRT_CONTAINER_OF(command->kernel.compiled, entry, kernel);
    command->kernel.compiled = NULL;
    if (--held->holders) continue;
    DL_APPEND(cache->idle, held);
    cache->idle_count++;
  }
  entry *finished = evict(cache);
  pthread_mutex_unlock(&cache->mutex);
  free_entries(cache, finished);
}
