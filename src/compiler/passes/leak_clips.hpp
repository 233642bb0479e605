#pragma once

#include "compiler/ir/program.hpp"

namespace gradplan {

/// A `min` or `max` that clips a real action, or a next state, has no gradient while it binds, so a reservoir
/// that runs dry or overflows would stay so. This lets the `Leak` share of a gradient that leads back inside
/// pass through. No value changes. The program must still read its action inputs.
Program leak_clips(const Program& program);

} // namespace gradplan
