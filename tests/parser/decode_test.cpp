#include "parser/decode.hpp"

#include <catch2/catch.hpp>

#include <string>

namespace gradplan {
namespace {

template <class Unit> std::string bytes_of(std::basic_string_view<Unit> text, bool big_endian) {
  std::string bytes;
  for (const Unit unit : text) {
    for (std::size_t i = 0; i < sizeof(Unit); ++i) {
      bytes += static_cast<char>(unit >> (8 * (big_endian ? sizeof(Unit) - 1 - i : i)));
    }
  }
  return bytes;
}

TEST_CASE("line ends and byte-order marks are dropped", "[parser]") {
  CHECK(decode("\xEF\xBB\xBFx\r\ny\rz\n") == "x\ny\nz\n");
  CHECK(decode("x\n\xEF\xBB\xBFy") == "x\ny");
  CHECK(decode("").empty());
}

TEST_CASE("UTF-8 is kept and any other byte is replaced", "[parser]") {
  CHECK(decode("// \u00E9 \u20AC \U0001F600") == "// \u00E9 \u20AC \U0001F600");
  CHECK(decode("// caf\xE9\nx") == "// caf\uFFFD\nx");
  CHECK(decode("// \xE2\x82") == "// \uFFFD\uFFFD");
  CHECK(decode("// \xED\xB0\x80") == "// \uFFFD\uFFFD\uFFFD");
}

TEST_CASE("Latin-1's no-break space is a space", "[parser]") {
  CHECK(decode("x\xA0y") == "x y");
}

TEST_CASE("a long text of multi-byte characters is kept whole", "[parser]") {
  std::string text;
  for (int i = 0; i < 10'000; ++i) {
    text += "x\u20AC\U0001F600";
  }
  CHECK(decode(text) == text);
}

TEST_CASE("wide text is read in either byte order, with or without a mark", "[parser]") {
  const bool big_endian = GENERATE(false, true);
  const std::size_t skip = GENERATE(0, 1);
  const std::u16string_view narrow = u"\uFEFFx \u00E9\U0001F600\r\n";
  const std::u32string_view wide = U"\uFEFFx \u00E9\U0001F600\r\n";
  CHECK(decode(bytes_of(narrow.substr(skip), big_endian)) == "x \u00E9\U0001F600\n");
  CHECK(decode(bytes_of(wide.substr(skip), big_endian)) == "x \u00E9\U0001F600\n");
}

TEST_CASE("half of a surrogate pair becomes the replacement character", "[parser]") {
  const std::u16string text = {u'x', char16_t{0xD83D}, u'y'};
  CHECK(decode(bytes_of<char16_t>(text, false)) == "x\uFFFDy");
}

TEST_CASE("an incomplete last unit of wide text is dropped", "[parser]") {
  CHECK(decode(bytes_of<char16_t>(u"xy", false) + '\n') == "xy");
}

} // namespace
} // namespace gradplan
