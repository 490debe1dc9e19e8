#pragma once

#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/sampling/detail/evaluator_view.hpp>
#include <jeffreys/sampling/moves/detail/hamiltonian/metric.hpp>

#include <vector>

namespace jeffreys::detail {

/// Writes the gradient of reference + beta * tempered.
inline void gradient_at(const walker_set& set, Index row, double beta, vector_ref out) {
    out = set.reference.gradients.row(row);
    if (beta > 0) {
        add_scaled(out.data(), beta, &set.tempered.gradients(row, 0), out.size());
    }
}

/// How the walkers of one rung travel during one step.
struct path_plan {
    euclidean_metric metric;
    double beta;
    double step_size;
    Index leaps;
};

enum class path_end { reached, left_support, diverged };

/// Positions with their whitened velocities, one a row, and the rungs' plans for them.
struct phase_points {
    const path_plan& plan(Index row) const { return plans[row / (at.size() / std::ssize(plans))]; }

    double energy(Index row) const {
        return velocities.row(row).squaredNorm() / 2 - at.log_density(row, plan(row).beta);
    }

    walker_set at;
    matrix velocities;
    std::vector<path_end> outcomes;
    std::vector<bool> reflected;
    std::vector<path_plan> plans;
};

/// The leapfrog integrator, with a mirror reflection at each wall (Neal 2011). It is reversible and
/// keeps volume whatever force the evaluator gives.
class leapfrog {
public:
    /// Call it before the first leap of these points.
    void reserve(const walker_set& set) {
        gradient_.resize(set.points.cols());
        force_.resize(set.points.cols());
        directions_.resizeLike(set.points);
        normals_.resizeLike(set.points);
        time_left_.resize(set.size());
        wall_times_.resize(set.size());
        bouncing_.reserve(set.size());
    }

    /// One leap of these rows, and so one batch of gradients. A row that cannot leap is given its
    /// outcome and taken off the list.
    void leap(phase_points& paths, std::vector<Index>& rows, evaluator_view& evaluator,
              std::span<const period> periods) {
        for (const Index row : rows) {
            kick(paths, row);
            paths.plan(row).metric.to_position(paths.velocities.row(row), directions_.row(row));
            time_left_[row] = paths.plan(row).step_size;
        }
        // On a circle a wall may be the seam, so there a path goes on, and is rejected outside.
        if (evaluator.find_walls && periods.empty()) {
            bounce(paths, rows, evaluator);
        }
        std::erase_if(rows, [&](Index row) {
            glide(paths, row, time_left_[row]);
            wrap(periods, paths.at.points.row(row));
            return ends(paths, row, !paths.at.points.row(row).allFinite(), path_end::diverged);
        });
        evaluator.evaluate(paths.at, rows);
        std::erase_if(rows, [&](Index row) {
            return ends(paths, row, paths.at.log_density(row, paths.plan(row).beta) == -infinity,
                        path_end::left_support);
        });
        for (const Index row : rows) {
            kick(paths, row);
        }
    }

private:
    static constexpr int max_bounces = 1000;

    static bool ends(phase_points& paths, Index row, bool failed, path_end outcome) {
        paths.outcomes[row] = failed ? outcome : paths.outcomes[row];
        return paths.outcomes[row] != path_end::reached;
    }

    void kick(phase_points& paths, Index row) {
        const path_plan& plan = paths.plan(row);
        gradient_at(paths.at, row, plan.beta, gradient_);
        plan.metric.to_force(gradient_, force_);
        add_scaled(&paths.velocities(row, 0), plan.step_size / 2, force_.data(), force_.size());
    }

    void glide(phase_points& paths, Index row, double time) {
        add_scaled(&paths.at.points(row, 0), time, &directions_(row, 0), directions_.cols());
        time_left_[row] -= time;
    }

    /// Takes each row past the last wall that it meets in this leap.
    void bounce(phase_points& paths, const std::vector<Index>& rows, evaluator_view& evaluator) {
        const Index size = directions_.cols();
        bouncing_ = rows;
        for (int bounces = 0; !bouncing_.empty(); ++bounces) {
            evaluator.find_walls({{paths.at.points.data(), size},
                                  {directions_.data(), size},
                                  size,
                                  bouncing_,
                                  wall_times_.data(),
                                  span_of(normals_)});
            std::erase_if(bouncing_, [&](Index row) {
                return !(wall_times_[row] < time_left_[row]) ||
                       ends(paths, row, bounces == max_bounces, path_end::diverged);
            });
            for (const Index row : bouncing_) {
                const euclidean_metric& metric = paths.plan(row).metric;
                auto velocity = paths.velocities.row(row);
                glide(paths, row, wall_times_[row]);
                paths.reflected[row] = true;
                metric.to_force(normals_.row(row), force_);
                add_scaled(velocity.data(), -2 * velocity.dot(force_) / force_.squaredNorm(),
                           force_.data(), size);
                metric.to_position(velocity, directions_.row(row));
            }
        }
    }

    vector gradient_;
    vector force_;
    matrix directions_; // the velocities, no longer whitened
    matrix normals_;
    vector time_left_;
    vector wall_times_;
    std::vector<Index> bouncing_;
};

} // namespace jeffreys::detail
