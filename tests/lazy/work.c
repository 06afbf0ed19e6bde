/* Copies, launches and products: checked and translated when queued, and run by the CPU backend. */
#include <string.h>

#include "lazy.h"

#define LARGEST_LAUNCH_BYTES                                            \
  (sizeof(lazy_work) + PDRT_IR_MAX_OPERANDS * sizeof(pdrt_ir_operand) + \
   PDRT_IR_MAX_SCALARS * sizeof(uint64_t))

static bool overlap(const void *a, size_t a_bytes, const void *b, size_t b_bytes) {
  return (uintptr_t)a < (uintptr_t)b + b_bytes && (uintptr_t)b < (uintptr_t)a + a_bytes;
}

pdrt_status lazy_copy(pdrt_backend_device *device, pdrt_backend_stream *stream,
                      pdrt_copy_direction direction, void *target, const void *source,
                      size_t bytes) {
  bool within = direction == PDRT_COPY_DEVICE_TO_DEVICE;
  bool to_device = within || direction == PDRT_COPY_HOST_TO_DEVICE;
  bool from_device = within || direction == PDRT_COPY_DEVICE_TO_HOST;
  if (bytes == 0 || overlap(target, bytes, source, bytes)) {
    return lazy_breach(device, "a copy is empty, or its sides overlap");
  }
  target = lazy_translate(device, to_device ? PDRT_MEMORY_DEVICE : PDRT_MEMORY_HOST, target, bytes);
  source =
      lazy_translate(device, from_device ? PDRT_MEMORY_DEVICE : PDRT_MEMORY_HOST, source, bytes);
  if (!target || !source) {
    return lazy_breach(device, "a side of a copy is not in the memory that its direction names");
  }
  lazy_work work = {.kind = LAZY_WORK_COPY, .copy = {target, source, bytes}};
  PDRT_TRY(lazy_stream_push(device, stream, &work, sizeof work));
  lazy_totals.copied_bytes[direction] += bytes;
  return PDRT_OK;
}

pdrt_status lazy_kernel_compile(pdrt_backend_device *device, const pdrt_ir_kernel *code,
                                pdrt_backend_kernel **out_kernel) {
  pdrt_backend_kernel *kernel = device->host->allocate(sizeof *kernel);
  if (!kernel) return PDRT_OUT_OF_HOST_MEMORY;
  *kernel = (pdrt_backend_kernel){device, NULL, code->operand_count, code->scalar_count};
  pdrt_status status = device->cpu->kernel_compile(device->cpu_device, code, &kernel->compiled);
  if (status != PDRT_OK) {
    device->host->free(kernel);
    return status;
  }
  device->objects++;
  lazy_totals.live.kernels++;
  *out_kernel = kernel;
  return PDRT_OK;
}

void lazy_kernel_release(pdrt_backend_device *device, pdrt_backend_kernel *kernel) {
  if (lazy_streams_use(kernel, 1)) {
    lazy_breach(device, "a kernel was released while a launch of it is queued");
  }
  device->cpu->kernel_release(device->cpu_device, kernel->compiled);
  device->objects--;
  lazy_totals.live.kernels--;
  device->host->free(kernel);
}

/* Translates an address that may be NULL, and clears `*valid` if it is in other memory. */
static void *translate(const pdrt_backend_device *device, pdrt_memory_kind kind,
                       const void *address, size_t bytes, bool *valid) {
  if (!address) return NULL;
  void *translated = lazy_translate(device, kind, address, bytes);
  if (!translated) *valid = false;
  return translated;
}

pdrt_status lazy_kernel_launch(pdrt_backend_device *device, pdrt_backend_stream *stream,
                               pdrt_backend_kernel *kernel, const pdrt_ir_launch *launch) {
  if (kernel->device != device || launch->rows == 0 || launch->columns == 0) {
    return lazy_breach(device, "a launch is empty, or its kernel is of another device");
  }
  union {
    lazy_work work;
    char bytes[LARGEST_LAUNCH_BYTES];
  } storage = {.work = {.kind = LAZY_WORK_LAUNCH, .launch = {kernel, *launch}}};
  lazy_work *work = &storage.work;

  bool valid = true;
  for (uint32_t i = 0; i < kernel->operand_count; i++) {
    work->operands[i] = launch->operands[i];
    work->operands[i].address =
        translate(device, PDRT_MEMORY_DEVICE, launch->operands[i].address, 1, &valid);
  }
  work->launch.arguments.segment_offsets =
      translate(device, PDRT_MEMORY_DEVICE, launch->segment_offsets,
                (launch->segment_count + 1) * sizeof(int64_t), &valid);
  translate(device, PDRT_MEMORY_PINNED, launch->fault, sizeof *launch->fault, &valid);
  if (!valid) {
    return lazy_breach(device, "an operand is not in device memory, or a fault word not in pinned");
  }

  size_t bytes = sizeof *work + kernel->operand_count * sizeof(pdrt_ir_operand);
  size_t scalar_bytes = kernel->scalar_count * sizeof(uint64_t);
  if (scalar_bytes) memcpy(storage.bytes + bytes, launch->scalars, scalar_bytes);
  return lazy_stream_push(device, stream, work, bytes + scalar_bytes);
}

