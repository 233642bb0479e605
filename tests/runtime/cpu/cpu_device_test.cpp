#include "core/files.hpp"
#include "runtime/cpu/host_compiler.hpp"
#include "runtime/device.hpp"
#include "support/environment.hpp"
#include "support/stand_ins.hpp"

#include <gradplan/error.hpp>

#include <catch2/catch.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <future>

namespace gradplan {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;
using testing::ScopedVariable;

/// A kernel whose teams each write one double.
std::string kernel_writing(const std::string& value) {
  return "struct Arguments { double* out; };\n"
         "extern \"C\" void gradplan_kernel(const Arguments* a, int team, int teams) { a->out[team] = " +
         value + "; }\n";
}

double run_one_team(Kernel& kernel) {
  double result = 0;
  const double* out = &result;
  kernel.launch({}, &out);
  return result;
}

/// An empty cache, and a compiler that counts its runs.
struct CountedCompiler {
  CountedCompiler() {
    write_bytes(script, "#!/bin/sh\nprintf x >> \"$0.runs\"\nexec c++ \"$@\"\n");
    fs::permissions(script, fs::perms::owner_all);
  }
  [[nodiscard]] std::size_t runs() const { return read_bytes(script.string() + ".runs").value_or("").size(); }

  ScratchFolder scratch;
  fs::path script = scratch.path() / "the compiler's $name";
  ScopedVariable compiler{"GRADPLAN_CXX", script};
  ScopedVariable cache{"GRADPLAN_CACHE_DIR", scratch.path()};
};

} // namespace

TEST_CASE("The CPU compiles a kernel and runs it on every team", "[cpu]") {
  const auto device = open_cpu(3);
  CHECK(device->info().processors == 3);
  const auto kernel = device->load(kernel_writing("__builtin_exp(team) + teams"));
  const auto buffer = device->allocate(5 * sizeof(double));
  const void* out = buffer->address();
  kernel->launch({.teams = 5}, &out);
  std::array<double, 5> results{};
  buffer->download(results.data(), sizeof results);
  for (int team = 0; team < 5; ++team) {
    CHECK(results[team] == Approx(std::exp(team) + 5));
  }
  CHECK(kernel->resident_teams({}) == 3);
  CHECK_THROWS_WITH(kernel->launch({.teams = 4, .cooperative = true}, &out), Contains("at once"));
}

TEST_CASE("Kernels can call the vector maths library where it is announced", "[cpu]") {
  const std::string prelude = R"(
    typedef double Pair __attribute__((vector_size(16)));
    #ifdef GRADPLAN_LIBMVEC
    extern "C" Pair _ZGVbN2v_tanh(Pair);
    #define TANH(x) _ZGVbN2v_tanh(Pair{x, x})[1]
    #else
    #define TANH(x) __builtin_tanh(x)
    #endif
  )";
  CHECK(run_one_team(*open_cpu(1)->load(prelude + kernel_writing("TANH(0.5 * teams)"))) ==
        Approx(std::tanh(0.5)));
}

