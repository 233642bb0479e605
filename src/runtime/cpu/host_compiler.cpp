#include "runtime/cpu/host_compiler.hpp"

#include "core/files.hpp"
#include "core/installed.hpp"
#include "core/process.hpp"
#include "core/shared_library.hpp"
#include "runtime/bundle/targets.hpp"
#include "runtime/cpu/processor.hpp"

#include <gradplan/error.hpp>

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <iterator>
#include <set>
#include <sstream>

namespace gradplan {
namespace {

using Words = std::vector<std::string>;

constexpr std::size_t longest_log = 4000;
/// Otherwise the loader would make kernels share inline variables of one name, and never unload them.
constexpr std::string_view exported_symbols = "{ global: gradplan_kernel; local: *; };\n";

#ifdef __aarch64__
/// It has all that kernels use, and a cross compiler knows no `native`.
constexpr const char* own_architecture = "armv8-a";
#else
constexpr const char* own_architecture = "native";
#endif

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
      // Its `c++` would first spend minutes on a C++ library, which kernels do not use.
      if (words.size() == 1 && program->filename() == "zig") {
        words.emplace_back("cc");
      }
      return words;
    }
  }
  return {};
}

/// In the order of preference. An environment's own compiler hides the system's on PATH, so those that are
/// hidden come later. pip's is last, and takes a search of its own.
Words compiler_names(bool with_pip) {
  if (const std::string chosen = environment_variable("GRADPLAN_CXX"); !chosen.empty()) {
    return {chosen};
  }
  // For a program in a conda environment that has not been activated.
  std::error_code unknown;
  const std::string beside = std::filesystem::read_symlink("/proc/self/exe", unknown).replace_filename("c++");
  Words names{environment_variable("CXX"), "c++", "g++", "clang++", beside};
  for (const std::filesystem::path& folder : split_paths(environment_variable("PATH"))) {
    append(names, {folder / "c++", folder / "g++", folder / "clang++"});
  }
  std::vector<std::filesystem::path> from_pip;
  if (with_pip) {
    add_wheel_matches(from_pip, "ziglang/zig");
  }
  names.insert(names.end(), from_pip.begin(), from_pip.end());
  return names;
}

/// The command of the first that exists, or nothing.
Words first_compiler() {
  for (const bool with_pip : {false, true}) {
    for (const std::string& name : compiler_names(with_pip)) {
      if (Words command = resolve(name); !command.empty()) {
        return command;
      }
    }
  }
  return {};
}

/// The file of the running glibc's vector maths, which on x86-64 has all the usual functions since 2.35. A
/// compiler's own sysroot may have an older one or none, but this is the one that kernels will load.
std::string find_libmvec() {
#if defined(__x86_64__) && defined(_CS_GNU_LIBC_VERSION)
  std::array<char, 64> version{};
  confstr(_CS_GNU_LIBC_VERSION, version.data(), version.size());
  if (strverscmp(version.data(), "glibc 2.35") >= 0) {
    const std::filesystem::path file =
        SharedLibrary::open("libc.so.6").path().replace_filename("libmvec.so.1");
    return access(file.c_str(), R_OK) == 0 ? file : "";
  }
#endif
  return "";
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

/// A compiler that ended by itself with an error, as opposed to one that was killed.
struct CompilerRefusal : Error {
  explicit CompilerRefusal(const std::string& message) : Error(Kind::Resource, message) {}
};

} // namespace

/// One compiler, with or without libmvec.
class Toolchain {
public:
  Toolchain(Words command, std::string libmvec, const std::string& architecture);

  [[nodiscard]] const std::string& program() const { return command_.front(); }
  [[nodiscard]] const std::string& identity() const { return identity_; }
  [[nodiscard]] std::string compile(const std::string& source) const;

private:
  [[nodiscard]] Words libraries() const;

  /// The program and its flags.
  Words command_;
  std::string libmvec_;
  std::string identity_;
};

