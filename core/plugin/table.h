/* Version negotiation. */
#ifndef PDRT_PLUGIN_TABLE_H
#define PDRT_PLUGIN_TABLE_H

#include <pdrt/backend.h>

/* Copies a plugin's table at this version's size, with NULL for the entries past its end. Fails
 * with PDRT_BAD_PLUGIN for another major version, a missing required entry or a half-set group. */
pdrt_status pdrt_table_accept(const pdrt_backend *given, pdrt_backend *out_table);

#endif
