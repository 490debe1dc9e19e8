#pragma once

// What warm-up tunes. Each class is a view of its part of a rung's row of the state's tuning, whose
// layout is part of the checkpoint's format.

#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/sampling/moves/detail/hamiltonian/metric.hpp>

#include <algorithm>
#include <cmath>

namespace jeffreys::detail {

// Shares of warm-up: walkers find the bulk, then the metric is learned, then all is averaged.
inline constexpr double rough_share = 0.25;
inline constexpr double metric_share = 0.75;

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

    /// Starts with short, cautious steps.
    void start(Index dimension) {
        slots_[log_step] = std::log(0.1 * std::pow(static_cast<double>(dimension), -0.25));
        slots_[log_time] = slots_[log_step];
    }

    double step_size(bool warming) const { return settled(warming, log_step, mean_log_step); }
    double path_time(bool warming) const { return settled(warming, log_time, mean_log_time); }

    /// Robbins-Monro for the step size, and ascent of `time_gradient`, in [-1, 1], for the path
    /// length. What sampling uses is their average after the last change of metric.
    void adapt(double acceptance_excess, double time_gradient, Index max_leaps, double progress) {
        const double count = ++slots_[updates];
        const double gain = progress < rough_share ? 1 : std::max(0.1, 2 / std::sqrt(count));
        slots_[log_step] += std::min(gain, 1.0) * acceptance_excess;
        slots_[log_time] += (progress < rough_share ? 0.3 : 0.15) * time_gradient;
        slots_[log_step] = std::clamp(slots_[log_step], -30.0, 2.0);
        slots_[log_time] = std::clamp(slots_[log_time], slots_[log_step] - 1,
                                      slots_[log_step] + std::log(static_cast<double>(max_leaps)));
        slots_[averaged] = progress < metric_share ? 1 : slots_[averaged] + 1;
        slots_[mean_log_step] += (slots_[log_step] - slots_[mean_log_step]) / slots_[averaged];
        slots_[mean_log_time] += (slots_[log_time] - slots_[mean_log_time]) / slots_[averaged];
    }

private:
    double settled(bool warming, slot latest, slot mean) const {
        return std::exp(slots_[warming || slots_[averaged] == 0 ? latest : mean]);
    }

    double* slots_;
};

/// Learns a metric from the walkers' positions and gradients. The metric's own numbers come last.
class metric_adaptation {
    enum slot : Index {
        window_end, // the step at which the metric is next replaced
        window_points,
        scalars
    };

public:
    static Index size(Index dimension, bool dense) {
        return scalars + 4 * dimension + 2 * dimension * (dense ? dimension : 1);
    }

    metric_adaptation(double* numbers, Index dimension, bool dense)
        : slots_(numbers), dense_(dense), origin_(numbers + scalars, dimension),
          point_sum_(origin_.data() + dimension, dimension),
          gradient_sum_(origin_.data() + 2 * dimension, dimension),
          gradient_squares_(origin_.data() + 3 * dimension, dimension),
          point_squares_(origin_.data() + 4 * dimension, dimension, dense ? dimension : 1),
          metric_(point_squares_.data() + point_squares_.size(), dimension, dense) {}

    const euclidean_metric& metric() const { return metric_; }

    /// Takes the first metric from the walkers.
    void start(const matrix_view& points, const matrix_view& gradients) {
        for (Index i = 0; i < origin_.size(); ++i) {
            metric_.set_width(i, 1);
        }
        observe(points, gradients);
        replace_metric(true);
    }

    /// The metric is replaced every few steps at first, then after windows that grow.
    void adapt(const matrix_view& points, const matrix_view& gradients, Index step, Index warmup) {
        const auto now = static_cast<double>(step);
        const double last = metric_share * static_cast<double>(warmup);
        if (slots_[window_end] > last) {
            return;
        }
        observe(points, gradients);
        if (now < std::floor(slots_[window_end])) {
            return;
        }
        const bool rough = now < rough_share * static_cast<double>(warmup);
        replace_metric(rough);
        const double next = now + (rough ? 3 + now / 10 : now / 2);
        slots_[window_end] = slots_[window_end] == last ? 2 * last + 1
                             : next * 1.5 > last        ? last
                                                        : next;
    }

private:
    void observe(const matrix_view& points, const matrix_view& gradients) {
        if (slots_[window_points] == 0) {
            origin_ = points.row(0);
        }
        slots_[window_points] += static_cast<double>(points.rows());
        for (Index row = 0; row < points.rows(); ++row) {
            const auto offset = points.row(row).transpose() - origin_;
            point_sum_ += offset;
            gradient_sum_ += gradients.row(row).transpose();
            gradient_squares_ += gradients.row(row).transpose().cwiseAbs2();
            for (Index i = 0; i < origin_.size(); ++i) {
                if (dense_) {
                    point_squares_.row(i) += offset[i] * offset.transpose();
                } else {
                    point_squares_(i, 0) += offset[i] * offset[i];
                }
            }
        }
    }

    /// sqrt(sd(x) / sd(gradient)) is the width of a Gaussian even from walkers that have not
    /// reached it yet. Walls add no gradient, so the width is limited to `limit` times that of the
    /// walkers.
    double width(Index i, double limit) const {
        const double count = slots_[window_points];
        const auto deviation = [&](double squares, double sum) {
            return std::sqrt(std::max(squares - sum * sum / count, 0.0) / count);
        };
        const double spread = deviation(point_squares_(i, dense_ ? i : 0), point_sum_[i]);
        const double slope = deviation(gradient_squares_[i], gradient_sum_[i]);
        const double found = std::min(std::sqrt(spread / slope), limit * spread);
        return found > 0 && found < infinity ? found : metric_.width(i);
    }

    void replace_metric(bool rough) {
        const double count = slots_[window_points];
        bool factored = false;
        if (dense_ && !rough) {
            // Correlations shrink toward 0 when the window holds few points for the dimension.
            const double trust = count / (count + 3 * static_cast<double>(origin_.size()));
            for (Index i = 0; i < origin_.size(); ++i) {
                for (Index j = 0; j < i; ++j) {
                    point_squares_(i, j) -= point_sum_[i] * point_sum_[j] / count;
                    point_squares_(i, j) *= trust / count;
                }
                point_squares_(i, i) =
                    (point_squares_(i, i) - point_sum_[i] * point_sum_[i] / count) / count;
            }
            factored = factor_cholesky(point_squares_);
        }
        if (factored) {
            metric_.set_factor(point_squares_);
        } else if (rough || !dense_) {
            for (Index i = 0; i < origin_.size(); ++i) {
                metric_.set_width(i, width(i, rough ? 3 : 1));
            }
        }
        slots_[window_points] = 0;
        point_sum_.setZero();
        gradient_sum_.setZero();
        gradient_squares_.setZero();
        point_squares_.setZero();
    }

    double* slots_;
    bool dense_;
    Eigen::Map<vector> origin_; // of the sums below, against cancellation
    Eigen::Map<vector> point_sum_;
    Eigen::Map<vector> gradient_sum_;
    Eigen::Map<vector> gradient_squares_;
    Eigen::Map<matrix> point_squares_; // d by d, or d by 1 for a diagonal metric
    euclidean_metric metric_;
};

} // namespace jeffreys::detail
