#include "engine/shards/gradient_sum.hpp"

#include "core/clock.hpp"
#include "core/trace_range.hpp"

#include <gradplan/error.hpp>

#include <set>

namespace gradplan {
namespace {

/// Behind a firewall NCCL's ranks wait for each other with no error.
constexpr int kMostJoiningSeconds = 180;

} // namespace

GradientSum::GradientSum(Link& link, Backend backend, int ranks)
    : link_(link), backend_(std::move(backend)), ranks_(ranks) {
  if (const std::string id = agree_on_nccl(); !id.empty()) {
    try {
      join_nccl(id);
    } catch (...) {
      abort_nccl();
      throw;
    }
  }
}

GradientSum::~GradientSum() {
  if (link_.has_failed()) {
    abort_nccl();
  }
}

void GradientSum::abort_nccl() noexcept {
  if (nccl_) {
    nccl_->abort();
    nccl_.reset();
  }
}

/// The id of a new communicator, or nothing if the host must do the sums.
std::string GradientSum::agree_on_nccl() {
  const std::string card = card_identity(*backend_.device);
  const bool leads = link_.rank() == 0;
  if (!leads) {
    link_.send(0, Message().put(card));
  }
  std::set<std::string> cards{card};
  for (int rank = 1; leads && rank < ranks_; ++rank) {
    cards.insert(link_.receive(rank).next<std::string>());
  }
  // NCCL refuses a card twice. It is large, and so is not even loaded until that is ruled out.
  if (any(card.empty() || (leads && std::ssize(cards) < ranks_))) {
    return {};
  }
  trouble_ = why_no_nccl();
  if (any(!trouble_.empty())) {
    gather_trouble();
    return {};
  }
  if (!leads) {
    return link_.receive(0).next<std::string>();
  }
  std::string id;
  try {
    id = NcclGroup::new_id(*backend_.device);
  } catch (const Error& error) {
    trouble_ = error.what();
  }
  for (int rank = 1; rank < ranks_; ++rank) {
    link_.send(rank, Message().put(id));
  }
  return id;
}

/// Leaves all ranks with a communicator, or none. They compare notes while they wait, since NCCL does not
/// tell one rank that another has failed.
void GradientSum::join_nccl(const std::string& id) {
  const double deadline = kWallClock.now() + kMostJoiningSeconds;
  while (true) {
    bool has_joined = false;
    try {
      if (!nccl_) {
        nccl_ = NcclGroup::join(*backend_.device, id, link_.rank(), ranks_);
      }
      has_joined = nccl_->has_joined();
    } catch (const Error& error) {
      trouble_ = error.what();
    }
    if (!has_joined && trouble_.empty() && kWallClock.now() > deadline) {
      trouble_ = "NCCL did not join the GPUs within " + std::to_string(kMostJoiningSeconds) + " seconds";
    }
    if (any(!trouble_.empty())) {
      gather_trouble();
      abort_nccl();
      return;
    }
    if (!any(!has_joined)) {
      return;
    }
  }
}

void GradientSum::gather_trouble() {
  if (link_.rank() > 0) {
    link_.send(0, Message().put(trouble_));
    return;
  }
  for (int rank = 1; rank < ranks_; ++rank) {
    const auto trouble = link_.receive(rank).next<std::string>();
    if (trouble_.empty() && !trouble.empty()) {
      trouble_ = "on device " + std::to_string(rank) + " of the group, " + trouble;
    }
  }
}

bool GradientSum::any(bool holds) {
  double count = holds ? 1 : 0;
  link_.sum(std::span(&count, 1), ranks_);
  return count > 0;
}

template <class Number> void GradientSum::add_up_on_host(TiledArray& array, int rows) {
  // The first call says that the device has written to it, and the second uploads the sums.
  array.output();
  link_.sum(std::span(static_cast<Number*>(array.on_host()), rows * array.slots()), ranks_);
  array.output();
}

void GradientSum::add_up(TiledArray& array, int rows) {
  const TraceRange range("sum gradients");
  if (!nccl_) {
    backend_.f64 ? add_up_on_host<double>(array, rows) : add_up_on_host<float>(array, rows);
    return;
  }
  // NCCL waits on the card for ever for a rank that has failed, so first all show that they have not.
  backend_.device->finish();
  any(false);
  try {
    if (!nccl_->sum(array.output(), rows * array.slots(), backend_.f64,
                    [this] { return link_.has_failed(); })) {
      any(false); // Throws the reason that the other rank gave.
    }
  } catch (...) {
    // Until it is aborted, the sum blocks the card, and freeing memory waits for that.
    link_.fail(std::current_exception());
    abort_nccl();
    throw;
  }
}

} // namespace gradplan
