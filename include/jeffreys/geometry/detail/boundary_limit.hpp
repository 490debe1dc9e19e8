#pragma once

// From a place near the manifold's boundary to the model that lies on it.

#include <jeffreys/geometry/detail/slack.hpp>
#include <jeffreys/geometry/detail/submodel_fitter.hpp>
#include <jeffreys/geometry/reduction_table.hpp>
#include <jeffreys/statistics/detail/number_text.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <utility>

namespace jeffreys::detail {

struct taken_limit {
    partial_model model;
    reduction_step step;
};

class limit_taker {
public:
    limit_taker(const submodel_fitter& fitter, const partial_model& from, double tolerance)
        : fitter_(fitter), from_(from), map_(fitter.decoder_of(from)), tolerance_(tolerance) {}

    /// Where the metric has no width along `direction`.
    taken_limit at_degeneracy(const vector& point, const vector& direction) const {
        const Index lead = fastest(point, direction);
        if (is_inert(from_.fit, lead)) {
            return held(from_.fit, lead, limit_kind::redundant, " has no effect");
        }
        if (auto tied = merger(point)) {
            return *std::move(tied);
        }
        const speed_trend trend(map_, from_.region, point, lead);
        if (trend.above != trend.below) {
            return onward(point, (trend.below ? 1 : -1) * slack(map_, point, lead).move);
        }
        return trend.above ? held(point, lead, limit_kind::fold, sentence(" → ", point[lead]))
                           : held(point, lead, limit_kind::redundant, " is redundant");
    }

    /// Goes on along `direction`, to a wall or until the outputs stand still. Of the parameters
    /// that run, the one that will meet a wall first is held.
    taken_limit onward(const vector& point, const vector& direction) const {
        const vector rates = direction.cwiseQuotient(natural_steps(map_, point)).cwiseAbs();
        Index lead = fastest(point, direction);
        const auto time = [&](Index i) {
            return (wall_of(from_.region, i, direction[i]) - point[i]) / direction[i];
        };
        for (Index i = 0; i < point.size(); ++i) {
            lead = 3 * rates[i] >= rates.maxCoeff() && time(i) < time(lead) ? i : lead;
        }
        return run_out(point, lead, direction[lead] > 0 ? 1 : -1);
    }

    /// The same for a given parameter. The others are refitted after each of its doubling steps,
    /// unless chi-squared has passed `give_up`.
    taken_limit run_out(vector point, Index lead, double sign, double give_up = infinity) const {
        if (is_inert(from_.fit, lead)) {
            return held(from_.fit, lead, limit_kind::redundant, " has no effect");
        }
        const double wall = wall_of(from_.region, lead, sign);
        point[lead] = is_on_wall(from_.region, point, lead, sign) ? wall : point[lead];
        partial_model model = fitter_.hold(from_, point, lead);
        point = with_entry(model.fit, lead, point[lead]);
        slack here(map_, point, lead);
        for (int steps = 1; steps <= 2048 && point[lead] != wall && here.speed >= 0; steps *= 2) {
            const double ahead =
                std::min<double>(steps, std::abs((wall - point[lead]) / here.move[lead]));
            vector together = clamped(from_.region, point + sign * ahead * here.move);
            together[lead] = ahead < steps ? wall : together[lead];
            vector alone = point;
            alone[lead] = together[lead];
            const bool follow =
                fitter_.chi_squared(from_, together) <= fitter_.chi_squared(from_, alone);
            partial_model further = fitter_.hold(from_, follow ? together : alone, lead);
            if (further.chi_squared == infinity) {
                break;
            }
            model = std::move(further);
            point = with_entry(model.fit, lead, alone[lead]);
            const slack before = std::exchange(here, slack(map_, point, lead));
            const bool still =
                here.speed < std::max(here.floor, std::min(tolerance_, 0.7 * before.speed));
            const bool fading =
                here.fades_from(before) && here.alone > std::max(here.floor, tolerance_);
            if (model.chi_squared > give_up || (is_endless(lead, sign) && still && !fading)) {
                break;
            }
        }
        const std::string limit =
            model.chi_squared > give_up ? "" : runaway(point, here, lead, sign);
        return described(
            std::move(model), lead, point[lead],
            limit.empty() ? limit_kind::bound : limit_kind::infinite,
            !limit.empty()
                ? limit
                : sentence(name(lead), " → ", point[lead],
                           point[lead] == wall ? ", its bound" : ", as far as it would go"));
    }

private:
    /// A wall in a logarithm may stand for infinity.
    bool is_endless(Index k, double sign) const {
        return std::isinf(wall_of(from_.region, k, sign)) || !log_prefix(name(k)).empty();
    }

