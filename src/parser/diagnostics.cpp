#include "parser/diagnostics.hpp"

#include "parser/decode.hpp"

#include <gradplan/error.hpp>

#include <algorithm>
#include <numeric>
#include <tuple>

namespace gradplan {
namespace {

constexpr std::size_t max_errors = 20;
constexpr std::size_t max_warnings = 50;
constexpr std::size_t max_name_shown = 80;
/// Programs write lines of any length; this many characters are shown on each side of the caret.
constexpr int margin = 80;

std::string_view line_of(std::string_view text, int line) {
  for (; line > 1; --line) {
    const std::size_t end = text.find('\n');
    text.remove_prefix(end == std::string_view::npos ? text.size() : end + 1);
  }
  return text.substr(0, text.find('\n'));
}

/// Control characters would be acted on by the user's terminal.
char printable(char byte) {
  return byte != '\t' && (static_cast<unsigned char>(byte) < ' ' || byte == '\x7F') ? '?' : byte;
}

std::string underline(std::string_view line, const Span& span) {
  const int first = std::max(1, span.column - margin);
  std::string shown = first > 1 ? "..." : "";
  std::string marks(shown.size(), ' ');
  int column = 0;
  for (const char byte : line) {
    column += continues_character(byte) ? 0 : 1;
    if (column > span.column + margin) {
      shown += "...";
      break;
    }
    if (column < first) {
      continue;
    }
    shown += printable(byte);
    if (column < span.column && !continues_character(byte)) {
      marks += byte == '\t' ? '\t' : ' ';
    }
  }
  const int tail = std::max(0, std::min({span.length - 1, column - span.column, margin}));
  return "  " + shown + "\n  " + marks + '^' + std::string(static_cast<std::size_t>(tail), '~');
}

/// Differences in letter case, and between `-` and `_`, do not count towards the edit distance.
char fold(char letter) {
  if (letter >= 'A' && letter <= 'Z') {
    return static_cast<char>(letter - 'A' + 'a');
  }
  return letter == '_' ? '-' : letter;
}

/// Insertions, deletions, substitutions and swaps of neighbours.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> previous(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t change = fold(a[i - 1]) == fold(b[j - 1]) ? 0 : 1;
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + change});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

} // namespace

std::string format_place(const Source& source, const Span& span) {
  return source.name + ':' + std::to_string(span.line) + ':' + std::to_string(span.column);
}

std::string format_quote(const Source& source, const Span& span, const std::string& message) {
  return format_place(source, span) + ": " + message + '\n' +
         underline(line_of(source.text, span.line), span);
}

std::string ticked(std::string_view text) {
  std::size_t length = std::min(text.size(), max_name_shown);
  while (length < text.size() && continues_character(text[length])) {
    ++length;
  }
  std::string result = "'";
  result += text.substr(0, length);
  return result + (length < text.size() ? "...'" : "'");
}

std::string counted(std::size_t count, const std::string& noun) {
  return std::to_string(count) + ' ' + noun + (count == 1 ? "" : "s");
}

std::string did_you_mean(std::string_view name, std::span<const std::string_view> candidates) {
  if (name.size() > max_name_shown) {
    return "";
  }
  std::size_t to_beat = std::min(name.size(), 2 + (name.size() / 4));
  std::string_view best;
  for (const std::string_view candidate : candidates) {
    if (candidate.size() >= name.size() + to_beat || name.size() >= candidate.size() + to_beat) {
      continue;
    }
    if (const std::size_t distance = edit_distance(name, candidate); distance < to_beat) {
      to_beat = distance;
      best = candidate;
    }
  }
  return best.empty() ? "" : "; did you mean " + ticked(best) + '?';
}

void Diagnostics::error(const Span& span, const std::string& message) {
  errors_.emplace_back(span, message);
  if (errors_.size() >= max_errors) {
    throw_errors();
  }
}

void Diagnostics::fail(const Span& span, const std::string& message) {
  error(span, message);
  abandon();
}

void Diagnostics::exceed(const Span& span, const std::string& what, std::int64_t limit) const {
  throw Error(Error::Kind::Resource,
              format_quote(sources_[span.source], span, what + "; the limit is " + std::to_string(limit)));
}

void Diagnostics::warn(const Span& span, const std::string& message) {
  if (warnings_.size() < max_warnings) {
    warnings_.push_back(format_quote(sources_[span.source], span, message));
  } else if (warnings_.size() == max_warnings) {
    warnings_.push_back(format_place(sources_[span.source], span) + ": further warnings are not shown");
  }
}

void Diagnostics::throw_errors() {
  if (errors_.empty()) {
    return;
  }
  std::ranges::sort(errors_, {}, [](const auto& error) {
    return std::tie(error.first.source, error.first.line, error.first.column, error.second);
  });
  std::string report;
  for (const auto& [span, message] : errors_) {
    report += report.empty() ? "" : "\n";
    report += format_quote(sources_[span.source], span, message);
  }
  if (errors_.size() >= max_errors) {
    report += "\nstopped after " + counted(max_errors, "error");
  }
  throw Error(Error::Kind::Input, report);
}

} // namespace gradplan
