#pragma once

// The rarer functions of a dual. With them it has every function of Boost.Math's forward-mode
// numbers, so code that was written for those takes a dual too.

#include <jeffreys/core/detail/gamma_functions.hpp>

#include <boost/math/special_functions/lambert_w.hpp>

#include <cmath>

namespace jeffreys::detail {

/// A base of Dual, through which unqualified calls find these.
template <class Dual>
class dual_extras {
    friend Dual;
    constexpr dual_extras() = default;

    // Steps, which have no slope.
    friend Dual floor(const Dual& x) { return std::floor(static_cast<double>(x)); }
    friend Dual ceil(const Dual& x) { return std::ceil(static_cast<double>(x)); }
    friend Dual round(const Dual& x) { return std::round(static_cast<double>(x)); }
    friend Dual trunc(const Dual& x) { return std::trunc(static_cast<double>(x)); }
    friend int iround(const Dual& x) { return static_cast<int>(round(x)); }
    friend long lround(const Dual& x) { return static_cast<long>(round(x)); }
    friend long long llround(const Dual& x) { return static_cast<long long>(round(x)); }
    friend int itrunc(const Dual& x) { return static_cast<int>(x); }
    friend long long lltrunc(const Dual& x) { return static_cast<long long>(x); }
    friend long double truncl(const Dual& x) { return static_cast<long double>(trunc(x)); }

    friend Dual fmod(const Dual& x, const Dual& y) {
        using std::fmod;
        const auto rest = fmod(x.value, y.value);
        Dual result = x - y * std::round(static_cast<double>((x.value - rest) / y.value));
        result.value = rest;
        return result;
    }

    friend Dual ldexp(const Dual& x, int exponent) {
        using std::ldexp;
        Dual result = ldexp(x.value, exponent);
        for (std::size_t i = 0; i < x.tangents.size(); ++i) {
            result.tangents[i] = ldexp(x.tangents[i], exponent);
        }
        return result;
    }

    friend Dual frexp(const Dual& x, int* exponent) {
        static_cast<void>(std::frexp(static_cast<double>(x), exponent));
        return ldexp(x, -*exponent);
    }

    friend Dual tgamma(const Dual& x) {
        using gamma_functions::digamma, std::tgamma;
        const auto f = tgamma(x.value);
        return x.chain(f, f * digamma(x.value));
    }

    /// sin(x) / x. Near 0 by its series, since the quotient's derivatives cancel there.
    friend Dual sinc(const Dual& x) {
        if (abs(x) > 0.1) {
            return sin(x) / x;
        }
        Dual sum = 1;
        for (int n = 12; n > 0; n -= 2) {
            sum = 1 - sum * x * x / (n * (n + 1));
        }
        return sum;
    }

    /// w exp(w) = x, so the slope is exp(-w) / (1 + w).
    friend Dual lambert_w0(const Dual& x) {
        using std::exp;
        const auto w = [&](const auto& at) {
            if constexpr (std::is_arithmetic_v<decltype(x.value)>) {
                return boost::math::lambert_w0(at, gamma_functions::quiet{});
            } else {
                return lambert_w0(at);
            }
        }(x.value);
        return x.chain(w, exp(-w) / (1 + w));
    }
};

} // namespace jeffreys::detail
