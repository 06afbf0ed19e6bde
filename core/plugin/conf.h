/* What plugins.conf and its drop-ins say, merged. Constant once read. */
#ifndef PDRT_PLUGIN_CONF_H
#define PDRT_PLUGIN_CONF_H

#include "base/parse.h"

enum { PDRT_CONF_MAX_DROP_INS = 256, PDRT_CONF_MAX_SECTIONS = 256, PDRT_CONF_MAX_KEYS = 256 };

typedef struct pdrt_conf_key {
  char *name;
  char *value;
  size_t file; /* the number of the file that set it last */
} pdrt_conf_key;

typedef struct pdrt_conf_section {
  pdrt_backend_name name;
  int32_t priority;
  pdrt_conf_key *keys; /* "library" is absolute */
  size_t key_count, key_capacity;
} pdrt_conf_section;

typedef struct pdrt_conf {
  char *path; /* absolute; NULL where there was nowhere to look */
  pdrt_conf_section *sections;
  size_t section_count, section_capacity;
} pdrt_conf;

/* Reads `path`, then the *.conf files of `path`.d in the order of their names; a later file's key
 * wins. NULL means the installed file, which alone may be missing. */
pdrt_status pdrt_conf_read(const char *path, pdrt_conf *out_conf);
void pdrt_conf_destroy(pdrt_conf *conf);

/* Each gives NULL for what is absent. `section` may be NULL. */
pdrt_conf_section *pdrt_conf_find(const pdrt_conf *conf, const char *name);
const char *pdrt_conf_value(const pdrt_conf_section *section, const char *key);

#endif
