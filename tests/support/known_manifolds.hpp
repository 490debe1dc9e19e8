#pragma once

// Manifolds whose distances and curvatures are known, as one type of decoder.

#include <jeffreys/model/any_decoder.hpp>
#include <jeffreys/model/function_decoders.hpp>

#include <complex>
#include <functional>
#include <numbers>
#include <vector>

namespace testing {

using complex_list = std::vector<std::complex<double>>;
using complex_formula = std::function<complex_list(const complex_list&)>;

/// y = function(x / units), with its Jacobian by complex steps.
inline jeffreys::any_decoder by_complex_steps(const jeffreys::vector& units,
                                              jeffreys::Index outputs,
                                              const complex_formula& function) {
    using jeffreys::Index, jeffreys::matrix, jeffreys::vector;
    constexpr double step = 1e-30;
    const auto call = [=](const vector& x, Index axis) {
        complex_list scaled;
        for (Index c = 0; c < x.size(); ++c) {
            scaled.emplace_back(x[c] / units[c], c == axis ? step : 0);
        }
        return function(scaled);
    };
    const auto values = [=](const vector& x, vector& y) {
        for (Index i = 0; const auto value : call(x, -1)) {
            y[i++] = value.real();
        }
    };
    const auto slopes = [=](const vector& x, matrix& jacobian) {
        for (Index c = 0; c < x.size(); ++c) {
            for (Index i = 0; const auto value : call(x, c)) {
                jacobian(i++, c) = value.imag() / step / units[c];
            }
        }
    };
    return jeffreys::jacobian_decoder(units.size(), outputs, values, slopes,
                                      {.scale = units.minCoeff()});
}

inline jeffreys::any_decoder by_complex_steps(jeffreys::Index inputs, jeffreys::Index outputs,
                                              const complex_formula& function) {
    return by_complex_steps(jeffreys::vector::Ones(inputs), outputs, function);
}

/// The unit sphere of any dimension, by latitudes and then a longitude.
inline complex_list globe(const complex_list& angles) {
    complex_list y;
    std::complex<double> radius = 1;
    for (const auto angle : angles) {
        y.push_back(radius * sin(angle));
        radius *= cos(angle);
    }
    y.push_back(radius);
    return y;
}

/// 2 sqrt(p) of the categorical distribution with these logits.
inline complex_list categorical(const complex_list& logits) {
    std::complex<double> total = 0;
    for (const auto logit : logits) {
        total += exp(logit);
    }
    complex_list y;
    for (const auto logit : logits) {
        y.push_back(2.0 * exp(logit / 2.0) / sqrt(total));
    }
    return y;
}

inline constexpr jeffreys::Index normal_bins = 81;

/// The same of a normal distribution, by its mean and sd: a hyperbolic plane of curvature -1/2.
inline complex_list normal_family(const complex_list& x) {
    constexpr double width = 0.4;
    const std::complex<double> scale = 2.0 * sqrt(width / (x[1] * std::sqrt(2 * std::numbers::pi)));
    complex_list y;
    for (int bin = -40; bin <= 40; ++bin) {
        const std::complex<double> z = (width * bin - x[0]) / x[1];
        y.push_back(scale * exp(-z * z / 4.0));
    }
    return y;
}

} // namespace testing
