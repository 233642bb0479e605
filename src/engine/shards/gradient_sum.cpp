#include "engine/shards/gradient_sum.hpp"

#include "core/trace_range.hpp"

#include <set>

namespace gradplan {

GradientSum::GradientSum(Link& link, Backend backend, int ranks)
    : link_(link), backend_(std::move(backend)), ranks_(ranks) {
  if (const std::string id = agree_on_nccl(); !id.empty()) {
    nccl_ = NcclGroup::join(*backend_.device, id, link_.rank(), ranks_);
  }
}

GradientSum::~GradientSum() {
  if (nccl_ && link_.has_failed()) {
    nccl_->abort();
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
    trouble_ = trouble_.empty() ? "another rank cannot load NCCL" : trouble_;
    return {};
  }
  if (!leads) {
    return link_.receive(0).next<std::string>();
  }
  std::string id = NcclGroup::new_id(*backend_.device);
  for (int rank = 1; rank < ranks_; ++rank) {
    link_.send(rank, Message().put(id));
  }
  return id;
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
  nccl_->enqueue_sum(array.output(), rows * array.slots(), backend_.f64);
}

} // namespace gradplan
