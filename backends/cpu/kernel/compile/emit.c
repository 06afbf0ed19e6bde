/* Nodes to steps. Each node takes the handler whose arguments are nearest to where its own are. A
 * value leaves the accumulator for a temporary only if it is needed again and has no other home. */
#include "kernel/compile/draft.h"

/* Bounds the depth of the stack where a compiler does not make the handlers' calls jumps. */
#define STEPS_BETWEEN_PAUSES 64

/* What it costs to bring an argument to a handler. */
enum { COST_READ = 1, COST_STEP = 8, COST_IMPOSSIBLE = 1000 };

typedef struct emitter {
  plan_draft *draft;
  draft_node *nodes;
  uint32_t accumulator; /* the node that it holds, or 0 */
  uint32_t temporary_count, free_count;
  uint32_t steps_since_pause;
} emitter;

typedef struct choice {
  const machine_handler *handler;
  uint32_t arguments[3];
  unsigned cost;
} choice;

static const machine_handler *find_handlers(const emitter *state, unsigned operation,
                                            pdrt_type type, size_t *out_count) {
  return state->draft->kernel->isa->find_handlers(operation, type, out_count);
}

/* For the operations that have one handler. */
static machine_code *only_code(const emitter *state, unsigned operation, pdrt_type type) {
  size_t count = 0;
  return find_handlers(state, operation, type, &count)->code;
}

static void add_step(emitter *state, machine_step step) {
  pdrt_cpu_draft_add_step(state->draft, step);
  state->steps_since_pause++;
}

/* ---- Homes ---- */

static void spill(emitter *state) {
  draft_node *node = &state->nodes[state->accumulator];
  uint32_t block_bytes = state->draft->kernel->isa->block * sizeof(uint32_t);
  uint32_t offset = state->free_count ? state->draft->free_temporaries[--state->free_count]
                                      : state->temporary_count++ * block_bytes;
  node->home = (machine_place){STREAM_TEMPORARIES, 0, offset};
  node->has_home = true;
  add_step(state, (machine_step){only_code(state, PDRT_IR_STORE, PDRT_I32), {[1] = node->home}});
}

/* To be called before the accumulator is overwritten. */
static void preserve(emitter *state) {
  const draft_node *node = &state->nodes[state->accumulator];
  if (state->accumulator && node->uses && !node->has_home && node->kind != NODE_SCALAR) {
    spill(state);
  }
}

static void free_if_dead(emitter *state, uint32_t number) {
  draft_node *node = &state->nodes[number];
  if (node->uses || !node->has_home || node->home.stream != STREAM_TEMPORARIES) return;
  state->draft->free_temporaries[state->free_count++] = node->home.offset;
  node->has_home = false;
}

static machine_place read_place(emitter *state, machine_place place) {
  draft_note_read(state->draft, place.stream);
  return place;
}

static void emit_operation(emitter *state, uint32_t number);

static void bring_to_accumulator(emitter *state, uint32_t number) {
  draft_node *node = &state->nodes[number];
  if (state->accumulator == number) return;
  if (node->deferred) {
    node->deferred = false;
    emit_operation(state, number);
    return;
  }
  preserve(state);
  bool is_scalar = node->kind == NODE_SCALAR;
  size_t count = 0;
  pdrt_type lanes = is_wide(node->type) ? PDRT_I64 : PDRT_I32;
  if (is_scalar && node->type == PDRT_U8) lanes = PDRT_U8;
  const machine_handler *move = find_handlers(state, MACHINE_MOVE, lanes, &count);
  while (move->sources[0] != (is_scalar ? MACHINE_SCALAR : MACHINE_MEMORY)) move++;
  machine_place place = read_place(state, is_scalar ? node->place : node->home);
  add_step(state, (machine_step){move->code, {place}});
  state->accumulator = number;
}

static void bring_to_memory(emitter *state, uint32_t number) {
  if (state->nodes[number].has_home) return;
  bring_to_accumulator(state, number);
  spill(state);
}

/* ---- Choosing a handler ---- */

