#pragma once

#include <jeffreys/bayes/limit_kernel.hpp>
#include <jeffreys/core/detail/gaussian_factor.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

namespace jeffreys {

/// A function's mean and variance at each of some points, without the noise.
struct process_moments {
    vector mean;
    vector variance;
};

namespace detail {

inline constexpr Index max_process_points = 10'000; // a matrix of 800 MB

inline void check_process_size(Index points) {
    require(points <= max_process_points, "a Gaussian process of ", points,
            " points passes the limit of ", max_process_points,
            "; use fewer, or a network of finite width");
}

/// The share of its prior variance that each point gets as further noise. It is above the rounding
/// of the largest matrix allowed, so equal inputs and no noise can be factored. Being a fixed
/// share, it leaves the marginal likelihood smooth.
inline constexpr double nugget = 1e-10;

/// A variance below this is 0, for its nugget would underflow.
inline constexpr double least_variance = 1e-290;

/// Targets under a Gaussian of covariance gram + noise. An example of variance 0, such as an input
/// of zeros without biases or noise, has no covariances either. Its target of 0 tells nothing, and
/// is left out of the likelihood; any other target is impossible.
struct process_fit {
    process_fit(const matrix& gram, const vector_view& targets, double noise_sd) {
        covariance.reset(gram.rows());
        covariance.entries() = gram;
        covariance.entries().diagonal() =
            (1 + nugget) * gram.diagonal().array() + noise_sd * noise_sd;
        auto informative = static_cast<double>(targets.size());
        for (Index i = 0; i < targets.size(); ++i) {
            if (double& variance = covariance.entries()(i, i);
                std::abs(variance) < least_variance) {
                if (targets[i] * targets[i] >= least_variance) {
                    impossible = i;
                    return;
                }
                variance = 1;
                --informative;
            }
        }
        if (covariance.factor()) {
            weights = covariance.solved(targets);
            log_likelihood = -0.5 * (targets.dot(weights) + covariance.log_determinant() +
                                     informative * log_two_pi);
        }
    }

    gaussian_factor covariance;
    vector weights; // covariance^-1 targets
    double log_likelihood = -infinity;
    std::optional<Index> impossible;
};

} // namespace detail

/// A Gaussian process of mean zero, given targets with Gaussian noise (Rasmussen and Williams 2006,
/// algorithm 2.1). Inputs may repeat, and the noise may be 0. With no inputs it is the prior.
template <covariance_kernel Kernel>
class gaussian_process {
public:
    gaussian_process(Kernel kernel, const matrix_view& inputs, const vector_view& targets,
                     double noise_sd)
        : kernel_(std::move(kernel)), inputs_(checked(inputs, targets, noise_sd)),
          fit_(kernel_(inputs_), targets, noise_sd) {
        if (const auto row = fit_.impossible) {
            detail::refuse("the kernel and the noise give row ", *row,
                           " of the inputs no variance, "
                           "so its target must be 0, and it is ",
                           targets[*row], "; give the kernel a bias scale, or give some noise");
        }
        detail::require(std::isfinite(fit_.log_likelihood),
                        "the covariance of the targets is not positive definite; check the kernel, "
                        "or give more noise");
    }

    double log_marginal_likelihood() const { return fit_.log_likelihood; }

    process_moments predict(const matrix_view& points) const {
        constexpr Index block = 512;
        process_moments at{vector(points.rows()), kernel_.variances(points)};
        for (Index first = 0; first < points.rows(); first += block) {
            const Index count = std::min(block, points.rows() - first);
            const auto [mean, explained] = condition(points.middleRows(first, count));
            at.mean.segment(first, count) = mean;
            at.variance.segment(first, count) -= explained.colwise().squaredNorm().transpose();
        }
        at.variance = at.variance.cwiseMax(0);
        return at;
    }

    /// `count` functions, one a row, at all of the points.
    matrix draw(const matrix_view& points, Index count, random_stream& random) const {
        detail::require(count >= 0, count, " draws were asked for; give 0 or more");
        detail::check_process_size(points.rows());
        const auto [mean, explained] = condition(points);
        detail::gaussian_factor spread;
        spread.reset(points.rows());
        spread.entries() = kernel_(points);
        // The subtraction cancels, so the nugget is a share of the largest prior variance.
        const double largest = points.rows() > 0 ? spread.entries().diagonal().maxCoeff() : 0;
        spread.entries().diagonal().array() += detail::nugget * largest + 1e-300;
        spread.add_square(explained.transpose(), -1);
        detail::require(spread.factor(), "the covariance of the draws is not positive definite; "
                                         "check the kernel and the points");
        matrix draws = mean.transpose().replicate(count, 1);
        for (Index row = 0; row < count; ++row) {
            for (Index i = 0; i < points.rows(); ++i) {
                draws.row(row).tail(points.rows() - i) +=
                    random.normal() * spread.column(i).transpose();
            }
        }
        return draws;
    }

private:
    static matrix checked(const matrix_view& inputs, const vector_view& targets, double noise_sd) {
        detail::require(inputs.rows() == targets.size(), "there are ", inputs.rows(),
                        " inputs and ", targets.size(),
                        " targets; give one row of inputs for each target");
        detail::check_process_size(inputs.rows());
        detail::require(inputs.allFinite() && targets.allFinite(),
                        "the data hold a NaN or an infinity; leave those rows out");
        detail::require(noise_sd >= 0 && std::isfinite(noise_sd), "the noise has sd ", noise_sd,
                        "; give a finite number, 0 or more");
        return inputs;
    }

    /// The mean, and columns whose products are the covariance that the data explain.
    std::pair<vector, matrix> condition(const matrix_view& points) const {
        matrix cross = kernel_(inputs_, points);
        vector mean = cross.transpose().lazyProduct(fit_.weights);
        fit_.covariance.whiten(cross);
        return {std::move(mean), std::move(cross)};
    }

    Kernel kernel_;
    matrix inputs_;
    detail::process_fit fit_;
};

} // namespace jeffreys
