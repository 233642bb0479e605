#include "planner/policy/policy_file.hpp"

#include "parser/diagnostics.hpp"
#include "parser/limits.hpp"
#include "planner/policy/fluent_record.hpp"
#include "planner/policy/value_file.hpp"

#include <gradplan/error.hpp>

#include <algorithm>
#include <cmath>

namespace gradplan {
namespace {

using saved::finite;
using saved::FluentRecord;
using saved::Json;
using saved::Part;
using saved::shortest;

/// In the order of `Vector`.
struct Records : std::array<FluentRecord, 3> {
  explicit Records(const Model& model)
      : array{{{model, Vector::State}, {model, Vector::Action}, {model, Vector::Observation}}} {}

  [[nodiscard]] const FluentRecord& of(Vector vector) const { return at(static_cast<int>(vector)); }
};

Vector vector_read_by(const Network& network) {
  return network.observes ? Vector::Observation : Vector::State;
}

template <class T, class Write>
Json table_json(const std::vector<T>& values, std::size_t rows, std::size_t columns, Write write) {
  Json::array_t table;
  for (std::size_t row = 0; row < rows; ++row) {
    table.emplace_back(map_to_vector(std::span(values).subspan(row * columns, columns), write));
  }
  return table;
}

Json feedback_json(const Records& records, const Feedback& feedback, int horizon) {
  Json json;
  json["states"] = records.of(Vector::State).names_of(feedback.states);
  json["links"] = map_to_vector(feedback.links,
                                [](Feedback::Link link) { return Json::array({link.output, link.state}); });
  json["expected"] = table_json(feedback.expected, horizon, feedback.states.size(), finite);
  json["gains"] = table_json(feedback.gains, horizon, feedback.links.size(), finite);
  return json;
}

Json plan_json(const Records& records, const StepPlan& plan, int horizon) {
  Json json;
  json["outputs"] = records.of(Vector::Action).names_of(plan.slots);
  json["steps"] = table_json(plan.parameters, horizon, plan.slots.size(),
                             [](double value) { return std::isfinite(value) ? Json(value) : Json(); });
  if (!plan.start.empty() &&
      std::ranges::all_of(plan.start, [](double value) { return std::isfinite(value); })) {
    json["start"] = records.of(Vector::State).values_json(plan.start);
  }
  if (!plan.feedback.links.empty()) {
    json["feedback"] = feedback_json(records, plan.feedback, horizon);
  }
  return json;
}

Json network_json(const Model& model, const Records& records, const Network& network) {
  Json json;
  json["activation"] = saved::kActivations[static_cast<int>(network.activation)];
  json["reads"] = saved::kVectors[static_cast<int>(vector_read_by(network))];
  const FluentRecord& read = records.of(vector_read_by(network));
  json["features"] = Json::array();
  for (const int slot : network.features) {
    if (slot < read.slots()) {
      json["features"].push_back(read.name_of(slot));
    } else {
      json["actions"].push_back(records.of(Vector::Action).name_of(slot - read.slots()));
    }
  }
  json["window"] = network.window;
  for (const std::size_t index : network.series) {
    json["series"].push_back(model.name(Vector::NonFluent, index));
    json["series_window"] = network.series_window;
  }
  json["means"] = map_to_vector(network.means, finite);
  json["scales"] = map_to_vector(network.scales, finite);
  for (const Layer& layer : network.layers) {
    Json& entry = json["layers"].emplace_back();
    entry["weights"] = table_json(layer.weights, layer.inputs, layer.outputs, shortest);
    entry["biases"] = map_to_vector(layer.biases, shortest);
  }
  json["outputs"] = map_to_vector(network.heads, [&](const Head& head) {
    Json entry = records.of(Vector::Action).name_of(head.slot);
    entry["shape"] = saved::kShapes[static_cast<int>(head.shape)];
    entry["offset"] = finite(head.offset);
    entry["scale"] = finite(head.scale);
    return entry;
  });
  return json;
}

Json optimizer_json(const OptimizerState& state) {
  return {{"kind", saved::kOptimizers[static_cast<int>(state.optimizer)]},
          {"epochs", state.epochs},
          {"first_moments", map_to_vector(state.first_moments, shortest)},
          {"second_moments", map_to_vector(state.second_moments, shortest)}};
}

Feedback read_feedback(const Records& records, const Part& part, int outputs, int horizon) {
  Feedback feedback{records.of(Vector::State).slots_of(part["states"]), {}, {}, {}};
  for (const Part& link : part["links"].items()) {
    const std::vector<Part> ends = link.items(2);
    feedback.links.push_back(
        {ends[0].integer(0, outputs - 1), ends[1].integer(0, static_cast<int>(feedback.states.size()) - 1)});
  }
  for (const Part& step : part["expected"].items(horizon)) {
    step.append_to(feedback.expected, feedback.states.size());
  }
  for (const Part& step : part["gains"].items(horizon)) {
    step.append_to(feedback.gains, feedback.links.size());
  }
  return feedback;
}

StepPlan read_plan(const Records& records, const Part& part, int horizon, bool may_have_feedback) {
  StepPlan plan{records.of(Vector::Action).slots_of(part["outputs"]), {}};
  for (const Part& step : part["steps"].items(horizon)) {
    step.append_to(plan.parameters, plan.slots.size(), true);
  }
  if (part.has("start")) {
    plan.start = records.of(Vector::State).read_values(part["start"]);
  }
  if (may_have_feedback && part.has("feedback")) {
    plan.feedback = read_feedback(records, part["feedback"], static_cast<int>(plan.slots.size()), horizon);
  }
  return plan;
}

Layer read_layer(const Part& part, int inputs) {
  Layer layer{inputs, static_cast<int>(part["biases"].items().size()), {}, {}};
  part["biases"].append_to(layer.biases, layer.outputs);
  for (const Part& row : part["weights"].items(inputs)) {
    row.append_to(layer.weights, layer.outputs);
  }
  return layer;
}

std::size_t read_non_fluent(const Model& model, const Part& name) {
  try {
    return model.index(Vector::NonFluent, name.text());
  } catch (const Error&) {
    name.refuse("is not among the non-fluents");
  }
}

Network read_network(const Model& model, const Records& records, const Part& part, bool is_later) {
  Network network;
  network.activation = part["activation"].choice<Activation>(saved::kActivations);
  const auto reads = part["reads"].choice<Vector>(saved::kVectors);
  if (reads == Vector::Action) {
    part["reads"].refuse("is neither 'state' nor 'observation'");
  }
  network.observes = reads == Vector::Observation;
  network.features = records.of(reads).slots_of(part["features"]);
  if (is_later && network.observes && part.has("actions")) {
    for (const int slot : records.of(Vector::Action).slots_of(part["actions"])) {
      network.features.push_back(records.of(reads).slots() + slot);
    }
  }
  network.window = part["window"].integer(1, limits::horizon);
  if (is_later && part.has("series")) {
    network.series =
        map_to_vector(part["series"].items(), [&](const Part& name) { return read_non_fluent(model, name); });
    network.series_window = part["series_window"].integer(1, limits::horizon);
  }
  const std::size_t inputs =
      network.window * network.features.size() + network.series_window * network.series.size() + 1;
  part["means"].append_to(network.means, inputs);
  part["scales"].append_to(network.scales, inputs);
  for (const Part& layer : part["layers"].items()) {
    network.layers.push_back(
        read_layer(layer, network.layers.empty() ? network.inputs() : network.layers.back().outputs));
  }
  if (network.layers.empty()) {
    part["layers"].refuse("is empty");
  }
  const std::vector<int> slots = records.of(Vector::Action).slots_of(part["outputs"]);
  for (const Part& head : part["outputs"].items(network.layers.back().outputs)) {
    network.heads.push_back({slots[network.heads.size()], head["shape"].choice<Head::Shape>(saved::kShapes),
                             head["offset"].number(), head["scale"].number()});
  }
  return network;
}

std::size_t count_parameters(const PolicyData& data) {
  if (const auto* plan = std::get_if<StepPlan>(&data.content)) {
    return plan->parameters.size();
  }
  std::size_t count = 0;
  for (const Layer& layer : std::get<Network>(data.content).layers) {
    count += layer.weights.size() + layer.biases.size();
  }
  return count;
}

OptimizerState read_optimizer(const Part& part, std::size_t parameters) {
  OptimizerState state{part["kind"].choice<Optimizer>(saved::kOptimizers), part["epochs"].number(), {}, {}};
  part["first_moments"].append_to(state.first_moments, part["first_moments"].json().empty() ? 0 : parameters);
  part["second_moments"].append_to(state.second_moments, parameters);
  if (state.epochs < 0 ||
      std::ranges::any_of(state.second_moments, [](float moment) { return moment < 0; })) {
    part.refuse("has negative epochs or second moments");
  }
  return state;
}

PolicyData read_document(const Model& model, const Part& document) {
  const Records records(model);
  for (std::size_t i = 0; i < records.size(); ++i) {
    if (const std::string how = records[i].difference(document["fluents"][saved::kVectors[i]]);
        !how.empty()) {
      throw saved::Refusal("the file was saved for another problem (domain " +
                           ticked(document["domain"].text()) + ", instance " +
                           ticked(document["instance"].text()) + "): " + how);
    }
  }
  PolicyData data;
  data.horizon = document["horizon"].integer(1, limits::horizon);
  data.keeps_invariants = document["keeps_invariants"].flag();
  const bool is_later = document["version"].number() > saved::kFirstVersion;
  switch (document["kind"].choice<PolicyKind>(saved::kPolicyKinds)) {
  case PolicyKind::Plan: data.content = read_plan(records, document["plan"], data.horizon, is_later); break;
  case PolicyKind::Network: data.content = read_network(model, records, document["network"], is_later); break;
  case PolicyKind::Value:
    data.content = saved::read_value(records.of(Vector::State), document["value"]);
    break;
  }
  for (const std::string& name : document["training"].keys()) {
    data.training[name] = document["training"][name].number();
  }
  if (document.has("optimizer_state") && !std::holds_alternative<ValueFunction>(data.content)) {
    data.optimizer = read_optimizer(document["optimizer_state"], count_parameters(data));
  }
  return data;
}

} // namespace

std::string policy_text(const Model& model, const PolicyData& data) {
  const Records records(model);
  Json document;
  document["domain"] = model.domain_name();
  document["instance"] = model.instance_name();
  document["horizon"] = data.horizon;
  document["keeps_invariants"] = data.keeps_invariants;
  for (std::size_t i = 0; i < records.size(); ++i) {
    document["fluents"][saved::kVectors[i]] = records[i].list();
  }
  const char* kind = saved::kPolicyKinds.at(data.content.index());
  document["kind"] = kind;
  Json& content = document[kind];
  if (const auto* plan = std::get_if<StepPlan>(&data.content)) {
    content = plan_json(records, *plan, data.horizon);
  } else if (const auto* network = std::get_if<Network>(&data.content)) {
    content = network_json(model, records, *network);
  } else {
    content = saved::value_json(records.of(Vector::State), std::get<ValueFunction>(data.content));
  }
  const bool is_later = content.contains("feedback") || content.contains("actions") ||
                        content.contains("series") || document.contains("value");
  document["training"] = Json::object();
  for (const auto& [name, value] : data.training) {
    if (std::isfinite(value)) {
      document["training"][name] = value;
    }
  }
  if (data.optimizer) {
    document["optimizer_state"] = optimizer_json(*data.optimizer);
  }
  return saved::print(std::move(document), is_later ? saved::kVersion : saved::kFirstVersion);
}

PolicyData read_policy(const Model& model, const std::filesystem::path& file) {
  try {
    const Json document = saved::parse(file);
    return read_document(model, Part(document));
  } catch (const saved::Refusal& refusal) {
    throw Error(Error::Kind::Input, file.string() + ":1:1: " + refusal.what());
  }
}

} // namespace gradplan
