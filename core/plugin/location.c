#include "plugin/location.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static pthread_once_t locate_once = PTHREAD_ONCE_INIT;
static pdrt_path installed_conf; /* empty where unknown */

pdrt_status pdrt_path_print(pdrt_path *out_path, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(out_path->text, sizeof out_path->text, format, arguments);
  va_end(arguments);
  if (length >= 0 && length < PATH_MAX) return PDRT_OK;
  return pdrt_fail(PDRT_LIMIT_EXCEEDED, "the path %.100s... is longer than %d bytes",
                   out_path->text, PATH_MAX - 1);
}

pdrt_status pdrt_path_beside(const char *file, const char *path, pdrt_path *out_path) {
  const char *slash = strrchr(file, '/');
  int folder_length = slash && path[0] != '/' ? (int)(slash + 1 - file) : 0;
  return pdrt_path_print(out_path, "%.*s%s", folder_length, file, path);
}

pdrt_status pdrt_path_absolute(const char *path, pdrt_path *out_path) {
  if (path[0] == '/') return pdrt_path_print(out_path, "%s", path);
  pdrt_path folder;
  if (!getcwd(folder.text, sizeof folder.text)) {
    return pdrt_fail(PDRT_IO_ERROR, "cannot find %s from the working directory: %s", path,
                     strerror(errno));
  }
  return pdrt_path_print(out_path, "%s/%s", folder.text, path);
}

/* The core is either a shared object or part of the program. Anyone can link a setuid program into
 * a folder of their own, so the place of such a program says nothing. */
static const char *core_file(void) {
  Dl_info symbol;
  struct link_map *object = NULL;
  if (dladdr1(&installed_conf, &symbol, (void **)&object, RTLD_DL_LINKMAP) && object->l_name[0]) {
    return object->l_name;
  }
  return getauxval(AT_SECURE) ? NULL : "/proc/self/exe";
}

static void locate(void) {
  const char *file = core_file();
  pdrt_path real;
  if (!file || !realpath(file, real.text) ||
      pdrt_path_beside(real.text, "pdrt/plugins.conf", &installed_conf) != PDRT_OK) {
    installed_conf.text[0] = '\0';
  }
}

/* The core may have been loaded by a relative path, which holds only until the host changes its
 * directory. */
__attribute__((constructor)) static void locate_at_load(void) {
  pthread_once(&locate_once, locate);
}

const char *pdrt_installed_conf(void) {
  pthread_once(&locate_once, locate);
  return installed_conf.text[0] ? installed_conf.text : NULL;
}
