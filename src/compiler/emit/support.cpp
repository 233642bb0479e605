#include "compiler/emit/support.hpp"

#include <gradplan/error.hpp>

#include <string>

namespace gradplan {
namespace {

struct EmbeddedFile {
  const char* name;
  const char* text;
};

constexpr EmbeddedFile embedded_files[] = {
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
