#include "text/terminal.hpp"

#include "core/files.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

namespace gradplan::cli {

int terminal_columns(Stream stream) {
  constexpr int usual_columns = 80;
  const int descriptor = stream == Stream::Output ? STDOUT_FILENO : STDERR_FILENO;
  winsize size{};
  if (isatty(descriptor) == 0) {
    return 0;
  }
  return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : usual_columns;
}

std::string styled(std::string_view text, Style style, Stream stream) {
  if (terminal_columns(stream) == 0 || !environment_variable("NO_COLOR").empty() ||
      environment_variable("TERM") == "dumb") {
    return std::string(text);
  }
  return "\033[" + std::to_string(static_cast<int>(style)) + 'm' + std::string(text) + "\033[0m";
}

} // namespace gradplan::cli
