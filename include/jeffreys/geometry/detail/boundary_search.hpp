#pragma once

// One step of a reduction: which limit to take.

#include <jeffreys/geometry/detail/boundary_limit.hpp>
#include <jeffreys/geometry/geodesic.hpp>
#include <jeffreys/geometry/reduce_options.hpp>

#include <boost/math/special_functions/gamma.hpp>

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

namespace jeffreys::detail {

/// The value that chi-squared with these degrees of freedom passes with this chance.
inline double critical_chi_squared(double chance, Index freedom) {
    return chance > 0 ? 2 * boost::math::gamma_q_inv(static_cast<double>(freedom) / 2, chance)
                      : std::numeric_limits<double>::max();
}

class boundary_search {
public:
    /// `least` is the chi-squared of the best model so far, which the full one can match.
    boundary_search(const submodel_fitter& fitter, const partial_model& from, double least,
                    const reduce_options& options)
        : from_(from), map_(fitter.decoder_of(from)), taker_(fitter, from, options.tolerance),
          directions_(std::min(options.directions, from.fit.size())),
          longest_(100 + 10 * fitter.data.norm()),
          allowed_(std::min(
              from.chi_squared + critical_chi_squared(options.significance, 1),
              least + critical_chi_squared(options.significance,
                                           fitter.full.input_size() - from.fit.size() + 1))) {}

    /// The first limit that keeps the fit, or else the best of those that do not. Nothing if no
    /// direction has an end.
    std::optional<taken_limit> run() && {
        const matrix jacobian = jacobian_or_nan(map_, from_.fit);
        if (!jacobian.allFinite()) {
            return std::nullopt;
        }
        const Index size = jacobian.cols();
        const double floor = error_floor(map_, jacobian);
        matrix axes(jacobian.rows() + size, size); // the ridge gives flat directions a vector too
        axes << jacobian, floor * matrix::Identity(size, size);
        axes = tangent_frame(axes).scaled_eigenparameters();
        const double thinnest = axes.row(size - 1).norm();
        if (thinnest < 10 * floor) { // no geodesic can start
            consider(taker_.at_degeneracy(from_.fit, axes.row(size - 1).transpose()));
        }
        for (Index i = 1; i <= directions_ && thinnest >= 10 * floor && !succeeded(); ++i) {
            // An end that is ten units of noise away hardly fits; the first is traced for the
            // table.
            follow(axes.row(size - i), {.length = best_ ? 10 : longest_,
                                        .tolerance = 1e-3,
                                        .degeneracy = std::max(1e-2, floor / thinnest),
                                        .max_steps = 100});
        }
        if (!succeeded()) {
            try_each_parameter();
        }
        return std::move(best_);
    }

private:
    bool succeeded() const { return best_ && best_->step.accepted; }

    bool consider(taken_limit limit) {
        const bool accepted = limit.step.accepted = limit.step.chi_squared <= allowed_;
        const double to_beat = best_ ? best_->step.chi_squared : infinity;
        if (accepted || limit.step.chi_squared < to_beat) {
            best_ = std::move(limit);
        }
        return accepted;
    }

    /// Both ways along a geodesic. Of two ends that keep the fit, the nearer is taken.
    void follow(vector direction, geodesic_options plan) {
        vector normal(direction.size());
        if (from_.region.next_wall(from_.fit, -direction, normal) <
            from_.region.next_wall(from_.fit, direction, normal)) {
            direction = -direction; // the end that is likely to be nearer cuts the other short
        }
        for (const double sign : {1, -1}) {
            const geodesic path =
                trace_geodesic(map_, from_.region, from_.fit, sign * direction, plan);
            if (path.end != geodesic_end::full_length && consider(end_of(path))) {
                plan.length = path.length();
            }
        }
    }

    taken_limit end_of(const geodesic& path) const {
        const vector point = path.points.bottomRows(1).transpose();
        const vector velocity = path.velocities.bottomRows(1).transpose();
        if (path.end == geodesic_end::region_edge) {
            vector normal(point.size());
            Index lead = 0;
            from_.region.next_wall(point, velocity, normal);
            normal.cwiseAbs().maxCoeff(&lead);
            return taker_.run_out(point, lead, velocity[lead] > 0 ? 1 : -1);
        }
        return path.end == geodesic_end::degenerate_metric ? taker_.at_degeneracy(point, velocity)
                                                           : taker_.onward(point, velocity);
    }

    /// A geodesic can miss a boundary that is near. So each parameter, from the loosest, is pushed
    /// both ways for as long as the others can keep the fit.
    void try_each_parameter() {
        vector looseness(from_.fit.size());
        for (Index k = 0; k < looseness.size(); ++k) {
            looseness[k] = -slack(map_, from_.fit, k).speed;
        }
        for (const Index k : descending_order(looseness)) {
            for (const double sign : {1, -1}) {
                taken_limit limit = taker_.run_out(from_.fit, k, sign, allowed_);
                const bool arrived = limit.step.kind != limit_kind::bound ||
                                     limit.step.value == wall_of(from_.region, k, sign);
                if (arrived && limit.step.chi_squared <= allowed_) {
                    consider(std::move(limit));
                    return;
                }
            }
        }
    }

    const partial_model& from_;
    submodel map_;
    limit_taker taker_;
    Index directions_;
    double longest_; // a geodesic that gets this far has no end
    double allowed_; // the largest chi-squared that passes both tests
    std::optional<taken_limit> best_;
};

} // namespace jeffreys::detail
