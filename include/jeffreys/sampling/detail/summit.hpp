#pragma once

#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/sampling/detail/density_probe.hpp>

#include <array>
#include <cmath>

namespace jeffreys::detail {

/// A point, and the density's width along each axis through it, from second differences.
class summit {
public:
    /// `guess` is at the widths.
    summit(density_probe& probe, double beta, vector start, double start_value, vector guess)
        : point(std::move(start)), value(start_value), widths(std::move(guess)), probe_(&probe),
          beta_(beta), slopes_(point.size()) {
        measure();
    }

    /// Takes a few steps uphill, each to the best of several points toward the axes' own peaks.
    void climb() {
        for (int sweep = 0; sweep < 8; ++sweep) {
            const vector from = point;
            const double before = value;
            const vector step = widths.array().square() * slopes_.array();
            probe_->visit(
                step.allFinite() ? 10 : 0,
                [&](Index k, vector_ref trial) {
                    trial = from + std::ldexp(16.0, -static_cast<int>(k)) * step;
                },
                [&](Index /*k*/, Index row) {
                    if (probe_->set.log_density(row, beta_) > value) {
                        value = probe_->set.log_density(row, beta_);
                        point = probe_->set.points.row(row);
                    }
                });
            measure();
            if (value < before + 1) {
                return;
            }
        }
    }

    /// Of a Gaussian with these widths. Correlations would add to it.
    double least_log_mass() const { return value + widths.array().log().sum(); }

    /// The same for a mode that has this density at `other`, and that reaches all the way here.
    double most_log_mass(vector other, double other_value) const {
        other -= point;
        take_nearest_image(probe_->periods, other);
        const auto size = static_cast<double>(other.size());
        const double reach = other.cwiseQuotient(widths).stableNorm() / std::sqrt(size);
        return other_value + widths.array().log().sum() + size * std::log(std::max(reach, 1.0));
    }

    /// Laplace's estimate at this density, by the sizes of the curvatures. Infinite beside a wall.
    double curved_log_mass() const {
        const Index size = point.size();
        matrix falls(size, size); // along each axis, and each sum of two: both ways together
        falls.setZero();
        std::vector<std::array<Index, 2>> pairs;
        for (Index i = 0; i < size; ++i) {
            for (Index j = 0; j <= i; ++j) {
                pairs.push_back({i, j});
            }
        }
        constexpr double share = 0.25;
        probe_->visit(
            2 * std::ssize(pairs),
            [&](Index k, vector_ref trial) {
                trial = point;
                for (const Index i : pairs[k / 2]) {
                    trial[i] += (k % 2 == 0 ? -share : share) * widths[i];
                }
            },
            [&](Index k, Index row) {
                falls(pairs[k / 2][0], pairs[k / 2][1]) +=
                    (value - probe_->set.log_density(row, beta_)) / (share * share);
            });
        const vector bends = falls.diagonal() / 4;
        for (const auto [i, j] : pairs) {
            falls(j, i) = falls(i, j) = (falls(i, j) - bends[i] - bends[j]) / 2;
        }
        if (!falls.allFinite()) {
            return infinity;
        }
        return least_log_mass() - factor_rows(falls).diagonal().array().log().sum() / 2;
    }

    vector point;
    double value;
    vector widths;

private:
    /// Seeks for each axis the step over which the density bends by about 1.
    void measure() {
        const double wanted = std::max(1.0, 1e-6 * std::abs(value));
        vector steps = std::sqrt(wanted) * widths;
        std::vector<Index> axes(point.size());
        std::iota(axes.begin(), axes.end(), 0);
        matrix falls(point.size(), 2);
        for (int round = 0; round < 12 && !axes.empty(); ++round) {
            probe_->visit(
                2 * std::ssize(axes),
                [&](Index k, vector_ref trial) {
                    trial = point;
                    trial[axes[k / 2]] += (k % 2 == 0 ? -1 : 1) * steps[axes[k / 2]];
                },
                [&](Index k, Index row) {
                    falls(axes[k / 2], k % 2) = value - probe_->set.log_density(row, beta_);
                });
            std::erase_if(axes, [&](Index i) {
                const bool walled = falls.row(i).maxCoeff() == infinity;
                const double bend =
                    walled ? 2 * std::abs(falls.row(i).minCoeff()) : falls.row(i).sum();
                const double factor = std::sqrt(wanted / std::max(bend, 0.0));
                slopes_[i] = walled ? 0 : (falls(i, 0) - falls(i, 1)) / (2 * steps[i]);
                steps[i] *= std::clamp(factor, 0.05, 8.0);
                widths[i] = steps[i] / std::sqrt(wanted);
                return factor > 0.5 && factor < 2;
            });
        }
    }

    density_probe* probe_;
    double beta_;
    vector slopes_;
};

} // namespace jeffreys::detail
