#pragma once

#include <nlohmann/json.hpp>

#include <filesystem>
#include <stdexcept>

/// The JSON that a policy is saved as: see docs/policy-format.md.
namespace gradplan::saved {

using Json = nlohmann::json;

constexpr std::string_view kFormat = "gradplan-policy";
/// A file has the first version that can hold it, so that earlier releases read what they can.
constexpr int kFirstVersion = 1;
constexpr int kVersion = 2;

// Each in the order of its enum.
inline constexpr std::array kPolicyKinds = {"plan", "network", "value"};
inline constexpr std::array kVectors = {"state", "action", "observation"};
inline constexpr std::array kValueKinds = {"bool", "int", "real", "object"};
inline constexpr std::array kActivations = {"tanh", "relu", "elu"};
inline constexpr std::array kOptimizers = {"rmsprop",         "adam",     "gradient-descent",
                                           "adagrad",         "adadelta", "proximal-gradient-descent",
                                           "proximal-adagrad"};
inline constexpr std::array kShapes = {"linear", "sigmoid", "softplus"};

/// Why a file is refused, without its name.
struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The text of a document, with its format, version and checksum added.
std::string print(Json document, int version = kFirstVersion);
/// A whole, undamaged document of a version that can be read.
Json parse(const std::filesystem::path& file);

/// A number that JSON can hold. Throws for any other.
double finite(double value);
/// The double with the fewest digits that rounds to this float, which halves the size of a file.
double shortest(float value);

/// A value of a document, and its place there. Reading it as the wrong type throws a `Refusal`.
class Part {
public:
  explicit Part(const Json& value, std::string place = "") : value_(&value), place_(std::move(place)) {}

  [[nodiscard]] const Json& json() const { return *value_; }
  [[nodiscard]] bool has(const std::string& key) const;
  [[nodiscard]] Part operator[](const std::string& key) const;
  [[nodiscard]] std::vector<Part> items(std::optional<std::size_t> count = std::nullopt) const;
  [[nodiscard]] std::vector<std::string> keys() const;

  [[nodiscard]] const std::string& text() const;
  [[nodiscard]] bool flag() const;
  [[nodiscard]] double number() const;
  [[nodiscard]] int integer(int least, int most) const;
  /// Appends a list of `count` numbers, each of which fits the type. `null` stands for NaN if it is allowed.
  template <class T> void append_to(std::vector<T>& numbers, std::size_t count, bool nullable = false) const;

  template <class Enum, std::size_t N>
  [[nodiscard]] Enum choice(const std::array<const char*, N>& names) const {
    const auto found = std::ranges::find(names, text());
    if (found == names.end()) {
      refuse("has a value that this version does not know");
    }
    return static_cast<Enum>(found - names.begin());
  }

  [[noreturn]] void refuse(const std::string& complaint) const;

private:
  void expect(bool holds, const char* what) const;
  void expect_list(std::optional<std::size_t> count) const;
  [[nodiscard]] Part item(std::size_t index) const;

  const Json* value_;
  std::string place_;
};

} // namespace gradplan::saved
