/* A model of PyTorch's default CUDA caching allocator on one stream, from its documented behaviour:
 * its policy, its ordered sets and its mutex. It leaves out what would only slow it down: the map
 * from addresses to blocks, the statistics and the events. */
#ifndef PDRT_BENCH_ALLOCATOR_PEER_H
#define PDRT_BENCH_ALLOCATOR_PEER_H

#include <pdrt/api.h>

PDRT_BEGIN_DECLARATIONS

typedef struct peer peer;

peer *peer_create(void);
/* Every block must have been freed. */
void peer_destroy(peer *allocator);

void *peer_allocate(peer *allocator, size_t bytes);
void peer_free(peer *allocator, void *handle);

/* It never gives memory back, so this is also the peak. */
size_t peer_reserved(const peer *allocator);

PDRT_END_DECLARATIONS

#endif
