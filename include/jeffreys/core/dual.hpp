#pragma once

#include <jeffreys/core/detail/dual_extras.hpp>
#include <jeffreys/core/detail/dual_in_eigen.hpp>
#include <jeffreys/core/detail/gamma_functions.hpp>
#include <jeffreys/core/detail/tangents.hpp>

#include <array>
#include <cmath>
#include <concepts>
#include <limits>
#include <numbers>
#include <ostream>
#include <type_traits>
#include <utility>

namespace jeffreys {

/// A number with its derivatives along `Width` directions, for forward-mode differentiation.
/// It is an Eigen scalar, and mixes with doubles. Call its functions without std::. `Real` may be
/// a dual in turn, for second derivatives. Comparisons look at the value alone.
template <int Width, class Real = double>
class dual : public detail::dual_extras<dual<Width, Real>> {
    static_assert(Width >= 0, "a dual has no tangents, or some");

public:
    std::array<Real, Width> tangents{};
    Real value{};

    constexpr dual() = default;

    /// A constant.
    template <detail::constant_of<Real> Constant>
    constexpr dual(const Constant& constant) : value(static_cast<Real>(constant)) {}

    /// The value, without its derivatives.
    template <class Plain>
        requires std::is_arithmetic_v<Plain>
    explicit operator Plain() const {
        return static_cast<Plain>(value);
    }

    /// The variable of tangent `direction`.
    static dual variable(const Real& at, int direction) {
        dual result(at);
        result.tangents[direction] = 1;
        return result;
    }

    /// f(*this), from f and f' at the value: the way to add a function. A direction in which this
    /// number does not move stays still, even where the slope is infinite.
    [[gnu::always_inline]] dual chain(const Real& result, const Real& slope) const {
        using std::isfinite;
        if (Width == 0 || isfinite(slope)) [[likely]] {
            return map(result, [&](const auto& t) { return slope * t; });
        }
        dual steep(result);
        for (int i = 0; i < Width; ++i) {
            steep.tangents[i] = tangents[i] == 0 ? tangents[i] : slope * tangents[i];
        }
        return steep;
    }

    // Arithmetic

    [[gnu::always_inline]] friend dual operator+(const dual& x) { return x; }
    [[gnu::always_inline]] friend dual operator-(const dual& x) {
        return x.map(-x.value, [](const auto& t) { return -t; });
    }
    [[gnu::always_inline]] friend dual operator+(const dual& x, const dual& y) {
        return x.zip(y, x.value + y.value, [](const auto& s, const auto& t) { return s + t; });
    }
    [[gnu::always_inline]] friend dual operator-(const dual& x, const dual& y) {
        return x.zip(y, x.value - y.value, [](const auto& s, const auto& t) { return s - t; });
    }
    [[gnu::always_inline]] friend dual operator*(const dual& x, const dual& y) {
        return x.zip(y, x.value * y.value,
                     [&](const auto& s, const auto& t) { return y.value * s + x.value * t; });
    }
    [[gnu::always_inline]] friend dual operator/(const dual& x, const dual& y) {
        const Real ratio = x.value / y.value;
        const Real inverse = 1 / y.value;
        return x.zip(y, ratio,
                     [&](const auto& s, const auto& t) { return inverse * (s - ratio * t); });
    }

    template <detail::constant_of<Real> Constant>
    [[gnu::always_inline]] friend dual operator+(const dual& x, const Constant& c) {
        return x.map(x.value + plain(c), [](const auto& t) { return t; });
    }
    template <detail::constant_of<Real> Constant>
    [[gnu::always_inline]] friend dual operator+(const Constant& c, const dual& x) {
        return x + c;
    }
    template <detail::constant_of<Real> Constant>
    [[gnu::always_inline]] friend dual operator-(const dual& x, const Constant& c) {
        return x + -plain(c);
    }
    template <detail::constant_of<Real> Constant>
    [[gnu::always_inline]] friend dual operator-(const Constant& c, const dual& x) {
        return -x + c;
    }
    template <detail::constant_of<Real> Constant>
    [[gnu::always_inline]] friend dual operator*(const dual& x, const Constant& c) {
        const auto factor = plain(c);
        return x.map(x.value * factor, [&](const auto& t) { return factor * t; });
    }
    template <detail::constant_of<Real> Constant>
    [[gnu::always_inline]] friend dual operator*(const Constant& c, const dual& x) {
        return x * c;
    }
    template <detail::constant_of<Real> Constant>
    [[gnu::always_inline]] friend dual operator/(const dual& x, const Constant& c) {
        const auto inverse = 1 / plain(c);
        return x.map(x.value / plain(c), [&](const auto& t) { return inverse * t; });
    }
    template <detail::constant_of<Real> Constant>
    [[gnu::always_inline]] friend dual operator/(const Constant& c, const dual& x) {
        const Real ratio = plain(c) / x.value;
        return x.chain(ratio, -ratio / x.value);
    }

