#include "support/expressions.hpp"

#include "support/models.hpp"

#include <sstream>

namespace gradplan::testing {

std::vector<Moments> sample_expressions(const Execution& execution, const Context& context,
                                        const std::vector<std::string>& expressions, int samples) {
  std::ostringstream fluents;
  std::ostringstream cpfs;
  for (std::size_t i = 0; i < expressions.size(); ++i) {
    fluents << "result" << i << " : { state-fluent, real, default = 0.0 };\n";
    cpfs << "result" << i << "' = " << expressions[i] << ";\n";
  }
  const Model model =
      model_of("types { " + context.types + " }; pvariables { " + fluents.str() + context.fluents +
                   " }; cpfs { " + cpfs.str() + context.cpfs + " }; reward = 0;",
               context.instance);
  std::vector<Moments> next =
      Simulator(model, execution).step(model.initial_state(), model.default_action(), samples).next;
  next.resize(expressions.size());
  return next;
}

Execution on(DeviceKind device, Precision precision) {
  return {device, precision, 2, 0, {}};
}

} // namespace gradplan::testing
