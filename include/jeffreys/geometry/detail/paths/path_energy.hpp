#pragma once

#include <jeffreys/geometry/detail/paths/block_tridiagonal.hpp>
#include <jeffreys/geometry/detail/paths/chords.hpp>
#include <jeffreys/geometry/detail/paths/traced_path.hpp>
#include <jeffreys/geometry/detail/paths/walls.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace jeffreys::detail {

/// The energy sum |y[i + 1] - y[i]|^2 / share[i] of a path, with the walls' barrier. Its variables
/// are the free knots, as one flat vector. With an `exit`, the last is free to slide along that
/// wall.
class path_energy {
public:
    /// Takes the metrics at the mesh's knots, and lifts these off the walls.
    path_energy(chords& map, const walls& limits, const wall* exit, knot_mesh& mesh,
                double precision)
        : weights(mesh.shares.cwiseInverse()), start(map.derivatives(mesh.knots, weights, true)),
          reach(limits.widths), walls_(limits), exit_(exit), shares_(mesh.shares),
          d_(mesh.knots.cols()), free_(shares_.size() - (exit != nullptr ? 0 : 1)),
          rounding_(map.metric_rounding()), metrics_(finite(start.metrics)),
          couplings_(finite(start.couplings)), turning_(turning()) {
        const double energy = of_chords(start);
        for (Index c = 0; c < d_; ++c) {
            for (Index i = 1; i <= free_; ++i) {
                reach[c] = std::min(reach[c], std::sqrt(energy / metrics_(i * d_ + c, c)));
            }
            reach[c] = reach[c] < infinity ? reach[c] : 1; // it moves nothing
        }
        bool lifted = false;
        for (Index i = 1; i <= free_; ++i) {
            vector knot = mesh.knots.row(i);
            lifted |= walls_.lift(knot, exit_at(i), reach, std::clamp(10 * precision, 1e-6, 0.01));
            mesh.knots.row(i) = knot;
        }
        if (lifted) {
            start = map.derivatives(mesh.knots, weights, false);
        }
        pressure_ = walls_.all.empty() ? 0 : precision * energy / walls_.most_met;
    }

    vector weights;
    chord_terms start;
    vector reach; ///< The move along each axis that is as long as the path, or the region's width.

    double of_chords(const chord_terms& terms) const { return terms.squares.dot(weights); }

    double of_walls(const matrix& knots) const {
        double sum = 0;
        for (Index i = 1; i <= free_ && !walls_.all.empty(); ++i) {
            sum += share_at(i) * walls_.barrier(knots.row(i), exit_at(i));
        }
        return pressure_ * sum;
    }

    /// The most by which the barrier raises the chords' least energy.
    double bias() const { return pressure_ * walls_.most_met; }

    vector flat(const matrix& rows) const { return vector::Map(&rows(1, 0), free_ * d_); }

    /// Of the chords' energy. On the exit, it is that of the energy after a return to the wall.
    vector gradient(const matrix& knots, const chord_terms& terms) const {
        vector slope = flat(terms.gradient);
        if (exit_ != nullptr) {
            const vector normal = exit_->inward(knots.row(free_));
            const vector ray = exit_->ray(knots.row(free_));
            add_scaled(&slope[slope.size() - d_], -ray.dot(slope.tail(d_)) / ray.dot(normal),
                       normal.data(), d_);
        }
        return slope;
    }

    /// Adds the barrier's gradient, and returns its Hessian's blocks, one below the other.
    matrix add_barrier(const matrix& knots, vector& slope) const {
        matrix blocks = matrix::Zero(walls_.all.empty() ? 0 : free_ * d_, d_);
        for (Index first = 0; first < blocks.rows(); first += d_) {
            const Index i = first / d_ + 1;
            walls_.add_derivatives(knots.row(i), exit_at(i), pressure_ * share_at(i), &slope[first],
                                   span_of(blocks).from(first));
        }
        return blocks;
    }

