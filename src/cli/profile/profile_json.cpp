#include "arguments/option_values.hpp"
#include "profile/profile_report.hpp"

namespace gradplan::cli {
namespace {

void write(JsonWriter& json, double number) {
  json.real(number);
}

void write(JsonWriter& json, int number) {
  json.integer(number);
}

void write(JsonWriter& json, const Timing& timing) {
  json.begin_object().key("median").real(timing.median).key("p10").real(timing.p10);
  json.key("p90").real(timing.p90).key("repeats").integer(timing.repeats).end_object();
}

void write(JsonWriter& json, const DeviceProfile& device) {
  json.begin_object().key("name").text(device.name).key("mapping").text(device.mapping);
  json.key("setup_seconds").real(device.context_seconds + device.compile_seconds + device.first_run_seconds);
  json.key("context_seconds")
      .real(device.context_seconds)
      .key("compile_seconds")
      .real(device.compile_seconds);
  json.key("first_run_seconds").real(device.first_run_seconds).key("cached").boolean(device.was_cached);
  write(json.key("epoch_seconds"), device.epoch);
  json.key("epochs_per_launch").integer(device.epochs_per_launch);
  json.key("rollout_steps_per_second").real(device.rollout_steps_per_second).end_object();
}

template <typename Value> void write(JsonWriter& json, const std::optional<Value>& value) {
  if (value) {
    write(json, *value);
  } else {
    json.null();
  }
}

void write_members(JsonWriter& json, const GpuProfile& gpu) {
  json.key("gpu").integer(gpu.gpu).key("name").text(gpu.name);
  write(json.key("epoch_seconds"), gpu.epoch);
  json.key("rollout_steps_per_second").real(gpu.rollout_steps_per_second).key("share").real(gpu.share);
}

void write_members(JsonWriter& json, const GpuPrediction& prediction) {
  json.key("gpus").integer(prediction.gpus).key("epoch_seconds").real(prediction.epoch_seconds);
}

void write_members(JsonWriter& json, const KernelProfile& kernel) {
  json.key("name").text(kernel.name).key("per").text(kernel.per);
  write(json.key("cpu_seconds"), kernel.cpu_seconds);
  write(json.key("gpu_seconds"), kernel.gpu_seconds);
  json.key("placed").text(name_of(devices, kernel.placed)).key("reason").text(kernel.reason);
}

void write_members(JsonWriter& json, const TransferProfile& transfer) {
  json.key("name").text(transfer.name).key("bytes").integer(transfer.bytes);
  json.key("seconds").real(transfer.seconds);
}

void write_members(JsonWriter& json, const ScheduleProfile& schedule) {
  json.key("name").text(schedule.name).key("setup_seconds").real(schedule.setup_seconds);
  json.key("epoch_seconds").real(schedule.epoch_seconds).key("round_seconds").real(schedule.round_seconds);
  json.key("expected_seconds").real(schedule.expected_seconds).key("chosen").boolean(schedule.chosen);
}

void write_members(JsonWriter& json, const CostlyLine& line) {
  json.key("file").text(line.file).key("line").integer(line.line).key("text").text(line.text);
  json.key("estimated_share").real(line.share);
}

void write_members(JsonWriter& json, const SweepPoint& point) {
  json.key("batch").integer(point.batch);
  write(json.key("cpu"), point.cpu);
  write(json.key("gpu"), point.gpu);
}

void write_members(JsonWriter& json, const Listing& listing) {
  json.key("name").text(listing.name).key("text").text(listing.text);
}

template <typename Row> void write(JsonWriter& json, const std::vector<Row>& rows) {
  json.begin_array();
  for (const Row& row : rows) {
    write_members(json.begin_object(), row);
    json.end_object();
  }
  json.end_array();
}

/// Each device is a thread of the trace.
JsonWriter& begin_event(JsonWriter& json, std::string_view name, std::string_view phase, DeviceKind device) {
  json.begin_object().key("name").text(name).key("ph").text(phase);
  return json.key("pid").integer(1).key("tid").integer(static_cast<int>(device));
}

} // namespace

void write_profile(JsonWriter& json, const Model& model, const Profile& profile) {
  json.begin_object().key("domain").text(model.domain_name()).key("instance").text(model.instance_name());
  json.key("policy").text(name_of(policy_kinds, profile.policy));
  json.key("plans").integer(profile.plans).key("samples").integer(profile.samples);
  json.key("horizon").integer(profile.horizon).key("devices").begin_object();
  write(json.key("cpu"), profile.cpu);
  write(json.key("gpu"), profile.gpu);
  write(json.end_object().key("gpus"), profile.gpus);
  write(json.key("predictions"), profile.predictions);
  write(json.key("kernels"), profile.kernels);
  write(json.key("transfers"), profile.transfers);
  write(json.key("schedules"), profile.schedules);
  write(json.key("lines"), profile.lines);
  write(json.key("sweep"), profile.sweep);
  write(json.key("gpu_wins_from"), profile.gpu_wins_from);
  write(json.key("listings"), profile.listings);
  json.key("warnings").texts(profile.warnings).end_object().finish();
}

void write_trace(JsonWriter& json, const Profile& profile) {
  json.begin_object().key("traceEvents").begin_array();
  for (const DeviceKind device : {DeviceKind::Cpu, DeviceKind::Gpu}) {
    begin_event(json, "thread_name", "M", device).key("args").begin_object();
    json.key("name").text(name_of(devices, device)).end_object().end_object();
  }
  for (const TraceEvent& event : profile.trace) {
    begin_event(json, event.name, "X", event.device);
    json.key("ts").real(1e6 * event.start).key("dur").real(1e6 * event.seconds).end_object();
  }
  json.end_array().end_object().finish();
}

} // namespace gradplan::cli
