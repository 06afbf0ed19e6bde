/* The whole host API. */
#ifndef PDRT_PDRT_H
#define PDRT_PDRT_H

#include <pdrt/allocator.h>
#include <pdrt/buffer.h>
#include <pdrt/collector.h>
#include <pdrt/device.h>
#include <pdrt/event.h>
#include <pdrt/expr.h>
#include <pdrt/histogram.h>
#include <pdrt/host.h>
#include <pdrt/lod.h>
#include <pdrt/matmul.h>
#include <pdrt/mirror.h>
#include <pdrt/operations.h>
#include <pdrt/packing.h>
#include <pdrt/plan.h>
#include <pdrt/plan_variable.h>
#include <pdrt/profiler.h>
#include <pdrt/program.h>
#include <pdrt/random.h>
#include <pdrt/reuse_pool.h>
#include <pdrt/runtime.h>
#include <pdrt/scope.h>
#include <pdrt/scope_value.h>
#include <pdrt/selected_rows.h>
#include <pdrt/settings.h>
#include <pdrt/status.h>
#include <pdrt/stream.h>
#include <pdrt/types.h>
#include <pdrt/vector.h>
#include <pdrt/vector_array.h>

#endif
