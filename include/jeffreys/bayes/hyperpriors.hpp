#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>

#include <cmath>
#include <optional>

namespace jeffreys {

/// A scale whose logarithm is Gaussian.
struct scale_prior {
    double median = 1;
    double log_sd = 1.5; ///< 1.5 spans a factor of 400 at two sds. 0 fixes the scale.
};

/// Priors on the scales of a regression. The defaults suit standardised data.
struct hyperpriors {
    scale_prior input_weights{};  ///< Divided by the root of the number of inputs.
    scale_prior hidden_biases{};  ///< Also of any later hidden layers, each on its own.
    scale_prior output_weights{}; ///< Of every layer after the first, before the width scaling.
    scale_prior output_bias{};
    scale_prior noise{0.1, 2}; ///< Of each target.
    bool ard = false;          ///< Each input has a scale of its own.
    /// Unless given, a thousandth of the noise's median for a finite model and 0 otherwise, and
    /// `regress` may raise it.
    std::optional<double> least_noise{};
};

/// The scales at one point of a posterior.
struct regression_scales {
    vector inputs;  ///< One per input; all equal without ARD.
    vector biases;  ///< Of each hidden layer, then of the output.
    vector weights; ///< Out of each hidden layer.
    vector noise;   ///< One per target: the Gaussian's sd, or the scale of the t.
};

namespace detail {

/// Unless it is given, this share of the prior's median. A fixed noise has none.
inline double least_noise(const hyperpriors& priors, double share) {
    const double least = priors.least_noise.value_or(share * priors.noise.median);
    require(!priors.least_noise || (least >= 0 && least < infinity), "the least noise is ", least,
            "; give a finite number, 0 or more");
    return priors.noise.log_sd > 0 ? least : 0;
}

/// Maps standard normal coordinates u to the scales, median * exp(log_sd * u). Below e times
/// `least_noise`, the logarithm of a noise bends smoothly, and tends to that of the least.
class scale_coordinates {
public:
    scale_coordinates(const hyperpriors& priors, Index inputs, Index depth, Index targets,
                      double least_noise = 0)
        : inputs_(inputs), own_(priors.ard ? inputs : 1), depth_(depth), targets_(targets),
          log_least_noise_(std::log(least_noise)), log_medians_(size()), log_sds_(size()) {
        Index filled = 0;
        const auto fill = [&](Index count, const scale_prior& prior, double factor = 1) {
            require(prior.median > 0 && prior.median < infinity && prior.log_sd >= 0 &&
                        prior.log_sd <= 10,
                    "a hyperprior has median ", prior.median, " and log_sd ", prior.log_sd,
                    "; give a finite median above 0, and a log_sd of 0 to 10");
            log_medians_.segment(filled, count).setConstant(std::log(factor * prior.median));
            log_sds_.segment(filled, count).setConstant(prior.log_sd);
            filled += count;
        };
        fill(own_, priors.input_weights, 1 / std::sqrt(static_cast<double>(inputs)));
        fill(depth, priors.hidden_biases);
        fill(1, priors.output_bias);
        fill(depth, priors.output_weights);
        fill(targets, priors.noise);
    }

    Index size() const { return own_ + 2 * depth_ + 1 + targets_; }

    /// Whether every scale is within e^+-50, where no square or product of them overflows.
    bool in_range(const vector_view& u) const { return (logs(u).array().abs() < 50).all(); }

    regression_scales scales(const vector_view& u) const {
        vector all = logs(u);
        for (double& log_noise : all.tail(targets_)) {
            if (const double slope = bend(log_noise); slope < 1) {
                log_noise = log_least_noise_ + slope;
            }
        }
        all = all.array().exp();
        return {own_ == inputs_ ? vector(all.head(own_))
                                : vector(vector::Constant(inputs_, all[0])),
                all.segment(own_, depth_ + 1), all.segment(own_ + depth_ + 1, depth_),
                all.tail(targets_)};
    }

    /// The inverse, but for the bend and for scales that are fixed. A shared scale is the largest.
    void assign(vector_ref u, const regression_scales& at) const {
        const vector wanted = joined(at, at.inputs.maxCoeff()).array().log();
        u.head(size()) =
            (log_sds_.array() > 0)
                .select((wanted - log_medians_).cwiseQuotient(log_sds_), u.head(size()));
    }

    /// Turns derivatives by the logarithms of the scales into the gradient by u.
    vector pullback(const vector_view& u, const regression_scales& by_log) const {
        vector gradient = joined(by_log, by_log.inputs.sum());
        for (Index i = size() - targets_; i < size(); ++i) {
            gradient[i] *= bend(log_medians_[i] + log_sds_[i] * u[i]);
        }
        return gradient.cwiseProduct(log_sds_);
    }

    /// Near the medians, with ample noise: from further out, walkers settle in poor fits.
    vector start(random_stream& random) const {
        vector u = 0.25 * random.normals(size(), 1);
        u.tail(targets_).array() += 0.5;
        return u;
    }

private:
    vector joined(const regression_scales& parts, double shared_input) const {
        vector all(size());
        all.head(own_) = own_ == inputs_ ? parts.inputs : vector(vector::Constant(1, shared_input));
        all.segment(own_, depth_ + 1) = parts.biases;
        all.segment(own_ + depth_ + 1, depth_) = parts.weights;
        all.tail(targets_) = parts.noise;
        return all;
    }

    /// The slope of the bent logarithm, and below 1 also its height above the least.
    double bend(double log_noise) const {
        return std::exp(std::min(log_noise - log_least_noise_ - 1, 0.0));
    }

    vector logs(const vector_view& u) const {
        return log_medians_ + log_sds_.cwiseProduct(u.head(size()));
    }

    Index inputs_;
    Index own_;
    Index depth_;
    Index targets_;
    double log_least_noise_;
    vector log_medians_;
    vector log_sds_;
};

inline void check_regression_data(const matrix_view& inputs, const matrix_view& targets) {
    require(inputs.size() > 0 && targets.size() > 0 && inputs.rows() == targets.rows(),
            "the inputs are ", inputs.rows(), " by ", inputs.cols(), " and the targets ",
            targets.rows(), " by ", targets.cols(), "; give each one row for every example");
    require(inputs.allFinite() && targets.allFinite(),
            "the data hold a NaN or an infinity; leave those rows out");
}

} // namespace detail
} // namespace jeffreys
