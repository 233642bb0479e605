#include "commands/commands.hpp"
#include "io/json.hpp"
#include "report/wording.hpp"
#include "text/terminal.hpp"

#include <gradplan/devices.hpp>

namespace gradplan::cli {

void run_devices(const Options& options) {
  const std::vector<Component> components = find_components();
  if (options.json) {
    Json list = Json::array();
    for (const auto& [name, usable, detail, advice] : components) {
      list.push_back({{"name", name}, {"usable", usable}, {"detail", detail}, {"advice", advice}});
    }
    print_json({{"components", list}});
    return;
  }
  for (const Component& component : components) {
    const std::string verdict =
        component.usable ? styled("found    ", Style::Green) : styled("missing  ", Style::Yellow);
    print(summary_line(component.name, verdict + printable(component.detail)) +
          (component.usable ? "" : summary_line("", "         " + styled(component.advice, Style::Faint))));
  }
}

} // namespace gradplan::cli
