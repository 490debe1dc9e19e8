#pragma once

// E[f(u) f(v)] for a unit f, where u and v are Gaussian with variances a, b and covariance c.

#include <jeffreys/core/detail/simd.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/kernel/detail/arcsine.hpp>

#include <array>
#include <numbers>

namespace jeffreys {

/// The hidden units whose infinite layer has a known kernel.
enum class kernel_unit { tanh, sigmoid, relu, erf };

namespace detail {

/// The product for pairs from two sets of points, given their variances.
///
/// erf(s u) and erf(s' v) give (2 / pi) asin(c t t'), with t^2 = 2 s^2 / (1 + 2 s^2 a) (Williams
/// 1998). tanh is a mixture of such erfs, because the logistic law is a scale mixture of Gaussians,
/// and the sigmoid is (1 + tanh(u / 2)) / 2. The four terms below were fitted to the kernel, not to
/// tanh, and give it to 5e-7 at any variances. A mixture is itself a unit, so its kernel is
/// positive semidefinite, which a truncated series or a table need not be.
class unit_products {
public:
    using four_packs = std::array<pack<double>, 4>;

    struct slopes {
        pack<double> by_a, by_b, by_c;
    };

    /// The number of variances must be a multiple of the lanes.
    unit_products(kernel_unit unit, const vector& variances)
        : unit_(unit), terms_(unit == kernel_unit::erf ? 1 : 4),
          weights_(unit == kernel_unit::erf ? std::array<double, 4>{1} : tanh_weights),
          factors_(matrix::Zero(4, variances.size())) {
        const auto a = variances.transpose().array();
        if (unit == kernel_unit::relu) {
            factors_.row(0) = a.sqrt();
            factors_.row(1) = (a > 0).select(factors_.row(0).array().inverse(), 0);
            return;
        }
        for (int k = 0; k < terms_; ++k) {
            const double s = unit == kernel_unit::erf    ? 1
                             : unit == kernel_unit::tanh ? tanh_slopes[k]
                                                         : tanh_slopes[k] / 2;
            factors_.row(k) = (a + 0.5 / (s * s)).sqrt().inverse();
        }
    }

    /// What the formulas need to know of the points from `first` on, a point a lane.
    four_packs run_from(Index first) const {
        return {load(&factors_(0, first)), load(&factors_(1, first)), load(&factors_(2, first)),
                load(&factors_(3, first))};
    }

    /// The same for one point in every lane.
    four_packs repeated(Index point) const {
        return {broadcast(factors_(0, point)), broadcast(factors_(1, point)),
                broadcast(factors_(2, point)), broadcast(factors_(3, point))};
    }

    pack<double> value(const four_packs& a, const four_packs& b, pack<double> c) const {
        if (unit_ == kernel_unit::relu) {
            const pack<double> rho = c * a[1] * b[1];
            return a[0] * b[0] * (cosine(rho, 0) + (pi / 2 + arcsine(rho)) * rho) * (0.5 / pi);
        }
        pack<double> sum{};
        for (int i = 0; i < terms_; ++i) {
            for (int j = 0; j < terms_; ++j) {
                sum += weights_[i] * weights_[j] * arcsine(c * a[i] * b[j]);
            }
        }
        return unit_ == kernel_unit::sigmoid ? 0.25 + sum * (0.5 / pi) : sum * (2 / pi);
    }

    slopes derivatives(const four_packs& a, const four_packs& b, pack<double> c) const {
        if (unit_ == kernel_unit::relu) {
            const pack<double> rho = c * a[1] * b[1];
            const pack<double> shared = cosine(rho, 0) * (0.25 / pi);
            return {shared * b[0] * a[1], shared * a[0] * b[1], 0.25 + arcsine(rho) * (0.5 / pi)};
        }
        slopes sum{};
        for (int i = 0; i < terms_; ++i) {
            for (int j = 0; j < terms_; ++j) {
                const pack<double> both = a[i] * b[j];
                const pack<double> term =
                    weights_[i] * weights_[j] * both / cosine(c * both, 1e-16);
                sum.by_a += term * a[i] * a[i];
                sum.by_b += term * b[j] * b[j];
                sum.by_c += term;
            }
        }
        const double scale = unit_ == kernel_unit::sigmoid ? 0.5 / pi : 2 / pi;
        return {-scale / 2 * c * sum.by_a, -scale / 2 * c * sum.by_b, scale * sum.by_c};
    }

private:
    static constexpr double pi = std::numbers::pi;
    static constexpr std::array<double, 4> tanh_weights{0.062139042407, 0.411354044597,
                                                        0.449868480496, 0.0766384325};
    static constexpr std::array<double, 4> tanh_slopes{0.453049875681, 0.683595778249,
                                                       1.024889954696, 1.5110747862};

    static pack<double> cosine(pack<double> sine, double least_square) {
        return root_of_pack(larger<double>((1 - sine) * (1 + sine), broadcast(least_square)));
    }

    kernel_unit unit_;
    int terms_;
    std::array<double, 4> weights_;
    matrix factors_; // per point: t for each term, or sqrt(a) and its inverse for a ReLU
};

} // namespace detail
} // namespace jeffreys
