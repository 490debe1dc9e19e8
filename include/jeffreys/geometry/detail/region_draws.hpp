#pragma once

#include <jeffreys/core/any_density.hpp>
#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/executor_view.hpp>
#include <jeffreys/core/random.hpp>

#include <algorithm>
#include <cstdint>
#include <exception>
#include <functional>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace jeffreys::detail {

/// Points, one a row, with their log volumes.
struct measured_points {
    matrix points;
    vector log_volumes;
};

/// Independent draws from a proper region, measured when they are first asked for. Draw i depends
/// on the seed alone.
class region_draws {
public:
    template <region Region>
    region_draws(const Region& area, any_density volume, std::uint64_t seed,
                 const executor_view& runner)
        : draw_([area](random_stream& random) { return vector(area.draw(random)); }),
          volume_(std::move(volume)), seed_(seed), runner_(runner),
          known_{matrix(0, area.dimension()), {}} {}

    Index least = 256;           ///< More where a volume is known to be cheap.
    Index most = Index{1} << 16; ///< Fewer where it is known to be costly.
    Index batch = 64;
    Index steps_per_draw = 2; ///< Of a walker.

    measured_points for_run(Index walker_steps) {
        const Index count = std::min(std::max(walker_steps / steps_per_draw, least), most);
        if (const Index have = known_.points.rows(); have < count) {
            matrix more(count - have, known_.points.cols());
            for (Index i = 0; i < more.rows(); ++i) {
                random_stream random(~seed_, static_cast<std::uint64_t>(have + i));
                more.row(i) = draw_(random);
            }
            const vector values = log_volumes(more);
            known_.points.conservativeResize(count, Eigen::NoChange);
            known_.log_volumes.conservativeResize(count);
            known_.points.bottomRows(more.rows()) = more;
            known_.log_volumes.tail(more.rows()) = values;
        }
        return {known_.points.topRows(count), known_.log_volumes.head(count)};
    }

    /// A point at which the decoder fails has no volume.
    vector log_volumes(const matrix& points) const {
        term_values found{vector(points.rows()), matrix(points.rows(), 0),
                          matrix(points.rows(), volume_.blob_size())};
        std::vector<Index> rows(points.rows());
        std::iota(rows.begin(), rows.end(), 0);
        std::vector<any_density> copies(runner_.workers(), volume_);
        for (any_density& copy : copies) {
            worker_of(copy).prepare(points.topRows(std::min(batch, points.rows())));
        }
        runner_.run(divide_up(points.rows(), batch), [&](Index i, Index worker) {
            density_worker& own = worker_of(copies[worker]);
            own.evaluate(
                points,
                std::span(rows).subspan(i * batch, std::min(batch, points.rows() - i * batch)),
                found);
            if (own.failure.machine_fault) {
                std::rethrow_exception(own.failure.thrown);
            }
        });
        return (found.values.array() < infinity).select(found.values, -infinity);
    }

private:
    std::function<vector(random_stream&)> draw_;
    any_density volume_;
    std::uint64_t seed_;
    executor_view runner_;
    measured_points known_;
};

} // namespace jeffreys::detail
