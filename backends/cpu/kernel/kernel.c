#include "kernel/kernel.h"

#include <string.h>

#include "kernel/compile/draft.h"
#include "kernel/compile/ranges.h"
#include "kernel/execute/worker.h"

PDRT_CPU_DECLARE_PER_ISA(const kernel_isa, pdrt_cpu_kernel_isa);
static const kernel_isa *const isas[] = PDRT_CPU_ISA_TABLE(pdrt_cpu_kernel_isa);

static void summarize_access(pdrt_cpu_kernel *kernel, const pdrt_ir_kernel *code,
                             const pdrt_ir_instruction *instruction) {
  bool loads = instruction->opcode == PDRT_IR_LOAD;
  if (loads) kernel->loaded |= UINT64_C(1) << instruction->slot;
  if (instruction->opcode == PDRT_IR_STORE_AT) {
    kernel->scattered |= UINT64_C(1) << instruction->slot;
  }
  if (instruction->opcode == PDRT_IR_COUNT) kernel->tallied |= UINT64_C(1) << instruction->slot;
  if ((loads || instruction->opcode == PDRT_IR_STORE) &&
      instruction->level == PDRT_IR_PER_ELEMENT) {
    kernel->position_bytes += pdrt_type_size(code->operand_types[instruction->slot]);
  }
}

static void summarize(pdrt_cpu_kernel *kernel, const pdrt_ir_kernel *code,
                      const schedule_entry *schedule) {
  for (uint32_t i = 0; i < code->instruction_count; i++) {
    const pdrt_ir_instruction *instruction = &code->instructions[i];
    kernel->constants[i] = instruction->bits;
    if (!schedule[i].live) continue;
    if (instruction->opcode == PDRT_IR_SCALAR && instruction->type == PDRT_BOOL &&
        !memchr(kernel->bool_scalars, instruction->slot, kernel->bool_count)) {
      kernel->bool_scalars[kernel->bool_count++] = (uint8_t)instruction->slot;
    }
    bool reduces = form_of(instruction) == PDRT_IR_FORM_ROW;
    if (reduces || instruction->level == PDRT_IR_PER_ELEMENT) {
      kernel->element_cost += schedule[i].cost;
    } else if (instruction->level == PDRT_IR_PER_ROW) {
      kernel->row_cost += schedule[i].cost;
    }
    kernel->needs_whole_rows |=
        reduces || (is_sink(instruction) && instruction->level == PDRT_IR_PER_ROW);
    summarize_access(kernel, code, instruction);
  }
  kernel->constants[code->instruction_count + 1] = 1;
}

/* Segments are always packed, and only a kernel that reduces rows has anything to keep. Bytes are
 * cheap to compute again. */
static pdrt_status build_plans(pdrt_cpu_kernel *kernel, const pdrt_ir_kernel *code,
                               schedule_entry *schedule) {
  uint32_t phase_count = pdrt_cpu_schedule(code, schedule);
  pdrt_cpu_find_ranges(code, schedule);
  summarize(kernel, code, schedule);
  plan_kind last = kernel->needs_whole_rows ? PLAN_KEEPING : PLAN_WIDE;
  if (form_of(&code->instructions[code->instruction_count - 1]) == PDRT_IR_FORM_SEGMENT) {
    last = PLAN_PACKED;
  }
  for (plan_kind kind = PLAN_PACKED; kind <= last; kind++) {
    PDRT_TRY(pdrt_cpu_plan_build(kernel, code, schedule, phase_count, kind, &kernel->plans[kind]));
    if (kernel->plans[PLAN_WIDE].is_bytewise) break;
  }
  return PDRT_OK;
}

static pdrt_status provide_workspace(pdrt_cpu_kernel *kernel) {
  size_t bytes = 0;
  for (plan_kind kind = PLAN_PACKED; kind < PLAN_KIND_COUNT; kind++) {
    if (kernel->plans[kind].workspace_bytes > bytes) bytes = kernel->plans[kind].workspace_bytes;
  }
  if (bytes <= PDRT_CPU_SCRATCH_BYTES) return PDRT_OK;
  kernel->own_workspace = kernel->host->allocate(bytes + WORKSPACE_ALIGNMENT);
  return kernel->own_workspace ? PDRT_OK : PDRT_OUT_OF_HOST_MEMORY;
}

static pdrt_status translate(pdrt_cpu_kernel *kernel, const pdrt_ir_kernel *code) {
  const pdrt_backend_host *host = kernel->host;
  kernel->constants = host->allocate((code->instruction_count + 2) * sizeof(uint64_t));
  if (!kernel->constants) return PDRT_OUT_OF_HOST_MEMORY;
  schedule_entry *schedule = host->allocate(code->instruction_count * sizeof *schedule);
  if (!schedule) return PDRT_OUT_OF_HOST_MEMORY;
  pdrt_status status = build_plans(kernel, code, schedule);
  host->free(schedule);
  return status == PDRT_OK ? provide_workspace(kernel) : status;
}

static pdrt_status check_supported(const pdrt_backend_host *host, const pdrt_ir_kernel *code) {
  for (uint32_t i = 0; i < code->instruction_count; i++) {
    if (!pdrt_ir_describe(code->instructions[i].opcode)) {
      return host->fail(PDRT_UNSUPPORTED, "the cpu backend lacks opcode %u, of instruction %u",
                        code->instructions[i].opcode, i);
    }
  }
  for (uint32_t i = 0; i < code->operand_count; i++) {
    if (code->operand_types[i] >= PDRT_TYPE_COUNT) {
      return host->fail(PDRT_UNSUPPORTED, "the cpu backend lacks type %u, of operand %u",
                        code->operand_types[i], i);
    }
  }
  return PDRT_OK;
}

pdrt_status pdrt_cpu_kernel_compile(const pdrt_backend_host *host, pdrt_cpu_isa isa,
                                    const pdrt_ir_kernel *code, pdrt_cpu_kernel **out_kernel) {
  PDRT_TRY(check_supported(host, code));
  pdrt_cpu_kernel *kernel = host->allocate(sizeof *kernel);
  if (!kernel) return PDRT_OUT_OF_HOST_MEMORY;
  *kernel = (pdrt_cpu_kernel){.host = host,
                              .isa = isas[isa],
                              .operand_count = code->operand_count,
                              .scalar_count = code->scalar_count,
                              .own_workspace_lock = PTHREAD_MUTEX_INITIALIZER};
  pdrt_status status = translate(kernel, code);
  if (status != PDRT_OK) {
    pdrt_cpu_kernel_release(kernel);
    return status;
  }
  *out_kernel = kernel;
  return PDRT_OK;
}

void pdrt_cpu_kernel_release(pdrt_cpu_kernel *kernel) {
  if (!kernel) return;
  const pdrt_backend_host *host = kernel->host;
  for (plan_kind kind = PLAN_PACKED; kind < PLAN_KIND_COUNT; kind++) {
    pdrt_cpu_plan_release(host, &kernel->plans[kind]);
  }
  if (kernel->constants) host->free(kernel->constants);
  if (kernel->own_workspace) host->free(kernel->own_workspace);
  pthread_mutex_destroy(&kernel->own_workspace_lock);
  host->free(kernel);
}
