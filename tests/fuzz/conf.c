/* plugins.conf. What follows the first form feed of an input is a drop-in. */
#include "plugin/conf.h"

#include <ctype.h>
#include <stdio.h>

#include "fuzz/fuzz.h"
#include "plugin/conf_file.h"
#include "support/scratch.h"

static const char *path, *drop_in_path, *copy_path;

static void check_name(const char *name, size_t most_bytes) {
  expect(*name && strlen(name) <= most_bytes);
  for (; *name; name++) expect(!isupper((unsigned char)*name));
}

static void check_section(const pdrt_conf *conf, const pdrt_conf_section *section) {
  check_name(section->name.text, PDRT_BACKEND_NAME_MAX);
  expect(pdrt_conf_find(conf, section->name.text) == section);
  expect(section->key_count && section->key_count <= PDRT_CONF_MAX_KEYS);
  for (size_t i = 0; i < section->key_count; i++) {
    const pdrt_conf_key *key = &section->keys[i];
    check_name(key->name, PDRT_CONF_MAX_KEY_BYTES);
    expect(pdrt_conf_value(section, key->name) == key->value && !strpbrk(key->value, "\r\n"));
  }
  const char *library = pdrt_conf_value(section, "library");
  const char *priority = pdrt_conf_value(section, "priority");
  expect(!library || library[0] == '/');
  expect(section->priority == (priority ? strtol(priority, NULL, 10) : 0));
}

/* Writes it as another editor would. Returns false for what has no plain spelling. */
static bool write_copy(const pdrt_conf *conf) {
  FILE *file = fopen(copy_path, "w");
  expect(file);
  bool is_plain = true;
  fputs("\xef\xbb\xbf# a copy\r\n", file);
  for (const pdrt_conf_section *section = conf->sections;
       conf->section_count && section < conf->sections + conf->section_count; section++) {
    fprintf(file, "\r\n[ %s ] ; a backend\r\n", section->name.text);
    for (size_t i = 0; i < section->key_count; i++) {
      const char *key = section->keys[i].name, *value = section->keys[i].value;
      char quote = strchr(value, '"') ? '\'' : '"';
      is_plain &= !strchr(value, quote) && !strpbrk(key, "\"'");
      fprintf(file, "\t%s = %c%s%c # a key\r\n", key, quote, value, quote);
    }
  }
  expect(fclose(file) == 0);
  return is_plain;
}

static void check_copy(const pdrt_conf *conf) {
  pdrt_conf copy;
  assert_ok(pdrt_conf_read(copy_path, &copy));
  expect(copy.section_count == conf->section_count);
  for (size_t i = 0; i < conf->section_count; i++) {
    const pdrt_conf_section *a = &conf->sections[i], *b = &copy.sections[i];
    expect(strcmp(a->name.text, b->name.text) == 0 && a->key_count == b->key_count);
    for (size_t k = 0; k < a->key_count; k++) {
      assert_string_equal(a->keys[k].name, b->keys[k].name);
      assert_string_equal(a->keys[k].value, b->keys[k].value);
    }
  }
  pdrt_conf_destroy(&copy);
}

void fuzz_one(char *text, size_t size) {
  if (!path) {
    path = scratch_path("plugins.conf");
    drop_in_path = scratch_path("plugins.conf.d/more.conf");
    copy_path = scratch_path("copy.conf");
  }
  const char *feed = memchr(text, '\f', size);
  size_t own = feed ? (size_t)(feed - text) : size, skipped = feed ? own + 1 : size;
  fuzz_write(path, text, own);
  fuzz_write(drop_in_path, text + skipped, size - skipped);

  pdrt_conf conf;
  pdrt_status status = pdrt_conf_read(path, &conf);
  if (status != PDRT_OK) {
    bool is_text = strlen(text) == size;
    expect_refusal(status, is_text ? ".conf:" : ".conf");
    return;
  }
  expect(conf.section_count <= PDRT_CONF_MAX_SECTIONS);
  for (size_t i = 0; i < conf.section_count; i++) check_section(&conf, &conf.sections[i]);
  if (write_copy(&conf)) check_copy(&conf);
  pdrt_conf_destroy(&conf);
}
