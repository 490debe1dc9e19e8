#pragma once

// The part of an ellipsoid x = centre + L u, |u| <= 1, that lies in a box.

#include <jeffreys/core/box.hpp>
#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/core/detail/linear_algebra.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace jeffreys::detail {

/// Its share can be too small to find by rejection. So uniform points meet the box's sides one by
/// one, and whenever half are lost the rest are copied and moved apart (multilevel splitting).
class ellipsoid_cut {
public:
    ellipsoid_cut(const vector& centre, const matrix& factor, const box& sides)
        : bounds(sides), axes_(factor.transpose()), lower_(sides.lower() - centre),
          upper_(sides.upper() - centre) {
        const Index d = centre.size();
        const Index count = std::clamp<Index>((Index{1} << 22) / (d * d), 256, 32'768);
        random_stream random(0);
        matrix points = random.normals(count, d); // of u
        std::vector<Index> all;
        for (Index i = 0; i < count; ++i) {
            points.row(i) *=
                std::pow(random.uniform(), 1 / static_cast<double>(d)) / points.row(i).norm();
            all.push_back(i);
        }
        std::vector<Index> alive = all;
        double variance = 0;
        for (Index k = 0; k < d; ++k) {
            std::erase_if(alive, [&](Index i) {
                const double x = factor.row(k).dot(points.row(i));
                return x < lower_[k] || x > upper_[k];
            });
            const Index left = std::ssize(alive);
            require(left > 0, "the box keeps next to nothing of the ellipsoid in coordinate ", k,
                    "; give the box alone as the region");
            if (2 * left > count && k + 1 < d) {
                continue;
            }
            const double share = static_cast<double>(left) / static_cast<double>(count);
            variance += (1 - share) / static_cast<double>(left);
            log_share.value += std::log(share);
            matrix moved(k + 1 < d ? count : std::min<Index>(left, 1024), d);
            for (Index i = 0; i < moved.rows(); ++i) {
                interruption_point();
                const Index parent = alive.begin()[i * left / moved.rows()];
                moved.row(i) = stirred(points.row(parent), k + 1, 4, random);
            }
            points = std::move(moved);
            alive = all;
        }
        log_share.error = std::sqrt(variance);
        seeds_ = std::move(points);
    }

    /// A uniform u.
    vector draw(random_stream& random) const {
        return stirred(seeds_.row(random.below(seeds_.rows())), seeds_.cols(), 12, random);
    }

    box bounds;
    estimate log_share; ///< Of the ellipsoid's volume.

private:
    /// Gibbs sweeps over u, within the ball and the box's first `sides` coordinates.
    vector stirred(vector u, Index sides, int sweeps, random_stream& random) const {
        const Index d = u.size();
        vector x = vector::Zero(d);
        for (Index j = 0; j < d; ++j) {
            add_scaled(&x[j], u[j], &axes_(j, j), d - j);
        }
        for (Index step = 0; step < sweeps * d; ++step) {
            const Index j = step % d;
            const double reach = std::sqrt(std::max(1 - u.squaredNorm(), 0.0) + u[j] * u[j]);
            double back = -reach - u[j];
            double ahead = reach - u[j];
            for (Index k = j; k < sides; ++k) {
                if (const double rate = axes_(j, k); rate != 0) {
                    back = std::max(back, ((rate > 0 ? lower_[k] : upper_[k]) - x[k]) / rate);
                    ahead = std::min(ahead, ((rate > 0 ? upper_[k] : lower_[k]) - x[k]) / rate);
                }
            }
            const double move = back < ahead ? back + random.uniform() * (ahead - back) : 0;
            u[j] += move;
            add_scaled(&x[j], move, &axes_(j, j), d - j);
        }
        return u;
    }

    matrix axes_; // L'
    vector lower_;
    vector upper_;
    matrix seeds_;
};

} // namespace jeffreys::detail
