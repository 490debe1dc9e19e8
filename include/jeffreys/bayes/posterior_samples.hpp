#pragma once

// What a regression keeps of one point of its posterior, in standard units.

#include <jeffreys/bayes/hyperpriors.hpp>
#include <jeffreys/bayes/network_posterior.hpp>
#include <jeffreys/bayes/process_posterior.hpp>
#include <jeffreys/core/detail/interruption.hpp>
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
    static constexpr Index default_leaps = 256;

    static double noise_freedom(const Model& model) { return model.noise_degrees_of_freedom; }

    static std::vector<network_sample> at(const std::shared_ptr<const posterior>& density,
                                          const vector& point, random_stream& random) {
        std::vector<network_sample> samples;
        for (auto& function : posterior(*density).draw(point, per_point, random)) {
            samples.push_back({density->scales(point), std::move(function)});
        }
        return samples;
    }

    static Index packed_size(const Model& model, Index inputs, Index targets) {
        return scale_coordinates(model.priors, inputs, 1, targets).size() +
               model.hidden * (inputs + 1) + per_point * targets * (model.hidden + 1);
    }

    /// The scales' coordinates, the hidden layer that the samples share, and each output layer.
    static vector pack(const posterior& density, const vector& point,
                       const std::vector<network_sample>& samples) {
        const network<double>& first = samples[0].function;
        vector row(packed_size(density.model(), first.input_size(), first.output_size()));
        double* end = row.data() + row.size();
        const auto prepend = [&](const dense_layer<double>& layer) {
            end = std::copy_backward(layer.bias.data(), layer.bias.data() + layer.bias.size(), end);
            end = std::copy_backward(layer.weight.data(), layer.weight.data() + layer.weight.size(),
                                     end);
        };
        for (Index i = per_point; i-- > 0;) {
            prepend(samples[i].function.layer(1));
        }
        prepend(first.layer(0));
        std::copy_n(point.data(), end - row.data(), row.data());
        return row;
    }

    static network_sample unpack(const std::shared_ptr<const posterior>& density,
                                 const vector_view& row, Index draw) {
        const Model& model = density->model();
        regression_scales scales = density->scales(row);
        const Index inputs = scales.inputs.size();
        const Index targets = scales.noise.size();
        const auto layer = [](const double* numbers, Index rows, Index columns,
                              activation function) {
            return dense_layer<double>{matrix::Map(numbers, rows, columns),
                                       vector::Map(numbers + rows * columns, rows), function};
        };
        const Index stride = targets * (model.hidden + 1);
        const double* const outputs = row.data() + row.size() - per_point * stride;
        return {std::move(scales),
                network<double>({layer(outputs - model.hidden * (inputs + 1), model.hidden, inputs,
                                       model.function),
                                 layer(outputs + draw * stride, targets, model.hidden, {})})};
    }

    matrix residuals(const matrix& inputs, const matrix& targets) const {
        return targets - moments(inputs).mean;
    }

    matrix draw(const matrix& inputs, random_stream& /*random*/) const {
        return moments(inputs).mean;
    }

    sample_moments moments(const matrix& inputs) const {
        constexpr Index block = 512;
        sample_moments found{matrix(inputs.rows(), function.output_size()),
                             matrix::Zero(inputs.rows(), function.output_size())};
        for (Index first = 0; first < inputs.rows(); first += block) {
            interruption_point();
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
    static constexpr Index default_leaps = 16; // a few scales need no long paths, even from afar

    static double noise_freedom(const Model& /*model*/) { return infinity; }

    static std::vector<process_sample> at(const std::shared_ptr<const posterior>& density,
                                          const vector& point, random_stream& /*random*/) {
        return {{density->scales(point), density}};
    }

    static Index packed_size(const Model& model, Index inputs, Index targets) {
        return scale_coordinates(model.priors, inputs, model.depth, targets).size();
    }

    static vector pack(const posterior& /*density*/, const vector& point,
                       const std::vector<process_sample>& /*samples*/) {
        return point;
    }

    static process_sample unpack(const std::shared_ptr<const posterior>& density,
                                 const vector_view& row, Index /*draw*/) {
        return {density->scales(row), density};
    }

    /// At the examples, y - K (K + s^2 I)^-1 y = s^2 (K + s^2 I)^-1 y.
    matrix residuals(const matrix& inputs, const matrix& targets) const {
        const matrix gram = density->kernel(scales)(inputs);
        matrix left = matrix::Zero(targets.rows(), targets.cols());
        for (Index k = 0; k < targets.cols(); ++k) {
            const double noise = scales.noise[k];
            if (const process_fit fit(gram, targets.col(k), noise); fit.weights.size() > 0) {
                left.col(k) = noise * noise * fit.weights;
            }
        }
        return left;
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
