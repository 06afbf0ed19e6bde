/* The bytes that variables hold. */
#include <pdrt/profiler.h>

#include "memory/buffer.h"
#include "memory/identity_set.h"
#include "scope/holdings.h"
#include "scope/scope.h"

typedef struct census {
  pdrt_footprint footprint;
  pdrt_identity_set seen;
  size_t seen_count;
} census;

static pdrt_status count_once(void *user, pdrt_holding holding) {
  census *self = user;
  PDRT_TRY(pdrt_identity_set_reserve(&self->seen, self->seen_count + 1));
  if (!pdrt_identity_set_add(&self->seen, holding.identity)) return PDRT_OK;
  self->seen_count++;
  if (holding.buffer && holding.buffer->kind == PDRT_MEMORY_DEVICE) {
    self->footprint.device_bytes += holding.bytes;
  } else {
    self->footprint.host_bytes += holding.bytes;
  }
  return PDRT_OK;
}

static pdrt_status finish(census *self, pdrt_status status, pdrt_footprint *footprint) {
  pdrt_identity_set_destroy(&self->seen);
  PDRT_TRY(status);
  return pdrt_options_write("pdrt_footprint", &self->footprint, sizeof self->footprint, footprint);
}

pdrt_status pdrt_footprint_of_variables(pdrt_scope *scope, const char *const *names, size_t count,
                                        pdrt_footprint *out_footprint) {
  PDRT_REQUIRE(scope);
  PDRT_REQUIRE(out_footprint);
  PDRT_TRY(pdrt_scope_check_names(names, count));
  census self = {0};
  pdrt_status status = PDRT_OK;
  for (size_t i = 0; i < count && status == PDRT_OK; i++) {
    pdrt_scope_value value = {0};
    status = pdrt_scope_find(scope, names[i], &value);
    if (status == PDRT_OK) {
      status = pdrt_value_visit(value, (pdrt_holding_visitor){count_once, &self});
    }
    pdrt_scope_value_release(value);
  }
  return finish(&self, status, out_footprint);
}

pdrt_status pdrt_footprint_of_scope(pdrt_scope *scope, bool with_descendants,
                                    pdrt_footprint *out_footprint) {
  PDRT_REQUIRE(scope);
  PDRT_REQUIRE(out_footprint);
  census self = {0};
  pdrt_status status =
      pdrt_scope_visit(scope, with_descendants, (pdrt_holding_visitor){count_once, &self});
  return finish(&self, status, out_footprint);
}
