#pragma once

// Each class is a view of its part of the coldest rung's tuning, whose layout is part of the
// checkpoint's format.

#include <jeffreys/sampling/periods.hpp>
#include <jeffreys/sampling/state.hpp>

#include <algorithm>
#include <cmath>

namespace jeffreys::detail {

/// What an effective sample costs by one kind of step, from how far such steps took the coldest
/// rung. A quantity's mean squared jump is 2 (1 - rho) variances, and its autocorrelation time
/// about (1 + rho) / (1 - rho). The slowest counts: the coordinates, the radius or the value.
class step_price {
public:
    enum slot : Index { tries, moves, cost, coordinate_jumps, radius_jumps, value_jumps, size };

    explicit step_price(double* numbers) : slots_(numbers, size) {}

    /// `spent` is in true values, over all rungs.
    void note(const walker_set& before, const sampler_state& state, std::span<const period> periods,
              double spent) {
        const Index walkers = state.walkers_per_rung();
        const matrix from = before.points.topRows(walkers);
        matrix jumps = state.walkers.points.topRows(walkers) - from;
        const vector centre = from.colwise().mean();
        Eigen::ArrayXd old_radii = Eigen::ArrayXd::Zero(walkers);
        Eigen::ArrayXd new_radii = old_radii;
        for (Index row = 0; row < walkers; ++row) {
            take_nearest_image(periods, jumps.row(row));
            slots_[moves] += jumps.row(row).isZero(0) ? 0 : 1;
        }
        for (Index i = 0; i < centre.size(); ++i) {
            const Eigen::ArrayXd offsets = from.col(i).array() - centre[i];
            const Eigen::ArrayXd jump = jumps.col(i);
            const double variance = offsets.square().mean() + 1e-300;
            old_radii += offsets.square() / variance;
            new_radii += (offsets + jump).square() / variance;
            slots_[coordinate_jumps] += fresh(offsets, jump) / static_cast<double>(centre.size());
        }
        const Eigen::ArrayXd values = before.tempered.values.head(walkers);
        slots_[radius_jumps] += fresh(old_radii, new_radii - old_radii);
        slots_[value_jumps] +=
            fresh(values, state.walkers.tempered.values.head(walkers).array() - values);
        slots_[tries] += static_cast<double>(walkers);
        slots_[cost] += spent / static_cast<double>(state.rungs());
    }

    double per_try() const { return slots_[cost] / slots_[tries] + 1e-9; }

    /// In true values. Very large if nobody has moved.
    double per_sample() const {
        const double change = std::clamp(slots_.tail(3).minCoeff() / slots_[tries], 1e-30, 1.0);
        return slots_[tries] > 0 ? per_try() * (2 - change) / change : infinity;
    }

    bool is_telling() const { return slots_[moves] >= 40 || slots_[tries] >= 200; }
    void fade(double share) { slots_ *= share; }
    void add(const step_price& other) { slots_ += other.slots_; }

private:
    /// The sum of the squared jumps, over twice the variance. What does not vary cannot be slow.
    static double fresh(const Eigen::ArrayXd& values, const Eigen::ArrayXd& jumps) {
        const auto count = static_cast<double>(values.size());
        const double variance = (values - values.mean()).square().sum() / (count - 1);
        return variance > 1e-10 * values.square().mean()
                   ? (jumps.square() / (2 * variance)).min(10).sum()
                   : count;
    }

    Eigen::Map<vector> slots_;
};

/// Tunes the length of a walk on the guide, in paths. Warm-up tries a longer and a shorter one in
/// turn, and moves toward the cheaper.
class walk_adaptation {
    enum slot : Index { turns, log_length, averaged, mean_log_length, scalars };

public:
    static constexpr Index size = scalars + 4 * step_price::size;

    explicit walk_adaptation(double* numbers)
        : guided(numbers + scalars), unguided(numbers + scalars + step_price::size),
          shorter_(numbers + scalars + 2 * step_price::size),
          longer_(numbers + scalars + 3 * step_price::size), slots_(numbers) {}

    double length(bool warming) const {
        return warming ? std::exp(slots_[log_length]) * (is_longer() ? 1.5 : 1 / 1.5)
                       : std::exp(slots_[mean_log_length]);
    }

    /// Where the present step of warm-up is to be noted.
    step_price& trial() { return is_longer() ? longer_ : shorter_; }

    void adapt(double progress) {
        const bool paired = is_longer();
        ++slots_[turns];
        if (!paired || !shorter_.is_telling()) {
            return;
        }
        // Warm-up pays for its walks too. One that costs nothing may as well be long.
        const double gain = std::log(shorter_.per_sample() / longer_.per_sample()) +
                            0.3 * std::log(shorter_.per_try() / longer_.per_try()) + 0.05;
        const bool stuck = std::min(shorter_.per_sample(), longer_.per_sample()) > 1e20;
        slots_[log_length] +=
            (progress < 0.5 ? 0.6 : 0.25) * std::clamp(stuck ? -1 : gain, -1.0, 1.0);
        slots_[log_length] = std::clamp(slots_[log_length], -20.0, std::log(32.0));
        slots_[averaged] = progress < 0.6 ? 1 : slots_[averaged] + 1;
        slots_[mean_log_length] +=
            (slots_[log_length] - slots_[mean_log_length]) / slots_[averaged];
        guided.fade(0.7);
        unguided.fade(0.9);
        close_round();
    }

    /// Counts the latest trials among the guided steps.
    void close_round() {
        for (step_price* one : {&shorter_, &longer_}) {
            guided.add(*one);
            one->fade(0);
        }
    }

    step_price guided; // of late
    step_price unguided;

private:
    bool is_longer() const { return std::fmod(slots_[turns], 2) == 1; }

    step_price shorter_;
    step_price longer_;
    double* slots_;
};

} // namespace jeffreys::detail
