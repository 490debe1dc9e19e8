#pragma once

#include <jeffreys/bayes/detail/kernel_gradient.hpp>
#include <jeffreys/bayes/gaussian_process.hpp>
#include <jeffreys/bayes/hyperpriors.hpp>
#include <jeffreys/bayes/limit_kernel.hpp>
#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>

#include <cmath>
#include <concepts>

namespace jeffreys {

/// Regression by an infinitely wide network, with Gaussian noise.
struct infinite_model {
    kernel_unit unit = kernel_unit::tanh;
    Index depth = 1; ///< Hidden layers.
    hyperpriors priors{};
    Index optimise_above = 400; ///< With more examples, `regress` takes the scales' posterior mode.
};

namespace detail {

inline double least_noise(const infinite_model& model) { return least_noise(model.priors, 0); }

inline void check_model(Index examples, Index /*inputs*/, const infinite_model& model) {
    constexpr Index max_depth = 100;
    check_process_size(examples);
    require(model.depth >= 1 && model.depth <= max_depth, "the network has ", model.depth,
            " hidden layers; give 1 to ", max_depth);
}

} // namespace detail

/// The posterior of an infinite model's scales, as a log density with a gradient. All targets
/// share the kernel, and each has its own noise.
template <std::same_as<double> Deferred = double> // so that only its users compile it
class process_posterior {
public:
    process_posterior(const matrix_view& inputs, const matrix_view& targets,
                      const infinite_model& model)
        : model_(checked(inputs, targets, model)),
          coordinates_(model.priors, inputs.cols(), model.depth, targets.cols(),
                       detail::least_noise(model)),
          inputs_(inputs), targets_(targets) {}

    Index dimension() const { return coordinates_.size(); }
    const infinite_model& model() const { return model_; }
    regression_scales scales(const vector_view& point) const { return coordinates_.scales(point); }

    /// A point for a walker to start from.
    vector start(random_stream& random) const { return coordinates_.start(random); }

    limit_kernel kernel(const regression_scales& at) const {
        kernel_scales result{at.inputs, at.biases[0]};
        for (Index k = 0; k < model_.depth; ++k) {
            result.layers.push_back({model_.unit, at.weights[k], at.biases[k + 1]});
        }
        return limit_kernel(result);
    }

    /// One target's function, given the data and the scales.
    gaussian_process<limit_kernel> process(const regression_scales& at, Index target) const {
        return {kernel(at), inputs_, targets_.col(target), at.noise[target]};
    }

    double operator()(const vector_view& point) const {
        vector unused(point.size());
        return value_and_gradient(point, unused);
    }

    /// With C the covariance and a = C^-1 y, the derivative of log p(y) by C is (a a' - C^-1) / 2.
    double value_and_gradient(const vector_view& point, vector_ref gradient) const {
        detail::require(point.size() == dimension(), "a point has ", point.size(),
                        " coordinates, but the posterior has ", dimension());
        gradient.setZero();
        if (!coordinates_.in_range(point)) {
            return -infinity;
        }
        const regression_scales at = scales(point);
        const limit_kernel covariance = kernel(at);
        const matrix gram = covariance(inputs_);
        regression_scales by_log = at;
        matrix cotangent;
        detail::set_zero_square(cotangent, gram.rows());
        double value = -0.5 * point.squaredNorm();
        for (Index k = 0; k < targets_.cols(); ++k) {
            const detail::process_fit fit(gram, targets_.col(k), at.noise[k]);
            value += fit.log_likelihood;
            if (!std::isfinite(value)) {
                return -infinity;
            }
            const double earlier = cotangent.trace();
            for (Index i = 0; i < gram.rows(); ++i) {
                detail::interruption_point();
                cotangent.row(i).head(i + 1) +=
                    fit.weights[i] * fit.weights.head(i + 1).transpose();
            }
            fit.covariance.subtract_inverse(cotangent);
            by_log.noise[k] = at.noise[k] * at.noise[k] * (cotangent.trace() - earlier);
        }
        cotangent.diagonal() *= 1 + detail::nugget;

        const kernel_scales twice =
            detail::kernel_gradient(covariance.scales(), inputs_, gram, cotangent);
        by_log.inputs = twice.input_scales / 2;
        by_log.biases[0] = twice.bias_scale / 2;
        for (Index k = 0; const kernel_layer& layer : twice.layers) {
            by_log.weights[k] = layer.weight_scale / 2;
            by_log.biases[++k] = layer.bias_scale / 2;
        }
        gradient = coordinates_.pullback(point, by_log) - point;
        return value;
    }

private:
    static infinite_model checked(const matrix_view& inputs, const matrix_view& targets,
                                  const infinite_model& model) {
        detail::check_regression_data(inputs, targets);
        detail::check_model(inputs.rows(), inputs.cols(), model);
        return model;
    }

    infinite_model model_;
    detail::scale_coordinates coordinates_;
    matrix inputs_;
    matrix targets_;
};

static_assert(differentiable_density<process_posterior<>>);

} // namespace jeffreys
