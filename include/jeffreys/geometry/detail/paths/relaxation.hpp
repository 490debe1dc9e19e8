#pragma once

// Minimises a path's energy by L-BFGS. The first guess at the Hessian comes from the metric, which
// takes out the number of knots, the units and the model's sloppiness.

#include <jeffreys/geometry/detail/paths/leash.hpp>
#include <jeffreys/geometry/detail/paths/path_energy.hpp>

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>
#include <vector>

namespace jeffreys::detail {

class secant_history {
public:
    /// `change` is that of the chords' gradient.
    void add(vector move, vector change) {
        secants_.push_front({std::move(move), std::move(change)});
        secants_.resize(std::min<std::size_t>(secants_.size(), 12));
    }

    /// The two loops of L-BFGS. Each secant takes on the barrier's curvature as it is now.
    vector step(const vector& slope, const block_tridiagonal& guess, const matrix& barrier) const {
        vector move = -slope;
        const Index d = barrier.cols();
        std::vector<secant> used;
        for (secant one : secants_) {
            for (Index r = 0; r < barrier.rows(); ++r) {
                one.change[r] += barrier.row(r).dot(one.move.segment(r - r % d, d));
            }
            one.curvature = one.change.dot(one.move);
            if (one.curvature > 0) {
                one.share = one.move.dot(move) / one.curvature;
                add_scaled(move.data(), -one.share, one.change.data(), move.size());
                used.push_back(std::move(one));
            }
        }
        guess.solve(move.data());
        for (; !used.empty(); used.pop_back()) {
            const secant& one = used.back();
            add_scaled(move.data(), one.share - one.change.dot(move) / one.curvature,
                       one.move.data(), move.size());
        }
        return move;
    }

private:
    struct secant {
        vector move;
        vector change;
        double curvature = 0;
        double share = 0;
    };

    std::deque<secant> secants_; // the newest first
};

struct relaxed {
    vector chords;
    double bound; ///< From the energy. If that is least, no path nearby is shorter.
    vector reach;
    bool converged;
    bool blocked; ///< The decoder failed at one of the last trials.
};

/// Moves the free knots until the length has stopped falling, to this relative precision.
inline relaxed relax(chords& map, const walls& limits, const wall* exit, knot_mesh& mesh,
                     double precision, bool leashed, Index most_trials) {
    constexpr Index window = 5;
    path_energy energy(map, limits, exit, mesh, precision);
    chord_terms now = std::move(energy.start);
    const auto usable = [&](const matrix& knots, const chord_terms& terms) {
        return energy.of_chords(terms) < infinity && energy.gradient(knots, terms).allFinite();
    };
    if (!usable(mesh.knots, now) || energy.of_chords(now) == 0) {
        return {now.squares.cwiseSqrt(), not_a_number, energy.reach, false, true};
    }
    const leash held =
        leashed ? leash(mesh.knots, energy.reach, energy.of_chords(now) * mesh.shares) : leash();
    secant_history history;
    std::vector<double> values{energy.of_chords(now) + energy.of_walls(mesh.knots)};
    double damping = 0.05;
    double stride = 1;
    double withheld = 0;
    Index last_failure = -2 * window;
    bool converged = false;
    for (Index trial = 0, calm = 0; trial < most_trials && !converged; ++trial) {
        const vector gradient = energy.gradient(mesh.knots, now);
        vector slope = gradient;
        const matrix barrier = energy.add_barrier(mesh.knots, slope);
        const vector move = history.step(
            slope, energy.hessian(mesh.knots, barrier, damping * energy.of_chords(now)), barrier);
        const double promised = -slope.dot(move) / 2;
        const double wanted = 2 * precision * energy.of_chords(now);
        calm = promised >= 0 && promised < wanted / 5 ? calm + 1 : 0;
        if (calm == 2 || !std::isfinite(promised)) {
            converged = calm == 2;
            break;
        }
        matrix knots = energy.moved(mesh.knots, stride * move);
        chord_terms next = map.derivatives(knots, energy.weights, false);
        const leash::strain strain = held.pull(knots, next.gradient);
        const double value = energy.of_chords(next) + energy.of_walls(knots) + strain.penalty;
        if (usable(knots, next)) { // a trial that is refused tells of the curvature too
            history.add(energy.flat(knots) - energy.flat(mesh.knots),
                        energy.gradient(knots, next) - gradient);
        } else {
            last_failure = trial;
        }
        if (value < values.back() && last_failure < trial) {
            damping = std::max(stride == 1 ? damping / 2 : damping, 1e-9);
            stride = std::min(2 * stride, 1.0);
            mesh.knots = std::move(knots);
            now = std::move(next);
            withheld = strain.withheld;
            values.push_back(value);
        } else {
            damping *= 3;
            stride /= 2;
            values.push_back(values.back());
        }
        // At kinks the gradient never vanishes, and only the gains can tell.
        converged = trial + 1 >= window && values.end()[-1 - window] - values.back() < wanted &&
                    stride * promised < 2 * wanted;
    }
    const bool blocked = last_failure + window >= std::ssize(values) - 1;
    return {now.squares.cwiseSqrt(),
            std::sqrt(std::max(energy.of_chords(now) - energy.bias() - withheld, 0.0)),
            energy.reach, converged && !blocked, blocked};
}

} // namespace jeffreys::detail
