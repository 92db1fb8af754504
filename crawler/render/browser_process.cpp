#include "crawler/render/browser_process.hpp"

#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>

#include "base/ascii.hpp"
#include "base/quantities.hpp"

namespace seine::render {
namespace {

namespace fs = std::filesystem;

constexpr unsigned nobody = 65534;

// What the child tells of a step that has failed.
struct ChildFailure {
  bool is_exec;
  int error;
};

struct Launch {
  char* const* arguments;
  unsigned user;
  unsigned group;
  int channel;
  int errors;
  int control;  // a socket: the parent says when the ids are mapped, and the child what has failed
};

std::array<File, 2> socket_pair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot start the browser");
  return {File(ends[0]), File(ends[1])};
}

BrowserUnavailable without_sandbox(int error) {
  return BrowserUnavailable(
      "the browser's sandbox needs user namespaces, which this system does not allow (" +
      std::generic_category().message(error) +
      "). seine never runs pages without the sandbox. In Docker, give the container seccomp and AppArmor "
      "profiles that allow user namespaces and mounts, or lift both with `--security-opt seccomp=unconfined "
      "--security-opt apparmor=unconfined`. On "
      "Ubuntu, run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`. Elsewhere, make sure that "
      "`unshare --user --net true` works");
}

// The child is a copy of one thread of many, so it makes system calls and nothing else. glibc's own calls
// for the ids would wait for the other threads.
bool enter_namespaces(const Launch& launch) {
  char mapped = 0;
  if (::read(launch.control, &mapped, 1) != 1) return false;
  ::syscall(SYS_setgroups, 0, nullptr);  // which only root may do, and has to
  if (::syscall(SYS_setresgid, launch.group, launch.group, launch.group) != 0 ||
      ::syscall(SYS_setresuid, launch.user, launch.user, launch.user) != 0 ||
      ::prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || ::setsid() < 0 ||
      ::mount("tmpfs", "/run", "tmpfs", MS_NOSUID | MS_NODEV, "size=2g") != 0) {
    return false;
  }
  // A container may refuse this, and Chromium runs without it.
  ::mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, nullptr);
  return ::chdir("/run") == 0;
}

int run_child(void* given) {
  Launch launch = *static_cast<const Launch*>(given);
  // Out of the way of the five that the browser gets.
  for (int* descriptor : {&launch.channel, &launch.errors, &launch.control})
    *descriptor = ::fcntl(*descriptor, F_DUPFD_CLOEXEC, 5);
  const bool is_inside = enter_namespaces(launch);
  if (is_inside) {
    const int nothing = ::fcntl(::open("/dev/null", O_RDWR), F_DUPFD_CLOEXEC, 5);
    int number = 0;
    for (const int descriptor : {nothing, nothing, launch.errors, launch.channel, launch.channel})
      ::dup2(descriptor, number++);
    ::close_range(number, ~0U, CLOSE_RANGE_CLOEXEC);
    // None of our variables, which may hold passwords.
    const std::array<const char*, 5> environment = {"PATH=/usr/local/bin:/usr/bin:/bin", "HOME=/run",
                                                    "TMPDIR=/run", "LANG=C.UTF-8", nullptr};
    ::execve(launch.arguments[0], launch.arguments, const_cast<char* const*>(environment.data()));
  }
  const ChildFailure failure{is_inside, errno};
  return ::write(launch.control, &failure, sizeof failure) < 0 ? 2 : 1;
}

// The child keeps its ids, and so has no rights once it runs the browser.
void map_ids(pid_t child, const Launch& launch) {
  const fs::path folder = "/proc/" + std::to_string(child);
  const auto write = [&](const char* name, const std::string& text) {
    // These files take one plain write, and none at an offset.
    if (::write(File(folder / name, O_WRONLY).descriptor(), text.data(), text.size()) < 0)
      throw std::system_error(errno, std::generic_category());
  };
  const auto as_itself = [](unsigned id) { return std::to_string(id) + ' ' + std::to_string(id) + " 1"; };
  if (::geteuid() != 0) write("setgroups", "deny");
  write("gid_map", as_itself(launch.group));
  write("uid_map", as_itself(launch.user));
}

