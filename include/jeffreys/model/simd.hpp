#pragma once

// The widest vector register of the target, through the vector extensions of GCC and clang.
// Everything that depends on the instruction set is in this file and in flush_denormals.hpp.

#include <jeffreys/core/types.hpp>

#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <limits>
#include <numbers>
#include <type_traits>

#if defined(__AVX512F__) || defined(__FMA__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace jeffreys::detail {

#if defined(__AVX512F__)
inline constexpr int register_bytes = 64;
inline constexpr int register_count = 32;
#elif defined(__AVX__)
inline constexpr int register_bytes = 32;
inline constexpr int register_count = 16;
#elif defined(__aarch64__)
inline constexpr int register_bytes = 16;
inline constexpr int register_count = 32;
#else
inline constexpr int register_bytes = 16;
inline constexpr int register_count = 16;
#endif

template <class Scalar>
concept real = std::same_as<Scalar, float> || std::same_as<Scalar, double>;

template <class Element, int Count>
struct simd_type {
    using type [[gnu::vector_size(Count * sizeof(Element))]] = Element;
};

template <real Scalar>
inline constexpr int lanes = register_bytes / sizeof(Scalar);

template <real Scalar>
using pack = typename simd_type<Scalar, lanes<Scalar>>::type;

/// Reads a pack of Scalar from as many numbers of any precision.
template <real Scalar, real Stored>
[[gnu::always_inline]] inline pack<Scalar> load(const Stored* from) {
    typename simd_type<Stored, lanes<Scalar>>::type stored;
    std::memcpy(&stored, from, sizeof stored);
    return __builtin_convertvector(stored, pack<Scalar>);
}

template <real Scalar>
[[gnu::always_inline]] inline void store(Scalar* to, pack<Scalar> values) {
    std::memcpy(to, &values, sizeof values);
}

template <real Scalar>
[[gnu::always_inline]] inline pack<Scalar> broadcast(Scalar value) {
    return value - pack<Scalar>{};
}

/// Keeps a loaded pack in a register, where g++ would read it from memory again for each use.
template <real Scalar>
[[gnu::always_inline]] inline pack<Scalar> in_register(pack<Scalar> values) {
#if defined(__AVX__)
    __asm__("" : "+v"(values));
#endif
    return values;
}

/// a * b + c. Spelled out, because a compiler may fuse a sum in one loop and not in another, and
/// a point's value would then depend on its place in the batch.
template <real Scalar>
[[gnu::always_inline]] inline pack<Scalar> multiply_add(pack<Scalar> a, pack<Scalar> b,
                                                        pack<Scalar> c) {
#if defined(__AVX512F__)
    if constexpr (std::same_as<Scalar, float>) {
        return _mm512_fmadd_ps(a, b, c);
    } else {
        return _mm512_fmadd_pd(a, b, c);
    }
#elif defined(__FMA__)
    if constexpr (std::same_as<Scalar, float>) {
        return _mm256_fmadd_ps(a, b, c);
    } else {
        return _mm256_fmadd_pd(a, b, c);
    }
#elif defined(__aarch64__)
    if constexpr (std::same_as<Scalar, float>) {
        return vfmaq_f32(c, a, b);
    } else {
        return vfmaq_f64(c, a, b);
    }
#else
    return a * b + c;
#endif
}

template <real Scalar>
struct exponential {
    pack<Scalar> value;
    pack<Scalar> minus_one;
};

/// exp(x) and exp(x) - 1 for x <= 0, each to an ulp or two. Zero takes the place of a denormal.
template <real Scalar>
[[gnu::always_inline]] inline exponential<Scalar> exp_of_negative(pack<Scalar> x) {
    constexpr bool single = std::same_as<Scalar, float>;
    using word = std::conditional_t<single, std::uint32_t, std::uint64_t>;
    using words = typename simd_type<word, lanes<Scalar>>::type;
    constexpr word mantissa_bits = std::numeric_limits<Scalar>::digits - 1;
    constexpr word exponent_bias = std::numeric_limits<Scalar>::max_exponent - 1;
    constexpr auto rounder = static_cast<Scalar>((word{3} << (mantissa_bits - 1)) + exponent_bias);
    constexpr Scalar lowest = single ? -87 : -708;
    constexpr Scalar ln2_head = 0.693359375; // short, so that its product with n is exact
    constexpr auto ln2_tail = static_cast<Scalar>(-2.121944400546905827679e-4);
    constexpr int degree = single ? 7 : 13;

    // x = n log 2 + r with |r| <= (log 2) / 2. Adding `rounder` leaves n + bias in the low bits.
    const pack<Scalar> shifted = x * std::numbers::log2e_v<Scalar> + rounder;
    const pack<Scalar> n = shifted - rounder;
    const pack<Scalar> r = (x - n * ln2_head) - n * ln2_tail;
    const auto power = std::bit_cast<pack<Scalar>>(std::bit_cast<words>(shifted) << mantissa_bits);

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

} // namespace jeffreys::detail
