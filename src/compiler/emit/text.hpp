#pragma once

#include <string>
#include <string_view>
#include <type_traits>

namespace gradplan {

/// Joins strings and integers.
template <class... Parts> std::string text(const Parts&... parts) {
  std::string result;
  const auto append = [&](const auto& part) {
    if constexpr (std::is_integral_v<std::remove_cvref_t<decltype(part)>>) {
      result += std::to_string(part);
    } else {
      result += part;
    }
  };
  (append(parts), ...);
  return result;
}

/// Source lines, indented by their braces.
class Lines {
public:
  explicit Lines(int depth) : depth_(depth) {}

  template <class... Parts> void add(const Parts&... parts) {
    const std::string line = text(parts...);
    depth_ -= line.starts_with('}') ? 1 : 0;
    text_ += std::string(2 * static_cast<std::size_t>(depth_), ' ') + line + "\n";
    depth_ += line.ends_with('{') ? 1 : 0;
  }
  void append(const Lines& other) { text_ += other.text_; }

  [[nodiscard]] const std::string& str() const { return text_; }

private:
  std::string text_;
  int depth_;
};

} // namespace gradplan
