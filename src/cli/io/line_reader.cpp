#include "io/line_reader.hpp"

#include "core/files.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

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
  begin_ = rest_;
  end_ = buffer_.find('\n', begin_);
  while (end_ == std::string::npos) {
    buffer_.erase(0, begin_);
    begin_ = 0;
    const std::size_t searched = buffer_.size();
    if (searched > longest_line) {
      throw error_at(0, "the line is longer than the limit of 512 MiB", Error::Kind::Resource);
    }
    end_ = read_more() ? buffer_.find('\n', searched) : searched;
  }
  rest_ = std::min(end_ + 1, buffer_.size());
  return rest_ > begin_;
}

bool LineReader::read_more() {
  std::array<char, 65536> block; // Left unset: an agent reads a line for every decision.
  while (true) {
    const ssize_t count = read(STDIN_FILENO, block.data(), block.size());
    if (count >= 0) {
      buffer_.append(block.data(), count);
      return count > 0;
    }
    if (errno == EAGAIN) {
      pollfd input{STDIN_FILENO, POLLIN, 0};
      poll(&input, 1, -1);
    } else if (errno != EINTR) {
      throw error_at(0, "cannot read: " + system_message(errno));
    }
  }
}

} // namespace gradplan::cli
