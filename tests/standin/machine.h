/* What a kernel that is compiled for the host shares with the stand-in. */
#ifndef PDRT_STANDIN_MACHINE_H
#define PDRT_STANDIN_MACHINE_H

typedef struct standin_position {
  unsigned x, y, z;
} standin_position;

typedef struct standin_machine {
  standin_position thread, block, block_size, grid_size;
  void (*block_barrier)(void);
  /* A barrier for the warp, which returns the `bits` that thread number `lane` of it gave. */
  unsigned long long (*warp_exchange)(unsigned long long bits, int lane);
} standin_machine;

typedef struct standin_parameter {
  unsigned offset, bytes;
} standin_parameter;

/* Each compiled kernel exports one of these as `standin_kernel`. */
typedef struct standin_entry {
  standin_machine *machine;
  void (*run)(const void *arguments);
  const standin_parameter *parameters;
  unsigned parameter_count, most_threads;
} standin_entry;

#endif
