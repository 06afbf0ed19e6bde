#include "base/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fork.h"
#include "base/host_memory.h"

#define OPENING "["
#define CLOSING "\n]\n"

enum {
  BUFFER_BYTES = 64 * 1024,
  /* Two names with every byte escaped, and room to spare for the rest and the closing. */
  LARGEST_EVENT = 2 * 6 * PDRT_TRACE_NAME_BYTES + 512,
  MOST_NUMBERED_FILES = 10000,
  NANOSECONDS_BETWEEN_WRITES = 100 * 1000 * 1000
};

struct pdrt_trace {
  /* Constant. */
  const pdrt_log *log;
  char path[PATH_MAX + 16];
  int file;
  pid_t process;
  pdrt_fork_guard fork_guard;

  /* Guards the rest. */
  pthread_mutex_t mutex;
  uint32_t last_id;
  bool has_events;
  int error; /* of the write that ended the trace */
  bool is_error_logged;
  off_t closing_offset;
  int64_t written_at;
  size_t length;
  char buffer[BUFFER_BYTES];
};

/* ---- Text ---- */

static void put_bytes(pdrt_trace *trace, const char *bytes, size_t count) {
  memcpy(trace->buffer + trace->length, bytes, count);
  trace->length += count;
}

static void put(pdrt_trace *trace, const char *text) {
  put_bytes(trace, text, strlen(text));
}

static void put_digits(pdrt_trace *trace, uint64_t value, size_t least_count) {
  char digits[20];
  size_t count = 0;
  for (; value || count < least_count; value /= 10) {
    digits[sizeof digits - ++count] = (char)('0' + value % 10);
  }
  put_bytes(trace, digits + sizeof digits - count, count);
}

static void put_integer(pdrt_trace *trace, const char *prefix, uint64_t value) {
  put(trace, prefix);
  put_digits(trace, value, 1);
}

/* The format counts in microseconds. */
static void put_time(pdrt_trace *trace, const char *prefix, int64_t nanoseconds) {
  put_integer(trace, prefix, (uint64_t)nanoseconds / 1000);
  put(trace, ".");
  put_digits(trace, (uint64_t)nanoseconds % 1000, 3);
}

/* The bytes of the UTF-8 character that begins the text, or 0 if that is not well formed. */
static size_t character_length(const unsigned char *text) {
  static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
  if (text[0] < 0x80) return 1;
  if (text[0] < 0xc0 || text[0] >= 0xf8) return 0;
  size_t length = 2u + (text[0] >= 0xe0) + (text[0] >= 0xf0);
  uint32_t code = text[0] & (0x7fu >> length);
  for (size_t i = 1; i < length; i++) {
    if ((text[i] & 0xc0) != 0x80) return 0;
    code = code << 6 | (text[i] & 0x3fu);
  }
  bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
  return code < least[length] || code > 0x10ffff || is_surrogate ? 0 : length;
}

/* JSON cannot hold a byte that is not UTF-8, so one is spelled out, as in \xff. */
static void put_string(pdrt_trace *trace, const char *prefix, const char *text) {
  put(trace, prefix);
  put(trace, "\"");
  for (size_t i = 0; text[i] && i < PDRT_TRACE_NAME_BYTES;) {
    unsigned char byte = (unsigned char)text[i];
    size_t length = character_length((const unsigned char *)text + i);
    if (!length || byte < ' ') {
      char escape[8];
      snprintf(escape, sizeof escape, length ? "\\u%04x" : "\\\\x%02x", byte);
      put(trace, escape);
    } else {
      if (byte == '"' || byte == '\\') put(trace, "\\");
      put_bytes(trace, text + i, length);
    }
    i += length ? length : 1;
  }
  put(trace, "\"");
}

/* ---- The file ---- */

/* Returns 0 or the error. */
static int write_at(int file, const char *bytes, size_t count, off_t offset) {
  while (count) {
    ssize_t written = pwrite(file, bytes, count, offset);
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) return written ? errno : EIO;
    bytes += written;
    count -= (size_t)written;
    offset += written;
  }
  return 0;
}

static void write_buffer(pdrt_trace *trace) {
  off_t offset = trace->closing_offset;
  size_t length = trace->length;
  if (length && !trace->error && trace->process == getpid()) {
    put(trace, CLOSING);
    trace->error = write_at(trace->file, trace->buffer, trace->length, offset);
    trace->closing_offset += (off_t)length;
    if (trace->error && ftruncate(trace->file, offset) == 0) {
      (void)write_at(trace->file, CLOSING, strlen(CLOSING), offset);
    }
  }
  trace->length = 0;
  trace->written_at = pdrt_clock_nanoseconds();
}

static pdrt_status fail_file(const pdrt_trace *trace, const char *cause) {
  return pdrt_fail(PDRT_IO_ERROR, "PDRT_TRACE: cannot write '%s': %s", trace->path, cause);
}

