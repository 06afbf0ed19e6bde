#include "plugin/fake.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct pdrt_backend_device {
  const pdrt_backend_host *host;
};

static bool fails_at(const pdrt_backend_host *host, const char *step) {
  const char *failing = host->option(host, "fail");
  return failing && strcmp(failing, step) == 0;
}

static uint32_t number(const pdrt_backend_host *host, const char *key, uint32_t otherwise) {
  const char *text = host->option(host, key);
  return text ? (uint32_t)strtoul(text, NULL, 10) : otherwise;
}

static pdrt_status count(const pdrt_backend_host *host, uint32_t *out_count) {
  if (fails_at(host, "driver")) return host->fail(PDRT_NO_DRIVER, "the driver is too old");
  if (fails_at(host, "count")) return host->fail(PDRT_DEVICE_ERROR, "cannot count");
  *out_count = number(host, "devices", 1);
  return PDRT_OK;
}

static pdrt_status describe(const pdrt_backend_host *host, uint32_t index, pdrt_device_info *info) {
  if (fails_at(host, "describe")) return host->fail(PDRT_DEVICE_ERROR, "cannot describe");
  const char *name = host->option(host, "device_name");
  snprintf(info->name, sizeof info->name, "%s %u", name ? name : "Fake", index);
  strcpy(info->architecture, "none");
  info->memory_bytes = UINT64_C(6) << 30;
  info->alignment = number(host, "alignment", 64);
  return PDRT_OK;
}

static pdrt_status open_device(const pdrt_backend_host *host, uint32_t index,
                               pdrt_backend_device **out_device) {
  if (fails_at(host, "open")) return host->fail(PDRT_DEVICE_ERROR, "cannot open %u", index);
  *out_device = host->allocate(sizeof **out_device);
  if (!*out_device) return PDRT_OUT_OF_HOST_MEMORY;
  (*out_device)->host = host;
  host->log(host, PDRT_LOG_INFO, "fake: open");
  return PDRT_OK;
}

static void close_device(pdrt_backend_device *device) {
  device->host->log(device->host, PDRT_LOG_INFO, "fake: close");
  device->host->free(device);
}

pdrt_backend fake_table(void) {
  pdrt_backend table = {sizeof table,
                        PDRT_BACKEND_ABI_MAJOR,
                        PDRT_BACKEND_ABI_MINOR,
                        "fake",
                        count,
                        describe,
                        open_device,
                        close_device};
  /* The loader wants the other required entries to be set, and never calls them. */
  void (*never)(void) = abort;
  for (size_t offset = offsetof(pdrt_backend, allocate);
       offset < offsetof(pdrt_backend, kernel_compile); offset += sizeof never) {
    memcpy((char *)&table + offset, &never, sizeof never);
  }
  return table;
}
