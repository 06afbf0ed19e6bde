#include "gpu/variants.h"

#include "gpu/device.h"
#include "gpu/disk_cache.h"

struct gpu_variant {
  gpu_variant *older;
  uint32_t key;
  void *module, *function;
};

pdrt_status gpu_prepare_compiler(pdrt_backend_device *device) {
  PDRT_TRY(gpu_check_usable(device));
  pdrt_status status = PDRT_OK;
  pthread_mutex_lock(&device->lock);
  if (!device->compiler_is_open) {
    status = vendor_compiler_open(device->host, device->info.architecture, &device->compiler);
    device->compiler_is_open = status == PDRT_OK;
  }
  pthread_mutex_unlock(&device->lock);
  return status;
}

/* Frees the image. */
static pdrt_status load_image(pdrt_backend_device *device, gpu_image image, gpu_variant *variant) {
  vendor_binding binding;
  pdrt_status status = gpu_enter(device, &binding);
  if (status == PDRT_OK) {
    vendor_result result = vendor_module_load(image.bytes, &variant->module);
    if (!result) {
      result = vendor_module_function(variant->module, "pdrt_kernel", &variant->function);
      if (result) vendor_module_unload(variant->module);
    }
    status = gpu_leave(device, &binding, result, "load a kernel");
  }
  device->host->free(image.bytes);
  return status;
}

static pdrt_status load_source(pdrt_backend_device *device, const char *source,
                               gpu_variant *variant) {
  PDRT_TRY(gpu_prepare_compiler(device));
  const pdrt_backend_host *host = device->host;
  gpu_cache_key key = gpu_cache_key_of(&device->compiler, source);
  gpu_image image;
  if (!gpu_cache_read(host, key, &image)) {
    host->log(host, PDRT_LOG_DEBUG, "compiling a kernel for %s", device->info.architecture);
    PDRT_TRY(gpu_compiler_run(host, &device->compiler, source, &image));
    gpu_cache_write(host, key, &image);
  }
  return load_image(device, image, variant);
}

/* Threads that race for one key each add a variant, and all of them are released at the end. */
static void publish(gpu_variants *variants, gpu_variant *variant) {
  variant->older = variants->newest;
  while (!atomic_compare_exchange_weak(&variants->newest, &variant->older, variant)) continue;
}

pdrt_status gpu_variants_find(pdrt_backend_device *device, gpu_variants *variants, uint32_t key,
                              gpu_variant_printer print, const void *subject, void **out_function) {
  gpu_variant *variant = variants->newest;
  while (variant && variant->key != key) variant = variant->older;
  if (!variant) {
    variant = device->host->allocate(sizeof *variant);
    if (!variant) return PDRT_OUT_OF_HOST_MEMORY;
    variant->key = key;
    gpu_text text = {device->host};
    gpu_print(&text, "%s", gpu_prelude_source);
    print(&text, subject, key);
    pdrt_status status =
        text.failed ? PDRT_OUT_OF_HOST_MEMORY : load_source(device, text.characters, variant);
    gpu_text_free(&text);
    if (status != PDRT_OK) {
      device->host->free(variant);
      return status;
    }
    publish(variants, variant);
  }
  *out_function = variant->function;
  return PDRT_OK;
}

static void destroy_variant(pdrt_backend_device *device, gpu_variant *variant) {
  vendor_binding binding;
  if (gpu_enter_to_release(device, &binding)) {
    gpu_leave_released(device, &binding, vendor_module_unload(variant->module), "unload a kernel");
  }
  device->host->free(variant);
}

void gpu_variants_release(pdrt_backend_device *device, gpu_variants *variants) {
  for (gpu_variant *variant = variants->newest, *older; variant; variant = older) {
    older = variant->older;
    destroy_variant(device, variant);
  }
}
