#pragma once

// The widest vector register of the target, through the vector extensions of GCC and clang.
// Everything that depends on the instruction set is here and in the kernel's flush_denormals.hpp.

#include <jeffreys/core/detail/config.hpp>

#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <cstring>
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

JEFFREYS_SAME_IN_EVERY_FILE(vector_width, register_bytes)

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

/// The bits of a Scalar, and of a pack.
template <real Scalar>
using word = std::conditional_t<std::same_as<Scalar, float>, std::uint32_t, std::uint64_t>;

template <real Scalar>
using word_pack = typename simd_type<word<Scalar>, lanes<Scalar>>::type;

template <real Scalar>
[[gnu::always_inline]] inline pack<Scalar> load(const Scalar* from) {
    pack<Scalar> values;
    std::memcpy(&values, from, sizeof values);
    return values;
}

/// Reads numbers that may be held in a lower precision.
template <real Scalar, real Stored>
[[gnu::always_inline]] inline pack<Scalar> load_as(const Stored* from) {
    if constexpr (std::same_as<Scalar, Stored>) {
        return load(from);
    } else {
        pack<Scalar> values;
#pragma GCC unroll 8
        for (int lane = 0; lane < lanes<Scalar>; ++lane) {
            values[lane] = from[lane];
        }
        return values;
    }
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

/// The same for one number.
template <real Scalar>
[[gnu::always_inline]] inline Scalar multiply_add_one(Scalar a, Scalar b, Scalar c) {
#if defined(__FMA__) || defined(__aarch64__)
    return std::fma(a, b, c);
#else
    return a * b + c;
#endif
}

template <real Scalar>
[[gnu::always_inline]] inline pack<Scalar> larger(pack<Scalar> a, pack<Scalar> b) {
    return b > a ? b : a;
}

template <real Scalar>
[[gnu::always_inline]] inline pack<Scalar> absolute(pack<Scalar> values) {
    return std::bit_cast<pack<Scalar>>(std::bit_cast<word_pack<Scalar>>(values) &
                                       (~word<Scalar>{0} >> 1U));
}

template <real Scalar>
double sum_of_lanes(pack<Scalar> values) {
    double sum = 0;
    for (int lane = 0; lane < lanes<Scalar>; ++lane) {
        sum += values[lane];
    }
    return sum;
}

template <real Scalar>
Scalar largest_lane(pack<Scalar> values) {
    Scalar largest = values[0];
    for (int lane = 1; lane < lanes<Scalar>; ++lane) {
        largest = values[lane] > largest ? values[lane] : largest;
    }
    return largest;
}

} // namespace jeffreys::detail
