#include "counter.h"

#include <inttypes.h>
#include <string.h>

#include "reference/writer.h"

enum { CELLS = 200 };

pdrt_ir_kernel counter_code(check_probe *probe) {
  kernel_writer *writer = probe_allocate(probe, PDRT_MEMORY_HOST, sizeof *writer);
  uint16_t cells = writer_operand(writer, PDRT_I64);
  writer_value before = writer_load(writer, cells, PDRT_IR_PER_ELEMENT);
  writer_value after = writer_binary(writer, PDRT_IR_ADD, before, writer_scalar(writer, PDRT_I64));
  writer_store(writer, cells, PDRT_IR_PER_ELEMENT, after);
  return writer_kernel(writer);
}

pdrt_backend_kernel *counter_compile(check_probe *probe) {
  pdrt_ir_kernel code = counter_code(probe);
  pdrt_backend_kernel *kernel = probe_compile(probe, &code);
  if (!kernel) skip_unsupported();
  return kernel;
}

check_counter counter_make(check_probe *probe, pdrt_backend_stream *stream,
                           pdrt_backend_kernel *kernel) {
  static const uint64_t zeros[CELLS];
  check_counter counter = {kernel, probe_allocate(probe, PDRT_MEMORY_DEVICE, sizeof zeros)};
  probe_upload(probe, stream, counter.cells, zeros, sizeof zeros);
  return counter;
}

pdrt_status counter_add(check_probe *probe, pdrt_backend_stream *stream,
                        const check_counter *counter, uint64_t step) {
  pdrt_ir_operand operand = {counter->cells, CELLS, 1};
  pdrt_ir_launch launch = {sizeof launch, 1, CELLS, &operand, &step};
  pdrt_status status = CALL(probe, kernel_launch, stream, counter->kernel, &launch);
  explicit_bzero(&step, sizeof step);
  explicit_bzero(&operand, sizeof operand);
  explicit_bzero(&launch, sizeof launch);
  return status;
}

void counter_expect(check_probe *probe, pdrt_backend_stream *stream, const check_counter *counter,
                    uint64_t total, const char *what) {
  uint64_t cells[CELLS];
  probe_download(probe, stream, cells, counter->cells, sizeof cells);
  for (int i = 0; i < CELLS; i++) {
    REQUIRE(cells[i] == total, "%s: element %d came to %" PRIu64 ", not %" PRIu64, what, i,
            cells[i], total);
  }
}
