#pragma once

#include <jeffreys/core/detail/simd.hpp>

#include <bit>
#include <concepts>
#include <limits>
#include <numbers>

namespace jeffreys::detail {

template <real Scalar>
struct exponential {
    pack<Scalar> value;
    pack<Scalar> minus_one;
};

/// exp(x) and exp(x) - 1 short of overflow, each to an ulp or two. Zero replaces a denormal.
template <real Scalar>
[[gnu::always_inline]] inline exponential<Scalar> exponential_of(pack<Scalar> x) {
    constexpr bool single = std::same_as<Scalar, float>;
    constexpr word<Scalar> mantissa_bits = std::numeric_limits<Scalar>::digits - 1;
    constexpr word<Scalar> exponent_bias = std::numeric_limits<Scalar>::max_exponent - 1;
    constexpr auto rounder =
        static_cast<Scalar>((word<Scalar>{3} << (mantissa_bits - 1)) + exponent_bias);
    constexpr Scalar lowest = single ? -87 : -708;
    constexpr Scalar ln2_head = 0.693359375; // short, so that its product with n is exact
    constexpr auto ln2_tail = static_cast<Scalar>(-2.121944400546905827679e-4);
    constexpr int degree = single ? 7 : 13;

    // x = n log 2 + r with |r| <= (log 2) / 2. Adding `rounder` leaves n + bias in the low bits.
    const pack<Scalar> shifted = x * std::numbers::log2e_v<Scalar> + rounder;
    const pack<Scalar> n = shifted - rounder;
    const pack<Scalar> r = (x - n * ln2_head) - n * ln2_tail;
    const auto power =
        std::bit_cast<pack<Scalar>>(std::bit_cast<word_pack<Scalar>>(shifted) << mantissa_bits);

    // exp(r) - 1 = r (degree! / 1! + r (degree! / 2! + ...)) / degree!
    pack<Scalar> series = broadcast<Scalar>(1);
    Scalar coefficient = 1;
#pragma GCC unroll 16
    for (int k = degree; k > 1; --k) {
        coefficient *= static_cast<Scalar>(k);
        series = series * r + coefficient;
    }
    series *= r * (1 / coefficient);
    const auto underflows = x < lowest;
    return {underflows ? pack<Scalar>{} : power * series + power,
            underflows ? broadcast<Scalar>(-1) : power * series + (power - 1)};
}

/// log x to within 0.06, for x > 0: a double's bits, read as an integer, are nearly its logarithm.
inline pack<double> rough_log(pack<double> x) {
    const auto high_bits = std::bit_cast<word_pack<double>>(x) >> 12U;
    const pack<double> number =
        std::bit_cast<pack<double>>(high_bits | std::bit_cast<word<double>>(0x1p52)) - 0x1p52;
    return (number * 0x1p-40 - 1023) * std::numbers::ln2;
}

} // namespace jeffreys::detail
