#include "support/process.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TIME_LIMIT_SECONDS = 120, COULD_NOT_START = 127, SIGNAL_BASE = 128 };

static _Noreturn void become(const test_command *command, int out, int err) {
  int in = open(command->input_path ? command->input_path : "/dev/null", O_RDONLY | O_CLOEXEC);
  if (command->output_path) {
    out = open(command->output_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
  }
  for (const char *const *variable = command->environment; variable && *variable; variable++) {
    putenv((char *)*variable);
  }
  alarm(TIME_LIMIT_SECONDS);
  if (dup2(err, STDERR_FILENO) >= 0 && dup2(out, STDOUT_FILENO) >= 0 &&
      dup2(in, STDIN_FILENO) >= 0 && (!command->directory || chdir(command->directory) == 0)) {
    execvp(command->arguments[0], (char *const *)command->arguments);
  }
  perror(command->arguments[0]);
  _exit(COULD_NOT_START);
}

static const char *collect(int file, char **text) {
  off_t length = lseek(file, 0, SEEK_END);
  free(*text);
  *text = calloc((size_t)length + 1, 1);
  if (!*text || pread(file, *text, (size_t)length, 0) != length) fail_test("cannot read output");
  close(file);
  return *text;
}

test_output test_run(test_command command) {
  static char *out_text, *err_text;
  int out = memfd_create("out", MFD_CLOEXEC);
  int err = memfd_create("err", MFD_CLOEXEC);
  pid_t child = out >= 0 && err >= 0 ? fork() : -1;
  if (child == 0) become(&command, out, err);
  int status;
  if (child < 0 || waitpid(child, &status, 0) != child) {
    fail_test("cannot run %s", command.arguments[0]);
  }
  return (test_output){
      .exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : SIGNAL_BASE + WTERMSIG(status),
      .out = collect(out, &out_text),
      .err = collect(err, &err_text)};
}

void test_clear_settings(void) {
  char **variable = environ;
  while (*variable) {
    if (strncmp(*variable, "PDRT_", strlen("PDRT_")) != 0) {
      variable++;
      continue;
    }
    char *name = strndup(*variable, strcspn(*variable, "="));
    if (!name || unsetenv(name) != 0) fail_test("cannot unset %s", *variable);
    free(name);
    variable = environ;
  }
}

void test_let_programs_leave_threads(void) {
  const char *options = getenv("TSAN_OPTIONS");
  char text[1024];
  snprintf(text, sizeof text, "%s report_thread_leaks=0", options ? options : "");
  setenv("TSAN_OPTIONS", text, 1);
}
