#include "network.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

const struct parameter parameters[PARAMETER_COUNT] = {{"w1", PIXELS, 256},  {"b1", 1, 256},
                                                      {"w2", 256, 128},     {"b2", 1, 128},
                                                      {"w3", 128, CLASSES}, {"b3", 1, CLASSES}};

/* ---- The weights ---- */

/* Fills it with zeros, or where there is a generator, within Glorot's bounds. */
static pdrt_status add_vector(pdrt_device *device, pdrt_scope *scope, const char *prefix,
                              const struct parameter *parameter, pdrt_generator *generator) {
  char name[8];
  snprintf(name, sizeof name, "%s%s", prefix, parameter->name);
  double bound = sqrt(6.0 / (double)(parameter->rows + parameter->columns));
  pdrt_buffer_options options = {sizeof options, .owner = name};
  pdrt_vector *vector;
  PDRT_TRY(pdrt_vector_create_with(
      device, PDRT_F32, pdrt_shape_2d(parameter->rows, parameter->columns), &options, &vector));
  pdrt_status status =
      generator ? pdrt_vector_random(vector, generator, pdrt_uniform(-bound, bound), NULL)
                : pdrt_vector_zero(vector, NULL);
  if (status == PDRT_OK) status = pdrt_scope_set_vector(scope, name, vector);
  pdrt_vector_release(vector);
  return status;
}

pdrt_status network_initialise(pdrt_device *device, pdrt_generator *generator, pdrt_scope *scope) {
  for (const struct parameter *p = parameters; p < parameters + PARAMETER_COUNT; p++) {
    PDRT_TRY(add_vector(device, scope, "", p, p->name[0] == 'w' ? generator : NULL));
    PDRT_TRY(add_vector(device, scope, "m", p, NULL));
    PDRT_TRY(add_vector(device, scope, "v", p, NULL));
  }
  return PDRT_OK;
}

pdrt_status network_hash(pdrt_scope *scope, uint64_t *out_hash) {
  uint64_t hash = 0xcbf29ce484222325u;
  for (const struct parameter *p = parameters; p < parameters + PARAMETER_COUNT; p++) {
    pdrt_vector *vector;
    PDRT_TRY(pdrt_scope_find_vector(scope, p->name, &vector));
    size_t size = pdrt_vector_bytes(vector);
    uint8_t *bytes = malloc(size);
    pdrt_status status = bytes ? pdrt_vector_read(vector, bytes, size)
                               : pdrt_fail(PDRT_OUT_OF_HOST_MEMORY, "no room to hash the weights");
    for (size_t i = 0; bytes && status == PDRT_OK && i < size; i++) {
      hash = (hash ^ bytes[i]) * 0x100000001b3u;
    }
    free(bytes);
    pdrt_vector_release(vector);
    PDRT_TRY(status);
  }
  *out_hash = hash;
  return PDRT_OK;
}

/* ---- The programs. Each text runs as one pass over memory. ---- */

#define GELU                                                                                 \
  "a = z + b; gate = 0.5 + 0.5 * tanh(a * (0.7978845608 + 0.7978845608 * 0.044715 * a**2));" \
  "h = a * gate;"

#define GELU_AND_SLOPE \
  GELU "slope = gate + h * (1 - gate) * (2 * 0.7978845608 + 6 * 0.7978845608 * 0.044715 * a**2)"

/* Softmax and cross-entropy. d3 is the gradient of the mean loss with respect to the scores. */
#define LOSS                                                                                 \
  "score = z3 + b3; shifted = score - row_max(score); e = exp(shifted); total = row_sum(e);" \
  "hit = col() == label; d3 = (e / total - hit) / batch;"                                    \
  "losses = log(total) - row_sum(where(hit, shifted, 0))"

/* The bias corrections depend only on the scalar t, so the host computes them once a run. */
#define ADAM                                                                      \
  "m = 0.9 * m + 0.1 * g; v = 0.999 * v + 0.001 * g * g; c = sqrt(1 - 0.999**t);" \
  "w -= 0.001 * c / (1 - 0.9**t) * m / (sqrt(v) + 1e-8 * c)"

