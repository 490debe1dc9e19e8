#pragma once

#include <jeffreys/core/types.hpp>

#include <boost/random/exponential_distribution.hpp>
#include <boost/random/normal_distribution.hpp>
#include <boost/random/uniform_int_distribution.hpp>

#include <array>
#include <bit>
#include <cstdint>
#include <ranges>
#include <utility>

namespace jeffreys {

/// xoshiro256++ (Blackman and Vigna 2021), a uniform random bit generator.
/// Each (seed, stream) pair starts its own sequence, so work that is numbered by step, epoch or
/// task needs no stored generator and draws the same numbers on any thread.
class random_stream {
public:
    using result_type = std::uint64_t;

    explicit random_stream(std::uint64_t seed, std::uint64_t stream = 0) {
        std::uint64_t key = scramble(scramble(seed + golden_gamma) + stream);
        for (auto& word : words_) {
            word = scramble(key += golden_gamma);
        }
    }

    static constexpr result_type min() { return 0; }
    static constexpr result_type max() { return ~result_type{0}; }

    result_type operator()() {
        auto& [a, b, c, d] = words_;
        const result_type result = std::rotl(a + d, 23) + a;
        const result_type shifted = b << 17U;
        c ^= a;
        d ^= b;
        b ^= c;
        a ^= d;
        c ^= shifted;
        d = std::rotl(d, 45);
        return result;
    }

    /// Uniform on the open interval (0, 1).
    double uniform() { return (static_cast<double>((*this)() >> 12U) + 0.5) * 0x1p-52; }
    double normal() { return boost::random::normal_distribution<double>{}(*this); }
    double exponential() { return boost::random::exponential_distribution<double>{}(*this); }

    /// Uniform on 0, ..., count - 1.
    Index below(Index count) {
        return boost::random::uniform_int_distribution<Index>{0, count - 1}(*this);
    }

    /// Independent standard normals.
    matrix normals(Index rows, Index columns) {
        matrix result(rows, columns);
        for (double& value : result.reshaped<Eigen::RowMajor>()) {
            value = normal();
        }
        return result;
    }

    /// Fisher-Yates. std::shuffle differs between standard libraries.
    template <std::ranges::random_access_range Items>
    void shuffle(Items& items) {
        const auto first = std::ranges::begin(items);
        for (Index count = std::ranges::ssize(items); count > 1; --count) {
            std::ranges::iter_swap(first + (count - 1), first + below(count));
        }
    }

private:
    static constexpr std::uint64_t golden_gamma = 0x9e3779b97f4a7c15U;

    // The output function of SplitMix64.
    static constexpr std::uint64_t scramble(std::uint64_t word) {
        word = (word ^ (word >> 30U)) * 0xbf58476d1ce4e5b9U;
        word = (word ^ (word >> 27U)) * 0x94d049bb133111ebU;
        return word ^ (word >> 31U);
    }

    std::array<std::uint64_t, 4> words_{};
};

} // namespace jeffreys
