#pragma once

#include <jeffreys/bayes/regression.hpp>
#include <jeffreys/core/concepts.hpp>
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

/// Up to 16 evenly spaced rows of each.
inline matrix judged_inputs(const matrix& examples, const matrix& watched) {
    const Index own = std::min<Index>(examples.rows(), 16);
    const Index extra = std::min<Index>(watched.rows(), 16);
    matrix rows(own + extra, examples.cols());
    for (Index i = 0; i < rows.rows(); ++i) {
        rows.row(i) = i < own ? examples.row(i * examples.rows() / own)
                              : watched.row((i - own) * watched.rows() / extra);
    }
    return rows;
}

/// An observer that turns walkers into samples, and judges what those predict. Weights are not
/// judged: hidden units swap places and signs, so walkers never agree on them.
template <std::move_constructible Sample>
class sample_collector {
public:
    sample_collector(std::shared_ptr<const typename Sample::posterior> density, matrix judged,
                     std::uint64_t seed, const executor_view& runner)
        : density_(std::move(density)), judged_(std::move(judged)), seed_(seed), runner_(runner) {}

    void operator()(const sampler_state& state) {
        if (!state.kept()) {
            return;
        }
        const Index walkers = state.walkers.size();
        std::vector<std::vector<Sample>> fresh(static_cast<std::size_t>(walkers));
        const auto first = std::ssize(samples);
        values_.resize(samples.size() + fresh.size() * Sample::per_point);
        runner_.run(walkers, [&](Index walker, Index /*worker*/) {
            random_stream random(~seed_, static_cast<std::uint64_t>(first + walker));
            fresh[walker] = Sample::at(density_, state.walkers.points.row(walker), random);
            for (Index i = 0; i < Sample::per_point; ++i) {
                const auto [mean, variance] = fresh[walker][i].moments(judged_);
                values_[first + i * walkers + walker] =
                    mean +
                    variance.cwiseSqrt().cwiseProduct(random.normals(mean.rows(), mean.cols()));
            }
        });
        for (Index i = 0; i < Sample::per_point * walkers; ++i) {
            samples.push_back(std::move(fresh[i % walkers][i / walkers]));
        }
    }

    regression_record judge(const sampler_state& state,
                            const convergence_criteria& criteria) const {
        const Index targets = values_[0].cols();
        const Index walkers = state.walkers.size();
        matrix trace(std::ssize(values_), values_[0].size());
        matrix noise(trace.rows(), targets);
        for (Index row = 0; row < trace.rows(); ++row) {
            trace.row(row) = vector::Map(values_[row].data(), trace.cols());
            noise.row(row) = samples[row].scales.noise;
        }
        convergence_judge jury(criteria);
        for (Index j = 0; j < trace.cols(); ++j) {
            jury.add("a prediction", series_of(trace, j, walkers));
        }
        for (Index k = 0; k < targets; ++k) {
            jury.add("the noise", series_of(noise, k, walkers));
        }
        verdict found = jury.result();
        judge_divergences(found, state.divergences, state.sampling_steps() * walkers);
        return {std::move(found),  false,           state.sampling_steps(), state.evaluations,
                state.divergences, std::move(trace)};
    }

    std::vector<Sample> samples;

private:
    std::shared_ptr<const typename Sample::posterior> density_;
    matrix judged_;
    std::uint64_t seed_;
    const executor_view& runner_;
    std::vector<matrix> values_; // a draw of the function at the judged inputs, per sample
};

} // namespace jeffreys::detail
