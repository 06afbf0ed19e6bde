/* Sharing a product by ranges of k, without splitting any chain: each thread extends the chains
 * over its own rows of b and hands them to the next, a tile at a time.
 *
 * Other work gives each thread consecutive rows of an array. Where b is rewritten between products,
 * as weights are, a relay leaves each row in one core's cache. Reading it from a second core is
 * cheap, but makes the next write several times slower. */
#ifndef PDRT_CPU_MATMUL_RELAY_H
#define PDRT_CPU_MATMUL_RELAY_H

#include "blocks.h"
#include "team.h"

/* Whether a relay of `count` threads can compute the product, and moves less between them. */
bool pdrt_cpu_relay_suits(const pdrt_cpu_product *product, uint32_t count);

void pdrt_cpu_relay_run(const pdrt_cpu_context *context, const pdrt_cpu_product *product,
                        uint32_t count);

#endif