    [[gnu::always_inline]] dual& operator+=(const std::convertible_to<dual> auto& y) {
        return *this = *this + y;
    }
    [[gnu::always_inline]] dual& operator-=(const std::convertible_to<dual> auto& y) {
        return *this = *this - y;
    }
    [[gnu::always_inline]] dual& operator*=(const std::convertible_to<dual> auto& y) {
        return *this = *this * y;
    }
    [[gnu::always_inline]] dual& operator/=(const std::convertible_to<dual> auto& y) {
        return *this = *this / y;
    }

    // Comparisons and choices

    friend bool operator==(const dual& x, const dual& y) { return x.value == y.value; }
    friend auto operator<=>(const dual& x, const dual& y) { return x.value <=> y.value; }

    friend bool isfinite(const dual& x) { return std::isfinite(static_cast<double>(x)); }
    friend bool isinf(const dual& x) { return std::isinf(static_cast<double>(x)); }
    friend bool isnan(const dual& x) { return std::isnan(static_cast<double>(x)); }

    friend dual abs(const dual& x) { return std::signbit(static_cast<double>(x)) ? -x : x; }
    friend dual fabs(const dual& x) { return abs(x); }
    friend dual min(const dual& x, const dual& y) { return y < x ? y : x; }
    friend dual max(const dual& x, const dual& y) { return x < y ? y : x; }
    friend dual fmin(const dual& x, const dual& y) { return isnan(x) ? y : min(x, y); }
    friend dual fmax(const dual& x, const dual& y) { return isnan(x) ? y : max(x, y); }

    // Functions, each with its slope in terms of the argument `a` and the result `f`.

#define JEFFREYS_DUAL_FUNCTION(name, slope)                                                        \
    friend dual name(const dual& x) {                                                              \
        using detail::gamma_functions::digamma, detail::gamma_functions::lgamma,                   \
            detail::gamma_functions::tetragamma, detail::gamma_functions::trigamma;                \
        using std::acos, std::acosh, std::asin, std::asinh, std::atan, std::atanh, std::cbrt,      \
            std::cos, std::cosh, std::erf, std::erfc, std::exp, std::expm1, std::hypot, std::log,  \
            std::log10, std::log1p, std::log2, std::sin, std::sinh, std::sqrt, std::tan,           \
            std::tanh;                                                                             \
        const Real& a = x.value;                                                                   \
        const Real f = name(a);                                                                    \
        if constexpr (Width == 0) {                                                                \
            return f;                                                                              \
        } else {                                                                                   \
            return x.chain(f, (slope));                                                            \
        }                                                                                          \
    }

    // clang-format off
    JEFFREYS_DUAL_FUNCTION(exp, f)
    JEFFREYS_DUAL_FUNCTION(expm1, exp(a))
    JEFFREYS_DUAL_FUNCTION(log, 1 / a)
    JEFFREYS_DUAL_FUNCTION(log1p, 1 / (1 + a))
    JEFFREYS_DUAL_FUNCTION(log2, std::numbers::log2e / a)
    JEFFREYS_DUAL_FUNCTION(log10, std::numbers::log10e / a)
    JEFFREYS_DUAL_FUNCTION(sqrt, 0.5 / f)
    JEFFREYS_DUAL_FUNCTION(cbrt, 1 / (3 * f * f))
    JEFFREYS_DUAL_FUNCTION(sin, cos(a))
    JEFFREYS_DUAL_FUNCTION(cos, -sin(a))
    JEFFREYS_DUAL_FUNCTION(tan, 1 + f * f)
    JEFFREYS_DUAL_FUNCTION(asin, 1 / sqrt((1 - a) * (1 + a)))
    JEFFREYS_DUAL_FUNCTION(acos, -1 / sqrt((1 - a) * (1 + a)))
    JEFFREYS_DUAL_FUNCTION(atan, 1 / (1 + a * a))
    JEFFREYS_DUAL_FUNCTION(sinh, cosh(a))
    JEFFREYS_DUAL_FUNCTION(cosh, sinh(a))
    JEFFREYS_DUAL_FUNCTION(tanh, tanh_slope(exp(a < 0 ? 2 * a : -2 * a)))
    JEFFREYS_DUAL_FUNCTION(asinh, 1 / hypot(Real(1), a))
    JEFFREYS_DUAL_FUNCTION(acosh, 1 / (sqrt(a - 1) * sqrt(a + 1)))
    JEFFREYS_DUAL_FUNCTION(atanh, 1 / ((1 - a) * (1 + a)))
    JEFFREYS_DUAL_FUNCTION(erf, 2 * std::numbers::inv_sqrtpi * exp(-a * a))
    JEFFREYS_DUAL_FUNCTION(erfc, -2 * std::numbers::inv_sqrtpi * exp(-a * a))
    JEFFREYS_DUAL_FUNCTION(lgamma, digamma(a))
    JEFFREYS_DUAL_FUNCTION(digamma, trigamma(a))
    JEFFREYS_DUAL_FUNCTION(trigamma, tetragamma(a))
    // clang-format on
#undef JEFFREYS_DUAL_FUNCTION

