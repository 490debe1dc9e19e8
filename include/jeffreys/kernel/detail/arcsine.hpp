#pragma once

#include <jeffreys/core/detail/simd.hpp>

#include <Eigen/Core>

#include <array>
#include <cstddef>
#include <numbers>

namespace jeffreys::detail {

template <real Scalar = double>
[[gnu::always_inline]] inline pack<Scalar> root_of_pack(pack<Scalar> values) {
    Eigen::Array<Scalar, lanes<Scalar>, 1> entries; // std::sqrt sets errno, so it stays scalar
    store(entries.data(), values);
    entries = entries.sqrt();
    return load(entries.data());
}

/// asin x to a few ulps. Where rounding has taken |x| past 1, it counts as 1.
template <real Scalar = double>
[[gnu::always_inline]] inline pack<Scalar> arcsine(pack<Scalar> x) {
    // (asin(s) / s - 1) / s^2 in powers of s^2 <= 1/4: its Taylor series, Chebyshev-economised.
    constexpr std::array<Scalar, 12> series{
        0.028285381520428185, -0.010908304349000291, 0.016129764409156765, 0.007771439764541465,
        0.011882032645784925, 0.013928781847841392,  0.017355334434132383, 0.022372043664706378,
        0.030381947490254527, 0.04464285710146497,   0.07500000000021978,  0.16666666666666646};
    // Above 1/2, asin x = pi / 2 - 2 asin(sqrt((1 - x) / 2)).
    const pack<Scalar> size = absolute<Scalar>(x);
    const auto high = 2 * size > 1;
    const pack<Scalar> square = high ? larger<Scalar>((1 - size) / 2, pack<Scalar>{}) : x * x;
    const pack<Scalar> sine = high ? root_of_pack<Scalar>(square) : size;
    const pack<Scalar> fourth = square * square;
    pack<Scalar> odd = broadcast(series[0]); // two chains, for half the latency of one
    pack<Scalar> even = broadcast(series[1]);
#pragma GCC unroll 8
    for (std::size_t k = 2; k < series.size(); k += 2) {
        odd = odd * fourth + series[k];
        even = even * fourth + series[k + 1];
    }
    const pack<Scalar> small = sine + sine * square * (odd * square + even);
    const pack<Scalar> angle = high ? std::numbers::pi_v<Scalar> / 2 - 2 * small : small;
    return x < 0 ? -angle : angle;
}

} // namespace jeffreys::detail
