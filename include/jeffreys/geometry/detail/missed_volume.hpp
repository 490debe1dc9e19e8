#pragma once

// A chain has the density r v, and draws from the region have r. For any cap c, draws weighted by
// min(1, v / c) and samples weighted by min(1, c / v) both have the density r min(v, c). No weight
// is above 1, so their sums count as samples, and draws too poor to tell anything raise no alarm.

#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/geometry/detail/region_draws.hpp>
#include <jeffreys/statistics/detail/number_text.hpp>
#include <jeffreys/statistics/detail/quantiles.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <string>
#include <vector>

namespace jeffreys::detail {

/// The log of the likelihood ratio for two shares to differ, from samples of these sizes.
inline double log_odds_of_difference(double a, double a_size, double b, double b_size) {
    const double pooled = (a * a_size + b * b_size) / (a_size + b_size);
    const auto term = [](double p, double q) { return p > 0 && q > 0 ? p * std::log(p / q) : 0; };
    const auto gain = [&](double p) { return term(p, pooled) + term(1 - p, 1 - pooled); };
    return a_size * gain(a) + b_size * gain(b);
}

/// Each point's distance from the samples' mean, in units of their covariance.
inline vector distances_from(const matrix_view& samples, const matrix_view& points) {
    matrix lower = covariance(samples);
    if (!factor_cholesky(lower)) {
        return vector::Zero(points.rows());
    }
    const Eigen::RowVectorXd mean = samples.colwise().mean();
    matrix offsets = (points.rowwise() - mean).transpose();
    solve_lower(lower, offsets);
    return offsets.colwise().norm();
}

/// Each half of the points is measured against the other half of the chain, which would otherwise
/// lie nearer to its own moments than the draws do.
inline vector crossed_distances(const matrix& chain, const matrix& points) {
    const Index first = points.rows() / 2;
    const Index last = points.rows() - first;
    vector distances(points.rows());
    distances.head(first) =
        distances_from(chain.bottomRows(chain.rows() / 2), points.topRows(first));
    distances.tail(last) = distances_from(chain.topRows(chain.rows() / 2), points.bottomRows(last));
    return distances;
}

/// Compares a chain with draws, one feature of a point at a time.
class volume_comparison {
public:
    volume_comparison(const measured_points& chain, double effective_size,
                      const measured_points& draws)
        : effective_size_(std::min(effective_size, static_cast<double>(chain.points.rows()))),
          least_odds_(std::log(2000 * static_cast<double>(chain.points.cols() + 2))),
          chain_weights_(chain.points.rows(), caps), draw_weights_(draws.points.rows(), caps) {
        const vector sorted = sorted_copy(draws.log_volumes);
        for (Index k = 0; k < caps; ++k) { // the volumes of rank 1, 4, 16, ...
            const double cap = sorted[std::max<Index>(sorted.size() - (Index{1} << (2 * k)), 0)];
            chain_weights_.col(k) = (cap - chain.log_volumes.array()).min(0).exp();
            draw_weights_.col(k) = (draws.log_volumes.array() - cap).min(0).exp();
        }
    }

    /// Looks beyond each of the chain's quantiles, by a margin for rounding.
    void look_at(const std::string& name, const vector& chain, const vector& draws, double margin) {
        const vector sorted = sorted_copy(chain);
        for (const double side : {1.0, -1.0}) {
            std::array<double, 4> cuts{0.5, 0.9, 0.99, 1};
            for (double& cut : cuts) {
                cut = side * sorted_quantile(sorted, side > 0 ? cut : 1 - cut) + margin;
            }
            const matrix seen = sums_beyond(side * chain, chain_weights_, cuts);
            const matrix due = sums_beyond(side * draws, draw_weights_, cuts);
            for (Index i = 1; i < seen.rows(); ++i) {
                for (Index k = 0; k < caps; ++k) {
                    weigh(seen(i, k) / seen(0, k), seen(0, k), due(i, k) / due(0, k), due(0, k),
                          name, side, side * cuts[i - 1]);
                }
            }
        }
    }

    std::string reason; ///< Empty unless the chain misses something.

private:
    static constexpr Index caps = 6;

    /// Row 0 sums all weights, and row i + 1 those of the values above cut i.
    static matrix sums_beyond(const vector& values, const matrix& weights,
                              const std::array<double, 4>& cuts) {
        matrix sums = matrix::Zero(std::ssize(cuts) + 1, caps);
        for (Index i = 0; i < values.size(); ++i) {
            sums.row(std::ranges::lower_bound(cuts, values[i]) - cuts.begin()) += weights.row(i);
        }
        for (Index i = std::ssize(cuts); i > 0; --i) {
            sums.row(i - 1) += sums.row(i);
        }
        return sums;
    }

    void weigh(double seen, double chain_sum, double due, double draw_sum, const std::string& name,
               double side, double cut) {
        const double kept = chain_sum / static_cast<double>(chain_weights_.rows());
        const double odds = log_odds_of_difference(seen, kept * effective_size_, due, draw_sum);
        // What the chain lacks, as a share of all; the cap makes this a lower bound.
        const double lacking = kept * (due - seen) / (kept * (due - seen) + 1 - due);
        if (due > seen && lacking > 0.02 && odds > least_odds_) {
            least_odds_ = odds;
            reason = sentence("missed volume: draws from the region find more of the manifold than "
                              "the walkers do where ",
                              name, side > 0 ? " is above " : " is below ", cut,
                              "; add temperatures, or sample that part in a region of its own");
        }
    }

    double effective_size_;
    double least_odds_;
    matrix chain_weights_; // a column for each cap
    matrix draw_weights_;
};

/// Why the draws show volume that the chain lacks; empty if they show none.
inline std::string missed_volume(const measured_points& chain, double effective_size,
                                 const measured_points& draws, std::span<const std::string> names) {
    volume_comparison comparison(chain, effective_size, draws);
    comparison.look_at("the log volume", chain.log_volumes, draws.log_volumes, 0.01);
    for (Index i = 0; i < chain.points.cols(); ++i) {
        comparison.look_at(names[i], chain.points.col(i), draws.points.col(i), 0);
    }
    comparison.look_at("the distance from their mean, in sds,",
                       crossed_distances(chain.points, chain.points),
                       crossed_distances(chain.points, draws.points), 0);
    return comparison.reason;
}

} // namespace jeffreys::detail
