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

/// GCC would load a vector again for each product that uses it, and the loads would then limit the speed.
GRADPLAN_INLINE Real in_register(Real value) {
#if GRADPLAN_AVX
  asm("" : "+v"(value));
#endif
  return value;
}

/// A block of the product stays in registers.
template <int Rows, int Packs>
GRADPLAN_INLINE void multiply_block(const Scalar* left, const Scalar* right, Scalar* out, Strides strides,
                                    int depth, bool adds) {
  Real sums[Rows * Packs];
  const auto target = [&](int i) -> Real& { return pack(out + i / Packs * strides.out + i % Packs * kPack); };
  GRADPLAN_UNROLL(24)
  for (int i = 0; i < Rows * Packs; ++i) {
    sums[i] = adds ? target(i) : Real{};
  }
  for (int k = 0; k < depth; ++k, left += strides.left_depth, right += strides.right) {
    Real columns[Packs];
    GRADPLAN_UNROLL(4)
    for (int i = 0; i < Packs; ++i) {
      columns[i] = in_register(pack(right + i * kPack));
    }
    GRADPLAN_UNROLL(24)
    for (int i = 0; i < Rows * Packs; ++i) {
      sums[i] += splat(left[1LL * (i / Packs) * strides.left_row]) * columns[i % Packs];
    }
  }
  GRADPLAN_UNROLL(24)
  for (int i = 0; i < Rows * Packs; ++i) {
    target(i) = sums[i];
  }
}

/// A block is three vectors wide, and as tall as the registers allow: the widest vectors come with 32.
constexpr int kBlockPacks = 3;
constexpr int kBlockRows = sizeof(Real) == 64 ? 8 : 4;

/// Takes the columns from `column` on, `Packs` at a time, and leaves the rest to narrower blocks.
template <int Packs> void multiply_panels(const Product& product, Strides strides, bool adds, int column) {
  constexpr int kRows = Packs == 1 ? 8 : (Packs > kBlockPacks ? 4 : kBlockRows);
  // Two blocks of two vectors are quicker than one of three and one of one.
  const auto fits = [&](int packs) { return packs >= Packs && (Packs != kBlockPacks || packs != Packs + 1); };
  for (; fits((product.columns - column) / kPack); column += Packs * kPack) {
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
    multiply_panels<Packs - 1>(product, strides, adds, column);
  }
}

/// A few rows need wider blocks to keep the processor busy.
inline void multiply_matrices(const Product& product, Strides strides, bool adds) {
  if constexpr (kBlockRows > 4) {
    if (product.rows < kBlockRows) {
      multiply_panels<kBlockPacks + 1>(product, strides, adds, 0);
      return;
    }
  }
  multiply_panels<kBlockPacks>(product, strides, adds, 0);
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
