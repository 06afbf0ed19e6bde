#ifndef PDRT_CPU_SMALL_FILE_H
#define PDRT_CPU_SMALL_FILE_H

#include <fcntl.h>
#include <unistd.h>

/* For the files of /proc and /sys. One that cannot be read is empty. It allocates nothing. */
static inline void pdrt_cpu_read_small_file(const char *path, char *text, size_t capacity) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  ssize_t length = file < 0 ? 0 : read(file, text, capacity - 1);
  if (file >= 0) close(file);
  text[length > 0 ? length : 0] = '\0';
}

#endif
