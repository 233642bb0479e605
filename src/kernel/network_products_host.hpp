#pragma once

// Matrix products on the CPU, with vectors along the columns.

namespace gradplan::kernel {

/// `out = left * right`. The rows of `left` and `out` lie `stride` apart, and those of `right` side by side.
struct Product {
  const Scalar* left;
  const Scalar* right;
  Scalar* out;
  int stride;
  int rows;
  int depth;
  int columns;
};

struct Strides {
  int left_row;
  int left_depth;
  int right;
  int out;
};

/// A block of the product stays in registers.
template <int Rows, int Packs>
GRADPLAN_INLINE void multiply_block(const Scalar* left, const Scalar* right, Scalar* out, Strides strides,
                                    int depth, bool adds) {
  Real sums[Rows * Packs];
  const auto target = [&](int i) -> Real& { return pack(out + i / Packs * strides.out + i % Packs * kPack); };
  GRADPLAN_UNROLL(16)
  for (int i = 0; i < Rows * Packs; ++i) {
    sums[i] = adds ? target(i) : Real{};
  }
  for (int k = 0; k < depth; ++k, left += strides.left_depth, right += strides.right) {
    GRADPLAN_UNROLL(16)
    for (int i = 0; i < Rows * Packs; ++i) {
      sums[i] += splat(left[1LL * (i / Packs) * strides.left_row]) * pack(right + i % Packs * kPack);
    }
  }
  GRADPLAN_UNROLL(16)
  for (int i = 0; i < Rows * Packs; ++i) {
    target(i) = sums[i];
  }
}

/// Sixteen sums need the 32 registers that come with the widest vectors.
constexpr int kWidestBlock = sizeof(Real) == 64 ? 4 : 2;

/// Takes the columns from `column` on, `Packs` at a time, and leaves the rest to narrower blocks.
template <int Packs> void multiply_panels(const Product& product, Strides strides, bool adds, int column) {
  constexpr int kRows = Packs < kWidestBlock ? 8 : 4;
  for (; column + Packs * kPack <= product.columns; column += Packs * kPack) {
    for (int row = 0; row < product.rows;) {
      const Scalar* left = product.left + 1LL * row * strides.left_row;
      Scalar* out = product.out + 1LL * row * strides.out + column;
      if (row + kRows <= product.rows) {
        multiply_block<kRows, Packs>(left, product.right + column, out, strides, product.depth, adds);
        row += kRows;
      } else {
        multiply_block<1, Packs>(left, product.right + column, out, strides, product.depth, adds);
        row += 1;
      }
    }
  }
  if constexpr (Packs > 1) {
    multiply_panels<Packs / 2>(product, strides, adds, column);
  }
}

/// Tall blocks load each weight less often, but a few rows need wide ones to keep the processor busy.
inline void multiply_matrices(const Product& product, Strides strides, bool adds) {
  if (product.rows >= 8 && kWidestBlock > 2) {
    multiply_panels<2>(product, strides, adds, 0);
  } else {
    multiply_panels<kWidestBlock>(product, strides, adds, 0);
  }
}

/// `finish(value, its place in out)` gives what is stored.
template <class Finish> GRADPLAN_INLINE void multiply_rows(const Product& product, Finish finish) {
  multiply_matrices(product, {product.stride, 1, product.columns, product.stride}, false);
  for (int row = 0; row < product.rows * product.stride; row += product.stride) {
    for (int at = row; at < row + product.columns; at += kPack) {
      pack(product.out + at) = finish(pack(product.out + at), at);
    }
  }
}

/// Adds to one layer's gradient the outer products of `rows` signals and errors.
inline void add_outer_products(const LayerLayout& layer, const Scalar* signals, const Scalar* errors,
                               int stride, int rows, Scalar* gradient, bool adds) {
  multiply_matrices({signals + layer.input, errors + layer.output, gradient + layer.weights, 0, layer.depth,
                     rows, layer.columns},
                    {1, stride, stride, layer.columns}, adds);
}

} // namespace gradplan::kernel
