#include "core/background_work.hpp"

#include <atomic>

namespace gradplan {
namespace {

std::atomic<int> running_in_background = 0;

} // namespace

BackgroundWork::BackgroundWork() {
  ++running_in_background;
}

BackgroundWork::~BackgroundWork() {
  --running_in_background;
}

bool BackgroundWork::is_running() {
  return running_in_background > 0;
}

} // namespace gradplan
