#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/sampling/concepts.hpp>
#include <jeffreys/sampling/hyperplane_chart.hpp>

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

namespace jeffreys {
inline double K = 16;
inline double tried[300], took[300], screened;
class pivot_move {
public:
    pivot_move() = default;
    pivot_move(matrix normals, vector offsets)
        : normals_(std::move(normals)), offsets_(std::move(offsets)) {}

    move_needs needs(Index) const { return {.walkers = 1, .spanning = false}; }
    static std::string description() { return "pivot"; }

    template <batch_evaluator Evaluator>
    void advance(step_context<Evaluator>& context) {
        sampler_state& state = context.state;
        proposals_.resize_like(state.walkers, state.walkers.size());
        walkers_.resize(state.walkers.size());
        for (Index row = 0; row < state.walkers.size(); ++row) {
            place& at = walkers_[row].now;
            at.heights = normals_.lazyProduct(state.walkers.points.row(row).transpose()) + offsets_;
            at.chart.draw(normals_, at.heights, context.random);
            at.log_probability = at.chart.log_probability(at.heights);
        }
        for (Index sweep = 0; sweep < state.dimension(); ++sweep) {
            pending_.clear();
            for (Index row = 0; row < state.walkers.size(); ++row) {
                if (propose(walkers_[row], state.walkers.points.row(row), context.random,
                            proposals_.points.row(row))) {
                    pending_.push_back(row);
                }
            }
            context.evaluator.evaluate(proposals_, pending_);
            for (const Index row : pending_) {
                const double beta = state.betas[row / state.walkers_per_rung()];
                walker& one = walkers_[row];
                if (one.correction + proposals_.log_density(row, beta) -
                        state.walkers.log_density(row, beta) >
                    -context.random.exponential()) {
                    state.walkers.copy_row(row, proposals_, row);
                    std::swap(one.now, one.next);
                    took[one.jump]++;
                    state.accepted[row] += 1 / static_cast<double>(state.dimension());
                }
            }
        }
    }

private:
    struct place {
        detail::hyperplane_chart chart;
        vector heights;
        double log_probability = 0;
    };
    struct walker {
        place now;
        place next;
        double correction = 0;
        Index jump = 0;
    };

    bool propose(walker& one, const vector_view& point, random_stream& random,
                 vector_ref proposal) {
        const place& now = one.now;
        const Index edge = random.below(point.size());
        const Index leaving = now.chart.plane(edge);
        const auto rates = now.chart.height_rates(edge);
        const auto jump = static_cast<Index>(std::pow(K + 1, random.uniform()) - 0.5);
        one.jump = jump;
        tried[jump]++;
        const double side = random.uniform() < 0.5 ? 1 : -1;
        Index entering = leaving;
        if (jump > 0) {
            crossings_.clear();
            for (Index j = 0; j < rates.size(); ++j) {
                const double ahead = side * (now.heights[leaving] - now.heights[j] / rates[j]);
                if (j != leaving && rates[j] != 0 && ahead > 0) {
                    crossings_.emplace_back(ahead, j);
                }
            }
            if (jump > std::ssize(crossings_)) {
                return false;
            }
            std::nth_element(crossings_.begin(), crossings_.begin() + jump - 1, crossings_.end());
            entering = crossings_[jump - 1].second;
        }
        const double u = random.uniform();
        const double height = std::log(u / (1 - u));
        const double time = (height - now.heights[entering]) / rates[entering];
        proposal = point + time * now.chart.direction(edge).transpose();
        place& next = one.next;
        next.heights = now.heights + time * rates.transpose();
        next.chart = now.chart;
        next.chart.exchange(edge, entering);
        next.log_probability = next.chart.log_probability(next.heights);
        const double gain = next.log_probability - now.log_probability;
        if (!(gain / 2 > -random.exponential())) {
            screened++;
            return false;
        }
        one.correction = gain / 2 + detail::log_logistic(now.heights[leaving]) -
                         detail::log_logistic(height) - std::log(std::abs(rates[entering]));
        return true;
    }

    matrix normals_;
    vector offsets_;
    walker_set proposals_;
    std::vector<walker> walkers_;
    std::vector<Index> pending_;
    std::vector<std::pair<double, Index>> crossings_;
};

} // namespace jeffreys