static pdrt_status record_forward(pdrt_program *p, bool keeps_slopes) {
  PDRT_TRY(pdrt_program_input(p, "images", PDRT_U8, "examples, 784"));
  PDRT_TRY(pdrt_program_input(p, "labels", PDRT_U8, "examples, 1"));
  PDRT_TRY(pdrt_program_input(p, "ids", PDRT_I32, "batch"));
  PDRT_TRY(pdrt_program_persistent(p, "w1 b1 w2 b2 w3 b3"));

  PDRT_TRY(pdrt_program_gather(p, "pixels", "images", "ids"));
  PDRT_TRY(pdrt_program_gather(p, "label", "labels", "ids"));
  PDRT_TRY(pdrt_program_expr(p, "x = (pixels - 73.0) * (1 / 255)", NULL)); /* 73 is their mean */
  PDRT_TRY(pdrt_program_matmul(p, "z1", "x", "w1", NULL));
  PDRT_TRY(keeps_slopes ? pdrt_program_expr(p, GELU_AND_SLOPE, "z=z1 b=b1 h=h1 slope=slope1")
                        : pdrt_program_expr(p, GELU, "z=z1 b=b1 h=h1"));
  PDRT_TRY(pdrt_program_matmul(p, "z2", "h1", "w2", NULL));
  PDRT_TRY(keeps_slopes ? pdrt_program_expr(p, GELU_AND_SLOPE, "z=z2 b=b2 h=h2 slope=slope2")
                        : pdrt_program_expr(p, GELU, "z=z2 b=b2 h=h2"));
  return pdrt_program_matmul(p, "z3", "h2", "w3", NULL);
}

pdrt_status network_record_adam(pdrt_program *p, const char *name) {
  char text[64];
  snprintf(text, sizeof text, "m%s v%s", name, name);
  PDRT_TRY(pdrt_program_persistent(p, text));
  snprintf(text, sizeof text, "w=%s g=d%s m=m%s v=v%s", name, name, name, name);
  return pdrt_program_expr(p, ADAM, text);
}

pdrt_status network_record_training(pdrt_program *p, update_recorder *record_update) {
  const pdrt_matmul_options a_transposed = {sizeof a_transposed, .transpose_a = true};
  const pdrt_matmul_options b_transposed = {sizeof b_transposed, .transpose_b = true};
  PDRT_TRY(record_forward(p, true));
  PDRT_TRY(pdrt_program_scalar(p, "t"));
  PDRT_TRY(pdrt_program_expr(p, LOSS, NULL));
  PDRT_TRY(pdrt_program_expr(p, "loss = mean(losses)", NULL));
  PDRT_TRY(pdrt_program_fetch(p, "loss"));

  /* A layer is updated as soon as its gradient has been passed back, so that memory is soon free.
   */
  PDRT_TRY(pdrt_program_matmul(p, "dh2", "d3", "w3", &b_transposed));
  PDRT_TRY(pdrt_program_matmul(p, "dw3", "h2", "d3", &a_transposed));
  PDRT_TRY(pdrt_program_expr(p, "db3 = col_sum(d3)", NULL));
  PDRT_TRY(record_update(p, "w3"));
  PDRT_TRY(record_update(p, "b3"));

  PDRT_TRY(pdrt_program_expr(p, "d2 = dh2 * slope2; db2 = col_sum(d2)", NULL));
  PDRT_TRY(pdrt_program_matmul(p, "dh1", "d2", "w2", &b_transposed));
  PDRT_TRY(pdrt_program_matmul(p, "dw2", "h1", "d2", &a_transposed));
  PDRT_TRY(record_update(p, "w2"));
  PDRT_TRY(record_update(p, "b2"));

  PDRT_TRY(pdrt_program_expr(p, "d1 = dh1 * slope1; db1 = col_sum(d1)", NULL));
  PDRT_TRY(pdrt_program_matmul(p, "dw1", "x", "d1", &a_transposed));
  PDRT_TRY(record_update(p, "w1"));
  return record_update(p, "b1");
}

pdrt_status network_record_test(pdrt_program *p) {
  PDRT_TRY(record_forward(p, false));
  PDRT_TRY(pdrt_program_expr(p, "correct = sum(row_argmax(z3 + b3) == label)", NULL));
  return pdrt_program_fetch(p, "correct");
}
