#pragma once

// Minimises the energy sum |y[i + 1] - y[i]|^2 / share[i] of a path over its free knots, by L-BFGS.
// The first guess at the Hessian is block tridiagonal, and comes from the metric. It takes out the
// number of knots, the units and the model's sloppiness.

#include <jeffreys/geometry/detail/paths/block_tridiagonal.hpp>
#include <jeffreys/geometry/detail/paths/chords.hpp>
#include <jeffreys/geometry/detail/paths/walls.hpp>

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>
#include <vector>

namespace jeffreys::detail {

struct knot_mesh {
    matrix knots;
    vector shares; ///< Of the length, that each piece is meant to have. They sum to 1.
};

struct relaxed {
    vector chords;
    double bound = not_a_number; ///< The root of the energy, which no path nearby is shorter than.
    vector reach{};              ///< The move along each axis that is as long as the path.
    bool converged = false;
    bool blocked = false; ///< The decoder failed at one of the last trials.
};

class relaxation {
public:
    /// With an `exit`, the last knot slides along that wall.
    relaxation(chords& map, const walls& limits, const wall* exit, knot_mesh& mesh)
        : map_(map), walls_(limits), exit_(exit), mesh_(mesh), d_(mesh.knots.cols()),
          free_(mesh.shares.size() - (exit != nullptr ? 0 : 1)),
          weights_(mesh.shares.cwiseInverse()) {}

    /// Goes on until the length has stopped falling, to this relative precision.
    relaxed run(double precision) {
        if (!prepare(precision)) {
            return {now_.squares.cwiseSqrt(), not_a_number, reach_, false, true};
        }
        const Index window = 5;
        std::vector<double> values{objective(mesh_.knots, now_)};
        Index last_failure = -window;
        Index calm = 0;
        double stride = 1;
        bool converged = false;
        for (Index trial = 0; trial < 60 && !converged; ++trial) {
            const vector slope = factor();
            const vector move = direction(slope);
            const double promised = -slope.dot(move) / 2;
            const double wanted = 2 * precision * energy(now_);
            calm = promised < wanted * 0.2 && promised >= 0 ? calm + 1 : 0;
            if (calm >= 2) {
                converged = true;
                break;
            }
            matrix knots = mesh_.knots;
            for (Index i = 1; i <= free_; ++i) {
                knots.row(i) =
                    walls_.step(knots.row(i), stride * move.segment(i * d_ - d_, d_), exit_at(i));
            }
            chord_terms next = map_.derivatives(knots, weights_, false);
            const double value = objective(knots, next);
            if (std::isfinite(energy(next)) && next.gradient.allFinite()) {
                remember(knots, next);
            } else {
                last_failure = trial;
            }
            if (value < values.back() && last_failure < trial) {
                damping_ = std::max(damping_ / (stride == 1 ? 2 : 1), 1e-9);
                stride = std::min(2 * stride, 1.0);
                mesh_.knots = std::move(knots);
                now_.squares = std::move(next.squares);
                now_.gradient = std::move(next.gradient);
                values.push_back(value);
            } else {
                damping_ *= 3;
                stride *= 0.5;
                values.push_back(values.back());
            }
            // At kinks the gradient never vanishes, and only the gains can tell.
            converged = std::ssize(values) > window &&
                        values.end()[-1 - window] - values.back() < wanted &&
                        stride * promised < 2 * wanted;
        }
        const bool blocked = last_failure + window >= std::ssize(values) - 1;
        return {now_.squares.cwiseSqrt(), std::sqrt(energy(now_) - pressure_ * walls_.most_met),
                reach_, converged && !blocked, blocked};
    }

private:
    struct secant {
        vector move;
        vector change; ///< Of the energy's gradient.
    };

    const wall* exit_at(Index knot) const { return knot == weights_.size() ? exit_ : nullptr; }

