#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/sampling/concepts.hpp>
#include <jeffreys/sampling/detail/ensemble_driver.hpp>

#include <algorithm>
#include <string>
#include <tuple>
#include <utility>

namespace jeffreys {

template <sampler_move Move>
struct weighted {
    weighted(double relative_weight, Move part) : weight(relative_weight), move(std::move(part)) {}

    double weight;
    Move move;
};

/// Each step uses one of several moves, drawn by weight. A move of weight 0 asks for nothing, which
/// lets a program choose its move at run time.
template <sampler_move... Moves>
class mixture {
public:
    explicit mixture(weighted<Moves>... parts)
        : parts_({parts.weight, detail::as_full_move(std::move(parts.move))}...),
          total_((parts.weight + ...)) {
        detail::require(((parts.weight >= 0) && ...) && total_ > 0 && total_ < infinity,
                        "a mixture's weights must be finite, not negative and not all 0");
    }

    move_needs needs(Index dimension) const {
        move_needs all{.walkers = 1, .spanning = false, .allows_periods = true, .continuous = true};
        for_each_used(parts_, [&](const auto& part) {
            const move_needs one = detail::needs_of(part.move, dimension);
            all.walkers = std::max(all.walkers, one.walkers);
            all.spanning |= one.spanning;
            all.gradients |= one.gradients;
            all.allows_periods &= one.allows_periods;
            all.tuning += one.tuning;
            all.continuous &= one.continuous;
        });
        return all;
    }

    std::string description() const {
        std::string names;
        for_each_used(parts_, [&](const auto& part) {
            names += names.empty() ? "" : " + ";
            names += part.weight < total_ ? detail::text(part.weight / total_, " ") : "";
            names += detail::description_of(part.move);
        });
        return names;
    }

    template <batch_evaluator Evaluator>
    void advance(step_context<Evaluator>& context) {
        const double choice = context.random.uniform() * total_;
        double reached = 0;
        Index column = 0;
        for_each_used(parts_, [&](auto& part) {
            const Index width = detail::needs_of(part.move, context.state.dimension()).tuning;
            if (reached < choice && choice <= reached + part.weight) {
                step_context<Evaluator> own{context.state, context.evaluator, context.random,
                                            context.periods,
                                            context.tuning.middleCols(column, width)};
                part.move.advance(own);
            }
            reached += part.weight;
            column += width;
        });
    }

private:
    using part_list = std::tuple<weighted<detail::full_move_of<Moves>>...>;

    static void for_each_used(std::convertible_to<part_list> auto& parts,
                              const std::copy_constructible auto& action) {
        std::apply([&](auto&... part) { ((part.weight > 0 ? action(part) : void()), ...); }, parts);
    }

    part_list parts_;
    double total_;
};

} // namespace jeffreys
