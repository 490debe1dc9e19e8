#pragma once

#include <jeffreys/core/any_density.hpp>
#include <jeffreys/core/executor_view.hpp>
#include <jeffreys/sampling/concepts.hpp>

#include <any>
#include <functional>
#include <span>

namespace jeffreys::detail {

/// Asks when each ray, a row of `points` and of `velocities`, leaves the reference's support.
struct wall_query {
    row_span<const double> points;
    row_span<const double> velocities;
    Index dimension;
    std::span<const Index> rows;
    double* times;
    row_span<double> normals;
};

/// Any batch evaluator, as an argument, so that a move is compiled once.
class evaluator_view {
public:
    static constexpr bool differentiable = true; // the sampler has checked a move's needs

    template <class Evaluator>
        requires(!std::same_as<Evaluator, evaluator_view>) && batch_evaluator<Evaluator>
    explicit evaluator_view(Evaluator& typed)
        : evaluate([&typed](walker_set& set, std::span<const Index> rows) {
              typed.evaluate(set, rows);
          }),
          runner_(typed.runner().workers(), [&typed](Index count, const executor_view::task& task) {
              typed.runner().run(count, task);
          }) {
        if constexpr (requires { &Evaluator::evaluate_guide; }) {
            evaluate_guide = [&typed](walker_set& set, std::span<const Index> rows,
                                      std::vector<any_density>& guides) {
                typed.evaluate_guide(set, rows, guides);
            };
        }
        if constexpr (requires(vector& x) { typed.next_wall(x, x, x); }) {
            find_walls = [&typed](const wall_query& rays) {
                for (const Index row : rays.rows) {
                    auto normal = vector::Map(rays.normals[row], rays.dimension);
                    rays.times[row] =
                        typed.next_wall(vector::Map(rays.points[row], rays.dimension),
                                        vector::Map(rays.velocities[row], rays.dimension), normal);
                }
            };
        }
    }

    const executor_view& runner() const { return runner_; }

    /// Infinity without walls.
    double next_wall(const vector_view& point, const vector_view& velocity,
                     vector_ref normal) const {
        double time = infinity;
        if (const Index row = 0; find_walls) {
            find_walls({{point.data(), 0},
                        {velocity.data(), 0},
                        point.size(),
                        {&row, 1},
                        &time,
                        {normal.data(), 0}});
        }
        return time;
    }

    std::function<void(walker_set&, std::span<const Index>)> evaluate;
    std::function<void(walker_set&, std::span<const Index>, std::vector<any_density>&)>
        evaluate_guide;                                // empty unless the evaluator is a sampler's
    std::function<void(const wall_query&)> find_walls; // empty without walls

private:
    executor_view runner_;
};

/// A move's scratch space, made at its first step, so that its header need not define it.
template <std::semiregular Scratch>
Scratch& scratch_in(std::any& holder) {
    return holder.has_value() ? *std::any_cast<Scratch>(&holder) : holder.emplace<Scratch>();
}

using erased_context = step_context<evaluator_view>;

/// Calls action(the same context, with its evaluator's type erased).
template <batch_evaluator Evaluator, std::invocable<erased_context&> Action>
void with_erased(step_context<Evaluator>& context, const Action& action) {
    evaluator_view view(context.evaluator);
    erased_context erased{context.state, view, context.random, context.periods, context.tuning};
    action(erased);
}

} // namespace jeffreys::detail
