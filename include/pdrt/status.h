/* Results of calls, and the message that explains a failure. */
#ifndef PDRT_STATUS_H
#define PDRT_STATUS_H

#include <pdrt/api.h>

PDRT_BEGIN_DECLARATIONS

/* Statuses only append. */
#define PDRT_STATUSES(X)                                                               \
  X(PDRT_OK)                                                                           \
  X(PDRT_INVALID_ARGUMENT)   /* NULL, a bad setting, another device's vector */        \
  X(PDRT_OUT_OF_RANGE)       /* an index, a range or a value does not fit */           \
  X(PDRT_TYPE_MISMATCH)      /* element types do not suit the operation */             \
  X(PDRT_SHAPE_MISMATCH)     /* sizes or shapes do not suit the operation */           \
  X(PDRT_SYNTAX_ERROR)       /* text does not parse */                                 \
  X(PDRT_NOT_FOUND)          /* no such variable, name or backend */                   \
  X(PDRT_ALREADY_EXISTS)     /* the name is taken */                                   \
  X(PDRT_OUT_OF_MEMORY)      /* a device, or its limit, has no room */                 \
  X(PDRT_OUT_OF_HOST_MEMORY) /* no room for pdrt's own bookkeeping, or for a thread */ \
  X(PDRT_LIMIT_EXCEEDED)     /* past a documented limit of size or nesting */          \
  X(PDRT_UNSUPPORTED)        /* the backend lacks a group, an opcode or a type */      \
  X(PDRT_NOT_INSTALLED)      /* a configured plugin's file is missing */               \
  X(PDRT_BAD_PLUGIN)         /* a plugin is damaged or has another major version */    \
  X(PDRT_NO_DRIVER)          /* the vendor's driver is missing or too old */           \
  X(PDRT_NO_DEVICE)          /* the backend has no such device */                      \
  X(PDRT_DEVICE_ERROR)       /* the device or its driver failed */                     \
  X(PDRT_DEADLOCK)           /* the wait could never end */                            \
  X(PDRT_IO_ERROR)           /* a file could not be read or written */                 \
  X(PDRT_INTERNAL_ERROR)     /* one of pdrt's own checks failed */

#define PDRT_STATUS_ENUMERATOR(name) name,
typedef enum pdrt_status { PDRT_STATUSES(PDRT_STATUS_ENUMERATOR) } pdrt_status;
#undef PDRT_STATUS_ENUMERATOR

/* The enumerator's name, such as "PDRT_OUT_OF_RANGE". */
PDRT_API const char *pdrt_status_name(pdrt_status status);

/* The cause of the calling thread's latest failure. The next failure on this thread overwrites the
 * text; success leaves it alone. */
PDRT_API const char *pdrt_last_error(void);

/* Sets the calling thread's message and returns `status`, so that a host's callback can fail as
 * pdrt does. The arguments may include pdrt_last_error(). */
PDRT_API pdrt_status pdrt_fail(pdrt_status status, const char *format, ...) PDRT_PRINTF(2, 3);

/* Returns from the calling function if `call` fails. */
#define PDRT_TRY(call)                                      \
  do {                                                      \
    pdrt_status pdrt_try_status = (call);                   \
    if (pdrt_try_status != PDRT_OK) return pdrt_try_status; \
  } while (0)

typedef enum pdrt_log_level {
  PDRT_LOG_OFF = 1,
  PDRT_LOG_ERROR,
  PDRT_LOG_WARNING,
  PDRT_LOG_INFO,
  PDRT_LOG_DEBUG
} pdrt_log_level;

PDRT_END_DECLARATIONS

#endif
