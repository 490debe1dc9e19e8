#pragma once

#include <jeffreys/core/detail/gaussian_factor.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>

namespace jeffreys::detail {

/// z = F'w + e, where the weights w and the noise e are standard normal. With w integrated out, z
/// has the covariance C = I + F'F. Whichever of C and I + F F' is smaller is factored: they have
/// the same determinant, and F C^-1 = (I + F F')^-1 F.
class linear_readout {
public:
    matrix features; ///< F, weights by examples
    vector targets;  ///< z

    /// Returns log p(z), which is -inf if rounding has ruined the matrix.
    double fit() {
        if (wide()) {
            turned_ = features.transpose();
        }
        const matrix& rows = wide() ? turned_ : features;
        factor_.reset(rows.rows());
        factor_.add_square(rows);
        if (!factor_.factor()) {
            return -infinity;
        }
        mean_ = weights_for(targets);
        residuals_ = misfit(mean_);
        return -0.5 * (residuals_.squaredNorm() + mean_.squaredNorm() + factor_.log_determinant() +
                       static_cast<double>(targets.size()) * log_two_pi);
    }

    /// C^-1 z. The derivative of log p by z is minus this.
    const vector& residuals() const { return residuals_; }

    /// The derivative of log p by F: (F C^-1 z) (C^-1 z)' - F C^-1. Call it once after `fit`.
    void feature_gradient(matrix& gradient) {
        if (wide()) {
            factor_.solve(turned_);
            gradient = turned_.transpose();
        } else {
            gradient = features;
            factor_.solve(gradient);
        }
        for (Index i = 0; i < gradient.rows(); ++i) {
            gradient.row(i) = mean_[i] * residuals_.transpose() - gradient.row(i);
        }
    }

    /// A draw of w given z: a draw from the prior, corrected by the mean for its own misfit.
    vector draw(random_stream& random) const {
        const vector prior = random.normals(features.rows(), 1);
        const vector noise = random.normals(features.cols(), 1);
        return prior + weights_for(misfit(prior) - noise);
    }

private:
    /// Near the tie, the form that needs no transposes is the faster.
    bool wide() const { return 4 * features.rows() > 5 * features.cols(); }

    vector misfit(const vector& weights) const {
        vector rest = targets;
        for (Index i = 0; i < weights.size(); ++i) {
            rest -= weights[i] * features.row(i).transpose();
        }
        return rest;
    }

    /// F C^-1 z
    vector weights_for(const vector& z) const {
        const vector right = wide() ? factor_.solved(z) : z;
        const vector product = features.lazyProduct(right);
        return wide() ? product : factor_.solved(product);
    }

    gaussian_factor factor_;
    matrix turned_;
    vector mean_;
    vector residuals_;
};

} // namespace jeffreys::detail
