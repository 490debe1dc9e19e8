#pragma once

// The inner loop of a convolution. Lanes run along the output channels and each row's inputs are
// broadcast, so no lane is wasted whatever the number of tangents, and an input can be left out.

#include <jeffreys/kernel/detail/operations/operands.hpp>

#include <array>
#include <utility>

namespace jeffreys::detail {

/// Weights are stored in panels of this many output channels.
inline constexpr Index panel_width = Index{2} * lanes<float>;

/// A tile is two packs by up to six rows, which with its operands fills sixteen registers. With
/// only a row or two, it takes four packs to hide the latency.
constexpr int tap_tile_height(int width) { return width == 4 ? 2 : 6; }

/// The terms of one pixel's sums: `length` inputs from each of `inputs`, with the rows of a panel
/// from each of `weights`.
struct tap_terms {
    const unit_index* inputs;
    const unit_index* weights;
    Index count;
    Index length;
};

template <int Height, int Width, bool Single, real Stored, real Scalar>
[[gnu::noinline]] void tap_tile(const tap_terms& terms, const std::array<const Stored*, 2>& halves,
                                row_span<const Scalar> rows, row_span<Scalar> out, bool add) {
    std::array<std::array<pack<Scalar>, Width>, Height> sums;
#pragma GCC unroll 8
    for (int c = 0; c < Height; ++c) {
#pragma GCC unroll 4
        for (Index v = 0; v < Width; ++v) {
            sums[c][v] = add ? load(out[c] + v * lanes<Scalar>) : pack<Scalar>{};
        }
    }
    const std::array panels = halves; // where each two packs of weights start
    const auto [inputs, weights, count, length] = terms;
    for (Index j = 0; j < count; ++j) {
        Index row = weights[j];
        Index i = inputs[j];
        const Index end = i + length;
        do {
            std::array<pack<Scalar>, Width> w;
#pragma GCC unroll 4
            for (Index v = 0; v < Width; ++v) {
                w[v] = in_register<Scalar>(
                    load_as<Scalar>(panels[v / 2] + row + v % 2 * lanes<Scalar>));
            }
#pragma GCC unroll 8
            for (int c = 0; c < Height; ++c) {
                const pack<Scalar> x = broadcast(rows[c][i]);
#pragma GCC unroll 4
                for (int v = 0; v < Width; ++v) {
                    sums[c][v] = multiply_add<Scalar>(x, w[v], sums[c][v]);
                }
            }
            row += panel_width;
        } while (!Single && ++i < end);
    }
#pragma GCC unroll 8
    for (int c = 0; c < Height; ++c) {
#pragma GCC unroll 4
        for (Index v = 0; v < Width; ++v) {
            store(out[c] + v * lanes<Scalar>, sums[c][v]);
        }
    }
}

/// The tiles of each height, from 1 up.
template <int Width, bool Single, real Stored, real Scalar>
inline constexpr auto tap_tiles = []<int... Lower>(std::integer_sequence<int, Lower...>) {
    return std::array{&tap_tile<Lower + 1, Width, Single, Stored, Scalar>...};
}(std::make_integer_sequence<int, tap_tile_height(Width)>{});

} // namespace jeffreys::detail
