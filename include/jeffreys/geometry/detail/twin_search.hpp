#pragma once

// A code's twin is another, isolated code in the region with the same output.

#include <jeffreys/core/any_region.hpp>
#include <jeffreys/geometry/widths.hpp>
#include <jeffreys/model/any_decoder.hpp>
#include <jeffreys/model/fit_code.hpp>
#include <jeffreys/statistics/detail/wide_rows.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

namespace jeffreys::detail {

/// The codes known to give one output, the sample's own first.
struct twin_set {
    vector output;
    std::vector<vector> codes;
    Index jacobians = 0; ///< That the search has taken.
};

/// Fits start from a pool of samples. Codes are measured in the pool's standard deviations.
class twin_search {
public:
    twin_search(const any_decoder& map, const any_region& area, const manifold_widths& widths,
                matrix pool, const executor_view& runner)
        : map_(map), area_(area), inner_(inner_point(area)), pool_(std::move(pool)),
          outputs_(pool_.rows(), map.output_size()), mean_(widths.mean),
          tolerance_(std::max(1e-3 * widths.widths.minCoeff(), 1e-13 * widths.mean.norm())) {
        const vector variances =
            (pool_.rowwise() - pool_.colwise().mean()).cwiseAbs2().colwise().mean();
        inverse_units_ = (variances.array() > 0).select(variances.cwiseSqrt().cwiseInverse(), 1);
        for_row_blocks(runner, pool_.rows(), map.output_size(), [&](Index first, Index count) {
            outputs_.middleRows(first, count) =
                decode(map, pool_.middleRows(first, count)).rowwise() - mean_.transpose();
        });
    }

    const matrix& pool() const { return pool_; }

    twin_set only(const vector& code) const { return {output_or_nan(map_, code), {code}}; }

    /// For each pair of the pool, the squared distance of the codes over that of the outputs.
    matrix suspicion() const {
        const matrix products = project_rows(outputs_, outputs_);
        matrix ratios = matrix::Zero(pool_.rows(), pool_.rows());
        for (Index i = 0; i < pool_.rows(); ++i) {
            for (Index j = 0; j < i; ++j) {
                ratios(i, j) = ratios(j, i) =
                    ratio(squared_distance(pool_.row(i), pool_.row(j)),
                          products(i, i) + products(j, j) - 2 * products(i, j));
            }
        }
        return ratios;
    }

    /// Takes the likeliest start and any other by turns. It gives up on m codes after 6 + 4 m
    /// starts in vain, which would miss one more that is as easy to find 1 time in 60.
    twin_set all_twins(const vector& code, random_stream& random) const {
        twin_set found = only(code);
        const Eigen::RowVectorXd centred = (found.output - mean_).transpose();
        const vector gaps = (outputs_.rowwise() - centred).rowwise().squaredNorm();
        vector distances = vector::Constant(pool_.rows(), infinity); // 0 once a start is used
        Index known = 0;
        for (Index tried = 0, in_vain = 0; in_vain < 6 + 4 * known && tried < 400; ++tried) {
            for (; known < std::ssize(found.codes); ++known) {
                for (Index j = 0; j < pool_.rows(); ++j) {
                    distances[j] = std::min(
                        distances[j], squared_distance(pool_.row(j), found.codes.begin()[known]));
                }
            }
            Index start = random.below(pool_.rows());
            for (Index j = 0; tried % 2 == 0 && j < pool_.rows(); ++j) {
                start =
                    ratio(distances[j], gaps[j]) > ratio(distances[start], gaps[start]) ? j : start;
            }
            distances[start] = 0;
            in_vain = fit_from(pool_.row(start), found) ? 0 : in_vain + 1;
        }
        return found;
    }

    /// Adds the twin that this start leads to, if any. A model that fails on the way has none.
    bool fit_from(const vector& start, twin_set& found) const {
        try {
            const std::optional<vector> twin = descend(start, found);
            if (twin) {
                found.codes.push_back(*twin);
            }
            return twin.has_value();
        } catch (const std::exception& failure) {
            rethrow_unless_model_failed(failure);
            return false;
        }
    }

private:
    static constexpr double apart = 0.02; // closer codes count as one

    double squared_distance(const vector_view& a, const vector_view& b) const {
        return (a - b).cwiseProduct(inverse_units_).squaredNorm();
    }

    double ratio(double of_codes, double of_outputs) const {
        return of_codes / std::max(of_outputs, tolerance_ * tolerance_ + 1e-300);
    }

    /// Levenberg-Marquardt, which unlike fit_code gives up early: at a known code, or when it
    /// slows. A small error alone could be a thin direction, so Newton's step must be small too.
    std::optional<vector> descend(vector code, twin_set& found) const {
        const auto is_near = [&](const vector& other) {
            return squared_distance(code, other) < apart * apart;
        };
        double damping = 1e-3;
        for (int iteration = 0, slow = 0; iteration < 30 && slow < 3; ++iteration) {
            if (std::ranges::any_of(found.codes, is_near)) {
                break;
            }
            interruption_point();
            ++found.jacobians;
            const linearization local = map_.linearize(code);
            const vector residual = local.output - found.output;
            const matrix tangents = local.jacobian.transpose();
            const matrix metric = multiply(tangents, local.jacobian);
            const vector slope = tangents.lazyProduct(residual);
            const double error = residual.squaredNorm();
            if (matrix factor = metric;
                error <= tolerance_ * tolerance_ && factor_cholesky(factor)) {
                const matrix inverse = invert_lower(factor);
                const vector step =
                    inverse.transpose().lazyProduct(vector(inverse.lazyProduct(slope)));
                if (step.cwiseProduct(inverse_units_).norm() < apart / 10) {
                    return code;
                }
            }
            const vector weights = inverse_units_.cwiseAbs2();
            const double stiffness = metric.diagonal().cwiseQuotient(weights).mean();
            double reached = error;
            for (int trial = 0; trial < 7 && !(reached < error); ++trial) {
                matrix factor = metric;
                factor.diagonal() += damping * stiffness * weights;
                if (factor_cholesky(factor)) {
                    const vector next = walled_step(area_, inner_, code, slope, factor);
                    reached = (output_or_nan(map_, next) - found.output).squaredNorm();
                    code = reached < error ? next : code;
                }
                damping = reached < error ? std::max(damping / 30, 1e-16) : damping * 10;
            }
            slow = !(reached < error) ? 3 : reached > 0.9 * error ? slow + 1 : 0;
        }
        return std::nullopt;
    }

    const any_decoder& map_;
    const any_region& area_;
    vector inner_;
    matrix pool_;
    matrix outputs_; // of the pool, less the mean
    vector mean_;
    vector inverse_units_;
    double tolerance_; // on the distance between outputs
};

} // namespace jeffreys::detail
