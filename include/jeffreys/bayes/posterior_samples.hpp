#pragma once

// What a regression keeps of one point of its posterior, in standard units.

#include <jeffreys/bayes/hyperpriors.hpp>
#include <jeffreys/bayes/network_posterior.hpp>
#include <jeffreys/bayes/process_posterior.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/model/network.hpp>

#include <algorithm>
#include <concepts>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

namespace jeffreys {

template <class Model>
concept regression_model = std::same_as<Model, finite_model> || std::same_as<Model, infinite_model>;

namespace detail {

/// Of the function given a sample: points by targets.
struct sample_moments {
    matrix mean;
    matrix variance;
};

template <regression_model Model>
struct network_sample {
    using posterior = network_posterior<>;

    /// Output weights hold most of a prediction's variance, and cost next to nothing to draw.
    static constexpr Index per_point = 8;

    static double noise_freedom(const Model& model) { return model.noise_degrees_of_freedom; }

    static std::vector<network_sample> at(const std::shared_ptr<const posterior>& density,
                                          const vector& point, random_stream& random) {
        std::vector<network_sample> samples;
        for (auto& function : posterior(*density).draw(point, per_point, random)) {
            samples.push_back({density->scales(point), std::move(function)});
        }
        return samples;
    }

    matrix draw(const matrix& inputs, random_stream& /*random*/) const {
        return moments(inputs).mean;
    }

    sample_moments moments(const matrix& inputs) const {
        constexpr Index block = 512;
        sample_moments found{matrix(inputs.rows(), function.output_size()),
                             matrix::Zero(inputs.rows(), function.output_size())};
        for (Index first = 0; first < inputs.rows(); first += block) {
            const Index count = std::min(block, inputs.rows() - first);
            found.mean.middleRows(first, count) = function.outputs(inputs.middleRows(first, count));
        }
        return found;
    }

    regression_scales scales;
    network<double> function;
};

template <regression_model Model>
struct process_sample {
    using posterior = process_posterior<>;

    static constexpr Index per_point = 1;

    static double noise_freedom(const Model& /*model*/) { return infinity; }

    static std::vector<process_sample> at(const std::shared_ptr<const posterior>& density,
                                          const vector& point, random_stream& /*random*/) {
        return {{density->scales(point), density}};
    }

    matrix draw(const matrix& inputs, random_stream& random) const {
        matrix values(inputs.rows(), scales.noise.size());
        for (Index k = 0; k < values.cols(); ++k) {
            values.col(k) = density->process(scales, k).draw(inputs, 1, random).transpose();
        }
        return values;
    }

    sample_moments moments(const matrix& inputs) const {
        sample_moments found{matrix(inputs.rows(), scales.noise.size()),
                             matrix(inputs.rows(), scales.noise.size())};
        for (Index k = 0; k < scales.noise.size(); ++k) {
            const process_moments one = density->process(scales, k).predict(inputs);
            found.mean.col(k) = one.mean;
            found.variance.col(k) = one.variance;
        }
        return found;
    }

    regression_scales scales;
    std::shared_ptr<const posterior> density;
};

template <regression_model Model>
using posterior_sample = std::conditional_t<std::same_as<Model, finite_model>,
                                            network_sample<Model>, process_sample<Model>>;

} // namespace detail
} // namespace jeffreys
