#include "plugin/conf.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/host_memory.h"
#include "plugin/conf_file.h"
#include "plugin/location.h"

typedef struct merger {
  pdrt_conf *conf;
  const char *path; /* of the file being read */
  size_t file;
} merger;

pdrt_conf_section *pdrt_conf_find(const pdrt_conf *conf, const char *name) {
  for (size_t i = 0; i < conf->section_count; i++) {
    if (strcmp(conf->sections[i].name.text, name) == 0) return &conf->sections[i];
  }
  return NULL;
}

static pdrt_conf_key *find_key(const pdrt_conf_section *section, const char *name) {
  for (size_t i = 0; section && i < section->key_count; i++) {
    if (strcmp(section->keys[i].name, name) == 0) return &section->keys[i];
  }
  return NULL;
}

const char *pdrt_conf_value(const pdrt_conf_section *section, const char *key) {
  const pdrt_conf_key *found = find_key(section, key);
  return found ? found->value : NULL;
}

static pdrt_status add_section(pdrt_conf *conf, const char *text, pdrt_conf_section **out_section) {
  pdrt_backend_name name;
  PDRT_TRY(pdrt_parse_backend_name(text, &name));
  if (conf->section_count == PDRT_CONF_MAX_SECTIONS) {
    return pdrt_fail(PDRT_LIMIT_EXCEEDED, "more than %d backends", PDRT_CONF_MAX_SECTIONS);
  }
  PDRT_TRY(PDRT_RESERVE(conf->sections, conf->section_capacity, conf->section_count + 1));
  *out_section = &conf->sections[conf->section_count++];
  **out_section = (pdrt_conf_section){.name = name};
  return PDRT_OK;
}

static pdrt_status add_key(pdrt_conf_section *section, const char *name, pdrt_conf_key **out_key) {
  if (section->key_count == PDRT_CONF_MAX_KEYS) {
    return pdrt_fail(PDRT_LIMIT_EXCEEDED, "[%s] has more than %d keys", section->name.text,
                     PDRT_CONF_MAX_KEYS);
  }
  PDRT_TRY(PDRT_RESERVE(section->keys, section->key_capacity, section->key_count + 1));
  char *copy = pdrt_host_copy_text(name);
  if (!copy) return PDRT_OUT_OF_HOST_MEMORY;
  *out_key = &section->keys[section->key_count++];
  **out_key = (pdrt_conf_key){.name = copy};
  return PDRT_OK;
}

static pdrt_status set_key(pdrt_conf_section *section, const char *name, const char *value,
                           size_t file) {
  pdrt_conf_key *key = find_key(section, name);
  if (key && key->file == file && strcmp(key->value, value) != 0) {
    return pdrt_fail(PDRT_SYNTAX_ERROR, "[%s] already has %s = %.200s in this file",
                     section->name.text, name, key->value);
  }
  if (!key) PDRT_TRY(add_key(section, name, &key));
  pdrt_host_free(key->value);
  key->value = pdrt_host_copy_text(value);
  key->file = file;
  return key->value ? PDRT_OK : PDRT_OUT_OF_HOST_MEMORY;
}

static pdrt_status merge_key(void *user, const char *backend, const char *key, const char *value) {
  const merger *merge = user;
  pdrt_conf_section *section = pdrt_conf_find(merge->conf, backend);
  if (!section) PDRT_TRY(add_section(merge->conf, backend, &section));
  pdrt_path library;
  if (strcmp(key, "library") == 0) {
    if (!*value) return pdrt_fail(PDRT_SYNTAX_ERROR, "library needs a path");
    PDRT_TRY(pdrt_path_beside(merge->path, value, &library));
    value = library.text;
  } else if (strcmp(key, "priority") == 0) {
    int64_t priority;
    if (pdrt_parse_integer(value, INT32_MIN, INT32_MAX, &priority) != PDRT_OK) {
      return pdrt_fail(PDRT_SYNTAX_ERROR, "the priority %s", pdrt_last_error());
    }
    section->priority = (int32_t)priority;
  }
  return set_key(section, key, value, merge->file);
}

static pdrt_status merge_file(merger *merge, const char *path) {
  merge->path = path;
  merge->file++;
  return pdrt_conf_file_read(path, merge_key, merge);
}

static bool means_absent(int error) {
  return error == ENOENT || error == ENOTDIR;
}

