#pragma once

#include <string>
#include <string_view>

namespace gradplan::report {

/// Text that stays text inside an element or a quoted attribute.
std::string escaped(std::string_view text);

/// A self-contained HTML page, with no script. All arguments are plain text, except `markup`.
class Page {
public:
  Page(std::string_view title, std::string_view subtitle);

  /// A headline figure. Tiles come before the first section.
  void tile(std::string_view label, std::string_view value, std::string_view detail);
  void section(std::string_view heading, std::string_view note = "");
  void card(std::string_view title, std::string_view caption, const std::string& markup);
  /// Preformatted, across the page.
  void listing(std::string_view text);

  [[nodiscard]] std::string html() const;

private:
  std::string body_;
};

} // namespace gradplan::report
