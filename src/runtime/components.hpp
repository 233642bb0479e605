#pragma once

#include <gradplan/devices.hpp>
#include <gradplan/error.hpp>

#include <functional>

namespace gradplan {

/// `describe` throws if the component cannot be used.
inline Component probe(const char* name, const std::function<std::string()>& describe, const char* advice) {
  try {
    return {name, true, describe()};
  } catch (const Error& error) {
    return {name, false, error.what(), advice};
  }
}

/// The driver, the cards and CUDA's libraries.
void add_gpu_components(std::vector<Component>& components);

} // namespace gradplan
