#include "planner/population/network_design.hpp"

#include "compiler/programs/episode.hpp"
#include "core/map_to_vector.hpp"
#include "core/places.hpp"
#include "engine/host_step.hpp"
#include "planner/policy/policy_data.hpp"
#include "planner/population/training_jobs.hpp"

#include <gradplan/error.hpp>

#include <algorithm>

namespace gradplan {
namespace {

constexpr int kUsualWindow = 5;
/// A day of hours, or fewer where the series would then be more than so many inputs.
constexpr int kUsualSeriesWindow = 24;
constexpr int kUsualSeriesInputs = 240;
constexpr int kLongestWindow = 1000;
constexpr double kMostWeights = 2e8;
/// How near a sigmoid gets to a default that lies on its bound.
constexpr double kNearest = 1e-30;

NetworkOptions options_of(const Network& network) {
  NetworkOptions options{{}, network.activation, network.window, false, network.series_window};
  for (std::size_t layer = 1; layer < network.layers.size(); ++layer) {
    options.hidden.push_back(network.layers[layer].inputs);
  }
  return options;
}

void check(const NetworkOptions& options) {
  if (options.hidden.size() >= kernel::kMostLayers ||
      std::ranges::any_of(options.hidden, [](int width) { return width < 1; })) {
    throw Error(Error::Kind::Usage, "a network has at most " + std::to_string(kernel::kMostLayers - 1) +
                                        " hidden layers, each at least 1 wide");
  }
  if (std::min(options.window, options.series_window) < 0 ||
      std::max(options.window, options.series_window) > kLongestWindow) {
    throw Error(Error::Kind::Usage,
                "the window must be from 1 to " + std::to_string(kLongestWindow) + " steps");
  }
}

/// Where the box is open, bounds that read the state may still say how large an action is.
std::vector<double> natural_spans(const Task& task, std::span<const double> start) {
  Program widths;
  for (std::size_t i = 0; i < task.dynamics().actions.size(); ++i) {
    const Interval& now = task.constraints().bounds[i].now;
    widths.outputs.push_back({Array::Record, task.dynamics().actions[i]->offset, now.upper - now.lower});
  }
  HostStep step(widths);
  step.run(start, task.dynamics().action_encoding.encoded(task.model().default_action));
  std::vector<double> spans;
  for (const PlanSlot& slot : task.slots()) {
    const double width = step.record()[slot.slot];
    const bool is_known =
        slot.range() < slot.upper - slot.lower && width > 0 && width < slot.upper - slot.lower;
    spans.push_back(is_known ? width : slot.range());
  }
  return spans;
}

} // namespace

NetworkDesign::NetworkDesign(const Task& task, const Setup& setup) : task_(task) {
  const std::vector<double> start = encode_start(task.dynamics(), task.model().initial_state);
  spans_ = natural_spans(task, start);
  const PlanOptions& plan = setup.options;
  const Network* saved = content_of<Network>(plan.start);
  const NetworkOptions options = saved != nullptr ? options_of(*saved) : plan.network;
  check(options);
  no_op_.activation = options.activation;
  no_op_.observes = task.model().observation_size > 0;
  no_op_.features = task.features();
  // Fixed epochs, a given rate and a saved network keep their inputs, and so their file's version.
  const auto is_action = [&](int slot) { return slot >= task.dynamics().observation_encoding.size(); };
  if (no_op_.observes &&
      (saved != nullptr ? std::ranges::none_of(saved->features, is_action) : !setup.tunes_itself())) {
    std::erase_if(no_op_.features, is_action);
  }
  no_op_.window = no_op_.observes ? (options.window > 0 ? options.window : kUsualWindow) : 1;
  if (!no_op_.observes && options.window > 1) {
    setup.warn("note: the window is not used, since the network sees the whole state");
  }
  if (const auto& series = task.dynamics().series) {
    for (int column = 0; column < series->columns(); ++column) {
      no_op_.series.push_back(series->index(column));
    }
    no_op_.series_window = options.series_window > 0
                               ? options.series_window
                               : std::clamp(kUsualSeriesInputs / series->columns(), 1, kUsualSeriesWindow);
  }
  const int heads = static_cast<int>(task.slots().size());
  const NetworkShape shape{options.activation, no_op_.inputs() - 1, options.hidden, heads};
  if (shape.weights() > kMostWeights) {
    throw Error(Error::Kind::Resource,
                "the network would have " + std::to_string(std::llround(shape.weights())) +
                    " weights, past the limit of " + std::to_string(std::llround(kMostWeights)));
  }
  job_ = training_job(task, setup, false);
  for (Program* step : {&job_.step, &job_.exact_step}) {
    std::erase_if(step->outputs, [&](const Output& output) {
      return output.array == Array::Record && output.offset >= std::ssize(no_op_.features);
    });
    *step = with_forecast(with_window(*step, task.dynamics(), no_op_.window), task.dynamics(),
                          no_op_.first_series_input(), no_op_.series_window);
  }
  job_.evaluation_seed = stream_seed(job_.seed, Stream::Evaluation);
  job_.network = {shape,
                  {},
                  setup.stochastic ? std::max(setup.samples, kSamples.usual_network_samples) : 1,
                  plan.network.tf32};

  add_inputs(start);
  const std::vector<int> widths = shape.widths();
  for (std::size_t layer = 1; layer < widths.size(); ++layer) {
    no_op_.layers.push_back({widths[layer - 1], widths[layer],
                             std::vector<float>(std::size_t{1} * widths[layer - 1] * widths[layer]),
                             std::vector<float>(widths[layer])});
  }
  set_heads(no_op_, 0, 1);
}

TrainingJob NetworkDesign::job_for(const Setup& sized) const {
  TrainingJob job = job_;
  job.members = sized.members;
  job.samples = sized.samples;
  return job;
}

/// Until episodes have been recorded, a feature is measured against its first value.
void NetworkDesign::add_inputs(std::span<const double> start) {
  const Dynamics& dynamics = task_.dynamics();
  const Encoding& encoding = no_op_.observes ? dynamics.observation_encoding : dynamics.state_encoding;
  const int first_series = no_op_.first_series_input();
  for (int input = 0; input + 1 < no_op_.inputs(); ++input) {
    double first = 0;
    if (input < first_series) {
      const int slot = no_op_.features[input % no_op_.features.size()];
      const Field& field = slot < encoding.size() ? encoding.field_at(slot)
                                                  : dynamics.action_encoding.field_at(slot - encoding.size());
      flags_.push_back(field.slot_kind() == ValueKind::Bool);
      first = no_op_.observes ? 0 : start[slot];
    } else {
      flags_.push_back(false);
      first = dynamics.series->at((input - first_series) / no_op_.series_window,
                                  (input - first_series) % no_op_.series_window);
    }
    job_.network->first_features.push_back(first);
    no_op_.means.push_back(std::isfinite(first) ? first : 0);
    no_op_.scales.push_back(1 / std::max(std::abs(no_op_.means.back()), 1.0));
  }
  no_op_.means.push_back(0.5);
  no_op_.scales.push_back(std::sqrt(12.0));
}

void NetworkDesign::set_heads(Network& network, double offset, double reach) const {
  network.heads.clear();
  for (std::size_t i = 0; i < task_.slots().size(); ++i) {
    const PlanSlot& slot = task_.slots()[i];
    const double width = slot.upper - slot.lower;
    const double span = reach * spans_[i] / 2;
    Head head{slot.slot, Head::Shape::Linear, slot.default_value, span};
    double output = 0;
    if (slot.range() >= width) {
      head = {slot.slot, Head::Shape::Sigmoid, slot.lower, width};
      const double share =
          std::lerp(width > 0 ? (slot.default_value - slot.lower) / width : 0.5, 0.5, offset);
      output = std::log(std::max(share, kNearest) / std::max(1 - share, kNearest));
    } else if (const double below = slot.default_value - slot.lower, above = slot.upper - slot.default_value;
               std::min(below, above) < span) {
      head = {slot.slot, Head::Shape::Softplus, below < above ? slot.lower : slot.upper,
              below < above ? span : -span};
      output =
          std::log(std::expm1(std::max(std::lerp(std::min(below, above) / span, 1.0, offset), kNearest)));
    }
    network.heads.push_back(head);
    network.layers.back().biases[i] = static_cast<float>(output);
  }
}

Network NetworkDesign::draw(double offset, double reach, Random& random) const {
  constexpr double kOutputGain = 0.1;
  Network network = no_op_;
  for (Layer& layer : network.layers) {
    const bool is_last = &layer == &network.layers.back();
    const double gain = is_last ? kOutputGain : (network.activation == Activation::Relu ? std::sqrt(2.0) : 1);
    const double bound = gain * std::sqrt(3.0 / layer.inputs);
    std::ranges::generate(layer.weights, [&] { return static_cast<float>(random.between(-bound, bound)); });
    std::ranges::generate(layer.biases, [&] { return static_cast<float>(random.between(-0.3, 0.3)); });
  }
  set_heads(network, offset, reach);
  return network;
}

/// An input that `saved` lacks gets no weight, and an action that it lacks keeps its default.
Network NetworkDesign::adapt(const Network& saved) const {
  Network network = no_op_;
  const std::vector<int> features = places(no_op_.features, saved.features);
  std::vector<int> inputs;
  for (int age = 0; age < no_op_.window; ++age) {
    for (const int place : features) {
      inputs.push_back(place < 0 ? -1 : age * static_cast<int>(saved.features.size()) + place);
    }
  }
  for (const std::size_t index : no_op_.series) {
    const auto place = static_cast<int>(std::ranges::find(saved.series, index) - saved.series.begin());
    for (int lead = 0; lead < no_op_.series_window; ++lead) {
      inputs.push_back(place < std::ssize(saved.series)
                           ? saved.first_series_input() + place * saved.series_window + lead
                           : -1);
    }
  }
  inputs.push_back(saved.inputs() - 1);
  const std::vector<int> heads =
      places(map_to_vector(no_op_.heads, &Head::slot), map_to_vector(saved.heads, &Head::slot));
  for (std::size_t index = 0; index < network.layers.size(); ++index) {
    Layer& layer = network.layers[index];
    const Layer& old = saved.layers[index];
    for (int output = 0; output < layer.outputs; ++output) {
      const int column = index + 1 == network.layers.size() ? heads[output] : output;
      for (int input = 0; column >= 0 && input < layer.inputs; ++input) {
        const int row = index == 0 ? inputs[input] : input;
        layer.weights[input * layer.outputs + output] = row < 0 ? 0 : old.weights[row * old.outputs + column];
      }
      layer.biases[output] = column < 0 ? layer.biases[output] : old.biases[column];
    }
  }
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    network.means[input] = inputs[input] < 0 ? network.means[input] : saved.means[inputs[input]];
    network.scales[input] = inputs[input] < 0 ? network.scales[input] : saved.scales[inputs[input]];
  }
  for (std::size_t head = 0; head < heads.size(); ++head) {
    network.heads[head] = heads[head] < 0 ? network.heads[head] : saved.heads[heads[head]];
  }
  return network;
}

bool NetworkDesign::has_same_slots(const Network& saved) const {
  return saved.features == no_op_.features && saved.series == no_op_.series &&
         std::ranges::equal(saved.heads, no_op_.heads, {}, &Head::slot, &Head::slot);
}

} // namespace gradplan
