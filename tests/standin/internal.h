/* What the stand-in's own files share. */
#ifndef PDRT_STANDIN_INTERNAL_H
#define PDRT_STANDIN_INTERNAL_H

#include "driver.h"
#include "machine.h"

/* Zeroed. A test that runs out of memory here is over. */
void *must_allocate(size_t bytes);
double seconds_now(void);
void note_compilation(void);
void add_waiters(long change);
void set_in_callback(bool inside);

/* Where the bytes behind a device's address are, or NULL unless all of them are in use. */
void *memory_behind(const void *address, size_t bytes);
bool is_device_address(const void *address);

/* Turns a word among a kernel's arguments into an address that works, if it is one of the device's.
 * Returns false for memory that is freed, or that a device cannot reach. */
bool translate_argument(uint64_t *word);
bool guards_are_intact(uint64_t argument);

/* Queued work. `run` returns false where a device would fault. It is skipped after a fault. */
typedef struct job {
  bool (*run)(struct job *work);
  void (*discard)(struct job *work); /* what to do before it is freed, or NULL */
} job;

/* Takes the job, even if it fails. */
int queue_job(void *stream, job *work);

/* One kernel, compiled for the host. */
typedef struct built_kernel {
  void *library;
  standin_entry *entry;
} built_kernel;

/* Builds once, into a folder of the build tree that all tests share. */
bool build_kernel(const char *source, const char *name, bool contract, bool optimise,
                  built_kernel *out_kernel);
void record_source(const char *source);

/* Runs a block's threads, last to first if `backward`. Returns false if some wait for ever. */
bool run_block(standin_entry *entry, const void *arguments, bool backward);

#endif