    double share_at(Index knot) const {
        return (mesh_.shares[knot - 1] + (knot < weights_.size() ? mesh_.shares[knot] : 0)) / 2;
    }

    double energy(const chord_terms& terms) const { return terms.squares.dot(weights_); }

    double objective(const matrix& knots, const chord_terms& terms) const {
        double sum = 0;
        for (Index i = 1; i <= free_ && !walls_.all.empty(); ++i) {
            sum += share_at(i) * walls_.barrier(knots.row(i), exit_at(i));
        }
        return energy(terms) + pressure_ * sum;
    }

    // Of the free knots. Along the exit, it is that of the energy after a return to the wall.
    vector gradient(const matrix& knots, const chord_terms& terms) const {
        vector flat = vector::Map(&terms.gradient(1, 0), free_ * d_);
        if (exit_ != nullptr) {
            const vector normal = exit_->inward(knots.row(free_));
            const vector ray = exit_->ray(knots.row(free_));
            add_scaled(&flat[flat.size() - d_], -ray.dot(flat.tail(d_)) / ray.dot(normal),
                       normal.data(), d_);
        }
        return flat;
    }

    // Takes the metrics, and lifts the knots off the walls. False if the decoder fails.
    bool prepare(double precision) {
        now_ = map_.derivatives(mesh_.knots, weights_, true);
        // A jump or a pole at a fixed end does no harm.
        now_.metrics = now_.metrics.unaryExpr([](double x) { return std::isfinite(x) ? x : 0; });
        now_.couplings =
            now_.couplings.unaryExpr([](double x) { return std::isfinite(x) ? x : 0; });
        reach_ = walls_.widths;
        for (Index c = 0; c < d_; ++c) {
            for (Index i = 1; i <= free_; ++i) {
                reach_[c] =
                    std::min(reach_[c], std::sqrt(energy(now_) / now_.metrics(i * d_ + c, c)));
            }
            reach_[c] = reach_[c] < infinity ? reach_[c] : 1; // it moves nothing
        }
        bool lifted = false;
        for (Index i = 1; i <= free_; ++i) {
            vector knot = mesh_.knots.row(i);
            lifted |= walls_.lift(knot, exit_at(i), reach_, std::clamp(10 * precision, 1e-6, 0.01));
            mesh_.knots.row(i) = knot;
        }
        if (lifted) {
            chord_terms moved = map_.derivatives(mesh_.knots, weights_, false);
            now_.squares = std::move(moved.squares);
            now_.gradient = std::move(moved.gradient);
        }
        // The barrier raises the least energy by at most its pressure for each wall that is met.
        pressure_ = walls_.all.empty() ? 0 : 1 * precision * energy(now_) / walls_.most_met;
        return energy(now_) > 0 && energy(now_) < infinity &&
               gradient(mesh_.knots, now_).allFinite();
    }

    // Factors the guess at the Hessian, and returns the objective's gradient.
    vector factor() {
        vector slope = gradient(mesh_.knots, now_);
        barrier_hessian_ = matrix::Zero(walls_.all.empty() ? 0 : free_ * d_, d_);
        for (Index i = 1; i <= free_ && !walls_.all.empty(); ++i) {
            walls_.add_derivatives(mesh_.knots.row(i), exit_at(i), pressure_ * share_at(i),
                                   &slope[i * d_ - d_],
                                   span_of(barrier_hessian_).from(i * d_ - d_));
        }
        for (double rounding = map_.metric_rounding(); rounding < 1e3; rounding *= 30) {
            assemble(rounding);
            if (hessian_.factor()) {
                break;
            }
        }
        return slope;
    }

