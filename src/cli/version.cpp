#include "version.hpp"

namespace gradplan::cli {

const char* version() {
  return "gradplan " GRADPLAN_VERSION;
}

} // namespace gradplan::cli
