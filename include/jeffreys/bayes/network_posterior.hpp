#pragma once

#include <jeffreys/bayes/detail/hidden_layer.hpp>
#include <jeffreys/bayes/detail/linear_readout.hpp>
#include <jeffreys/bayes/hyperpriors.hpp>
#include <jeffreys/bayes/network_prior.hpp>
#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/kernel/activation.hpp>
#include <jeffreys/kernel/detail/flush_denormals.hpp>
#include <jeffreys/model/network.hpp>

#include <cmath>
#include <concepts>
#include <cstddef>
#include <vector>

namespace jeffreys {

/// Regression by a network with one hidden layer and Gaussian weights.
struct finite_model {
    Index hidden = 16;
    activation function{activation::kind::tanh};
    hyperpriors priors{};
    double noise_degrees_of_freedom = infinity; ///< Above 2 for Student-t noise.
};

namespace detail {

/// Targets that a network fits exactly would draw the noise on toward 0, down a funnel that no
/// sampler follows. So it stops at this, which is 3.45 sds below the default prior's median.
inline double least_noise(const finite_model& model) { return least_noise(model.priors, 1e-3); }

inline void check_model(Index examples, Index inputs, const finite_model& model) {
    constexpr Index most = Index{1} << 25; // a worker holds six matrices of this size
    const Index widest = most / (examples + inputs);
    require(widest > 0, "a network on ", examples, " examples passes the limit of ", most - inputs,
            "; use fewer");
    require(model.hidden > 0 && model.hidden <= widest, "the network has ", model.hidden,
            " hidden units; with ", examples, " examples, give 1 to ", widest,
            ", since units times examples are limited to ", most);
    require(model.noise_degrees_of_freedom > 2, "the noise has ", model.noise_degrees_of_freedom,
            " degrees of freedom, and so no sd; give more than 2");
}

} // namespace detail

/// The posterior of a finite model, as a log density with a gradient.
///
/// Given the hidden layer the model is linear and Gaussian, so the output weights are integrated
/// out, and `draw` restores them. That removes the directions in which the posterior is stiffest.
/// t noise is Gaussian noise with a precision for each target value, gamma-distributed.
///
/// A point holds the scales' coordinates; then the hidden weights over their scales, unit by unit,
/// each with its bias last; then, for t noise, the log precisions, target by target.
template <std::floating_point Scalar = double>
class network_posterior {
public:
    network_posterior(const matrix_view& inputs, const matrix_view& targets,
                      const finite_model& model)
        : model_(checked(inputs, targets, model)),
          coordinates_(model.priors, inputs.cols(), 1, targets.cols(), detail::least_noise(model)),
          targets_(targets.transpose()), hidden_(inputs, model.function),
          weights_(model.hidden, inputs.cols() + 1) {}

    Index dimension() const { return first_precision() + (robust() ? targets_.size() : 0); }
    const finite_model& model() const { return model_; }
    regression_scales scales(const vector_view& point) const { return coordinates_.scales(point); }

    /// A point for a walker to start from.
    vector start(random_stream& random) const {
        vector point = vector::Zero(dimension());
        point.head(first_precision()) = random.normals(first_precision(), 1);
        point.head(coordinates_.size()) = coordinates_.start(random);
        return point;
    }

    double operator()(const vector_view& point) {
        vector unused(point.size());
        return value_and_gradient(point, unused);
    }

    double value_and_gradient(const vector_view& point, vector_ref gradient) {
        const detail::flush_denormals flushing;
        gradient.setZero();
        if (!in_range(point)) {
            return -infinity;
        }
        const regression_scales at = respond(point);
        regression_scales by_log{{}, vector::Zero(2), vector::Zero(1), vector(targets_.rows())};
        double value = -0.5 * point.head(first_precision()).squaredNorm();
        by_units_.setZero(model_.hidden, examples());
        for (Index k = 0; k < targets_.rows(); ++k) {
            detail::interruption_point();
            value += fit_readout(point, at, k);
            if (!std::isfinite(value)) {
                return -infinity;
            }
            const vector by_roots = pull_readout(at, by_log);
            by_log.noise[k] = -by_roots.sum();
            if (robust()) {
                const double shape = model_.noise_degrees_of_freedom / 2;
                const Index first = first_precision() + k * examples();
                const auto logs = point.segment(first, examples()).array();
                const vector precisions = logs.exp();
                value += shape * (logs.sum() - precisions.sum());
                gradient.segment(first, examples()) =
                    by_roots.array() / 2 + shape * (1 - precisions.array());
            }
        }

        const matrix by_weights = hidden_.pullback(by_units_);
        const vector by_groups = by_weights.cwiseProduct(weights_).colwise().sum();
        by_log.inputs = by_groups.head(at.inputs.size());
        by_log.biases[0] = by_groups[at.inputs.size()];
        gradient.head(coordinates_.size()) = coordinates_.pullback(point, by_log);
        matrix::Map(&gradient[coordinates_.size()], weights_.rows(), weights_.cols()) =
            by_weights * group_scales(at).asDiagonal();
        gradient.head(first_precision()) -= point.head(first_precision());
        return value;
    }

