#include "core/float_mode.hpp"
#include "planner/agents/bundled_planner.hpp"

#include <gradplan/bundle.hpp>

namespace gradplan {

BundleTarget write_bundle(const Model& model, const PlanOptions& options, const std::filesystem::path& folder,
                          const BundleTarget& target) {
  const DefaultFloatMode mode;
  return compile_bundle(model, options, folder, target);
}

} // namespace gradplan
