/* A host with the core linked in. Prints whether it is privileged, the value of PDRT_BACKEND, and
 * how many backends it knows. */
#include <pdrt/runtime.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <unistd.h>

int main(void) {
  pdrt_runtime *runtime;
  pdrt_setting_info backend = {.struct_size = sizeof backend};
  if (pdrt_runtime_create(NULL, &runtime) != PDRT_OK) return 1;
  if (pdrt_runtime_describe_setting(runtime, 0, &backend) != PDRT_OK) return 1;
  printf("%s %s %zu\n", getauxval(AT_SECURE) ? "privileged" : "plain", backend.value,
         pdrt_runtime_backend_count(runtime));
  pdrt_runtime_release(runtime);
  /* The leak checker cannot inspect a privileged process. */
  _exit(fflush(stdout) != 0);
}