/* The lock lasts as long as the file is open. A file system without locks cannot tell. */
static bool is_in_use(int file) {
  return flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

static pdrt_status claim_file(pdrt_trace *trace, const char *path) {
  for (int number = 0; number <= MOST_NUMBERED_FILES; number++) {
    snprintf(trace->path, sizeof trace->path, number ? "%s.%d" : "%s", path, number);
    int flags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK | (number ? O_EXCL : 0);
    trace->file = open(trace->path, flags, 0666);
    if (trace->file < 0 && errno != EEXIST) return fail_file(trace, strerror(errno));
    if (trace->file < 0) continue;
    if (!is_in_use(trace->file)) return PDRT_OK;
    close(trace->file);
    trace->file = -1;
  }
  return fail_file(trace, "it exists, and so do all that are numbered lower");
}

static pdrt_status start_file(pdrt_trace *trace, const char *path) {
  PDRT_TRY(claim_file(trace, path));
  struct stat status;
  if (fstat(trace->file, &status) != 0) return fail_file(trace, strerror(errno));
  if (!S_ISREG(status.st_mode)) return fail_file(trace, "it is not a regular file");
  if (ftruncate(trace->file, 0) != 0) return fail_file(trace, strerror(errno));
  int error = write_at(trace->file, OPENING CLOSING, strlen(OPENING CLOSING), 0);
  return error ? fail_file(trace, strerror(error)) : PDRT_OK;
}

pdrt_status pdrt_trace_create(const char *path, const pdrt_log *log, pdrt_trace **out_trace) {
  pdrt_trace *trace = PDRT_NEW(pdrt_trace);
  if (!trace) return PDRT_OUT_OF_HOST_MEMORY;
  trace->log = log;
  trace->process = getpid();
  trace->closing_offset = strlen(OPENING);
  pdrt_fork_guard_init(&trace->fork_guard, &trace->mutex, PDRT_LOCK_LEAF, NULL);
  pdrt_status status = start_file(trace, path);
  if (status != PDRT_OK) {
    pdrt_trace_destroy(trace);
    return status;
  }
  if (strcmp(path, trace->path) != 0) {
    pdrt_log_write(log, PDRT_LOG_WARNING, "another runtime traces to '%s', so this one uses '%s'",
                   path, trace->path);
  }
  *out_trace = trace;
  return PDRT_OK;
}

void pdrt_trace_flush(pdrt_trace *trace) {
  pthread_mutex_lock(&trace->mutex);
  write_buffer(trace);
  int error = trace->is_error_logged ? 0 : trace->error;
  trace->is_error_logged = trace->error != 0;
  pthread_mutex_unlock(&trace->mutex);
  if (error) {
    pdrt_log_write(trace->log, PDRT_LOG_ERROR, "the trace in '%s' ends early: %s", trace->path,
                   strerror(error));
  }
}

void pdrt_trace_destroy(pdrt_trace *trace) {
  if (!trace) return;
  pdrt_trace_flush(trace);
  if (trace->file >= 0) {
    /* Closing alone would leave the lock with any forked child. */
    if (trace->process == getpid()) flock(trace->file, LOCK_UN);
    close(trace->file);
  }
  pdrt_fork_guard_destroy(&trace->fork_guard);
  pdrt_host_free(trace);
}

/* ---- Events. The mutex is held from the beginning of one to its end. ---- */

static void begin_event(pdrt_trace *trace, const char *phase, const char *name) {
  pthread_mutex_lock(&trace->mutex);
  put(trace, trace->has_events ? ",\n" : "\n");
  trace->has_events = true;
  put_string(trace, "{\"ph\":", phase);
  put_string(trace, ",\"name\":", name);
}

static void end_event(pdrt_trace *trace, uint32_t group) {
  put_integer(trace, ",\"pid\":", group);
  put(trace, "}");
  if (trace->length > BUFFER_BYTES - LARGEST_EVENT ||
      pdrt_clock_nanoseconds() - trace->written_at > NANOSECONDS_BETWEEN_WRITES) {
    write_buffer(trace);
  }
  pthread_mutex_unlock(&trace->mutex);
}

uint32_t pdrt_trace_add_row(pdrt_trace *trace, uint32_t group, const char *name) {
  begin_event(trace, "M", group ? "thread_name" : "process_name");
  uint32_t id = ++trace->last_id;
  put_string(trace, ",\"args\":{\"name\":", name);
  put_integer(trace, "},\"tid\":", id);
  end_event(trace, group ? group : id);
  return id;
}

uint32_t pdrt_trace_add_group(pdrt_trace *trace, const char *name) {
  return pdrt_trace_add_row(trace, 0, name);
}

void pdrt_trace_add_slice(pdrt_trace *trace, const pdrt_trace_slice *slice) {
  begin_event(trace, "X", slice->name);
  put_string(trace, ",\"cat\":", slice->category);
  put_time(trace, ",\"ts\":", slice->start);
  put_time(trace, ",\"dur\":", slice->duration);
  put_integer(trace, ",\"args\":{\"bytes\":", slice->bytes);
  put_integer(trace, "},\"tid\":", slice->row);
  end_event(trace, slice->group);
}

void pdrt_trace_count_bytes(pdrt_trace *trace, uint32_t group, const char *name, size_t bytes) {
  begin_event(trace, "C", name);
  put_time(trace, ",\"ts\":", pdrt_clock_nanoseconds());
  put_integer(trace, ",\"args\":{\"bytes\":", bytes);
  put_integer(trace, "},\"tid\":", group);
  end_event(trace, group);
}
