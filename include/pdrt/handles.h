/* The handle types that more than one header mentions. */
#ifndef PDRT_HANDLES_H
#define PDRT_HANDLES_H

typedef struct pdrt_device pdrt_device;
typedef struct pdrt_stream pdrt_stream;
typedef struct pdrt_event pdrt_event;
typedef struct pdrt_buffer pdrt_buffer;
typedef struct pdrt_vector pdrt_vector;
typedef struct pdrt_selected_rows pdrt_selected_rows;
typedef struct pdrt_vector_array pdrt_vector_array;
typedef struct pdrt_scope pdrt_scope;

#endif
