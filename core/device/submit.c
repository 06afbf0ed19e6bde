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
  for (uint32_t i = 0; i < kernel->scalar_count; i++)
    scalars[i] = work->scalars[kernel->scalars[i]];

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

pdrt_status pdrt_submit(pdrt_stream *stream, const pdrt_work *work) {
  const pdrt_lowering *lowering = work->lowering;
  pdrt_check_subject subject = {work->name, lowering->id_limit};
  pdrt_ticket ticket;
  PDRT_TRY(pdrt_ticket_begin(stream->track, work->claims, work->claim_count,
                             lowering->checks_ids ? &subject : NULL, &ticket));
  pdrt_status status = PDRT_OK;
  for (size_t i = 0; i < lowering->command_count && status == PDRT_OK; i++) {
    status = queue(stream->context, &ticket, work, &lowering->commands[i]);
  }
  pdrt_ticket_end(&ticket);
  return status;
}