static unsigned cost_from(const emitter *state, uint32_t number, machine_source source) {
  const draft_node *node = &state->nodes[number];
  bool is_held = state->accumulator == number;
  switch (source) {
    case MACHINE_ACCUMULATOR:
      return is_held ? 0 : COST_STEP;
    case MACHINE_SCALAR:
      return node->kind == NODE_SCALAR ? 0 : COST_IMPOSSIBLE;
    case MACHINE_PRODUCT:
      return node->deferred ? COST_READ : COST_IMPOSSIBLE;
    default:
      return COST_READ + (node->has_home ? 0 : is_held ? COST_STEP : 2 * COST_STEP);
  }
}

static void consider(const emitter *state, choice option, unsigned arity, choice *best) {
  uint32_t in_accumulator = 0;
  for (unsigned k = 0; k < arity; k++) {
    option.cost += cost_from(state, option.arguments[k], option.handler->sources[k]);
    if (option.handler->sources[k] != MACHINE_ACCUMULATOR) continue;
    if (in_accumulator && in_accumulator != option.arguments[k]) return;
    in_accumulator = option.arguments[k];
  }
  if (option.cost < best->cost) *best = option;
}

static bool first_two_commute(unsigned operation) {
  switch (operation) {
    case PDRT_IR_ADD:
    case PDRT_IR_MULTIPLY:
    case PDRT_IR_MULTIPLY_HIGH:
    case PDRT_IR_MINIMUM:
    case PDRT_IR_MAXIMUM:
    case PDRT_IR_AND:
    case PDRT_IR_OR:
    case PDRT_IR_XOR:
    case PDRT_IR_FMA:
    case PDRT_IR_EQUAL:
    case PDRT_IR_NOT_EQUAL:
      return true;
    default:
      return false;
  }
}

static choice choose_handler(const emitter *state, const draft_node *node) {
  const uint32_t *given = node->arguments;
  size_t count = 0;
  const machine_handler *handler = find_handlers(state, node->operation, node->type, &count);
  choice best = {handler, .cost = COST_IMPOSSIBLE};
  for (const machine_handler *end = handler + count; handler < end; handler++) {
    consider(state, (choice){handler, {given[0], given[1], given[2]}}, node->arity, &best);
    if (first_two_commute(node->operation)) {
      consider(state, (choice){handler, {given[1], given[0], given[2]}}, node->arity, &best);
    }
  }
  return best;
}

/* ---- Steps ---- */

/* Gives each argument's source, after replacing a product among them with its two factors. */
static void unfold_product(const emitter *state, choice *chosen, machine_source *sources) {
  for (unsigned k = 0; k < 3; k++) sources[k] = chosen->handler->sources[k];
  for (unsigned k = 0; k < 2; k++) {
    if (sources[k] != MACHINE_PRODUCT) continue;
    const draft_node *product = &state->nodes[chosen->arguments[k]];
    chosen->arguments[k] = product->arguments[0];
    chosen->arguments[2] = product->arguments[1];
    sources[k] = MACHINE_MEMORY;
    sources[2] = MACHINE_SCALAR;
  }
}

static void emit_operation(emitter *state, uint32_t number) {
  const draft_node *node = &state->nodes[number];
  choice chosen = choose_handler(state, node);
  machine_source sources[3];
  unfold_product(state, &chosen, sources);
  for (unsigned k = 0; k < 3; k++) {
    if (sources[k] == MACHINE_MEMORY) bring_to_memory(state, chosen.arguments[k]);
  }
  for (unsigned k = 0; k < 3; k++) {
    if (sources[k] == MACHINE_ACCUMULATOR) bring_to_accumulator(state, chosen.arguments[k]);
  }

  machine_step step = {chosen.handler->code};
  for (unsigned k = 0; k < 3 && sources[k]; k++) {
    draft_node *argument = &state->nodes[chosen.arguments[k]];
    if (sources[k] == MACHINE_MEMORY) step.places[k] = read_place(state, argument->home);
    if (sources[k] == MACHINE_SCALAR) step.places[k] = argument->place;
    argument->uses--;
  }
  step.places[0].offset += node->skip;
  preserve(state);
  add_step(state, step);
  for (unsigned k = 0; k < 3; k++) free_if_dead(state, chosen.arguments[k]);
  state->accumulator = number;
}

