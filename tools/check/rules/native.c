#include "relay.h"
#include "rule.h"

static pdrt_backend_stream *adopt(check_probe *probe, void *native) {
  pdrt_backend_stream *stream = NULL;
  MUST(probe, stream_adopt, native, &stream);
  void *exported = CALL(probe, stream_export, stream);
  REQUIRE(exported == native, "stream %p was adopted, but is exported as %p", native, exported);
  return stream;
}

static void adopted_stream_is_the_same(check_probe *probe) {
  pdrt_backend_stream *owner = probe_stream(probe, 0);
  pdrt_backend_stream *wrapper = adopt(probe, CALL(probe, stream_export, owner));
  check_relay relay = relay_make(probe);
  relay_send(&relay, owner);
  relay_receive(&relay, wrapper);
  MUST(probe, stream_wait, wrapper);
  relay_expect(&relay, "work on an adopted stream overtook work on the original");
  CALL(probe, stream_destroy, wrapper);
  expect_usable(probe, owner, "a copy on a stream whose wrapper was destroyed");
}

static void null_stream_is_adopted(check_probe *probe) {
  pdrt_backend_stream *wrapper = adopt(probe, NULL);
  expect_usable(probe, wrapper, "a copy on the vendor's NULL stream");
  CALL(probe, stream_destroy, wrapper);
}

const check_rule native_rules[] = {
    {"native.adopt", "An adopted stream shares its original's order, and leaves it alive",
     adopted_stream_is_the_same, NEEDS_NATIVE_STREAMS},
    {"native.null", "The vendor's NULL stream can be adopted", null_stream_is_adopted,
     NEEDS_NATIVE_STREAMS},
    {NULL},
};
