#pragma once

#include <cstdint>

/// The stated limits on input. Past one, loading stops with `Error::Kind::Resource`.
namespace gradplan::limits {

constexpr std::int64_t file_bytes = std::int64_t{64} << 20;
/// Names, numbers and symbols in one file. The parser's memory grows with their number.
constexpr std::int64_t tokens = 8'000'000;
/// Of brackets, operators and else-if arms. Bounds the stack of every pass that recurses.
constexpr int nesting = 1000;
/// Parameters of a fluent, and variables of one aggregation.
constexpr int arity = 32;
/// Objects and enum values, over all types.
constexpr std::int64_t objects = 2'000'000;
/// Ground state, action, intermediate and observation fluents together.
constexpr std::int64_t ground_fluents = 20'000'000;
/// Groundings of one non-fluent. Only those that an instance sets take memory.
constexpr std::int64_t non_fluent_groundings = 1'000'000'000'000'000;
/// Aggregation terms per step, before non-fluents are folded.
constexpr std::int64_t dense_terms = 100'000'000'000;
/// Rows or columns of a matrix operation or a vector draw.
constexpr int matrix_side = 4096;
/// Cases of every `switch` and `Discrete` together, with `default` written out.
constexpr std::int64_t cases = 20'000'000;
constexpr int horizon = 1'000'000;
/// Of all series together. Their places must be exact in f32.
constexpr int series_values = 4'000'000;

} // namespace gradplan::limits
