#pragma once

// The backward product. It reads the same rows of weights as the forward one, so one copy of them
// in the cache serves both.

#include <jeffreys/core/types.hpp>
#include <jeffreys/model/padded_rows.hpp>
#include <jeffreys/model/simd.hpp>

#include <algorithm>
#include <array>
#include <span>

namespace jeffreys::detail {

/// A tile is this many packs by 4 results, which with its operands fills the registers.
inline constexpr int combine_tile_width = register_count > 16 ? 4 : 3;
inline constexpr int combine_tile_height = 4;

template <int Width, int Height, real Scalar>
[[gnu::always_inline]] inline void combine_tile(std::span<const Scalar* const> rows, Index column,
                                                row_span<const Scalar> shares, Index ahead,
                                                row_span<Scalar> out, bool add) {
    std::array<std::array<pack<Scalar>, Width>, Height> sums;
#pragma GCC unroll 4
    for (int c = 0; c < Height; ++c) {
#pragma GCC unroll 4
        for (Index v = 0; v < Width; ++v) {
            sums[c][v] = add ? load(out[c] + v * lanes<Scalar>) : pack<Scalar>{};
        }
    }
    Index j = 0;
    do {
        const Scalar* row = rows[j] + column;
        __builtin_prefetch(row + ahead);
        std::array<pack<Scalar>, Width> w;
#pragma GCC unroll 4
        for (Index v = 0; v < Width; ++v) {
            w[v] = in_register<Scalar>(load(row + v * lanes<Scalar>));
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

/// out[c] = the sum over j of shares[c][j] * weights[units[j]], for c < count and over `width`
/// entries. There is at least one unit.
template <real Scalar>
[[gnu::noinline]] void combine_rows(row_span<const Scalar> weights, std::span<const Index> units,
                                    row_span<const Scalar> shares, Index count, Index width,
                                    row_span<Scalar> out) {
    constexpr Index longest_piece = 64; // a strip of this many rows stays in the L1 cache
    constexpr Index cache_line = 64 / sizeof(Scalar);
    const Index size = std::ssize(units);
    const Index piece = divide_up(size, divide_up(size, longest_piece));
    for (Index start = 0; start < size; start += piece) {
        std::array<const Scalar*, longest_piece> rows;
        const auto part = std::span(rows).first(std::min(piece, size - start));
        for (Index j = 0; j < std::ssize(part); ++j) {
            part[j] = weights[units[start + j]];
        }
        for_each_tile<combine_tile_width>(width / lanes<Scalar>, [&](Index first_pack, auto packs) {
            const Index column = first_pack * lanes<Scalar>;
            const Index strip = packs * lanes<Scalar>;
            const Index furthest = std::min(2 * strip, width - column) - 1;
            Index ahead = strip; // each tile prefetches one line of the next strip
            for_each_tile<combine_tile_height>(count, [&](Index c, auto height) {
                ahead = std::min(ahead + cache_line, furthest);
                combine_tile<decltype(packs)::value, height, Scalar>(
                    part, column, shares.from(c, start), ahead, out.from(c, column), start > 0);
            });
        });
    }
}

} // namespace jeffreys::detail
