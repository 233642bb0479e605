#include "report/page.hpp"

#include "report/version.hpp"
#include "report/wording.hpp"

#include <fmt/format.h>

namespace gradplan::report {
namespace {

constexpr std::string_view head = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --ink: #1c2330; --soft: #626c7c; --rule: #e3e6ec }
@media (prefers-color-scheme: dark) {
  :root { --page: #12151b; --card: #1b2029; --ink: #e6e9ef; --soft: #98a2b3; --rule: #2e3542 }
}
body { max-width: 1320px; margin: 0 auto; padding: 24px; background: var(--page); color: var(--ink);
       font: 14px/1.45 system-ui, sans-serif; overflow-wrap: anywhere }
h1 { margin: 0; font-size: 24px }
h2 { margin: 26px 0 0; font-size: 17px }
h3 { margin: 0; font-size: 14px }
p, footer { margin: 0; color: var(--soft) }
footer { margin-top: 24px }
.tiles, .cards { display: grid; gap: 12px; margin-top: 12px }
.tiles { grid-template-columns: repeat(auto-fit, minmax(200px, 1fr)) }
.cards { grid-template-columns: repeat(auto-fill, minmax(min(360px, 100%), 1fr)) }
.tile, figure, pre { margin: 0; padding: 12px 14px; background: var(--card); border: 1px solid var(--rule);
                     border-radius: 8px }
.tile b { font-size: 22px; font-weight: 600 }
.tile p, figure p, .legend { font-size: 12px }
pre { grid-column: 1 / -1; overflow-x: auto; font-size: 12px }
.legend span { display: inline-block; margin-right: 12px }
.legend i { display: inline-block; width: 10px; height: 10px; margin-right: 5px; border-radius: 2px;
            outline: 1px solid var(--rule) }
svg { display: block; width: 100%; margin-top: 4px }
svg text { fill: var(--soft); font-size: 11px }
svg .mark { fill: var(--ink) }
.grid { stroke: var(--rule) }
.line, .bound, .faint { fill: none; stroke-linejoin: round }
.line { stroke-width: 1.8 }
.bound { stroke-dasharray: 4 3; opacity: .75 }
.faint, .band { opacity: .16 }
</style>
)";

} // namespace

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char c : printable(text)) {
    const bool special = std::string_view("&<>\"'").find(c) != std::string_view::npos;
    safe += special ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return safe;
}

Page::Page(std::string_view title, std::string_view subtitle)
    : body_(fmt::format("<title>{0}</title>\n<h1>{0}</h1>\n<p>{1}</p>\n<div class=\"tiles\">\n",
                        escaped(title), escaped(subtitle))) {}

void Page::tile(std::string_view label, std::string_view value, std::string_view detail) {
  body_ += fmt::format("<div class=\"tile\"><p>{}</p><b>{}</b><p>{}</p></div>\n", escaped(label),
                       escaped(value), escaped(detail));
}

void Page::section(std::string_view heading, std::string_view note) {
  body_ +=
      fmt::format("</div>\n<h2>{}</h2>\n<p>{}</p>\n<div class=\"cards\">\n", escaped(heading), escaped(note));
}

void Page::card(std::string_view title, std::string_view caption, const std::string& markup) {
  body_ +=
      fmt::format("<figure><h3>{}</h3><p>{}</p>\n{}</figure>\n", escaped(title), escaped(caption), markup);
}

void Page::listing(std::string_view text) {
  body_ += "<pre>" + escaped(text) + "</pre>\n";
}

std::string Page::html() const {
  return fmt::format("{}{}</div>\n<footer>{}</footer>\n</html>\n", head, body_, escaped(version));
}

} // namespace gradplan::report
