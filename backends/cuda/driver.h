#ifndef PDRT_CUDA_DRIVER_H
#define PDRT_CUDA_DRIVER_H

/* Of the newest CUDA that the started driver supports, such as 13. */
int cuda_driver_major_version(void);

#endif
