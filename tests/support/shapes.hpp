#pragma once

// Decoders whose geometry is known in closed form.

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/types.hpp>

#include <cmath>

namespace testing {

struct linear_map {
    jeffreys::matrix weight;

    jeffreys::Index input_size() const { return weight.cols(); }
    jeffreys::Index output_size() const { return weight.rows(); }
    jeffreys::vector output(const jeffreys::vector_view& point) const {
        return weight.lazyProduct(point);
    }
    jeffreys::linearization linearize(const jeffreys::vector_view& point) const {
        return {output(point), weight};
    }
    jeffreys::vector second_derivative(const jeffreys::vector_view& /*point*/,
                                       const jeffreys::vector_view& /*direction*/) const {
        return jeffreys::vector::Zero(output_size());
    }
};

// Functions for autodiff_decoder and its kin.

/// The unit sphere, by longitude and latitude.
inline constexpr auto sphere = [](const auto& x, auto& y) {
    using std::cos, std::sin;
    y << cos(x[0]) * cos(x[1]), sin(x[0]) * cos(x[1]), sin(x[1]);
};

/// The mean of decaying exponentials, by their log rates, at the times 0.25, 0.5, ...
inline constexpr auto exponentials = [](const auto& x, auto& y) {
    for (jeffreys::Index i = 0; i < y.size(); ++i) {
        const double time = 0.25 * static_cast<double>(i + 1);
        y[i] = (-time * x.array().exp()).exp().sum() / static_cast<double>(x.size());
    }
};

} // namespace testing