    matrix moved(matrix knots, const vector& move) const {
        for (Index i = 1; i <= free_; ++i) {
            knots.row(i) = walls_.step(knots.row(i), move.segment(i * d_ - d_, d_), exit_at(i));
        }
        return knots;
    }

    /// A factored guess at the Hessian, with springs of this stiffness along each axis.
    block_tridiagonal hessian(const matrix& knots, const matrix& barrier, double stiffness) const {
        block_tridiagonal guess;
        double rounding = rounding_;
        do {
            guess.bands = bands(stiffness, rounding);
            if (barrier.size() > 0) {
                guess.bands.leftCols(d_) += barrier;
            }
            if (exit_ != nullptr) {
                stiffen_across(exit_->inward(knots.row(free_)),
                               span_of(guess.bands).from(free_ * d_ - d_));
            }
        } while (!guess.factor() && (rounding *= 30) < 1e3);
        return guess;
    }

private:
    // An infinite slope at a fixed end does no harm.
    static matrix finite(const matrix& blocks) {
        return blocks.unaryExpr([](double x) { return std::isfinite(x) ? x : 0; });
    }

    const wall* exit_at(Index knot) const { return knot == shares_.size() ? exit_ : nullptr; }

    double share_at(Index knot) const {
        return (shares_[knot - 1] + (knot < shares_.size() ? shares_[knot] : 0)) / 2;
    }

    // Gauss-Newton takes the turning of the tangents for stiffness. Where they turn far between
    // knots, the mean metric of each piece's two ends is the better guess. This is its share.
    double turning() const {
        double alike = 0;
        for (Index c = 0; c < d_; ++c) {
            double paired = 0;
            double own = 0;
            for (Index r = c; r < couplings_.rows(); r += d_) {
                paired += couplings_(r, c);
                own += (metrics_(r, c) + metrics_(r + d_, c)) / 2;
            }
            alike += (own > 0 ? paired / own : 1) / static_cast<double>(d_);
        }
        return std::clamp(4 * (0.85 - alike), 0.0, 1.0);
    }

    matrix bands(double stiffness, double rounding) const {
        matrix rows = matrix::Zero(free_ * d_, 2 * d_);
        for (Index r = d_; r < (free_ + 1) * d_; ++r) {
            const Index c = r % d_;
            const bool inner = r < couplings_.rows();
            const double before = weights[r / d_ - 1];
            const double after = inner ? weights[r / d_] : 0;
            double* const row = &rows(r - d_, 0);
            add_scaled(row, (2 - turning_) * (before + after), &metrics_(r, 0), d_);
            if (inner) {
                add_scaled(row + d_, -2 * (1 - turning_) * after, &couplings_(r, 0), d_);
            }
            if (turning_ > 0) {
                add_scaled(row, turning_ * before, &metrics_(r - d_, 0), d_);
            }
            if (turning_ > 0 && inner) {
                add_scaled(row, turning_ * after, &metrics_(r + d_, 0), d_);
                add_scaled(row + d_, -turning_ * after, &metrics_(r, 0), d_);
                add_scaled(row + d_, -turning_ * after, &metrics_(r + d_, 0), d_);
            }
            const double spring = stiffness / (reach[c] * reach[c]);
            row[c] += rounding * row[c] + spring * (before + after);
            row[d_ + c] -= spring * after;
        }
        return rows;
    }

    void stiffen_across(const vector& normal, row_span<double> block) const {
        double compliance = 0;
        for (Index c = 0; c < d_; ++c) {
            compliance += normal[c] * normal[c] / block[c][c];
        }
        for (Index c = 0; c < d_; ++c) {
            add_scaled(block[c], 1e6 * normal[c] / compliance, normal.data(), d_);
        }
    }

    const walls& walls_;
    const wall* exit_;
    const vector& shares_;
    Index d_;
    Index free_;
    double rounding_;
    matrix metrics_;
    matrix couplings_;
    double turning_;
    double pressure_ = 0; // the barrier's weight
};

} // namespace jeffreys::detail
