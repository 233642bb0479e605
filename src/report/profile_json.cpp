#include "report/json.hpp"
#include "report/names.hpp"
#include "report/profile_report.hpp"

namespace gradplan::report {
namespace {

Json as_json(const Timing& timing) {
  return {{"median", timing.median}, {"p10", timing.p10}, {"p90", timing.p90}, {"repeats", timing.repeats}};
}

Json as_json(const RoundProfile& round) {
  return {{"rounds", round.rounds},
          {"epochs", round.epochs},
          {"seconds", round.seconds},
          {"training_seconds", round.training_seconds},
          {"evaluation_seconds", round.evaluation_seconds},
          {"comparison_seconds", round.comparison_seconds},
          {"selection_seconds", round.selection_seconds},
          {"local_move_seconds", round.local_move_seconds},
          {"rollout_steps_per_second", round.rollout_steps_per_second},
          {"filling_batch", round.filling_batch},
          {"filling_steps_per_second", round.filling_steps_per_second},
          {"device_share", round.device_share}};
}

Json as_json(const DeviceProfile& device) {
  return {{"name", device.name},
          {"mapping", device.mapping},
          {"setup_seconds", device.context_seconds + device.compile_seconds + device.first_run_seconds},
          {"context_seconds", device.context_seconds},
          {"compile_seconds", device.compile_seconds},
          {"first_run_seconds", device.first_run_seconds},
          {"cached", device.was_cached},
          {"epoch_seconds", as_json(device.epoch)},
          {"epochs_per_launch", device.epochs_per_launch},
          {"rollout_steps_per_second", device.rollout_steps_per_second},
          {"plans", device.plans},
          {"samples", device.samples},
          {"round", device.round ? as_json(*device.round) : Json()}};
}

template <typename Value> Json as_json(const std::optional<Value>& value) {
  return value ? as_json(*value) : Json();
}

Json as_json(const GpuProfile& gpu) {
  return {{"gpu", gpu.gpu},
          {"name", gpu.name},
          {"epoch_seconds", as_json(gpu.epoch)},
          {"rollout_steps_per_second", gpu.rollout_steps_per_second},
          {"share", gpu.share}};
}

Json as_json(const GpuPrediction& prediction) {
  return {{"gpus", prediction.gpus}, {"epoch_seconds", prediction.epoch_seconds}};
}

Json as_json(const KernelProfile& kernel) {
  return {{"name", kernel.name},
          {"per", kernel.per},
          {"cpu_seconds", or_null(kernel.cpu_seconds)},
          {"gpu_seconds", or_null(kernel.gpu_seconds)},
          {"placed", name_of(devices, kernel.placed)},
          {"reason", kernel.reason}};
}

Json as_json(const TransferProfile& transfer) {
  return {{"name", transfer.name}, {"bytes", transfer.bytes}, {"seconds", transfer.seconds}};
}

Json as_json(const ScheduleProfile& schedule) {
  return {{"name", schedule.name},
          {"setup_seconds", schedule.setup_seconds},
          {"epoch_seconds", schedule.epoch_seconds},
          {"round_seconds", schedule.round_seconds},
          {"expected_seconds", schedule.expected_seconds},
          {"chosen", schedule.chosen}};
}

Json as_json(const CostlyLine& line) {
  return {{"file", line.file}, {"line", line.line}, {"text", line.text}, {"estimated_share", line.share}};
}

Json as_json(const SweepPoint& point) {
  return {{"batch", point.batch}, {"cpu", as_json(point.cpu)}, {"gpu", as_json(point.gpu)}};
}

Json as_json(const Listing& listing) {
  return {{"name", listing.name}, {"text", listing.text}};
}

template <typename Value> Json as_json(const std::vector<Value>& values) {
  Json list = Json::array();
  for (const Value& value : values) {
    list.push_back(as_json(value));
  }
  return list;
}

} // namespace

std::string profile_json(const Model& model, const Profile& profile) {
  const Json document = {{"domain", model.domain_name()},
                         {"instance", model.instance_name()},
                         {"policy", name_of(policy_kinds, profile.policy)},
                         {"plans", profile.plans},
                         {"samples", profile.samples},
                         {"horizon", profile.horizon},
                         {"devices", {{"cpu", as_json(profile.cpu)}, {"gpu", as_json(profile.gpu)}}},
                         {"gpus", as_json(profile.gpus)},
                         {"predictions", as_json(profile.predictions)},
                         {"kernels", as_json(profile.kernels)},
                         {"transfers", as_json(profile.transfers)},
                         {"schedules", as_json(profile.schedules)},
                         {"lines", as_json(profile.lines)},
                         {"sweep", as_json(profile.sweep)},
                         {"gpu_wins_from", or_null(profile.gpu_wins_from)},
                         {"listings", as_json(profile.listings)},
                         {"warnings", profile.warnings}};
  return json_text(document) + '\n';
}

std::string trace_json(const Profile& profile) {
  Json events;
  // Each device is a thread of the trace.
  const auto add = [&](std::string_view name, const char* phase, DeviceKind device) -> Json& {
    return events.emplace_back(Json{{"name", name}, {"ph", phase}, {"pid", 1}, {"tid", device}});
  };
  for (const DeviceKind device : {DeviceKind::Cpu, DeviceKind::Gpu}) {
    add("thread_name", "M", device)["args"]["name"] = name_of(devices, device);
  }
  for (const TraceEvent& event : profile.trace) {
    add(event.name, "X", event.device).update({{"ts", 1e6 * event.start}, {"dur", 1e6 * event.seconds}});
  }
  return json_text({{"traceEvents", std::move(events)}}) + '\n';
}

} // namespace gradplan::report
