/* Preloaded into a program, kills it before the Nth change to a filter's files. KILL_AT gives N. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static void count_change(const char* path) {
  static atomic_long changes;
  const char* name = strrchr(path, '/');
  const char* nth = getenv("KILL_AT");
  if (name == NULL || nth == NULL) return;
  if (!strstr(name, "filter") && !strstr(name, "fingerprints") && !strstr(name, "journal")) return;
  if (++changes == strtol(nth, NULL, 10)) kill(getpid(), SIGKILL);
}

static void count_change_of(int descriptor) {
  char link[64];
  char path[4096] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  if (readlink(link, path, sizeof path - 1) > 0) count_change(path);
}

ssize_t pwrite(int fd, const void* buf, size_t n, off_t offset) {
  count_change_of(fd);
  return syscall(SYS_pwrite64, fd, buf, n, offset);
}

ssize_t pwrite64(int fd, const void* buf, size_t n, off64_t offset) { return pwrite(fd, buf, n, offset); }

int fsync(int fd) {
  count_change_of(fd);
  return (int)syscall(SYS_fsync, fd);
}

int rename(const char* old, const char* new) {
  count_change(old);
  return renameat(AT_FDCWD, old, AT_FDCWD, new);
}

int remove(const char* filename) {
  count_change(filename);
  return unlink(filename) == 0 ? 0 : rmdir(filename);
}
