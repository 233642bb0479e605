#include "cli/program.hpp"
#include "runtime/cpu/host_compiler.hpp"
#include "support/environment.hpp"
#include "support/paths.hpp"
#include "support/skip.hpp"

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include <csignal>
#include <deque>

namespace gradplan::testing {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;

/// A machine with a cold cache and an earlier result, whose paths have all that a shell would trip over.
struct Machine {
  Machine() {
    fs::create_directories(home / "tmp");
    write_bytes(saved, "an earlier result");
  }

  [[nodiscard]] Words job(const std::string& device = "cpu") const {
    return {"plan", problem.path(), "--device", device,   "--threads", "1",
            "-e",   "200",          "--json",   "--save", saved};
  }

  void check_right(const Outcome& outcome) const {
    CHECK(outcome.document()["return"]["mean"] == Approx(9));
    CHECK(run({"simulate", problem.path(), "--policy", saved, "--json"}).document()["return"]["mean"] ==
          Approx(9));
  }

  void check_refused(const Outcome& outcome, const std::string& cause) const {
    CHECK(outcome.status == 5);
    CHECK_THAT(outcome.errors, Contains(cause));
    CHECK(read_bytes(saved) == "an earlier result");
  }

  [[nodiscard]] std::string script(const std::string& text) const {
    write_bytes(home / "my c++", "#!/bin/sh\n" + text);
    fs::permissions(home / "my c++", fs::perms::owner_all);
    return home / "my c++";
  }

  /// Runs shell text with its own mounts, since permissions mean nothing to root. "$@" is the job.
  [[nodiscard]] Outcome with_mounts(const std::string& text) const {
    Words words = job();
    words.insert(words.begin(), {find_program("unshare").value_or("/bin/false"), "--map-root-user", "--mount",
                                 "sh", "-ec", text, "sh", build_file("gradplan")});
    const int status = Process(words, {.output = home / "output", .errors = home / "errors"}).wait();
    return {status, read_bytes(home / "output").value(), read_bytes(home / "errors").value()};
  }

  [[nodiscard]] std::string why_no_mounts() const {
    return with_mounts(R"(mount -t tmpfs none "$TMPDIR")").status == 0 ? "" : "this user cannot mount";
  }

  [[nodiscard]] std::vector<fs::path> entries() const {
    return {fs::directory_iterator(cache / "kernels"), {}};
  }

  ScratchFolder folder;
  fs::path home = folder.path() / R"(Zoë's "home", $ORIGIN; `a` \ %s)";
  fs::path cache = home / "cache";
  fs::path saved = home / "the plan's file";
  ProblemFile problem{vending_machine};
  ScopedVariable cache_variable{"GRADPLAN_CACHE_DIR", cache};
  ScopedVariable temporary_variable{"TMPDIR", home / "tmp"};
};

} // namespace

