#pragma once

#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/sampling/moves/detail/hyperplane_chart.hpp>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace jeffreys::detail {

/// A Metropolis chain on points x and bases S that costs no evaluation of the density.
///
/// It samples |det W_S| q(z_S) sqrt(P(S | x)), q being the logistic density. That is P(S | x) times
/// the volume element of the layer sigmoid(W x + b). Each pivot slides along an edge, on which d -
/// 1 planes of the basis keep their heights, to a logistic height above another plane.
class alignas(64) pivot_walk {
public:
    /// Draws a basis at `point`.
    void begin(const matrix& normals, const vector& offsets, const vector_view& point,
               random_stream& random) {
        heights_.noalias() = normals.lazyProduct(point) + offsets;
        crossings_.reserve(offsets.size());
        chart_.draw(normals, heights_, random);
        log_probability_ = chart_.log_probability(heights_, 0, chart_.plane(0));
    }

    /// Moves `point` on by `pivots` tries. Returns the fall of the layer's log volume, which makes
    /// the whole walk a proposal for any density, or -inf if it did not move.
    double walk(Index pivots, random_stream& random, vector_ref point) {
        double correction = 0;
        bool moved = false;
        for (Index pivot = 0; pivot < pivots; ++pivot) {
            const Index edge = random.below(point.size());
            const Index entering = choose_plane(edge, random);
            if (entering < 0) {
                continue;
            }
            const double rate = chart_.height_rates(edge)[entering];
            const double share = random.uniform();
            const double height = std::log(share / (1 - share));
            const double time = (height - heights_[entering]) / rate;
            trial_.noalias() = heights_ + time * chart_.height_rates(edge).transpose();
            const double proposed = chart_.log_probability(trial_, edge, entering);
            const double gain = (proposed - log_probability_) / 2;
            if (gain > -random.exponential()) {
                correction += gain + log_logistic(heights_[chart_.plane(edge)]) -
                              log_logistic(height) - std::log(std::abs(rate));
                point += time * chart_.direction(edge).transpose();
                chart_.exchange(edge, entering);
                heights_.swap(trial_);
                log_probability_ = proposed;
                moved = true;
            }
        }
        return moved && std::isfinite(correction) && point.allFinite() ? correction : -infinity;
    }

private:
    /// The plane some crossings ahead of, or behind, the one that leaves the basis; -1 if there is
    /// none. The order of the crossings belongs to the edge, so the choice is symmetric.
    Index choose_plane(Index edge, random_stream& random) {
        const Index leaving = chart_.plane(edge);
        const auto jump = static_cast<Index>(std::pow(32.0, random.uniform()) - 0.5); // 0 to 31
        if (jump == 0) {
            return leaving;
        }
        const double side = random.uniform() < 0.5 ? 1 : -1;
        const auto rates = chart_.height_rates(edge);
        crossings_.clear();
        for (Index j = 0; j < rates.size(); ++j) {
            const double ahead = side * (heights_[leaving] - heights_[j] / rates[j]);
            if (j != leaving && ahead > 0 &&
                std::abs(rates[j]) > 1e-9) { // else parallel to the edge
                crossings_.emplace_back(ahead, j);
            }
        }
        if (jump > std::ssize(crossings_)) {
            return -1;
        }
        std::nth_element(crossings_.begin(), crossings_.begin() + jump - 1, crossings_.end());
        return crossings_[jump - 1].second;
    }

    hyperplane_chart chart_;
    double log_probability_ = 0; // of the basis
    vector heights_;
    vector trial_;
    std::vector<std::pair<double, Index>> crossings_;
};

} // namespace jeffreys::detail