    void assemble(double rounding) {
        const double theta = 0;
        hessian_.bands = matrix::Zero(free_ * d_, 2 * d_);
        const double stiffness = damping_ * energy(now_);
        for (Index i = 1; i <= free_; ++i) {
            const bool inner = i < weights_.size();
            const double before = weights_[i - 1];
            const double after = inner ? weights_[i] : 0;
            const row_span<double> block = span_of(hessian_.bands).from(i * d_ - d_);
            for (Index c = 0; c < d_; ++c) {
                const auto metric = [&](Index knot) { return &now_.metrics(knot * d_ + c, 0); };
                add_scaled(block[c], (2 - theta) * (before + after), metric(i), d_);
                add_scaled(block[c], theta * before, metric(i - 1), d_);
                if (inner) {
                    add_scaled(block[c], theta * after, metric(i + 1), d_);
                    add_scaled(block[c] + d_, -theta * after, metric(i), d_);
                    add_scaled(block[c] + d_, -theta * after, metric(i + 1), d_);
                    add_scaled(block[c] + d_, -2 * (1 - theta) * after,
                               &now_.couplings(i * d_ + c, 0), d_);
                }
                const double spring = stiffness / (reach_[c] * reach_[c]);
                const double lap = 1;
                block[c][c] +=
                    rounding * block[c][c] + spring * (lap * (before + after) + 10 * share_at(i));
                block[c][d_ + c] -= spring * lap * after;
                if (barrier_hessian_.size() > 0) {
                    add_scaled(block[c], 1, &barrier_hessian_(i * d_ - d_ + c, 0), d_);
                }
            }
        }
        if (exit_ != nullptr) { // a stiff spring across it
            const row_span<double> block = span_of(hessian_.bands).from(free_ * d_ - d_);
            const vector normal = exit_->inward(mesh_.knots.row(free_));
            double compliance = 0;
            for (Index c = 0; c < d_; ++c) {
                compliance += normal[c] * normal[c] / block[c][c];
            }
            for (Index c = 0; c < d_; ++c) {
                add_scaled(block[c], 1e6 * normal[c] / compliance, normal.data(), d_);
            }
        }
    }

    // A trial that is refused tells of the curvature too.
    void remember(const matrix& knots, const chord_terms& next) {
        history_.push_back(
            {vector::Map(&knots(1, 0), free_ * d_) - vector::Map(&mesh_.knots(1, 0), free_ * d_),
             gradient(knots, next) - gradient(mesh_.knots, now_)});
        if (std::ssize(history_) > 12) {
            history_.pop_front();
        }
    }

    // The two loops of L-BFGS. Each secant takes on the barrier's curvature as it is now.
    vector direction(const vector& slope) const {
        vector move = -slope;
        struct correction {
            const vector* move;
            vector change;
            double curvature;
            double share;
        };
        std::vector<correction> corrections;
        for (auto pair = history_.rbegin(); pair != history_.rend(); ++pair) {
            vector change = pair->change;
            for (Index r = 0; r < barrier_hessian_.rows(); ++r) {
                change[r] += barrier_hessian_.row(r).dot(pair->move.segment(r - r % d_, d_));
            }
            if (const double curvature = change.dot(pair->move); curvature > 0) {
                const double share = pair->move.dot(move) / curvature;
                add_scaled(move.data(), -share, change.data(), move.size());
                corrections.push_back({&pair->move, std::move(change), curvature, share});
            }
        }
        hessian_.solve(move.data());
        for (auto one = corrections.rbegin(); one != corrections.rend(); ++one) {
            add_scaled(move.data(), one->share - one->change.dot(move) / one->curvature,
                       one->move->data(), move.size());
        }
        return move;
    }

    chords& map_;
    const walls& walls_;
    const wall* exit_;
    knot_mesh& mesh_;
    Index d_;
    Index free_;
    vector weights_;
    chord_terms now_; // with the metrics of the start
    vector reach_;
    double pressure_ = 0; // the barrier's weight
    double damping_ = 0.01;
    matrix barrier_hessian_; // its diagonal blocks
    block_tridiagonal hessian_;
    std::deque<secant> history_;
};

} // namespace jeffreys::detail
