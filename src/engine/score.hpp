#pragma once

#include "compiler/ir/program.hpp"
#include "kernel/score.hpp"

namespace gradplan {

using kernel::Score;

} // namespace gradplan
