#pragma once

#include <jeffreys/core/types.hpp>

#include <cmath>

namespace testing {

/// Rubin's eight schools, centred: mu, log tau, and the eight effects.
inline double centred_schools(const jeffreys::vector& x, jeffreys::vector& gradient) {
    using effects = Eigen::Array<double, 8, 1>;
    const effects observed{28, 8, -3, 7, -1, 1, 18, 12};
    const effects noise = effects{15, 10, 16, 11, 9, 11, 10, 18}.square();
    const double variance = std::exp(2 * x[1]);
    const effects misfit = observed - x.tail<8>().array();
    const effects offset = x.tail<8>().array() - x[0];
    const double scatter = offset.square().sum() / variance;
    gradient[0] = offset.sum() / variance - x[0] / 25;
    gradient[1] = scatter - 7 - 2 * variance / (25 + variance);
    gradient.tail<8>() = misfit / noise - offset / variance;
    return -((misfit.square() / noise).sum() + scatter + x[0] * x[0] / 25) / 2 - 7 * x[1] -
           std::log1p(variance / 25);
}

} // namespace testing
