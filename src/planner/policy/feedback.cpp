#include "planner/policy/feedback.hpp"

#include <algorithm>

namespace gradplan {

void Feedback::replace_from(std::size_t first, std::size_t horizon, const Feedback& rest) {
  if (rest.links.empty() && first > 0) {
    std::ranges::fill(std::span(gains).subspan(first * links.size()), 0);
    return;
  }
  if (states != rest.states || links != rest.links) {
    *this = {rest.states, rest.links, std::vector<double>(horizon * rest.states.size()),
             std::vector<double>(horizon * rest.links.size())};
  }
  std::copy_n(rest.expected.data(), (horizon - first) * states.size(),
              expected.data() + first * states.size());
  std::copy_n(rest.gains.data(), (horizon - first) * links.size(), gains.data() + first * links.size());
}

} // namespace gradplan
