/* The matrix product as <pdrt/backend.h> defines it, on the host's memory. */
#ifndef PDRT_REFERENCE_PRODUCT_H
#define PDRT_REFERENCE_PRODUCT_H

#include <pdrt/backend.h>

void reference_matmul(const pdrt_backend_matmul *product);

#endif