/* Whether it writes the accumulator's bits as they are. */
static bool is_plain(const draft_node *store) {
  return store->operation == PDRT_IR_STORE && !is_narrow(store->type);
}

static machine_step store_step(const emitter *state, const draft_node *store, bool is_last) {
  plan_stream *stream = &state->draft->plan->streams[store->place.stream];
  machine_step step = {.places = {{.offset = is_last}, store->place}};
  if (!is_plain(store)) {
    step.handler = only_code(state, store->operation, store->type);
  } else if (stream->written && !state->nodes[store->arguments[0]].uses) {
    step.handler = only_code(state, MACHINE_OUTPUT, PDRT_I32);
    step.places[2].offset = __builtin_ctzll(stream->written);
    stream->may_bypass = stream->level == PDRT_IR_PER_ELEMENT;
  } else {
    step.handler = only_code(state, PDRT_IR_STORE, PDRT_I32);
  }
  return step;
}

/* A plain store gives its value a home. */
static void emit_store(emitter *state, const draft_node *store, bool is_last) {
  draft_node *value = &state->nodes[store->arguments[0]];
  bring_to_accumulator(state, store->arguments[0]);
  value->uses--;
  add_step(state, store_step(state, store, is_last));
  state->draft->written |= state->draft->plan->streams[store->place.stream].written;

  free_if_dead(state, store->arguments[0]);
  if (is_plain(store) && !value->has_home) {
    value->home = store->place;
    value->has_home = true;
  }
}

static void emit_pause(emitter *state) {
  preserve(state);
  add_step(state, (machine_step){only_code(state, MACHINE_PAUSE, PDRT_I32)});
  state->accumulator = 0;
  state->steps_since_pause = 0;
}

static void count_uses(draft_node *nodes, uint32_t count) {
  for (uint32_t i = count; i > 0; i--) {
    draft_node *node = &nodes[i];
    if (node->kind == NODE_MEMORY) {
      node->home = node->place;
      node->has_home = true;
    }
    if (node->kind != NODE_STORE && !node->uses) continue;
    for (unsigned k = 0; k < node->arity; k++) nodes[node->arguments[k]].uses++;
  }
}

/* A scalar times floats in memory waits for its one user, whose handler may include it. */
static void defer_products(draft_node *nodes, uint32_t count) {
  for (draft_node *node = nodes + 1; node <= nodes + count; node++) {
    bool is_product = node->kind == NODE_OPERATION && node->operation == PDRT_IR_MULTIPLY;
    if (!is_product || !pdrt_type_is_float(node->type) || node->uses != 1) continue;
    bool scalar_first = nodes[node->arguments[0]].kind == NODE_SCALAR;
    uint32_t scalar = node->arguments[!scalar_first];
    uint32_t other = node->arguments[scalar_first];
    bool has_home = nodes[other].kind == NODE_MEMORY ||
                    (nodes[other].kind == NODE_OPERATION && nodes[other].uses > 1);
    node->deferred = has_home && nodes[scalar].kind == NODE_SCALAR;
    node->arguments[0] = other;
    node->arguments[1] = scalar;
  }
}

void pdrt_cpu_draft_emit(plan_draft *draft) {
  emitter state = {draft, draft->nodes};
  count_uses(draft->nodes, draft->node_count);
  defer_products(draft->nodes, draft->node_count);
  uint32_t last = draft->node_count;
  while (draft->nodes[last].kind != NODE_STORE) last--;

  for (uint32_t i = 1; i <= last; i++) {
    const draft_node *node = &draft->nodes[i];
    if (state.steps_since_pause >= STEPS_BETWEEN_PAUSES) emit_pause(&state);
    if (node->kind == NODE_STORE) {
      emit_store(&state, node, i == last);
    } else if (node->kind == NODE_OPERATION && node->uses && !node->deferred) {
      emit_operation(&state, i);
    }
  }
  if (state.temporary_count > draft->plan->temporary_count) {
    draft->plan->temporary_count = state.temporary_count;
  }
}
