#include "output.hpp"

#include <gradplan/error.hpp>

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <system_error>

namespace gradplan::cli {
namespace {

spdlog::logger make_logger() {
  spdlog::logger logger("gradplan", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  logger.set_pattern("%v");
  return logger;
}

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

std::string printable(std::string_view text) {
  std::string safe(text);
  std::ranges::replace_if(
      safe, [](unsigned char c) { return std::iscntrl(c) != 0 && c != '\n' && c != '\t'; }, '?');
  return safe;
}

void print(std::string_view text, Stream stream) {
  const int descriptor = stream == Stream::Output ? STDOUT_FILENO : STDERR_FILENO;
  while (!text.empty()) {
    const ssize_t written = write(descriptor, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(written);
    } else if (errno == EAGAIN) {
      pollfd room{descriptor, POLLOUT, 0};
      poll(&room, 1, -1);
    } else if (errno != EINTR) {
      throw Error(Error::Kind::Resource,
                  "cannot write the output: " + std::generic_category().message(errno));
    }
  }
}

void log_message(std::string_view message) {
  static spdlog::logger logger = make_logger();
  message = message.substr(0, message.find_last_not_of('\n') + 1);
  const std::string line = (has_place(message) ? "" : "gradplan: ") + printable(message);
  logger.log(spdlog::level::info, spdlog::string_view_t(line));
}

} // namespace gradplan::cli
