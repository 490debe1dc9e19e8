#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/detail/interruption.hpp>

#include <functional>

namespace jeffreys {

/// Any executor, as an argument. Like a string_view it only borrows: the executor must outlive it.
class executor_view {
public:
    using task = std::function<void(Index, Index)>;

    executor_view(Index workers, std::function<void(Index, const task&)> run_tasks)
        : workers_(workers), run_(std::move(run_tasks)) {}

    template <executor Executor>
    executor_view(const Executor& runner)
        : workers_(runner.workers()),
          run_([&runner](Index count, const task& work) { runner.run(count, work); }) {}

    Index workers() const { return workers_; }

    template <std::invocable<Index, Index> Task>
    void run(Index count, const Task& work) const {
        run_(count, [&work, allowed = detail::interruptible](Index i, Index worker) {
            const detail::interruption_scope as_the_caller(allowed);
            detail::interruption_point();
            work(i, worker);
        });
    }

private:
    Index workers_;
    std::function<void(Index, const task&)> run_;
};

static_assert(executor<executor_view>);

namespace detail {

using progress_function = std::function<void(Index /*done*/, Index /*total*/)>;

} // namespace detail
} // namespace jeffreys
