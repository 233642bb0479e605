#pragma once

#include "kernel/random.hpp"

#include <cstdint>

namespace gradplan {

using kernel::Random;

} // namespace gradplan