    /// x^0 is constant, also at x = 0.
    template <detail::constant_of<Real> Constant>
    friend dual pow(const dual& x, const Constant& exponent) {
        using std::pow;
        const auto p = plain(exponent);
        if constexpr (std::is_arithmetic_v<Constant>) {
            if (exponent == 2) {
                return x * x;
            }
        }
        return x.chain(pow(x.value, p), slope_by_base(x.value, p));
    }

    /// 0^y is constant for y > 0.
    template <detail::constant_of<Real> Constant>
    friend dual pow(const Constant& base, const dual& y) {
        using std::pow;
        const Real f = pow(plain(base), y.value);
        return y.chain(f, slope_by_exponent(plain(base), f));
    }

    friend dual pow(const dual& x, const dual& y) {
        using std::pow;
        const Real f = pow(x.value, y.value);
        return x.chain(f, slope_by_base(x.value, y.value)) +
               y.chain(0, slope_by_exponent(x.value, f));
    }

    friend dual hypot(const dual& x, const dual& y) {
        using std::hypot;
        const Real f = hypot(x.value, y.value);
        return x.chain(f, x.value / f) + y.chain(0, y.value / f);
    }

    friend dual atan2(const dual& y, const dual& x) {
        using std::atan2, std::hypot;
        const Real r = hypot(x.value, y.value);
        return y.chain(atan2(y.value, x.value), x.value / r / r) + x.chain(0, -y.value / r / r);
    }

    friend std::ostream& operator<<(std::ostream& out, const dual& x) { return out << x.value; }

private:
    /// A plain number stays plain, since a Real may have tangents to multiply.
    template <detail::constant_of<Real> Constant>
    [[gnu::always_inline]] static auto plain(const Constant& c) {
        return static_cast<std::conditional_t<std::is_arithmetic_v<Constant>, double, Real>>(c);
    }

    template <std::invocable<Real, Real> Rule>
    [[gnu::always_inline]] dual zip(const dual& other, const Real& result, const Rule& rule) const {
        if constexpr (std::is_arithmetic_v<Real>) {
            dual out(result);
            detail::combine_tangents<Width>(tangents.data(), other.tangents.data(),
                                            out.tangents.data(), rule);
            return out;
        } else {
            return dual(*this, other, result, rule, std::make_index_sequence<Width>{});
        }
    }

    /// Builds each tangent in its place: to clear a dual of duals first costs as much as the rule.
    template <std::invocable<Real, Real> Rule, std::size_t... I>
    [[gnu::always_inline]] dual(const dual& x, const dual& y, const Real& result, const Rule& rule,
                                std::index_sequence<I...> /*each*/)
        : tangents{rule(x.tangents[I], y.tangents[I])...}, value(result) {}

    template <std::invocable<Real> Rule>
    [[gnu::always_inline]] dual map(const Real& result, const Rule& rule) const {
        return zip(*this, result, [&](const auto& t, const auto& /*same*/) { return rule(t); });
    }

    /// From exp(-2 |a|), since 1 - tanh^2 loses every digit in the tails.
    static Real tanh_slope(const Real& decay) { return 4 * decay / ((1 + decay) * (1 + decay)); }

    template <detail::constant_of<Real> Exponent>
    static Real slope_by_base(const Real& base, const Exponent& exponent) {
        using std::pow;
        return Width == 0 || (exponent == 0 && (base == 0 || std::is_arithmetic_v<Exponent>))
                   ? Real(0)
                   : exponent * pow(base, exponent - 1);
    }

    template <detail::constant_of<Real> Base>
    static Real slope_by_exponent(const Base& base, const Real& power) {
        using std::log;
        return Width == 0 || power == 0 ? Real(0) : power * log(base);
    }
};

} // namespace jeffreys

/// The limits are those of double, as doubles.
template <int Width, class Real> // NOLINTNEXTLINE(bugprone-std-namespace-modification)
struct std::numeric_limits<jeffreys::dual<Width, Real>> : std::numeric_limits<double> {};
