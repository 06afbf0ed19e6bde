/* A file that is written whole or not at all: the text goes to a temporary file beside it, which
 * takes its place on commit. A device or a pipe is written directly. */
#ifndef PDRT_TOOLS_OUTPUT_FILE_H
#define PDRT_TOOLS_OUTPUT_FILE_H

#include <pdrt/status.h>
#include <stdio.h>

typedef struct output_file {
  FILE *stream; /* writes to it need no checks */
  const char *path;
  char *target, *temporary;
} output_file;

/* Fails as output_file_open would, leaving nothing behind. Call it before long work. */
pdrt_status output_file_check(const char *path);

/* `path` must outlive the file. */
pdrt_status output_file_open(const char *path, output_file *out_file);

/* Reports any failure to write so far. Flush each of several files before committing any. */
pdrt_status output_file_flush(output_file *file);

/* Flushes and closes the file, and puts it in place unless that fails. */
pdrt_status output_file_commit(output_file *file);

/* Does nothing to a file that is zeroed or already committed. */
void output_file_discard(output_file *file);

#endif