/* Leaves out hidden files, which editors use for their locks. */
static bool is_drop_in(const struct dirent *entry) {
  const char *extension = strrchr(entry->d_name, '.');
  return entry->d_name[0] != '.' && extension && strcmp(extension, ".conf") == 0;
}

/* The names of a folder's drop-ins, in the order of their bytes. */
typedef struct drop_ins {
  char *names[PDRT_CONF_MAX_DROP_INS];
  size_t count;
} drop_ins;

static pdrt_status insert_drop_in(drop_ins *list, const char *name) {
  char *copy = pdrt_host_copy_text(name);
  if (!copy) return PDRT_OUT_OF_HOST_MEMORY;
  size_t place = list->count++;
  for (; place && strcmp(list->names[place - 1], copy) > 0; place--) {
    list->names[place] = list->names[place - 1];
  }
  list->names[place] = copy;
  return PDRT_OK;
}

static pdrt_status fail_listing(const char *folder) {
  return pdrt_fail(PDRT_IO_ERROR, "cannot list %s: %s", folder, strerror(errno));
}

static pdrt_status read_drop_ins(DIR *directory, const char *folder, drop_ins *list) {
  for (;;) {
    errno = 0;
    const struct dirent *entry = readdir(directory);
    if (!entry) return errno ? fail_listing(folder) : PDRT_OK;
    if (!is_drop_in(entry)) continue;
    if (list->count == PDRT_CONF_MAX_DROP_INS) {
      return pdrt_fail(PDRT_LIMIT_EXCEEDED, "%s has too many drop-ins: the limit is %d", folder,
                       PDRT_CONF_MAX_DROP_INS);
    }
    PDRT_TRY(insert_drop_in(list, entry->d_name));
  }
}

static pdrt_status merge_listed(merger *merge, const char *folder, const drop_ins *list) {
  for (size_t i = 0; i < list->count; i++) {
    pdrt_path path;
    PDRT_TRY(pdrt_path_print(&path, "%s/%s", folder, list->names[i]));
    PDRT_TRY(merge_file(merge, path.text));
  }
  return PDRT_OK;
}

static pdrt_status merge_drop_ins(merger *merge) {
  pdrt_path folder;
  PDRT_TRY(pdrt_path_print(&folder, "%s.d", merge->conf->path));
  DIR *directory = opendir(folder.text);
  if (!directory) return means_absent(errno) ? PDRT_OK : fail_listing(folder.text);
  drop_ins list = {0};
  pdrt_status status = read_drop_ins(directory, folder.text, &list);
  closedir(directory);
  if (status == PDRT_OK) status = merge_listed(merge, folder.text, &list);
  for (size_t i = 0; i < list.count; i++) pdrt_host_free(list.names[i]);
  return status;
}

static pdrt_status merge_all(pdrt_conf *conf, const char *path, bool may_be_absent) {
  pdrt_path absolute;
  PDRT_TRY(pdrt_path_absolute(path, &absolute));
  conf->path = pdrt_host_copy_text(absolute.text);
  if (!conf->path) return PDRT_OUT_OF_HOST_MEMORY;
  merger merge = {.conf = conf};
  bool skip = may_be_absent && access(conf->path, F_OK) != 0 && means_absent(errno);
  if (!skip) PDRT_TRY(merge_file(&merge, conf->path));
  return merge_drop_ins(&merge);
}

pdrt_status pdrt_conf_read(const char *path, pdrt_conf *out_conf) {
  pdrt_conf conf = {0};
  const char *chosen = path ? path : pdrt_installed_conf();
  pdrt_status status = chosen ? merge_all(&conf, chosen, !path) : PDRT_OK;
  if (status != PDRT_OK) {
    pdrt_conf_destroy(&conf);
    return path ? pdrt_fail(status, "PDRT_PLUGINS_CONF: %s", pdrt_last_error()) : status;
  }
  *out_conf = conf;
  return PDRT_OK;
}

void pdrt_conf_destroy(pdrt_conf *conf) {
  for (size_t i = 0; i < conf->section_count; i++) {
    pdrt_conf_section *section = &conf->sections[i];
    for (size_t k = 0; k < section->key_count; k++) {
      pdrt_host_free(section->keys[k].name);
      pdrt_host_free(section->keys[k].value);
    }
    pdrt_host_free(section->keys);
  }
  pdrt_host_free(conf->sections);
  pdrt_host_free(conf->path);
}
