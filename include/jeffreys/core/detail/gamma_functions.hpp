#pragma once

#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <boost/math/special_functions/polygamma.hpp>
#include <boost/math/special_functions/trigamma.hpp>

#include <cmath>
#include <concepts>
#include <limits>

// std::lgamma writes the global signgam, so threads must not share it. A namespace of their own
// keeps these from hiding the C functions in the rest of detail.
namespace jeffreys::detail::gamma_functions {

namespace policies = boost::math::policies;

/// As in <cmath>, a pole or an overflow gives a value that is not finite.
using quiet = policies::policy<
    policies::promote_double<false>, policies::domain_error<policies::ignore_error>,
    policies::pole_error<policies::ignore_error>, policies::overflow_error<policies::ignore_error>>;

template <std::floating_point Real>
Real lgamma(Real x) {
    const bool unbounded = std::isinf(x) || (x <= 0 && x == std::floor(x));
    return unbounded ? std::numeric_limits<Real>::infinity() : boost::math::lgamma(x, quiet{});
}

template <std::floating_point Real>
Real digamma(Real x) {
    return boost::math::digamma(x, quiet{});
}

template <std::floating_point Real>
Real trigamma(Real x) {
    return boost::math::trigamma(x, quiet{});
}

template <std::floating_point Real>
Real tetragamma(Real x) {
    return boost::math::polygamma(2, x, quiet{});
}

} // namespace jeffreys::detail::gamma_functions
