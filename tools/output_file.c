#include "output_file.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static pdrt_status refuse(output_file *file) {
  pdrt_fail(PDRT_IO_ERROR, "cannot write %s: %s", file->path, strerror(errno));
  output_file_discard(file);
  return PDRT_IO_ERROR;
}

static mode_t default_mode(void) {
  mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

/* An earlier file keeps its mode, and a link to it stays a link. */
static bool open_temporary(output_file *file, const struct stat *earlier) {
  if (earlier && access(file->path, W_OK) != 0) return false;
  file->target = earlier ? realpath(file->path, NULL) : strdup(file->path);
  if (!file->target) return false;
  const char *slash = strrchr(file->target, '/');
  int folder_length = slash ? (int)(slash + 1 - file->target) : 0;
  char *name;
  if (asprintf(&name, "%.*s.pdrt-XXXXXX", folder_length, file->target) < 0) return false;
  int descriptor = mkstemp(name);
  if (descriptor < 0) {
    free(name);
    return false;
  }
  file->temporary = name;
  fchmod(descriptor, earlier ? earlier->st_mode & 0777 : default_mode());
  file->stream = fdopen(descriptor, "w");
  if (!file->stream) close(descriptor);
  return file->stream != NULL;
}

/* Such as /dev/stdout under a redirection: replacing that file would lose what else is printed. */
static int standard_descriptor_of(const struct stat *file) {
  for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
    struct stat open;
    if (fstat(descriptor, &open) != 0) continue;
    if (open.st_dev == file->st_dev && open.st_ino == file->st_ino) return descriptor;
  }
  return -1;
}

pdrt_status output_file_open(const char *path, output_file *out_file) {
  /* Passing the limit on file size must be an error to report, not the end of the process. */
  signal(SIGXFSZ, SIG_IGN);
  output_file file = {.path = path};
  struct stat earlier;
  bool exists = stat(path, &earlier) == 0;
  if (!exists && (errno != ENOENT || !*path)) return refuse(&file);
  int standard = exists ? standard_descriptor_of(&earlier) : -1;
  if (standard >= 0 || (exists && !S_ISREG(earlier.st_mode))) {
    file.stream = standard >= 0 ? fdopen(dup(standard), "w") : fopen(path, "w");
    if (!file.stream) return refuse(&file);
  } else if (!open_temporary(&file, exists ? &earlier : NULL)) {
    return refuse(&file);
  }
  *out_file = file;
  return PDRT_OK;
}

pdrt_status output_file_check(const char *path) {
  /* Closing a pipe would tell its reader that the output has ended. */
  struct stat earlier;
  if (stat(path, &earlier) == 0 && S_ISFIFO(earlier.st_mode)) return PDRT_OK;
  output_file file;
  PDRT_TRY(output_file_open(path, &file));
  output_file_discard(&file);
  return PDRT_OK;
}

pdrt_status output_file_flush(output_file *file) {
  if (fflush(file->stream) != 0 || ferror(file->stream)) return refuse(file);
  if (file->temporary && fsync(fileno(file->stream)) != 0) return refuse(file);
  return PDRT_OK;
}

pdrt_status output_file_commit(output_file *file) {
  PDRT_TRY(output_file_flush(file));
  FILE *stream = file->stream;
  file->stream = NULL;
  if (fclose(stream) != 0) return refuse(file);
  if (file->temporary && rename(file->temporary, file->target) != 0) return refuse(file);
  free(file->temporary);
  file->temporary = NULL;
  output_file_discard(file);
  return PDRT_OK;
}

void output_file_discard(output_file *file) {
  if (file->stream) fclose(file->stream);
  if (file->temporary) unlink(file->temporary);
  free(file->temporary);
  free(file->target);
  *file = (output_file){0};
}
