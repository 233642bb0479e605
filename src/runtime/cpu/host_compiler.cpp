#include "runtime/cpu/host_compiler.hpp"

#include "core/files.hpp"
#include "core/process.hpp"
#include "runtime/cpu/processor.hpp"

#include <gradplan/error.hpp>

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <iterator>
#include <sstream>

namespace gradplan {
namespace {

using Words = std::vector<std::string>;

constexpr std::size_t longest_log = 4000;
/// Otherwise the loader would make kernels share inline variables of one name, and never unload them.
constexpr std::string_view exported_symbols = "{ global: gradplan_kernel; local: *; };\n";

Words split(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

/// A compiler is named by a path, which may hold spaces, or by a command such as `ccache g++`.
Words resolve(const std::string& name) {
  for (Words words : {Words{name}, split(name)}) {
    if (const auto program = words.empty() ? std::nullopt : find_program(words.front())) {
      words.front() = program->string();
      return words;
    }
  }
  return {};
}

Words find_usual_compiler() {
  // For a program in a conda environment that has not been activated.
  std::error_code unknown;
  const std::string beside = std::filesystem::read_symlink("/proc/self/exe", unknown).replace_filename("c++");
  for (const std::string& name : Words{environment_variable("CXX"), "c++", "g++", "clang++", beside}) {
    if (Words words = resolve(name); !words.empty()) {
      return words;
    }
  }
  return {};
}

/// glibc has vector forms of all the usual maths functions on x86-64 since 2.35.
bool has_libmvec() {
#if defined(__x86_64__) && defined(_CS_GNU_LIBC_VERSION)
  std::array<char, 64> version{};
  confstr(_CS_GNU_LIBC_VERSION, version.data(), version.size());
  return strverscmp(version.data(), "glibc 2.35") >= 0;
#else
  return false;
#endif
}

Words flags() {
  Words words = split("-std=c++17 -O2 -march=native -fno-math-errno -fno-trapping-math -ffp-contract=fast "
                      "-fPIC -shared -fno-exceptions -fno-rtti -fno-semantic-interposition -pipe");
  if (has_libmvec()) {
    words.emplace_back("-DGRADPLAN_LIBMVEC");
  }
  append(words, split(environment_variable("GRADPLAN_CXXFLAGS")));
  return words;
}

/// Kernels use nothing of the C++ library, and the link is a quarter faster without it.
Words libraries() {
  return split(has_libmvec() ? "-nodefaultlibs -lmvec -lm -lc -lgcc" : "-nodefaultlibs -lm -lc -lgcc");
}

/// Stands for a program's version, which would take a process to ask for.
std::string fingerprint(const std::string& name) {
  const auto program = find_program(name);
  struct stat status{};
  if (!program || stat(program->c_str(), &status) != 0) {
    return "";
  }
  return ' ' + std::to_string(status.st_size) + ' ' + std::to_string(status.st_mtime);
}

} // namespace

HostCompiler::HostCompiler() {
  const std::string chosen = environment_variable("GRADPLAN_CXX");
  command_ = chosen.empty() ? find_usual_compiler() : resolve(chosen);
  if (command_.empty()) {
    why_missing_ = chosen.empty()
                       ? "no C++ compiler was found, and the CPU's kernels need one: install g++ or "
                         "clang++, or name one in GRADPLAN_CXX"
                       : "GRADPLAN_CXX names '" + chosen + "', which is not a program";
    return;
  }
  identity_ = identify_processor().instruction_set;
  for (const std::string& word : command_) {
    identity_ += fingerprint(word);
  }
  append(command_, flags());
  for (const Words& words : {command_, libraries()}) {
    for (const std::string& word : words) {
      identity_ += '\n' + word;
    }
  }
}

std::string HostCompiler::compile(const std::string& source) const {
  if (command_.empty()) {
    throw Error(Error::Kind::Resource, why_missing_);
  }
  const ScratchFolder scratch;
  const std::filesystem::path input = scratch.path() / "kernel.cpp";
  const std::filesystem::path output = scratch.path() / "kernel.so";
  const std::filesystem::path log = scratch.path() / "log";
  const std::filesystem::path exports = scratch.path() / "exports";
  // GCC copies the file's path into its assembly unescaped, where a quote in TMPDIR would break it.
  write_bytes(input, "#line 1 \"kernel.cpp\"\n" + source);
  write_bytes(exports, exported_symbols);

  Words arguments = command_;
  append(arguments,
         {input.string(), "-o", output.string(), "-Xlinker", "--version-script=" + exports.string()});
  append(arguments, libraries());
  const int status = run_supervised(arguments, {.output = log, .errors = log}, scratch);
  std::optional<std::string> image = status == 0 ? read_bytes(output) : std::nullopt;
  if (!image) {
    throw Error(Error::Kind::Resource, "'" + command_.front() + "' did not compile a kernel (exit status " +
                                           std::to_string(status) + ")\n" +
                                           read_bytes(log).value_or("").substr(0, longest_log));
  }
  return std::move(*image);
}

} // namespace gradplan
