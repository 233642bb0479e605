#include "io/line_reader.hpp"

#include "core/files.hpp"

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

namespace gradplan::cli {
namespace {

constexpr std::size_t longest_line = std::size_t{512} << 20;

} // namespace

bool LineReader::next() {
  while (advance()) {
    if (line().find_first_not_of(" \t\r") != std::string_view::npos) {
      return true;
    }
  }
  return false;
}

Error LineReader::error_at(std::size_t offset, const std::string& message, Error::Kind kind) const {
  return {kind,
          "<stdin>:" + std::to_string(number_) + ":" + std::to_string(offset + 1) + ": error: " + message};
}

bool LineReader::advance() {
  ++number_;
  line_.clear();
  for (int byte = getchar_unlocked(); byte != '\n'; byte = getchar_unlocked()) {
    if (line_.size() > longest_line) {
      throw error_at(0, "the line is longer than the limit of 512 MiB", Error::Kind::Resource);
    }
    if (byte != EOF) {
      line_ += static_cast<char>(byte);
    } else if (std::feof(stdin) != 0) {
      return !line_.empty();
    } else if (errno == EAGAIN) { // The caller's pipe does not block.
      pollfd input{STDIN_FILENO, POLLIN, 0};
      poll(&input, 1, -1);
    } else if (errno != EINTR) {
      throw error_at(0, "cannot read: " + system_message(errno));
    }
  }
  return true;
}

} // namespace gradplan::cli
