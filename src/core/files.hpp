#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gradplan {

/// False, with `errno` set, unless every byte was written.
bool write_all(int descriptor, std::string_view bytes);

/// An open file descriptor, or a negative number for none.
class Descriptor {
public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept;
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor();

  [[nodiscard]] int number() const { return number_; }
  [[nodiscard]] bool is_open() const { return number_ >= 0; }
  [[nodiscard]] bool write(std::string_view bytes) const { return write_all(number_, bytes); }

private:
  int number_;
};

/// A new private folder, removed with its contents at the end of the scope.
class ScratchFolder {
public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

private:
  std::filesystem::path path_;
};

/// The whole of a regular file, or nothing if it cannot be read.
std::optional<std::string> read_bytes(const std::filesystem::path& file);
/// Creates or replaces a file that only its owner can read. Throws if that fails.
void write_bytes(const std::filesystem::path& file, std::string_view bytes);
/// Throws the error for an `errno` value.
[[noreturn]] void cannot_write(const std::filesystem::path& path, int code);

/// The value of an environment variable; empty if it is not set.
std::string environment_variable(const char* name);
/// The entries of a list such as PATH, without the empty ones.
std::vector<std::filesystem::path> split_paths(const std::string& list);
/// The text for an `errno` value.
std::string system_message(int code);

} // namespace gradplan
