#include "planner/agents/bundled_planner.hpp"

#include "parser/diagnostics.hpp"
#include "planner/agents/agent.hpp"
#include "planner/agents/plan_search.hpp"
#include "planner/closed_loop/value_training.hpp"
#include "planner/execution/precision.hpp"
#include "planner/policy/document.hpp"
#include "planner/population/network_design.hpp"
#include "planner/population/training_jobs.hpp"
#include "planner/search/widening.hpp"
#include "runtime/bundle/bundle.hpp"
#include "runtime/cache/kernel_cache.hpp"

#include <array>
#include <bit>

namespace gradplan {
namespace {

std::string digest_of_fluents(const CheckedModel& model) {
  std::string text;
  for (const Fluent& fluent : model.fluents) {
    text += fluent.name + ' ' + std::to_string(static_cast<int>(fluent.role)) + ' ' +
            std::to_string(fluent.size) + '\n';
  }
  return CacheKey{text}.digest();
}

std::vector<std::string> series_names(const Model& model) {
  return map_to_vector(
      model.series(), [&](const NonFluentSeries& each) { return model.name(Vector::NonFluent, each.index); });
}

std::string listed_series(const std::vector<std::string>& names) {
  std::string text;
  for (const std::string& name : names) {
    text += (text.empty() ? "the series " : ", ") + ticked(name);
  }
  return text.empty() ? "no series" : text;
}

/// Those that can change which kernels are needed.
Manifest::Options describe(const PlanOptions& options) {
  const auto count = [](int value) { return value > 0 ? std::to_string(value) : "unset"; };
  const auto given = [](bool is_given) { return is_given ? "given" : "unset"; };
  const auto name = [](auto value, const auto& names) { return names.at(static_cast<std::size_t>(value)); };
  std::string hidden;
  for (const int width : options.network.hidden) {
    hidden += (hidden.empty() ? "" : ",") + std::to_string(width);
  }
  return {
      {"mode", name(options.mode, std::array{"offline", "online", "hindsight"})},
      {"policy", name(trained_kind(options), std::array{"plan", "network", "value"})},
      {"epochs", given(options.budget.epochs.has_value())},
      {"time", given(options.budget.seconds.has_value())},
      {"receding", given(options.receding)},
      {"horizon", count(options.horizon)},
      {"planning-horizon", count(options.look_ahead)},
      {"plans", count(options.plans)},
      {"samples", count(options.samples)},
      {"batch-size", count(options.batch)},
      {"learning-rate", given(options.learning_rate.has_value())},
      {"optimizer", options.optimizer ? name(*options.optimizer, saved::kOptimizers) : "unset"},
      {"objective", name(options.objective.kind, std::array{"mean", "cvar", "mean-variance", "entropic"})},
      {"relax", options.relax ? "auto" : "none"},
      {"ignore-invariants", given(options.ignore_invariants)},
      {"hidden", hidden},
      {"activation", name(options.network.activation, saved::kActivations)},
      {"window", count(options.network.window)},
      {"series-window", count(options.network.series_window)}};
}

/// Gives a back end each kernel that a planner can load on it.
void load_kernels(const Task& task, const PlanOptions& options, const Backend& backend,
                  const PlannerContext& context) {
  Setup setup(task, options);
  if (setup.is_network()) {
    const NetworkDesign design(task, setup);
    widen_for(backend, task, setup, design.job().network->shape.weights());
    // Loading the trainer would start cuBLAS.
    const Kernels kernels = Kernels::make({backend}, design.job_for(setup));
    backend.device->load(kernels.trainer->code().plan.source);
    kernels.evaluator->load();
    return;
  }
  if (setup.is_value()) {
    const Kernels kernels = Kernels::make({backend}, plan_job(task, setup));
    Search search(task, setup, context, *kernels.evaluator);
    const ValueTraining training(search, backend);
    return;
  }
  widen_for(backend, task, setup);
  // A slower machine halves the plans until they fit its time.
  const bool may_shrink =
      setup.chooses_batch() && !options.budget.epochs && (options.budget.seconds || setup.is_online());
  for (int members = setup.members; members > 0;
       members = may_shrink ? static_cast<int>(std::bit_floor(members - 1U)) : 0) {
    setup.limit_members(members);
    PlanSearch(task, setup, context, [&] {
      Kernels kernels = Kernels::make({backend}, plan_job(task, setup));
      kernels.load();
      return kernels;
    }).load_all_kernels();
  }
}

} // namespace

BundleTarget compile_bundle(const Model& model, PlanOptions options, const std::filesystem::path& folder,
                            const BundleTarget& target) {
  Execution& execution = options.execution;
  const DeviceKind named = named_device(execution);
  if (named == DeviceKind::Reference || named_gpus(execution).size() > 1 || spans_ranks(execution) ||
      (named == DeviceKind::Cpu && !target.gpu.empty())) {
    throw Error(
        Error::Kind::Usage,
        "a bundle is for the CPU, or for one GPU and its host, as both the device and the target must say");
  }
  options.bundle.clear();
  options.on_progress = nullptr;
  options.on_checkpoint = nullptr;
  const ProcessorTarget& processor = processor_target(target.processor);
  const Task task(checked_model(model), !options.ignore_invariants, trains_network(options),
                  options.mode == Mode::Online);
  execution.precision = choose_precision(task, execution);
  Manifest manifest{model.domain_name(),
                    model.instance_name(),
                    digest_of_fluents(task.model()),
                    series_names(model),
                    execution.precision == Precision::F64,
                    std::string(processor.name),
                    {},
                    {},
                    describe(options)};
  if (!target.gpu.empty()) {
    manifest.gpu = gpu_target(target.gpu);
  } else if (named == DeviceKind::Gpu) {
    manifest.gpu = Backend::open(named, execution).device->info();
  }

  const auto cpu = std::make_shared<RecordingDevice>(
      DeviceInfo{.name = manifest.processor, .vector_bytes = processor.vector_bytes});
  const auto gpu = std::make_shared<RecordingDevice>(manifest.gpu.value_or(DeviceInfo()));
  const Backend host{DeviceKind::Cpu, cpu, manifest.f64};
  const std::atomic<bool> cancelled = false;
  PlannerContext context{cancelled};
  context.open_host = [&](DeviceKind /*kind*/, const Execution& /*execution*/) { return Backend(host); };
  // A GPU's bundle has the CPU's kernels too, for when the card is missing or fails.
  load_kernels(task, options, host, context);
  if (manifest.gpu && trained_kind(options) != PolicyKind::Value) {
    load_kernels(task, options, {DeviceKind::Gpu, gpu, manifest.f64}, context);
  } else {
    manifest.gpu.reset();
  }
  write_kernels(folder, manifest, cpu->sources(), gpu->sources());
  return {manifest.processor, manifest.gpu ? "sm_" + std::to_string(manifest.gpu->architecture) : ""};
}

void use_bundle(const Model& model, PlanOptions& options, PlannerContext& context) {
  if (options.bundle.empty()) {
    return;
  }
  const auto bundle = std::make_shared<const Bundle>(std::exchange(options.bundle, {}), describe(options));
  const Manifest& manifest = bundle->manifest();
  if (manifest.domain != model.domain_name() ||
      manifest.fluents != digest_of_fluents(*checked_model(model))) {
    bundle->refuse("the bundle was made for another problem (domain " + ticked(manifest.domain) +
                   ", instance " + ticked(manifest.instance) +
                   "), which has another domain, other fluents or other objects");
  }
  if (manifest.series != series_names(model)) {
    bundle->refuse("the bundle was made for a problem with " + listed_series(manifest.series) +
                   ", and this one has " + listed_series(series_names(model)));
  }
  Execution& execution = options.execution;
  const Precision precision = manifest.f64 ? Precision::F64 : Precision::F32;
  if (execution.precision != Precision::Auto && execution.precision != precision) {
    bundle->refuse(std::string("the bundle was made for ") + (manifest.f64 ? "f64" : "f32") +
                   ", which is not the precision that is asked for");
  }
  execution.precision = precision;
  const DeviceKind named = named_device(execution);
  if (named == DeviceKind::Gpu && !manifest.gpu) {
    bundle->refuse("the bundle has no kernels for a GPU");
  }
  if (named == DeviceKind::Auto) {
    const std::string why_not = manifest.gpu ? why_no_gpu_driver() : "";
    context.gpu_is_optional = manifest.gpu && why_not.empty();
    execution.device = context.gpu_is_optional ? DeviceKind::Gpu : DeviceKind::Cpu;
    if (!why_not.empty()) {
      warn(execution, "note: planning on the CPU, though the bundle is for a GPU: " + why_not);
    }
  }
  context.open = context.open_host = std::bind_front(&Backend::open_from, bundle);
  context.why_no_gpu = why_no_gpu_driver;
}

} // namespace gradplan