void kill_if_too_large(pid_t process, std::uint64_t most_pages) {
  const fs::path folder = "/proc/" + std::to_string(process);
  std::uint64_t mapped = 0;
  std::uint64_t resident = 0;
  std::uint64_t shared = 0;
  if (std::ifstream(folder / "statm") >> mapped >> resident >> shared && resident - shared > most_pages)
    ::kill(process, SIGKILL);
  std::error_code gone;
  for (fs::directory_iterator thread(folder / "task", gone); !gone && thread != fs::directory_iterator();
       thread.increment(gone)) {
    std::ifstream children(thread->path() / "children");
    for (pid_t child = 0; children >> child;) kill_if_too_large(child, most_pages);
  }
}

}  // namespace

std::string find_browser(const std::string& named) {
  const auto is_program = [](const fs::path& path) {
    return ::access(path.c_str(), X_OK) == 0 && fs::is_regular_file(path);
  };
  if (named.find('/') != std::string::npos && is_program(named)) return fs::absolute(named);
  // The first is Chromium without its user interface, which opens a page at a fraction of the cost.
  const std::vector<std::string> names =
      named.empty() ? std::vector<std::string>{"chromium-headless-shell", "chromium", "chromium-browser"}
                    : std::vector{named};
  const char* folders = std::getenv("PATH");
  for (const std::string& name : names) {
    for (std::string_view rest = folders != nullptr ? folders : ""; !rest.empty();) {
      if (const fs::path path = fs::path(ascii::take_until(rest, ':')) / name; is_program(path))
        return fs::absolute(path);
    }
  }
  throw BrowserUnavailable(named.empty()
                               ? "Chromium is not installed. On Debian, run `sudo apt-get install "
                                 "chromium-headless-shell`. If it is not on the PATH, name it with --browser"
                               : "--browser " + printable(named) + " is not a program");
}

BrowserProcess::BrowserProcess(const std::string& program, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), program);
  std::vector<char*> pointers(arguments.size() + 1);
  std::ranges::transform(arguments, pointers.begin(), [](std::string& text) { return text.data(); });
  std::array<File, 2> channel = socket_pair();
  std::array<File, 2> errors = socket_pair();
  std::array<File, 2> control = socket_pair();
  const bool is_root = ::geteuid() == 0;
  Launch launch{pointers.data(),         is_root ? nobody : ::geteuid(), is_root ? nobody : ::getegid(),
                channel[1].descriptor(), errors[1].descriptor(),         control[1].descriptor()};

  std::vector<char> stack(256 << 10);
  pid_ = ::clone(run_child, stack.data() + stack.size(),
                 CLONE_NEWUSER | CLONE_NEWNET | CLONE_NEWPID | CLONE_NEWNS | SIGCHLD, &launch);
  if (pid_ < 0) throw without_sandbox(errno);
  control[1] = File();
  try {
    map_ids(pid_, launch);
  } catch (const std::system_error& error) {
    end();
    throw without_sandbox(error.code().value());
  }
  ChildFailure failure{};
  ::send(control[0].descriptor(), "!", 1, MSG_NOSIGNAL);
  if (::recv(control[0].descriptor(), &failure, sizeof failure, MSG_WAITALL) == sizeof failure) {
    end();
    if (!failure.is_exec) throw without_sandbox(failure.error);
    throw BrowserUnavailable("cannot run " + printable(program) + (is_root ? " as the user nobody: " : ": ") +
                             std::generic_category().message(failure.error));
  }
  channel_ = std::move(channel[0]);
  errors_ = std::move(errors[0]);
}

BrowserProcess::~BrowserProcess() { end(); }

void BrowserProcess::end() {
  kill();
  while (::waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

void BrowserProcess::kill() const { ::kill(pid_, SIGKILL); }

void BrowserProcess::enforce_memory_limit(std::uint64_t bytes) const {
  kill_if_too_large(pid_, bytes / ::sysconf(_SC_PAGESIZE));
}

}  // namespace seine::render
