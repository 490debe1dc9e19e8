#pragma once

#include <jeffreys/io/detail/onnx/views.hpp>
#include <jeffreys/model/detail/graph/builder.hpp>

#include <cmath>

namespace jeffreys::detail::onnx {

/// Of constants, with broadcasting.
inline traced combined(const traced& a, const traced& b, double (*rule)(double, double)) {
    const tensor_shape shape = common_shape(a.shape, b.shape);
    vector values = values_of(broadcast(a, shape));
    const vector others = values_of(broadcast(b, shape));
    for (Index i = 0; i < values.size(); ++i) {
        values[i] = rule(values[i], others[i]);
    }
    return constant_tensor(shape, std::move(values));
}

inline traced mapped(const traced& x, double (*rule)(double)) {
    vector values = values_of(x);
    for (double& number : values) {
        number = rule(number);
    }
    return constant_tensor(x.shape, std::move(values));
}

/// Arithmetic with broadcasting, made of the builder's steps. A truth is 1 or 0.
struct algebra {
    graph_builder& build;

    traced scaled(const traced& x, double scale, double shift = 0) const {
        return build.affine(x, vector::Constant(x.size(), scale),
                            vector::Constant(x.size(), shift));
    }

    traced apply(const traced& x, activation::kind type, double parameter = 0) const {
        return build.apply(x, {type, parameter});
    }

    /// A mask's minus infinity becomes a number that the kernel can hold.
    traced add(const traced& a, const traced& b) const {
        if (a.is_constant() && !b.is_constant()) {
            return add(b, a);
        }
        const tensor_shape shape = common_shape(a.shape, b.shape);
        const bool shifts = b.is_constant() && !a.is_constant();
        return build.add(
            broadcast(a, shape),
            broadcast(shifts ? mapped(b, [](double p) { return std::max(p, -1e18); }) : b, shape));
    }

    traced subtract(const traced& a, const traced& b) const { return add(a, scaled(b, -1)); }

    traced multiply(const traced& a, const traced& b) const {
        const tensor_shape shape = common_shape(a.shape, b.shape);
        return build.multiply(broadcast(a, shape), broadcast(b, shape));
    }

    traced divide(const traced& a, const traced& b) const {
        return a.is_constant() && b.is_constant()
                   ? combined(a, b, [](double p, double q) { return p / q; })
                   : multiply(a, power(b, -1));
    }

    traced power(const traced& x, double exponent) const {
        if (x.is_constant() || exponent == 0) {
            return combined(x.is_constant() ? x : filled(x.shape, 1), scalar(exponent),
                            [](double p, double q) { return std::pow(p, q); });
        }
        if (exponent == 2 || exponent == 3) {
            return multiply(power(x, exponent - 1), x);
        }
        return exponent == 1 ? x : apply(x, power_unit, exponent);
    }

    traced absolute(const traced& x) const { return apply(x, activation::kind::leaky_relu, -1); }

    /// A shift by a bound that is no larger costs single precision nothing that matters.
    static bool is_modest(const traced& bound) {
        const auto number = uniform_value(bound);
        return number && std::abs(*number) <= 16;
    }

    traced larger(const traced& a, const traced& b) const {
        if (a.is_constant()) {
            return b.is_constant()
                       ? combined(a, b, [](double p, double q) { return std::max(p, q); })
                       : larger(b, a);
        }
        const tensor_shape shape = common_shape(a.shape, b.shape);
        if (uniform_value(b).value_or(0) < -1e38) {
            return broadcast(a, shape);
        }
        if (is_modest(b) && uniform_value(b) >= 0) { // else the shift would swamp values near 0
            return add(apply(subtract(a, b), activation::kind::relu), b);
        }
        const Index size = entries_in(shape);
        const traced both = build.concatenate(
            {reshaped(broadcast(a, shape), {1, size}), reshaped(broadcast(b, shape), {1, size})},
            0);
        return reshaped(largest_to(both, {1, size}), shape);
    }

    traced smaller(const traced& a, const traced& b) const {
        return scaled(larger(scaled(a, -1), scaled(b, -1)), -1);
    }

    traced greater(const traced& a, const traced& b) const {
        return a.is_constant() && b.is_constant()
                   ? combined(a, b, [](double p, double q) { return p > q ? 1.0 : 0.0; })
                   : apply(subtract(a, b), step_unit);
    }

    traced negation(const traced& truth) const { return scaled(truth, -1, 1); }

    /// Zero where the truth is false, even if x is not finite there, when the truth is constant.
    traced masked(const traced& x, const traced& truth) const {
        if (!truth.is_constant()) {
            return multiply(x, truth);
        }
        traced kept = broadcast(x, common_shape(x.shape, truth.shape));
        const vector truths = values_of(broadcast(truth, kept.shape));
        for (Index i = 0; i < kept.size(); ++i) {
            kept.places[i] = truths[i] == 0 ? -1 : kept.places[i];
        }
        return truths.isZero(0) ? filled(kept.shape, 0) : kept;
    }

    /// Over the axes on which the shape has size 1.
    traced sum_to(const traced& x, const tensor_shape& shape, double weight = 1) const {
        return build.mix(x, shape, links_to(x, shape, weight));
    }

    traced mean_to(const traced& x, const tensor_shape& shape) const {
        return sum_to(x, shape,
                      static_cast<double>(entries_in(shape)) / static_cast<double>(x.size()));
    }

    traced largest_to(const traced& x, const tensor_shape& shape, bool cancels = false) const {
        require(x.size() > 0 || entries_in(shape) == 0, "it takes the largest of no entries");
        return build.largest(x, shape, links_to(x, shape, 1), cancels);
    }

    static std::vector<link> links_to(const traced& x, const tensor_shape& shape, double weight) {
        require_few_links(x.size());
        std::vector<link> links;
        links.reserve(x.size());
        for (const unit_index to : broadcast_entries(shape, x.shape)) {
            links.push_back({to, static_cast<unit_index>(links.size()), weight});
        }
        return links;
    }
};

} // namespace jeffreys::detail::onnx
