#pragma once

#include "compiler/ir/index_map.hpp"
#include "compiler/ir/operations.hpp"
#include "core/series_array.hpp"
#include "parser/span.hpp"

#include <gradplan/model.hpp>

#include <array>
#include <limits>
#include <memory>
#include <span>
#include <vector>

namespace gradplan {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// What a step reads and writes.
enum class Array : std::uint8_t {
  State,
  Adjoint, ///< The backward program's state.
  Action,
  Parameter, ///< This step's part of a plan.
  Prepared,  ///< What a prologue has made of that.
  Uniform,
  Normal,
  Setting, ///< Indexed by `kernel::Setting`.
  Tape,
  Gradient,
  Record,
  Feedback, ///< The adjoints of the record, and then what is left of a state's after one step back.
  Result,   ///< Indexed by `kernel::Result`.
};

constexpr int kArrayCount = static_cast<int>(Array::Result) + 1;

/// What the form of a value says of its sign, wherever it is a number. Later ones say more.
enum class KnownSign : std::uint8_t { Any, NotNegative, Positive };

class Graph;
struct Node;

/// A node of a graph, or a number that becomes one when it is combined with a node.
class Value {
public:
  Value() = default;
  explicit Value(const Node* node) : node_(node) {}
  // NOLINTBEGIN(*-explicit-constructor, *-explicit-conversions): formulas read as maths.
  Value(double number) : number_(number), kind_(ValueKind::Real) {}
  Value(int number) : number_(number), kind_(number == 0 || number == 1 ? ValueKind::Bool : ValueKind::Int) {}
  // NOLINTEND(*-explicit-constructor, *-explicit-conversions)

  explicit operator bool() const { return node_ != nullptr; }
  const Node* operator->() const { return node_; }
  bool operator==(const Value& other) const { return node_ == other.node_; }
  /// An operand.
  Value operator[](int operand) const;

  [[nodiscard]] bool is_constant() const;
  /// Whether every row is this number, whatever the real non-fluents are.
  [[nodiscard]] bool is(double number) const;

private:
  friend class Graph;

  const Node* node_ = nullptr;
  double number_ = 0;
  ValueKind kind_ = ValueKind::Real;
};

/// A value for each row of an index set. Enum and object values are rows of one-hot bools.
struct Node {
  Graph* graph = nullptr;
  /// Operands have lower ids.
  int id = 0;
  Op op = Op::Constant;
  ValueKind type = ValueKind::Real;
  int size = 1;
  std::vector<Value> operands;
  MapPtr map;

  Array array = Array::State;
  int offset = 0;

  /// A constant's rows, or one value for all of them.
  std::vector<double> values;
  /// Whether a constant comes from real non-fluents, and so must stay out of generated source.
  bool argument = false;

  /// Whether it may be infinite or NaN where a branch is not taken.
  bool risky = false;
  KnownSign sign = KnownSign::Any;
  Span span;

  [[nodiscard]] bool is_input(Array from) const { return op == Op::Input && array == from; }
  [[nodiscard]] double value(int row) const { return values[values.size() == 1 ? 0 : row]; }
};

/// Owns nodes. Building one folds constants, simplifies, and returns an equal node if there is one.
class Graph {
public:
  Graph();
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  Value literal(double number, int size = 1, ValueKind type = ValueKind::Real);
  /// Unlike an `argument`, its values may decide what code is generated.
  Value constant(std::vector<double> values, ValueKind type);
  Value argument(std::vector<double> values);
  Value input(Array array, int offset, int size, ValueKind type = ValueKind::Real);

  /// Operands of one row are repeated to the size of the others.
  Value apply(Op op, std::vector<Value> operands);
  Value gather(Value source, const MapPtr& map);
  Value reduce(Op op, Value terms, const MapPtr& map);

  [[nodiscard]] int size() const;
  /// The source text that new nodes are attributed to.
  Span span;
  /// What `Op::Series` reads, or null.
  std::shared_ptr<const SeriesArray> series;

private:
  struct Tables;

  Value intern(Node node);
  Value fold(Node node);
  MapPtr intern(const MapPtr& map);

  std::unique_ptr<Tables> tables_;
};

/// Takes as many of the operands as the operation has.
Value apply(Op op, Value a, Value b = {}, Value c = {});
Value gather(Value source, const MapPtr& map);
Value reduce(Op op, Value terms, const MapPtr& map);
/// Reduces to one row.
Value reduce(Op op, Value terms);
/// `like` with other operands.
Value rebuild(Value like, std::vector<Value> operands);

/// `gate * x`, and zero wherever `gate` is, even against an infinite or NaN `x`.
Value guarded(Value gate, Value x);

// clang-format off
inline Value operator-(Value a) { return apply(Op::Negate, a); }
inline Value operator+(Value a, Value b) { return apply(Op::Add, a, b); }
inline Value operator-(Value a, Value b) { return apply(Op::Subtract, a, b); }
inline Value operator*(Value a, Value b) { return apply(Op::Multiply, a, b); }
inline Value operator/(Value a, Value b) { return apply(Op::Divide, a, b); }
inline Value operator~(Value a) { return apply(Op::Not, a); }
inline Value operator&(Value a, Value b) { return apply(Op::And, a, b); }
inline Value operator|(Value a, Value b) { return apply(Op::Or, a, b); }
inline Value equal(Value a, Value b) { return apply(Op::Equal, a, b); }
inline Value less(Value a, Value b) { return apply(Op::Less, a, b); }
inline Value less_equal(Value a, Value b) { return apply(Op::LessEqual, a, b); }
inline Value select(Value condition, Value a, Value b) { return apply(Op::Select, condition, a, b); }
inline Value abs(Value a) { return apply(Op::Abs, a); }
inline Value min(Value a, Value b) { return apply(Op::Min, a, b); }
inline Value max(Value a, Value b) { return apply(Op::Max, a, b); }
inline Value power(Value base, Value exponent) { return apply(Op::Pow, base, exponent); }
inline Value stop(Value a) { return apply(Op::Stop, a); }
inline Value through(Value exact, Value slope) { return apply(Op::Through, exact, slope); }
inline Value sum(Value terms, const MapPtr& map) { return reduce(Op::Sum, terms, map); }
// clang-format on

inline Value Value::operator[](int operand) const {
  return node_->operands[operand];
}

inline bool Value::is_constant() const {
  return node_->op == Op::Constant;
}

inline bool Value::is(double number) const {
  return is_constant() && !node_->argument && node_->values.size() == 1 && node_->values[0] == number;
}

} // namespace gradplan
