#include "device/submit.h"

#include "device/kernel_cache.h"

static void *address_of(const pdrt_work *work, const pdrt_operand *operand) {
  char *base = work->addresses[operand->slot];
  return base ? base + operand->offset : NULL;
}

static pdrt_status launch_kernel(const pdrt_context *context, const pdrt_ticket *ticket,
                                 const pdrt_work *work, const pdrt_command *command) {
  const pdrt_kernel_command *kernel = &command->kernel;
  pdrt_ir_operand operands[PDRT_IR_MAX_OPERANDS + 1];
  uint64_t scalars[PDRT_IR_MAX_SCALARS];
  for (uint32_t i = 0; i < command->operand_count; i++) {
    const pdrt_operand *operand = &command->operands[i];
    operands[i] = (pdrt_ir_operand){address_of(work, operand), operand->row_stride,
                                    operand->column_stride, operand->height};
  }
  for (uint32_t i = 0; i < kernel->scalar_count; i++) {
    scalars[i] = work->scalars[kernel->scalars[i]];
  }

  pdrt_ir_launch launch = kernel->launch;
  launch.operands = operands;
  launch.scalars = scalars;
  launch.fault = ticket->fault;
  if (kernel->has_offsets) {
    launch.segment_offsets = address_of(work, &command->operands[command->operand_count - 1]);
  }
  return context->table.kernel_launch(context->handle, ticket->track->handle,
                                      kernel->compiled->handle, &launch);
}

static pdrt_status queue(const pdrt_context *context, const pdrt_ticket *ticket,
                         const pdrt_work *work, const pdrt_command *command) {
  pdrt_backend_stream *handle = ticket->track->handle;
  const pdrt_operand *operands = command->operands;
  if (command->kind == PDRT_COMMAND_KERNEL) return launch_kernel(context, ticket, work, command);
  if (command->kind == PDRT_COMMAND_COPY) {
    return context->table.copy(context->handle, handle, command->copy.direction,
                               address_of(work, &operands[1]), address_of(work, &operands[0]),
                               command->copy.bytes);
  }
  pdrt_backend_matmul product = command->product;
  product.a.address = address_of(work, &operands[0]);
  product.b.address = address_of(work, &operands[1]);
  product.c.address = address_of(work, &operands[2]);
  return context->table.matmul(context->handle, handle, &product);
}

static pdrt_status queue_all(const pdrt_context *context, const pdrt_ticket *ticket,
                             const pdrt_work *work) {
  for (size_t i = 0; i < work->lowering->command_count; i++) {
    PDRT_TRY(queue(context, ticket, work, &work->lowering->commands[i]));
  }
  return PDRT_OK;
}

/* How much of the `bytes` behind a slot the commands can reach: through indices, only an element
 * for each position. */
static uint64_t bytes_reached(const pdrt_lowering *lowering, pdrt_slot slot, uint64_t bytes) {
  uint64_t reached = 0;
  for (size_t i = 0; i < lowering->command_count; i++) {
    const pdrt_command *command = &lowering->commands[i];
    for (size_t j = 0; j < command->operand_count; j++) {
      const pdrt_operand *operand = &command->operands[j];
      if (operand->slot != slot) continue;
      if (!operand->height) return bytes;
      const pdrt_ir_launch *launch = &command->kernel.launch;
      reached += launch->rows * launch->columns * pdrt_type_size(operand->type);
    }
  }
  return reached < bytes ? reached : bytes;
}

static uint64_t bytes_moved(const pdrt_work *work) {
  const pdrt_lowering *lowering = work->lowering;
  if (!work->spans) return 2 * (uint64_t)lowering->commands[0].copy.bytes;
  uint64_t bytes = 0;
  for (size_t i = 0; i < lowering->parameter_count; i++) {
    const pdrt_effect *effect = &lowering->effects[i];
    if (effect->is_read) bytes += bytes_reached(lowering, pdrt_input_slot(i), work->spans[i].bytes);
    if (effect->is_written) {
      bytes += bytes_reached(lowering, pdrt_output_slot(i), work->spans[i].bytes);
    }
  }
  return bytes;
}

/* Ends the ticket. It is kept out of line for the sake of work that nobody watches. */
__attribute__((noinline)) static pdrt_status queue_watched(const pdrt_context *context,
                                                           const pdrt_ticket *ticket,
                                                           const pdrt_work *work) {
  pdrt_monitor *monitor = &pdrt_context_device(context)->monitor;
  pdrt_operation_cost operation = pdrt_monitor_describe(work->name, work->label, bytes_moved(work));
  pdrt_lap *lap;
  pdrt_status status = pdrt_monitor_begin(monitor, ticket->track, ticket->track->is_inline, &lap);
  if (status == PDRT_OK) {
    status = pdrt_monitor_end(monitor, lap, &operation, queue_all(context, ticket, work));
  }
  pdrt_ticket_end(ticket);
  return status == PDRT_OK ? pdrt_monitor_benchmark(monitor, ticket->track, &operation) : status;
}

pdrt_status pdrt_submit(pdrt_stream *stream, const pdrt_work *work) {
  const pdrt_lowering *lowering = work->lowering;
  pdrt_check_subject subject = {work->name, lowering->id_limit};
  pdrt_ticket ticket;
  PDRT_TRY(pdrt_ticket_begin(stream->track, work->claims, work->claim_count,
                             lowering->checks_ids ? &subject : NULL, &ticket));
  if (pdrt_monitor_is_on(&pdrt_context_device(stream->context)->monitor)) {
    return queue_watched(stream->context, &ticket, work);
  }
  pdrt_status status = queue_all(stream->context, &ticket, work);
  pdrt_ticket_end(&ticket);
  return status;
}
