#pragma once

// What to expect of a uniform ball, in logarithms so that thousands of dimensions work.

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>

#include <boost/math/special_functions/beta.hpp>

#include <cmath>
#include <concepts>
#include <numbers>
#include <type_traits>

namespace jeffreys {
namespace detail {

inline double checked_dimension(Index dimension) {
    require(dimension > 0, "a ball of ", dimension, " dimensions; give 1 or more");
    return static_cast<double>(dimension);
}

/// log I(x; a, b), the regularised incomplete beta function, also where I underflows.
template <std::floating_point Real>
Real log_incomplete_beta(Real a, Real b, Real x) {
    if (const Real direct = boost::math::ibeta(a, b, x); direct > 1e-290 || x == 0) {
        return std::log(direct);
    }
    // x^a (1 - x)^b / (a B(a, b)) times the series 2F1(a + b, 1; a + 1; x): DLMF 8.17.8.
    Real sum = 1;
    Real term = 1;
    for (Index k = 0; term > 1e-17 * sum; ++k) {
        term *= x * (a + b + static_cast<Real>(k)) / (a + 1 + static_cast<Real>(k));
        sum += term;
    }
    return a * std::log(x) + b * std::log1p(-x) + std::log(sum / (a * boost::math::beta(a, b)));
}

} // namespace detail

inline double log_ball_volume(Index dimension, double radius = 1) {
    const double n = detail::checked_dimension(dimension);
    detail::require(radius > 0, "a ball of radius ", radius, "; give a positive one");
    return n / 2 * std::log(std::numbers::pi) - std::lgamma(n / 2 + 1) + n * std::log(radius);
}

/// The log of the share of a ball's volume within `thickness` radii of its surface.
inline double log_shell_share(Index dimension, double thickness) {
    detail::require(thickness >= 0 && thickness <= 1, "a shell ", thickness,
                    " radii thick; give 0 to 1");
    const double log_core = detail::checked_dimension(dimension) * std::log1p(-thickness);
    return log_core < -1 ? std::log1p(-std::exp(log_core)) : std::log(-std::expm1(log_core));
}

/// The log of the share of a ball's volume in a cap `height` radii high:
/// I(sin^2 phi; (n + 1) / 2, 1 / 2) / 2, where cos phi = 1 - height.
template <std::integral Dimension>
double log_cap_share(Dimension dimension, double height) {
    using real = std::common_type_t<double, Dimension>;
    detail::require(height >= 0 && height <= 2, "a cap ", height, " radii high; give 0 to 2");
    const double n = detail::checked_dimension(static_cast<Index>(dimension));
    const double smaller =
        detail::log_incomplete_beta<real>((n + 1) / 2, 0.5, height * (2 - height)) -
        std::numbers::ln2;
    return height <= 1 ? smaller : std::log1p(-std::exp(smaller));
}

} // namespace jeffreys
