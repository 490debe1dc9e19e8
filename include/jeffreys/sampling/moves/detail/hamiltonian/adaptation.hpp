#pragma once

// What warm-up tunes. Each class is a view of its part of a rung's row of the state's tuning, whose
// layout is part of the checkpoint's format.

#include <jeffreys/sampling/moves/detail/hamiltonian/secant_window.hpp>
#include <jeffreys/sampling/state.hpp>

#include <algorithm>
#include <cmath>

namespace jeffreys::detail {

// Shares of warm-up: walkers find the bulk, then the metric is learned, then all is averaged.
inline constexpr double rough_share = 0.25;
inline constexpr double metric_share = 0.75;

/// Tuning needs a few thousand whole paths. In a warm-up that has more, the steps that tune are
/// spread evenly, and the others are single leaps.
struct tuning_clock {
    explicit tuning_clock(const sampler_state& state) {
        const auto warmup = static_cast<double>(state.plan.warmup);
        const double needed = 3600 / static_cast<double>(state.walkers_per_rung());
        length = std::min(warmup, std::max({150.0, needed, warmup / 6}));
        now = static_cast<double>(state.step) * length / std::max(warmup, 1.0);
    }

    double progress() const { return now / length; }

    double length; // in steps that tune
    double now;
};

/// Tunes the step size and the path's length in time.
class path_adaptation {
public:
    enum slot : Index {
        updates, // warm-up steps taken with this move
        log_step,
        log_time,
        averaged, // how many values the two means below hold
        mean_log_step,
        mean_log_time,
        size
    };

    explicit path_adaptation(double* numbers) : slots_(numbers) {}

    /// Starts with single leaps, of this share of what suits a unit normal.
    void start(Index dimension, double caution) {
        slots_[log_step] = std::log(caution * std::pow(static_cast<double>(dimension), -0.25));
        slots_[log_time] = slots_[log_step];
    }

    double step_size(bool warming) const { return settled(warming, log_step, mean_log_step); }
    double path_time(bool warming) const { return settled(warming, log_time, mean_log_time); }

    double steps_taken() const { return slots_[updates]; }
    /// A state of format 1 counted every step of warm-up. Returns whether it was such a one.
    bool rewind(const tuning_clock& clock) {
        const bool ahead = slots_[updates] > clock.now + 1;
        slots_[updates] = ahead ? std::floor(clock.now) : slots_[updates];
        return ahead;
    }

    bool is_at_longest_step() const { return slots_[log_step] == longest_log_step; }
    bool is_due(const tuning_clock& clock) const { return slots_[updates] < clock.now; }

    /// Robbins-Monro for the step size, and ascent of `time_gradient`, in [-1, 1], for the path
    /// length. What sampling uses is their average after the last change of metric.
    void adapt(double acceptance_excess, double time_gradient, Index max_leaps, double progress) {
        const double count = ++slots_[updates];
        const double gain = progress < rough_share ? 1 : std::max(0.1, 2 / std::sqrt(count));
        slots_[log_step] += std::min(gain, 1.0) * acceptance_excess;
        slots_[log_time] += (progress < rough_share ? 0.3 : 0.15) * time_gradient;
        slots_[log_step] = std::clamp(slots_[log_step], -30.0, longest_log_step);
        slots_[log_time] = std::clamp(slots_[log_time], slots_[log_step] - 1,
                                      slots_[log_step] + std::log(static_cast<double>(max_leaps)));
        slots_[averaged] = progress < metric_share ? 1 : slots_[averaged] + 1;
        slots_[mean_log_step] += (slots_[log_step] - slots_[mean_log_step]) / slots_[averaged];
        slots_[mean_log_time] += (slots_[log_time] - slots_[mean_log_time]) / slots_[averaged];
    }

private:
    static constexpr double longest_log_step = 2;

    double settled(bool warming, slot latest, slot mean) const {
        return std::exp(slots_[warming || slots_[averaged] == 0 ? latest : mean]);
    }

    double* slots_;
};

/// A walker that fails path after path is in a place too sharp for its rung's step. During warm-up
/// it takes shorter steps of its own, until it has left.
class walker_caution {
public:
    walker_caution(sampler_state& state, const double* numbers)
        : failures_(tuning_array(state, numbers)) {
        if (failures_.size() != state.walkers.size()) {
            failures_.setZero(state.walkers.size(), 1);
        }
    }

    double share_of_step(Index row) const { return std::exp2(-std::max(failures_(row) - 2, 0.0)); }

    void note(Index row, double acceptance) {
        failures_(row) = std::clamp(failures_(row) + (acceptance < 0.01 ? 1 : -0.5), 0.0, 20.0);
    }

private:
    matrix& failures_;
};

/// A rung's metric, and the secants from which it is learned.
class metric_adaptation {
    enum slot : Index {
        window_end, // the step at which the metric is next replaced
        window_count,
        scalars
    };

public:
    /// The metric comes last. Checkpoints of format 1 have running sums before it.
    static Index size(Index dimension, bool dense) {
        return scalars + 4 * dimension + 2 * factor_size(dimension, dense);
    }

    metric_adaptation(sampler_state& state, double* numbers, bool dense)
        : metric(numbers + size(state.dimension(), dense) - factor_size(state.dimension(), dense),
                 state.dimension(), dense, &tuning_array(state, numbers + scalars)),
          window(tuning_array(state, numbers + window_count), numbers[window_count],
                 state.dimension(), dense),
          slots_(numbers), dimension_(static_cast<double>(state.dimension())) {}

    void end_window() { slots_[window_end] = 0; }

    bool is_learning(const tuning_clock& clock) const {
        return slots_[window_end] <= metric_share * clock.length;
    }

    /// The metric is replaced every few steps at first, then after windows that grow.
    void adapt(const tuning_clock& clock, const matrix_view& walkers) {
        const double now = clock.now;
        const double last = metric_share * clock.length;
        const bool closing = now + 1 > last;
        if (!closing && (now < slots_[window_end] || !window.spans())) {
            return;
        }
        const bool rough = clock.progress() < rough_share;
        improve(walkers, {.prior = 0.1 * dimension_ / static_cast<double>(window.size()),
                          .growth = rough ? 3 : 1.5});
        const double next = now + (rough ? 3 + now / 4 : now / 2);
        slots_[window_end] = closing ? clock.length : next * 1.5 > last ? last : next;
    }

    /// Returns the most that a width grew by. None is left so small that rounding would undo a
    /// move, for then no secant could widen it again.
    double improve(const matrix_view& walkers, fit_limits limits) {
        const vector before = metric.widths();
        window.improve(metric, limits);
        const vector sizes = walkers.cwiseAbs().colwise().minCoeff();
        metric.set_widths(metric.widths().cwiseMax(1e-14 * sizes));
        return metric.widths().cwiseQuotient(before).maxCoeff();
    }

    euclidean_metric metric;
    secant_window window;

private:
    static Index factor_size(Index dimension, bool dense) {
        return dimension * (dense ? dimension : 1);
    }

    double* slots_;
    double dimension_;
};

} // namespace jeffreys::detail
