#include "parser/decode.hpp"

#include <gradplan/error.hpp>

#include <iconv.h>

#include <cerrno>
#include <cstddef>
#include <memory>

namespace gradplan {
namespace {

struct TextEncoding {
  const char* name;
  std::size_t unit_bytes;
};

/// RDDL starts with a byte-order mark or an ASCII character, whose zero bytes show its width and order.
TextEncoding encoding_of(std::string_view bytes) {
  const auto zero = [&](std::size_t i) { return i < bytes.size() && bytes[i] == '\0'; };
  if (zero(1) || bytes.starts_with("\xFF\xFE")) {
    return zero(0)              ? TextEncoding{"UTF-32BE", 4}
           : zero(2) && zero(3) ? TextEncoding{"UTF-32LE", 4}
                                : TextEncoding{"UTF-16LE", 2};
  }
  return zero(0) || bytes.starts_with("\xFE\xFF") ? TextEncoding{"UTF-16BE", 2} : TextEncoding{"UTF-8", 1};
}

void replace_every(std::string& text, std::string_view from, std::string_view to) {
  std::string result;
  std::size_t done = 0;
  for (std::size_t at = 0; (at = text.find(from, done)) != std::string::npos; done = at + from.size()) {
    result.append(text, done, at - done).append(to);
  }
  text.replace(0, done, result);
}

} // namespace

std::string decode(std::string_view bytes) {
  const auto [name, unit_bytes] = encoding_of(bytes);
  const iconv_t opened = iconv_open("UTF-8", name);
  if (opened == reinterpret_cast<iconv_t>(-1)) {
    throw Error(Error::Kind::Input, std::string("this system's iconv cannot read ") + name);
  }
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);

  std::string text;
  char* in = const_cast<char*>(bytes.data());
  for (std::size_t left = bytes.size(); left >= unit_bytes;) {
    char block[4096];
    char* out = block;
    std::size_t room = sizeof block;
    const bool invalid = iconv(opened, &in, &left, &out, &room) == std::size_t(-1) && errno != E2BIG;
    text.append(block, out);
    if (invalid && left >= unit_bytes) {
      // Latin-1's no-break space is the only such byte that is allowed outside a comment.
      text += unit_bytes == 1 && *in == '\xA0' ? " " : replacement_character;
      in += unit_bytes;
      left -= unit_bytes;
    }
  }
  replace_every(text, "\r\n", "\n");
  replace_every(text, "\r", "\n");
  replace_every(text, "\xEF\xBB\xBF", ""); // Files joined with `cat` have marks in the middle too.
  return text;
}

} // namespace gradplan