    /// The infinite limit that the lead has all but reached; empty if there is none. What is left
    /// of the way is about as long as the speed, and a tenth of the noise is too much.
    std::string runaway(const vector& point, const slack& here, Index lead, double sign) const {
        if (!is_endless(lead, sign) || !(here.speed < std::max(0.1, tolerance_))) {
            return {};
        }
        const speed_trend trend(map_, from_.region, point, lead);
        const slack behind(map_, clamped(from_.region, point - sign * here.move), lead);
        const bool by_itself = here.fades_from(behind) || here.alone < 3 * here.floor;
        if (!(sign > 0 ? trend.below : trend.above) || (by_itself && here.alone > 1)) {
            return {};
        }
        const vector rates = by_itself ? vector(vector::Unit(point.size(), lead)) : here.runners;
        return runaway_words(map_.parameter_names(), sign * rates, lead);
    }

    const std::string& name(Index i) const { return map_.parameter_names().begin()[i]; }

    Index fastest(const vector& point, const vector& direction) const {
        Index lead = 0;
        direction.cwiseQuotient(natural_steps(map_, point)).cwiseAbs().maxCoeff(&lead);
        return lead;
    }

    /// Whether no value of a parameter moves the outputs, as for the rate of a term that is gone.
    bool is_inert(const vector& point, Index k) const {
        const vector centre = output_or_nan(map_, point);
        const vector step = natural_steps(map_, point)[k] * vector::Unit(point.size(), k);
        for (const double steps : {1, -1, 2, -2, 4, -4, 8, -8, 16, -16, 32, -32, 64, -64}) {
            const vector moved = output_or_nan(map_, clamped(from_.region, point + steps * step));
            if ((moved - centre).norm() > tolerance_ ||
                (!moved.allFinite() && std::abs(steps) < 2)) {
                return false;
            }
        }
        return true;
    }

    /// Ties two parameters that have met, and that move the outputs in one direction.
    std::optional<taken_limit> merger(const vector& point) const {
        const matrix tangents = jacobian_or_nan(map_, point).transpose();
        const auto is_inside = [&](Index i, Index range) {
            vector moved = point;
            moved[range] = point[i];
            return from_.region(moved) == 0 && !is_on_wall(from_.region, moved, range, 1) &&
                   !is_on_wall(from_.region, moved, range, -1);
        };
        for (Index k = 1; k < point.size(); ++k) {
            for (Index i = 0; i < k; ++i) {
                const double size = log_prefix(name(i)).empty() ? std::abs(point[i]) + 1e-4 : 1;
                const double near = 0.05 * std::max(size, std::abs(from_.fit[i] - from_.fit[k]));
                if (log_prefix(name(i)) == log_prefix(name(k)) &&
                    std::abs(point[i] - point[k]) < near && is_inside(i, i) && is_inside(i, k) &&
                    tangents.row(i).dot(tangents.row(k)) >
                        0.999 * tangents.row(i).norm() * tangents.row(k).norm()) {
                    partial_model model = fitter_.tie(from_, point, k, i);
                    const double value = model.fit[i];
                    return described(std::move(model), k, value, limit_kind::tie,
                                     plain_name(name(k)) + " = " + plain_name(name(i)));
                }
            }
        }
        return std::nullopt;
    }

    taken_limit held(const vector& point, Index k, limit_kind kind, const std::string& how) const {
        return described(fitter_.hold(from_, point, k), k, point[k], kind,
                         (kind == limit_kind::fold ? name(k) : plain_name(name(k))) + how);
    }

    taken_limit described(partial_model model, Index k, double value, limit_kind kind,
                          std::string words) const {
        reduction_step step{std::move(words),
                            kind,
                            name(k),
                            value,
                            model.fit.size(),
                            model.chi_squared,
                            model.rules.expand(model.fit).value};
        return {std::move(model), std::move(step)};
    }

    const submodel_fitter& fitter_;
    const partial_model& from_;
    submodel map_;
    double tolerance_;
};

} // namespace jeffreys::detail
