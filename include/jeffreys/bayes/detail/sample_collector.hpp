#pragma once

#include <jeffreys/bayes/regression.hpp>
#include <jeffreys/bayes/regression_options.hpp>
#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/core/executor_view.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/sampling/state.hpp>
#include <jeffreys/statistics/diagnose.hpp>
#include <jeffreys/statistics/verdict.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

namespace jeffreys::detail {

inline constexpr Index most_judged = 16;

/// Up to 16 evenly spaced rows of each.
inline matrix judged_inputs(const matrix& examples, const matrix& watched) {
    const Index own = std::min(examples.rows(), most_judged);
    const Index extra = std::min(watched.rows(), most_judged);
    matrix rows(own + extra, examples.cols());
    for (Index i = 0; i < rows.rows(); ++i) {
        rows.row(i) = i < own ? examples.row(i * examples.rows() / own)
                              : watched.row((i - own) * watched.rows() / extra);
    }
    return rows;
}

/// Turns walkers into samples, and judges what those predict. Weights are not judged: hidden units
/// swap places and signs, so walkers never agree on them.
///
/// The caller keeps the numbers, a row for each step and walker: that point's samples, packed, and
/// then a draw of each sample's function at the judged inputs.
template <std::move_constructible Sample>
class sample_collector {
public:
    sample_collector(std::shared_ptr<const typename Sample::posterior> density, matrix judged,
                     Index targets, Index walkers)
        : density_(std::move(density)), judged_(std::move(judged)), targets_(targets),
          walkers_(walkers), drawn_(judged_.rows() * targets),
          packed_(Sample::packed_size(density_->model(), judged_.cols(), targets)),
          width_(packed_ + Sample::per_point * drawn_) {}

    /// How many numbers a step adds.
    Index step_size() const { return walkers_ * width_; }

    void add(std::vector<double>& kept, const matrix& points, std::uint64_t seed,
             const executor_view& runner) const {
        const Index first = rows_of(kept).rows() * Sample::per_point;
        matrix fresh(walkers_, width_);
        runner.run(walkers_, [&](Index walker, Index /*worker*/) {
            random_stream random(~seed, static_cast<std::uint64_t>(first + walker));
            const vector point = points.row(walker);
            const std::vector<Sample> samples = Sample::at(density_, point, random);
            fresh.row(walker).head(packed_) = Sample::pack(*density_, point, samples);
            for (Index i = 0; i < Sample::per_point; ++i) {
                const auto [mean, variance] = samples[i].moments(judged_);
                matrix::Map(&fresh(walker, packed_ + i * drawn_), mean.rows(), mean.cols()) =
                    mean +
                    variance.cwiseSqrt().cwiseProduct(random.normals(mean.rows(), mean.cols()));
            }
        });
        kept.insert(kept.end(), fresh.data(), fresh.data() + fresh.size());
    }

    std::vector<Sample> samples(const std::vector<double>& kept) const {
        const auto rows = rows_of(kept);
        std::vector<Sample> all;
        all.reserve(static_cast<std::size_t>(rows.rows() * Sample::per_point));
        for_each_sample(rows.rows(), [&](Index row, Index i) {
            interruption_point();
            all.push_back(Sample::unpack(density_, rows.row(row).head(packed_), i));
        });
        return all;
    }

    regression_record judge(const std::vector<double>& kept, const sampler_state& state,
                            const regression_options& options) const {
        const auto rows = rows_of(kept);
        matrix trace(rows.rows() * Sample::per_point, drawn_);
        matrix noise(trace.rows(), targets_);
        Index filled = 0;
        for_each_sample(rows.rows(), [&](Index row, Index i) {
            trace.row(filled) = rows.row(row).segment(packed_ + i * drawn_, drawn_);
            noise.row(filled++) = density_->scales(rows.row(row)).noise;
        });
        convergence_judge jury(options.criteria);
        for (Index j = 0; j < drawn_; ++j) {
            interruption_point();
            jury.add(text("prediction ", j), series_of(trace, j, walkers_));
        }
        for (Index k = 0; k < targets_; ++k) {
            const Index column = std::ssize(options.column_names) - targets_ + k;
            jury.add(column < k ? text("the noise in target ", k)
                                : "the noise in " + options.column_names[column],
                     series_of(noise, k, walkers_));
        }
        verdict found = jury.result();
        judge_divergences(found, state.divergences, state.sampling_steps() * walkers_);
        return {std::move(found),  false,           state.sampling_steps(), state.evaluations,
                state.divergences, std::move(trace)};
    }

private:
    Eigen::Map<const matrix> rows_of(const std::vector<double>& kept) const {
        return {kept.data(), std::ssize(kept) / width_, width_};
    }

    /// Calls visit(row, draw) in the order of a chain, in which walkers take turns.
    template <std::invocable<Index, Index> Visit>
    void for_each_sample(Index rows, const Visit& visit) const {
        for (Index first = 0; first < rows; first += walkers_) {
            for (Index i = 0; i < Sample::per_point * walkers_; ++i) {
                visit(first + i % walkers_, i / walkers_);
            }
        }
    }

    std::shared_ptr<const typename Sample::posterior> density_;
    matrix judged_;
    Index targets_;
    Index walkers_;
    Index drawn_;  // numbers in one draw at the judged inputs
    Index packed_; // in the samples of one point
    Index width_;  // in a row
};

} // namespace jeffreys::detail
