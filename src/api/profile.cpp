#include "core/float_mode.hpp"
#include "planner/agents/profiled_job.hpp"

#include <gradplan/error.hpp>

#include <cmath>

namespace gradplan {

Profile profile(const Model& model, const ProfileOptions& options) {
  const DefaultFloatMode mode;
  if (options.plan.execution.device == DeviceKind::Reference) {
    throw Error(Error::Kind::Usage,
                "the reference device has no kernels to profile; choose cpu, gpu or auto");
  }
  if (!std::isfinite(options.sample_seconds) || options.sample_seconds <= 0) {
    throw Error(Error::Kind::Usage, "the sampling time must be above zero");
  }
  return profile_model(model, options);
}

} // namespace gradplan
