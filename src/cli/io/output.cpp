#include "io/output.hpp"

#include "core/files.hpp"

#include <gradplan/error.hpp>

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <mutex>

namespace gradplan::cli {
namespace {

std::mutex stderr_mutex;
int status_columns = 0;

/// Whether the first line starts with `FILE:LINE:`.
bool has_place(std::string_view message) {
  const std::string_view line = message.substr(0, message.find('\n'));
  for (std::size_t colon = line.find(':'); colon != std::string_view::npos;
       colon = line.find(':', colon + 1)) {
    const std::size_t end = line.find_first_not_of("0123456789", colon + 1);
    if (end != std::string_view::npos && end > colon + 1 && line[end] == ':') {
      return true;
    }
  }
  return false;
}

} // namespace

void print(std::string_view text, Stream stream) {
  wipe_status();
  if (stream == Stream::Errors) {
    const std::lock_guard lock(stderr_mutex);
    write_all(STDERR_FILENO, text);
  } else if (!write_all(STDOUT_FILENO, text)) {
    if (errno == EPIPE) {
      throw ClosedPipe();
    }
    throw Error(Error::Kind::Resource, "cannot write the output: " + system_message(errno));
  }
}

void log_message(std::string_view message) {
  message = message.substr(0, message.find_last_not_of('\n') + 1);
  print((has_place(message) ? "" : "gradplan: ") + printable(message) + '\n', Stream::Errors);
}

void show_status(std::string_view line, int columns) {
  const std::lock_guard lock(stderr_mutex);
  if (columns > 0 || status_columns > 0) {
    const std::string blanks(std::max(status_columns - columns, 0), ' ');
    write_all(STDERR_FILENO, '\r' + std::string(line) + blanks + (columns > 0 ? "" : "\r"));
    status_columns = columns;
  }
}

void wipe_status() {
  show_status("", 0);
}

} // namespace gradplan::cli