Toolchain::Toolchain(Words command, std::string libmvec, const std::string& architecture)
    : command_(std::move(command)), libmvec_(std::move(libmvec)),
      identity_(identify_processor().instruction_set) {
  for (const std::string& word : command_) {
    identity_ += fingerprint(word);
  }
  append(command_, split("-std=c++17 -O2 -march=" + architecture +
                         " -fno-math-errno -fno-trapping-math -ffp-contract=fast "
                         "-fPIC -shared -fno-exceptions -fno-rtti -fno-semantic-interposition -pipe"));
  if (!libmvec_.empty()) {
    command_.emplace_back("-DGRADPLAN_LIBMVEC");
  }
  append(command_, split(environment_variable("GRADPLAN_CXXFLAGS")));
  for (const Words& words : {command_, libraries()}) {
    for (const std::string& word : words) {
      identity_ += '\n' + word;
    }
  }
}

/// Kernels use nothing of the C++ library, and the link is a quarter faster without it.
Words Toolchain::libraries() const {
  Words words = split("-nodefaultlibs -lm -lc -lgcc");
  if (!libmvec_.empty()) {
    words.insert(words.begin(), libmvec_);
  }
  return words;
}

std::string Toolchain::compile(const std::string& source) const {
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
    const std::string message = "'" + program() + "' did not compile a kernel (exit status " +
                                std::to_string(status) + ")\n" +
                                read_bytes(log).value_or("").substr(0, longest_log);
    if (status > 128) {
      throw Error(Error::Kind::Resource, message);
    }
    throw CompilerRefusal(message);
  }
  return std::move(*image);
}

HostCompiler::HostCompiler(std::string architecture)
    : architecture_(architecture.empty() ? own_architecture : std::move(architecture)) {
  if (Words command = first_compiler(); !command.empty()) {
    toolchain_ = std::make_shared<Toolchain>(std::move(command), find_libmvec(), architecture_);
    identity_ = toolchain_->identity();
    return;
  }
  const std::string chosen = environment_variable("GRADPLAN_CXX");
  why_missing_ = chosen.empty() ? "no C++ compiler was found, and the CPU's kernels need one: install g++ or "
                                  "clang++, or with pip ziglang, or name one in GRADPLAN_CXX"
                                : "GRADPLAN_CXX names '" + chosen + "', which is not a program";
}

std::shared_ptr<const Toolchain> HostCompiler::toolchain() const {
  const std::lock_guard lock(mutex_);
  return toolchain_;
}

std::string HostCompiler::program() const {
  const auto used = toolchain();
  return used ? used->program() : "";
}

std::shared_ptr<const Toolchain> HostCompiler::find_working_toolchain() const {
  std::set<std::string> tried;
  for (const std::string& name : compiler_names(true)) {
    const Words command = resolve(name);
    for (const std::string& libmvec : command.empty() ? Words() : Words{find_libmvec(), ""}) {
      auto candidate = std::make_shared<const Toolchain>(command, libmvec, architecture_);
      try {
        if (tried.insert(candidate->identity()).second && !candidate->compile(kEmptyKernel).empty()) {
          const std::lock_guard lock(mutex_);
          return toolchain_ = std::move(candidate);
        }
      } catch (const CompilerRefusal&) {
        continue;
      }
    }
  }
  return nullptr;
}

std::string HostCompiler::compile(const std::string& source) const {
  const auto used = toolchain();
  if (!used) {
    throw Error(Error::Kind::Resource, why_missing_);
  }
  try {
    return used->compile(source);
  } catch (const CompilerRefusal&) {
    const auto working = find_working_toolchain();
    if (!working || working->identity() == used->identity()) {
      throw;
    }
    return working->compile(source);
  }
}

std::string compile_for(const ProcessorTarget& target, const std::string& source) {
  const std::string architecture(target.architecture);
  if (target.machine == identify_processor().machine) {
    return HostCompiler(architecture).compile(source);
  }
  const std::string name = std::string(target.machine) + "-linux-gnu-g++";
  Words command = resolve(name);
  if (command.empty()) {
    throw Error(Error::Kind::Resource,
                "kernels for " + std::string(target.name) + " need the cross compiler " + name);
  }
  return Toolchain(std::move(command), "", architecture).compile(source);
}

} // namespace gradplan