TEST_CASE("Host buffers are zeroed, aligned and bounded", "[cpu]") {
  const auto device = open_cpu(1);
  const std::size_t bytes = GENERATE(0, 100, 200'000, 5'000'000);
  const auto buffer = device->allocate(bytes);
  CHECK(reinterpret_cast<std::uintptr_t>(buffer->address()) % 64 == 0);
  std::string copy(bytes + 1, 'x');
  buffer->download(copy.data(), bytes);
  CHECK(copy.find_first_not_of('\0') == bytes);
  buffer->upload(std::string(bytes, 'y').data(), bytes);
  buffer->download(copy.data(), bytes);
  CHECK(copy.find_first_not_of('y') == bytes);
  CHECK_THROWS_AS(buffer->upload(copy.data(), bytes + 1), Error);
  CHECK_THROWS_WITH(device->allocate(std::size_t{1} << 50), Contains("1024.0 TiB wanted"));
}

TEST_CASE_METHOD(CountedCompiler, "A warm cache starts no compiler, unless the flags change", "[cpu]") {
  const std::string source = kernel_writing("7");
  CHECK_FALSE(open_cpu(1)->is_cached(source));
  CHECK(run_one_team(*open_cpu(1)->load(source)) == 7);
  CHECK(open_cpu(1)->is_cached(source));
  CHECK(run_one_team(*open_cpu(1)->load(source)) == 7);
  CHECK(runs() == 1);
  const ScopedVariable flags("GRADPLAN_CXXFLAGS", "-O1");
  CHECK_FALSE(open_cpu(1)->is_cached(source));
}

TEST_CASE_METHOD(CountedCompiler, "A corrupt kernel is compiled again", "[cpu]") {
  const std::string source = kernel_writing("7");
  open_cpu(1)->load(source);
  for (const auto& entry : fs::directory_iterator(scratch.path() / "kernels")) {
    fs::resize_file(entry, 1000);
  }
  CHECK(run_one_team(*open_cpu(1)->load(source)) == 7);
  CHECK(runs() == 2);
}

TEST_CASE("Kernels load concurrently, and with no cache to write to", "[cpu]") {
  const ScopedVariable cache("GRADPLAN_CACHE_DIR", "/dev/null/cache");
  const auto device = open_cpu(2);
  auto other = std::async(std::launch::async, [&] { return device->load(kernel_writing("2")); });
  const auto first = device->load(kernel_writing("1"));
  const auto second = other.get();
  CHECK(run_one_team(*first) == 1);
  CHECK(run_one_team(*second) == 2);
  CHECK(run_one_team(*device->load(kernel_writing("3"))) == 3);
}

TEST_CASE("Kernels do not share inline variables of one name", "[cpu]") {
  const auto device = open_cpu(1);
  const auto first = device->load("inline double table[] = {1};" + kernel_writing("table[team]"));
  const auto second = device->load("inline double table[] = {2};" + kernel_writing("table[team]"));
  CHECK(run_one_team(*first) == 1);
  CHECK(run_one_team(*second) == 2);
}

TEST_CASE("A compiler that cannot link the vector maths library goes without", "[cpu]") {
  const ScratchFolder folder;
  testing::write_script(folder.path() / "old++", R"(case "$*" in *mvec*) exit 1;; esac; exec c++ "$@")");
  const ScopedVariable compiler("GRADPLAN_CXX", folder.path() / "old++");
  const ScopedVariable cache("GRADPLAN_CACHE_DIR", folder.path());
  const std::string source =
      "#ifdef GRADPLAN_LIBMVEC\n#error\n#endif\n" + kernel_writing("__builtin_exp(teams)");
  CHECK(run_one_team(*open_cpu(1)->load(source)) == Approx(std::exp(1)));
  CHECK(open_cpu(1)->is_cached(source));
}

TEST_CASE("A compiler that builds nothing gives way to one that it hides, unless it is named", "[cpu]") {
  const ScratchFolder folder;
  for (const char* name : {"c++", "g++", "clang++"}) {
    testing::write_script(folder.path() / name, "echo it is broken; exit 1");
  }
  const ScopedVariable path("PATH", folder.path().string() + ':' + environment_variable("PATH"));
  const ScopedVariable cxx("CXX", folder.path() / "g++");
  const ScopedVariable unset("GRADPLAN_CXX", std::nullopt);
  const HostCompiler compiler;
  CHECK(fs::path(compiler.program()).parent_path() == folder.path());
  CHECK_THROWS_WITH(compiler.compile(kernel_writing("undeclared_name")), Contains("undeclared_name"));
  CHECK(compiler.compile(kernel_writing("1")).starts_with("\177ELF"));
  CHECK(fs::path(compiler.program()).parent_path() != folder.path());

  const ScopedVariable named("GRADPLAN_CXX", "g++");
  CHECK_THROWS_WITH(HostCompiler().compile(kernel_writing("1")), Contains("it is broken"));
}

TEST_CASE("A failed compile says why", "[cpu]") {
  CHECK_THROWS_WITH(open_cpu(1)->load(kernel_writing("undeclared_name")), Contains("undeclared_name"));
  CHECK_THROWS_WITH(open_cpu(1)->load("int no_entry_point;"), Contains("gradplan_kernel"));

  const ScratchFolder empty;
  const ScopedVariable path("PATH", empty.path());
  const ScopedVariable cxx("CXX", std::nullopt);
  const ScopedVariable unset("GRADPLAN_CXX", std::nullopt);
  CHECK_THROWS_WITH(open_cpu(1)->load(kernel_writing("1")), Contains("no C++ compiler"));
  const ScopedVariable chosen("GRADPLAN_CXX", "absent++");
  CHECK_THROWS_WITH(open_cpu(1)->load(kernel_writing("1")), Contains("GRADPLAN_CXX names 'absent++'"));
}

} // namespace gradplan
