#pragma once

// The matrix product. The kernel's dot_rows.hpp has it for a transposed right side, so that one
// copy of a layer's weights serves both the forward and the backward pass.

#include <jeffreys/core/detail/padded_rows.hpp>
#include <jeffreys/core/detail/simd.hpp>
#include <jeffreys/core/types.hpp>

#include <algorithm>
#include <array>
#include <span>

namespace jeffreys::detail {

/// A tile is this many packs by 4 results, which with its operands fills the registers.
inline constexpr int combine_tile_width = register_count > 16 ? 4 : 3;
inline constexpr int combine_tile_height = 4;

template <int Width, int Height, real Stored, real Scalar>
[[gnu::always_inline]] inline void combine_tile(std::span<const Stored* const> rows, Index column,
                                                row_span<const Scalar> shares, Index ahead,
                                                row_span<Scalar> out, Scalar kept) {
    std::array<std::array<pack<Scalar>, Width>, Height> sums;
#pragma GCC unroll 4
    for (int c = 0; c < Height; ++c) {
#pragma GCC unroll 4
        for (Index v = 0; v < Width; ++v) {
            sums[c][v] = kept != 0 ? kept * load(out[c] + v * lanes<Scalar>) : pack<Scalar>{};
        }
    }
    Index j = 0;
    do {
        const Stored* row = rows[j] + column;
        __builtin_prefetch(row + ahead);
        std::array<pack<Scalar>, Width> w;
#pragma GCC unroll 4
        for (Index v = 0; v < Width; ++v) {
            w[v] = in_register<Scalar>(load_as<Scalar>(row + v * lanes<Scalar>));
        }
#pragma GCC unroll 4
        for (int c = 0; c < Height; ++c) {
            const pack<Scalar> share = broadcast(shares[c][j]);
#pragma GCC unroll 4
            for (int v = 0; v < Width; ++v) {
                sums[c][v] = multiply_add<Scalar>(share, w[v], sums[c][v]);
            }
        }
    } while (++j < std::ssize(rows));
#pragma GCC unroll 4
    for (int c = 0; c < Height; ++c) {
#pragma GCC unroll 4
        for (Index v = 0; v < Width; ++v) {
            store(out[c] + v * lanes<Scalar>, sums[c][v]);
        }
    }
}

/// Some rows of a matrix: those that `listed` names, or without it the first.
struct row_choice {
    Index size;
    const Index* listed = nullptr;
};

/// out[c] = kept * out[c] + the sum over j of shares[c][j] * (chosen row j of `right`), for c <
/// count and over `width` entries, which are whole packs. At least one row is chosen.
template <real Stored, real Scalar>
[[gnu::noinline]] void combine_rows(row_span<const Stored> right, row_choice chosen,
                                    row_span<const Scalar> shares, Index count, Index width,
                                    row_span<Scalar> out, Scalar kept = 0) {
    constexpr Index longest_piece = 64; // a strip of this many rows stays in the L1 cache
    constexpr Index cache_line = 64 / sizeof(Stored);
    const Index size = chosen.size;
    const Index piece = divide_up(size, divide_up(size, longest_piece));
    for (Index start = 0; start < size; start += piece) {
        std::array<const Stored*, longest_piece> rows;
        const auto part = std::span(rows).first(std::min(piece, size - start));
        for (Index j = 0; j < std::ssize(part); ++j) {
            part[j] = right[chosen.listed != nullptr ? chosen.listed[start + j] : start + j];
        }
        for_each_tile<combine_tile_width>(width / lanes<Scalar>, [&](Index first_pack, auto packs) {
            const Index column = first_pack * lanes<Scalar>;
            const Index strip = packs * lanes<Scalar>;
            const Index furthest = std::min(2 * strip, width - column) - 1;
            Index ahead = strip; // each tile prefetches one line of the next strip
            for_each_tile<combine_tile_height>(count, [&](Index c, auto height) {
                ahead = std::min(ahead + cache_line, furthest);
                combine_tile<decltype(packs)::value, height, Stored>(
                    part, column, shares.from(c, start), ahead, out.from(c, column),
                    start > 0 ? 1 : kept);
            });
        });
    }
}

/// left * right, for matrices of any shape.
inline matrix multiply(const matrix_view& left, const matrix_view& right) {
    const Index columns = right.cols();
    const Index width = divide_up(columns, lanes<double>) * lanes<double>;
    matrix product = matrix::Zero(left.rows(), width);
    matrix widened = matrix::Zero(width > columns ? right.rows() : 0, width);
    row_span<const double> rows{right.data(), right.outerStride()};
    if (width > columns) {
        copy_block(rows, right.rows(), columns, span_of(widened));
        rows = {widened.data(), width};
    }
    if (left.size() > 0) {
        combine_rows<double, double>(rows, {right.rows()}, {left.data(), left.outerStride()},
                                     left.rows(), width, span_of(product));
    }
    return width > columns ? matrix(product.leftCols(columns)) : std::move(product);
}

} // namespace jeffreys::detail
