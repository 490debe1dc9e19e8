#pragma once

// The smooth functions that only graphs and noise models use, one input at a time.

#include <jeffreys/kernel/activation.hpp>

#include <cmath>
#include <numbers>

namespace jeffreys::detail {

/// The slope is factor * exp(-decay), and the bend is the second derivative over the slope.
struct rare_response {
    double value;
    double bend;
    double factor;
    double decay = 0;
};

/// z sigmoid(g), with g = sqrt(8 / pi) (z + 0.044715 z^3).
inline rare_response tanh_gelu_response(double z) {
    constexpr double rate = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
    constexpr double cubic = 0.044715 * rate;
    const double g = z * (rate + cubic * z * z);
    const double g_slope = rate + 3 * cubic * z * z;
    const double e = std::exp(-std::abs(g));
    const double large = 1 / (1 + e);
    const double rising = g < 0 ? e * large : large;
    const double falling = g < 0 ? large : e * large;
    const double gain = 1 + z * g_slope * falling;
    const double second =
        2 * g_slope + 6 * cubic * z * z + z * g_slope * g_slope * (falling - rising);
    return {z * rising, falling * second / gain, large * gain, g < 0 ? -g : 0};
}

/// z t, with t = tanh(softplus(z)). Far to the left t is e^z.
inline rare_response mish_response(double z) {
    if (z < -40) {
        return {z * std::exp(z), (2 + z) / (1 + z), 1 + z, -z};
    }
    const double t = z > 40 ? 1 : std::tanh(std::log1p(std::exp(z)));
    const double rising = 1 / (1 + std::exp(-z));
    const double t_slope = (1 - t * t) * rising;
    const double slope = t + z * t_slope;
    return {z * t, t_slope * (2 + z * (1 - rising - 2 * t * rising)) / slope, slope};
}

/// 2 sqrt(m), with m = softplus(z) = scaled * exp(-2 decay). The bend is m'' / m' - m' / (2 m).
inline rare_response softplus_root_response(double z) {
    const double e = std::exp(-std::abs(z));
    const double large = 1 / (1 + e);
    const double scaled = z >= 0 ? z + std::log1p(e) : z < -40 ? 1 : std::log1p(e) / e;
    const double decay = z < 0 ? -z / 2 : 0;
    return {2 * std::sqrt(scaled) * std::exp(-decay),
            (z < 0 ? large : e * large) - large / (2 * scaled), large / std::sqrt(scaled), decay};
}

inline rare_response rare_response_to(const activation& function, double z) {
    const double parameter = function.slope;
    const activation::kind type = function.type;
    if (type == exp_unit) {
        return {std::exp(z), 1, 1, -z};
    }
    if (type == exp_root) {
        return {2 * std::exp(z / 2), 0.5, 1, -z / 2};
    }
    if (type == softplus_root) {
        return softplus_root_response(z);
    }
    if (type == log_unit) {
        return {std::log(z), -1 / z, 1 / z};
    }
    if (type == power_unit) {
        const double off_zero = z == 0 ? 1e-18 : z; // which keeps the bend finite
        return {std::pow(z, parameter), (parameter - 1) / off_zero,
                parameter * std::pow(off_zero, parameter - 1)};
    }
    if (type == erf_unit) {
        return {std::erf(z), -2 * z, 2 * std::numbers::inv_sqrtpi, z * z};
    }
    if (type == sine_unit) {
        return {std::sin(z), -std::tan(z), std::cos(z)};
    }
    if (type == softsign_unit) {
        const double share = 1 / (1 + std::abs(z));
        return {z * share, z < 0 ? 2 * share : -2 * share, share * share};
    }
    if (type == scaled_elu_unit) {
        return z > 0 ? rare_response{z, 0, 1}
                     : rare_response{parameter * std::expm1(z), 1, parameter, -z};
    }
    return type == mish_unit ? mish_response(z) : tanh_gelu_response(z);
}

} // namespace jeffreys::detail
