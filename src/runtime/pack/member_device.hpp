#pragma once

#include "runtime/pack/packer.hpp"

namespace gradplan {

/// The GPU as one member of a pack sees it. Transfers wait for the member's next launch, and that for the
/// launches of the others. Only the member's own thread may launch or download. It must outlive its buffers
/// and kernels, and the packer and the member's clock must outlive it.
std::shared_ptr<Device> open_member_device(Packer& packer, Clock& clock);

} // namespace gradplan
