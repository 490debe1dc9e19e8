#pragma once

// The forward product. Lanes run along the sum, so no lane is wasted whatever the number of
// tangents, and any subset of a layer's units costs only its share.

#include <jeffreys/core/detail/padded_rows.hpp>
#include <jeffreys/core/detail/simd.hpp>
#include <jeffreys/core/types.hpp>

#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <utility>

namespace jeffreys::detail {

/// A tile is 4 units by this many tangents, which with its operands fills the registers.
inline constexpr int dot_tile_height = register_count > 16 ? 5 : 3;

template <real Scalar>
using quad = typename simd_type<Scalar, 4>::type;

/// In each group of four lanes: a0 + a1, a2 + a3, b0 + b1, b2 + b3.
template <real Scalar, int... Lane>
[[gnu::always_inline]] inline pack<Scalar> add_pairs(pack<Scalar> a, pack<Scalar> b,
                                                     std::integer_sequence<int, Lane...> /*all*/) {
    constexpr int b_lanes = lanes<Scalar>;
    return __builtin_shufflevector(a, b,
                                   (Lane / 4 * 4 + Lane % 2 * 2 + Lane / 2 % 2 * b_lanes)...) +
           __builtin_shufflevector(a, b,
                                   (Lane / 4 * 4 + Lane % 2 * 2 + Lane / 2 % 2 * b_lanes + 1)...);
}

/// Writes the sums of the lanes of four packs to `out`, or adds them to it.
template <real Scalar>
[[gnu::always_inline]] inline void store_totals(const std::array<pack<Scalar>, 4>& packs,
                                                Scalar* out, bool add) {
    const auto& [a, b, c, d] = packs;
    quad<Scalar> totals;
    if constexpr (lanes<Scalar> == 2) {
        totals = quad<Scalar>{a[0] + a[1], b[0] + b[1], c[0] + c[1], d[0] + d[1]};
    } else {
        constexpr auto all = std::make_integer_sequence<int, lanes<Scalar>>{};
        const pack<Scalar> x =
            add_pairs<Scalar>(add_pairs<Scalar>(a, b, all), add_pairs<Scalar>(c, d, all), all);
        totals = __builtin_shufflevector(x, x, 0, 1, 2, 3);
        if constexpr (lanes<Scalar> >= 8) {
            totals += __builtin_shufflevector(x, x, 4, 5, 6, 7);
        }
        if constexpr (lanes<Scalar> == 16) {
            totals += __builtin_shufflevector(x, x, 8, 9, 10, 11) +
                      __builtin_shufflevector(x, x, 12, 13, 14, 15);
        }
    }
    if (add) {
        quad<Scalar> before;
        std::memcpy(&before, out, sizeof before);
        totals += before;
    }
    std::memcpy(out, &totals, sizeof totals);
}

template <int Height, real Stored, real Scalar>
[[gnu::always_inline]] inline void
dot_tile(const std::array<const Stored*, 4>& weights, row_span<const Scalar> inputs, Index length,
         const Stored* upcoming, row_span<Scalar> out, bool add) {
    std::array<std::array<pack<Scalar>, 4>, Height> sums{};
    Index k = 0;
    do {
        __builtin_prefetch(upcoming + k);
        std::array<pack<Scalar>, Height> x;
#pragma GCC unroll 8
        for (int c = 0; c < Height; ++c) {
            x[c] = in_register<Scalar>(load(inputs[c] + k));
        }
#pragma GCC unroll 4
        for (int r = 0; r < 4; ++r) {
            const pack<Scalar> w = in_register<Scalar>(load_as<Scalar>(weights[r] + k));
#pragma GCC unroll 8
            for (int c = 0; c < Height; ++c) {
                sums[c][r] = multiply_add<Scalar>(w, x[c], sums[c][r]);
            }
        }
        k += lanes<Scalar>;
    } while (k < length);
#pragma GCC unroll 8
    for (int c = 0; c < Height; ++c) {
        store_totals<Scalar>(sums[c], out[c], add);
    }
}

/// out[c][j] = weights[units[j]] . inputs[c] for c < count, over `length` entries.
/// `units` come in fours. No sum depends on `count` or on its place in the result.
template <real Stored, real Scalar>
[[gnu::noinline]] void dot_rows(row_span<const Stored> weights, std::span<const Index> units,
                                row_span<const Scalar> inputs, Index count, Index length,
                                row_span<Scalar> out) {
    constexpr Index longest_piece = 4096 / sizeof(Scalar); // four rows fill half an L1 cache
    const Index piece = padded(divide_up(length, divide_up(length, longest_piece)));
    const Index size = std::ssize(units);
    for (Index start = 0; start < length; start += piece) {
        const auto part = weights.from(0, start);
        const Index part_length = std::min(piece, length - start);
        for (Index j = 0; j < size; j += 4) {
            const std::array rows{part[units[j]], part[units[j + 1]], part[units[j + 2]],
                                  part[units[j + 3]]};
            Index next = j + 4; // each tile prefetches one of the rows to come
            for_each_tile<dot_tile_height>(count, [&](Index c, auto height) {
                const Stored* upcoming = part[units[std::min({next++, j + 7, size - 1})]];
                dot_tile<height>(rows, inputs.from(c, start), part_length, upcoming, out.from(c, j),
                                 start > 0);
            });
        }
    }
}

} // namespace jeffreys::detail
