#pragma once

#include <jeffreys/core/detail/simd.hpp>

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstring>
#include <type_traits>

namespace jeffreys::detail {

/// What has no tangents, to a dual whose parts are of type Real.
template <class Constant, class Real>
concept constant_of = std::is_arithmetic_v<Constant> || std::same_as<Constant, Real>;

/// out[i] = rule(x[i], y[i]). Doubles go a register at a time, and the rest in narrower ones.
template <int Count, class Real, std::invocable<Real, Real> Rule>
[[gnu::always_inline]] inline void
combine_tangents([[maybe_unused]] const Real* x, [[maybe_unused]] const Real* y,
                 [[maybe_unused]] Real* out, [[maybe_unused]] const Rule& rule) {
    if constexpr (std::same_as<Real, double> && Count > 1) {
        constexpr int size = std::min<int>(lanes<double>, std::bit_floor(unsigned{Count}));
        typename simd_type<double, size>::type a;
        typename simd_type<double, size>::type b;
        std::memcpy(&a, x, sizeof a);
        std::memcpy(&b, y, sizeof b);
        a = rule(a, b);
        std::memcpy(out, &a, sizeof a);
        combine_tangents<Count - size>(x + size, y + size, out + size, rule);
    } else {
        for (int i = 0; i < Count; ++i) {
            out[i] = rule(x[i], y[i]);
        }
    }
}

} // namespace jeffreys::detail
