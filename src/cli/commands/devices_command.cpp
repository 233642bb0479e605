#include "commands/commands.hpp"
#include "io/json_writer.hpp"
#include "text/terminal.hpp"
#include "text/wording.hpp"

#include <gradplan/devices.hpp>

namespace gradplan::cli {

void run_devices(const Options& options) {
  const std::vector<Component> components = find_components();
  if (options.json) {
    JsonWriter json;
    json.begin_object().key("components").begin_array();
    for (const Component& component : components) {
      json.begin_object().key("name").text(component.name).key("usable").boolean(component.usable);
      json.key("detail").text(component.detail).key("advice").text(component.advice).end_object();
    }
    json.end_array().end_object().finish();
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