TEST_CASE_METHOD(Machine, "A kill during a compile loses nothing, and the next run is right", "[faults]") {
  // It stays the same file, so whatever the killed runs left in the cache would be found.
  const ScopedVariable compiler("GRADPLAN_CXX", script(R"(
    [ -z "$VICTIM" ] && exec c++ "$@"
    while [ "$1" != -o ]; do shift; done
    echo half a kernel >"$2"
    if [ "$VICTIM" = planner ]; then kill -9 $PPID; else kill -9 $$; fi)"));
  {
    const ScopedVariable victim("VICTIM", "planner");
    CHECK(run(job()).status == 128 + SIGKILL);
  }
  {
    const ScopedVariable victim("VICTIM", "compiler");
    check_refused(run(job()), "did not compile a kernel");
  }
  check_right(run(job()));
}

TEST_CASE_METHOD(Machine, "Eight runs share a cold cache and a saved file; a corrupt cache mends",
                 "[faults]") {
  std::deque<Program> programs;
  for (int i = 0; i < 8; ++i) {
    programs.emplace_back(job());
  }
  for (Program& program : programs) {
    check_right(program.finish());
  }
  REQUIRE(!entries().empty());
  for (const fs::path& entry : entries()) {
    CHECK_FALSE(entry.has_extension());
    fs::resize_file(entry, fs::file_size(entry) / 2);
  }
  const fs::path largest =
      std::ranges::max(entries(), {}, [](const fs::path& entry) { return fs::file_size(entry); });
  const std::uintmax_t half = fs::file_size(largest);
  check_right(run(job()));
  CHECK(fs::file_size(largest) / 2 == half);
}

TEST_CASE_METHOD(Machine, "A read-only or full cache changes no result", "[faults]") {
  SKIP_IF(why_no_mounts());
  fs::create_directories(cache / "kernels");
  check_right(with_mounts(R"(mount -t tmpfs -o ro,mode=700 none "$GRADPLAN_CACHE_DIR/kernels"; "$@")"));
  // A page has room for the start of a kernel, which must not stay.
  check_right(with_mounts(R"(cd "$GRADPLAN_CACHE_DIR"; mount -t tmpfs -o size=4k,mode=700 none kernels; "$@"
                             ! find kernels -name '*.*' | grep . >&2)"));
}

TEST_CASE_METHOD(Machine, "A save to a full disk is an error that keeps the earlier file", "[faults]") {
  SKIP_IF(why_no_mounts());
  saved = home / "tmp/plan";
  const Outcome outcome = with_mounts(R"(disk=$TMPDIR; unset TMPDIR; mount -t tmpfs -o size=4k none "$disk"
                                         echo earlier >"$disk/plan"
                                         "$@" >/dev/null || { echo $?; ls -A "$disk"; cat "$disk/plan"; })");
  CHECK(outcome.output == "5\nplan\nearlier\n");
  CHECK_THAT(outcome.errors, Contains("No space left"));
}

TEST_CASE_METHOD(Machine, "With no compiler the CPU is refused, and the interpreter plans", "[faults]") {
  const ScopedVariable path("PATH", home);
  const ScopedVariable cxx("CXX", std::nullopt);
  const ScopedVariable chosen("GRADPLAN_CXX", std::nullopt);
  const ScopedVariable gpus("CUDA_VISIBLE_DEVICES", "");
  check_refused(run(job()), "install g++ or clang++");
  const Outcome outcome = run(job("auto"));
  check_right(outcome);
  CHECK(outcome.document()["device"] == "reference");
}

TEST_CASE("With no other compiler, pip's zig compiles the kernels", "[faults]") {
  const ScratchFolder packages;
  const std::filesystem::path zig = packages.path() / "ziglang" / "zig";
  create_directory(zig.parent_path());
  write_bytes(zig, "#!/bin/sh\n[ \"$1\" = cc ] && shift && PATH='" + environment_variable("PATH") +
                       "' exec c++ \"$@\"\n");
  permissions(zig, std::filesystem::perms::owner_all);
  const ScopedVariable no_path("PATH", packages.path());
  const ScopedVariable no_choice("GRADPLAN_CXX", "");
  const ScopedVariable no_default("CXX", "");
  const ScopedVariable python("PYTHONPATH", packages.path());
  const HostCompiler compiler;
  CHECK(compiler.program() == zig);
  CHECK(compiler.compile("extern \"C\" void gradplan_kernel() {}\n").starts_with("\177ELF"));
}

TEST_CASE_METHOD(Machine, "With a CUDA library but no driver the GPU is refused, and the CPU plans",
                 "[faults]") {
  const fs::path stub = "/usr/local/cuda/lib64/stubs/libcuda.so";
  const ScopedVariable libraries("LD_LIBRARY_PATH", folder.path());
  const ScopedVariable gpus("CUDA_VISIBLE_DEVICES", std::nullopt);
  write_bytes(folder.path() / "libcuda.so.1", "what is left of an old driver");
  check_refused(run(job("gpu")), "NVIDIA driver");
  if (fs::exists(stub)) {
    write_bytes(folder.path() / "libcuda.so.1", read_bytes(stub).value());
    check_refused(run(job("gpu")), "NVIDIA driver");
  }
  const Outcome outcome = run(job("auto"));
  check_right(outcome);
  CHECK(outcome.document()["device"] != "gpu");
}

} // namespace gradplan::testing