static size_t matrix_bytes(const pdrt_backend_matmul *product, const pdrt_backend_matrix *matrix,
                           uint64_t rows, uint64_t columns) {
  if (rows == 0 || columns == 0) return 0;
  uint64_t lines = matrix->transposed ? columns : rows;
  uint64_t length = matrix->transposed ? rows : columns;
  return ((product->batch - 1) * matrix->batch_stride + (lines - 1) * matrix->row_stride + length) *
         pdrt_type_size(product->type);
}

static bool translate_matrix(const pdrt_backend_device *device, const pdrt_backend_matmul *product,
                             pdrt_backend_matrix *matrix, uint64_t rows, uint64_t columns) {
  size_t bytes = matrix_bytes(product, matrix, rows, columns);
  matrix->address =
      bytes ? lazy_translate(device, PDRT_MEMORY_DEVICE, matrix->address, bytes) : NULL;
  return matrix->address || !bytes;
}

pdrt_status lazy_matmul(pdrt_backend_device *device, pdrt_backend_stream *stream,
                        const pdrt_backend_matmul *product) {
  if (!product->batch || !product->m || !product->n || product->c.transposed) {
    return lazy_breach(device, "a product's result is empty or transposed");
  }
  lazy_work work = {.kind = LAZY_WORK_MATMUL, .product = *product};
  if (!translate_matrix(device, product, &work.product.a, product->m, product->k) ||
      !translate_matrix(device, product, &work.product.b, product->k, product->n) ||
      !translate_matrix(device, product, &work.product.c, product->m, product->n)) {
    return lazy_breach(device, "a matrix is not wholly in device memory");
  }
  return lazy_stream_push(device, stream, &work, sizeof work);
}

static pdrt_status run_launch(pdrt_backend_device *device, const lazy_work *work) {
  const pdrt_backend_kernel *kernel = work->launch.kernel;
  pdrt_ir_launch launch = work->launch.arguments;
  launch.operands = work->operands;
  launch.scalars = (const uint64_t *)(work->operands + kernel->operand_count);
  return device->cpu->kernel_launch(device->cpu_device, device->cpu_stream, kernel->compiled,
                                    &launch);
}

void lazy_work_run(pdrt_backend_device *device, const lazy_work *work) {
  pdrt_status status = PDRT_OK;
  if (work->kind == LAZY_WORK_COPY) {
    memcpy(work->copy.target, work->copy.source, work->copy.bytes);
  } else if (work->kind == LAZY_WORK_LAUNCH) {
    status = run_launch(device, work);
  } else {
    status = device->cpu->matmul(device->cpu_device, device->cpu_stream, &work->product);
  }
  if (status != PDRT_OK) lazy_device_break(device, "the CPU backend failed to run queued work");
}

static bool launch_uses(const lazy_work *work, const void *start, size_t bytes) {
  for (uint32_t i = 0; i < work->launch.kernel->operand_count; i++) {
    if (overlap(work->operands[i].address, 1, start, bytes)) return true;
  }
  return work->launch.kernel == start || overlap(work->launch.arguments.fault, 1, start, bytes) ||
         overlap(work->launch.arguments.segment_offsets, 1, start, bytes);
}

bool lazy_work_uses(const lazy_work *work, const void *start, size_t bytes) {
  const pdrt_backend_matmul *product = &work->product;
  switch (work->kind) {
    case LAZY_WORK_COPY:
      return overlap(work->copy.target, work->copy.bytes, start, bytes) ||
             overlap(work->copy.source, work->copy.bytes, start, bytes);
    case LAZY_WORK_LAUNCH:
      return launch_uses(work, start, bytes);
    case LAZY_WORK_MATMUL:
      return overlap(product->a.address, 1, start, bytes) ||
             overlap(product->b.address, 1, start, bytes) ||
             overlap(product->c.address, 1, start, bytes);
    default:
      return false;
  }
}