    /// Networks with the hidden layer of a point, and output weights drawn given it.
    std::vector<network<Scalar>> draw(const vector_view& point, Index count,
                                      random_stream& random) {
        detail::require(count >= 0, count, " draws were asked for; give 0 or more");
        detail::require(in_range(point), "the posterior is zero at this point");
        const regression_scales at = respond(point);
        const Index units = model_.hidden;
        std::vector<dense_layer<double>> outputs(
            static_cast<std::size_t>(count),
            {matrix(targets_.rows(), units), vector(targets_.rows()), {}});
        for (Index k = 0; k < targets_.rows(); ++k) {
            detail::interruption_point();
            detail::require(std::isfinite(fit_readout(point, at, k)),
                            "the posterior is zero at this point");
            for (dense_layer<double>& output : outputs) {
                const vector standard = readout_.draw(random);
                output.weight.row(k) = output_scale(at) * standard.head(units);
                output.bias[k] = at.biases[1] * standard[units];
            }
        }
        const dense_layer<double> first{weights_.leftCols(at.inputs.size()),
                                        weights_.col(at.inputs.size()), model_.function};
        std::vector<network<Scalar>> networks;
        networks.reserve(outputs.size());
        for (const dense_layer<double>& output : outputs) {
            networks.emplace_back(detail::cast_layers<Scalar, double>({first, output}));
        }
        return networks;
    }

private:
    static finite_model checked(const matrix_view& inputs, const matrix_view& targets,
                                const finite_model& model) {
        detail::check_regression_data(inputs, targets);
        detail::check_model(inputs.rows(), inputs.cols(), model);
        return model;
    }

    bool robust() const { return model_.noise_degrees_of_freedom < infinity; }
    Index first_precision() const { return coordinates_.size() + weights_.size(); }
    Index examples() const { return targets_.cols(); }

    bool in_range(const vector_view& point) const {
        detail::require(point.size() == dimension(), "a point has ", point.size(),
                        " coordinates, but the posterior has ", dimension());
        return coordinates_.in_range(point);
    }

    double output_scale(const regression_scales& at) const {
        return at.weights[0] * width_factor(model_.hidden);
    }

    static vector group_scales(const regression_scales& at) {
        vector scales = vector::Constant(at.inputs.size() + 1, at.biases[0]);
        scales.head(at.inputs.size()) = at.inputs;
        return scales;
    }

    regression_scales respond(const vector_view& point) {
        regression_scales at = scales(point);
        weights_ =
            matrix::Map(point.data() + coordinates_.size(), weights_.rows(), weights_.cols()) *
            group_scales(at).asDiagonal();
        hidden_.respond_to(weights_);
        return at;
    }

    /// The log likelihood of target k. Each example is multiplied by the root of its precision.
    double fit_readout(const vector_view& point, const regression_scales& at, Index k) {
        roots_.setConstant(examples(), 1 / at.noise[k]);
        double log_roots = -static_cast<double>(examples()) * std::log(at.noise[k]);
        if (robust()) {
            const auto logs = point.segment(first_precision() + k * examples(), examples());
            roots_.array() *= (logs.transpose().array() / 2).exp();
            log_roots += logs.sum() / 2;
        }
        const matrix_view units = hidden_.values();
        const double scale = output_scale(at);
        readout_.features.resize(model_.hidden + 1, examples());
        for (Index unit = 0; unit < model_.hidden; ++unit) {
            readout_.features.row(unit) = scale * roots_.cwiseProduct(units.row(unit));
        }
        readout_.features.row(model_.hidden) = at.biases[1] * roots_;
        readout_.targets = roots_.cwiseProduct(targets_.row(k));
        return readout_.fit() + log_roots;
    }

    /// Adds that likelihood's derivatives by the units and by the output's log scales. Returns
    /// those by the log roots.
    vector pull_readout(const regression_scales& at, regression_scales& by_log) {
        readout_.feature_gradient(by_features_);
        const double scale = output_scale(at);
        vector by_roots = vector::Zero(examples());
        for (Index unit = 0; unit < model_.hidden; ++unit) {
            by_units_.row(unit) += scale * roots_.cwiseProduct(by_features_.row(unit));
            by_roots +=
                by_features_.row(unit).cwiseProduct(readout_.features.row(unit)).transpose();
        }
        const vector by_bias = at.biases[1] * by_features_.row(model_.hidden).cwiseProduct(roots_);
        by_log.weights[0] += by_roots.sum();
        by_log.biases[1] += by_bias.sum();
        return (by_roots + by_bias - readout_.residuals().cwiseProduct(readout_.targets)).array() +
               1;
    }

    finite_model model_;
    detail::scale_coordinates coordinates_;
    matrix targets_; // a row each

    // Scratch.
    detail::hidden_layer hidden_;
    detail::linear_readout readout_;
    matrix weights_;
    matrix by_units_;
    matrix by_features_;
    Eigen::RowVectorXd roots_;
};

static_assert(differentiable_density<network_posterior<>>);

} // namespace jeffreys
