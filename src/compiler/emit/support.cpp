#include "compiler/emit/support.hpp"

#include <gradplan/error.hpp>

#include <initializer_list>
#include <string>

namespace gradplan {
namespace {

struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

constexpr std::initializer_list<EmbeddedFile> embedded_files = {
#include <kernel_support.inc>
};

} // namespace

std::string_view kernel_support(std::string_view file_name) {
  for (const EmbeddedFile& file : embedded_files) {
    if (file.name == file_name) {
      return file.text;
    }
  }
  throw Error(Error::Kind::Internal, "no kernel support file is called '" + std::string(file_name) + "'");
}

} // namespace gradplan
