#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/point_set.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/statistics/verdict.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace jeffreys {
namespace detail {

/// The steps that a diagnosis holds in memory: about 32 MB of them, and never under 1000.
template <sample_source Source>
Index steps_in_memory(const Source& source) {
    const Index per_quantity = std::min(Index{1} << 18, (Index{1} << 22) / source.dimension());
    return std::max<Index>(1000, per_quantity / source.walkers());
}

template <sample_source Source>
Index diagnosis_stride(const Source& source) {
    return std::max<Index>(1, divide_up(source.steps(), steps_in_memory(source)));
}

/// Stacks read(step, 1) for every stride-th step.
template <std::invocable<Index, Index> Read>
matrix read_thinned(Index steps, Index stride, const Read& read) {
    if (stride == 1) {
        return read(0, steps);
    }
    const matrix first = read(0, 1);
    matrix stack(divide_up(steps, stride) * first.rows(), first.cols());
    for (Index i = 0; i * stride < steps; ++i) {
        stack.middleRows(i * first.rows(), first.rows()) = read(i * stride, 1);
    }
    return stack;
}

template <sample_source Source>
point_set thinned(const Source& source, Index stride) {
    const auto read = [&](Index first, Index count) { return source.read_steps(first, count); };
    return point_set(read_thinned(source.steps(), stride, read), source.walkers());
}

/// Column `column` of values that have `walkers` rows to a step, as steps by walkers.
inline matrix series_of(const matrix_view& values, Index column, Index walkers) {
    return values.col(column).reshaped<Eigen::RowMajor>(values.rows() / walkers, walkers);
}

inline std::vector<std::string> names_or_numbers(std::span<const std::string> names, Index count,
                                                 const std::string& stem) {
    require(names.empty() || std::ssize(names) == count, names.size(), " names were given for ",
            count, " values; give one each, or none");
    std::vector<std::string> result(names.begin(), names.end());
    while (std::ssize(result) < count) {
        result.push_back(text(stem, result.size()));
    }
    return result;
}

/// Divergent paths mark a part of the density that the walkers cannot enter.
inline void judge_divergences(verdict& found, Index divergences, Index paths) {
    if (100 * divergences > paths) {
        found.converged = false;
        found.reasons.push_back(
            text("divergences: ", divergences, " of ", paths,
                 " Hamiltonian paths; raise the target acceptance, or reparameterise"));
    }
}

/// `shares` are those of each coordinate's variance that lie between a ladder's replicas.
inline void judge_replicas(verdict& found, const vector& shares,
                           std::span<const std::string> names) {
    const double* most = std::max_element(shares.data(), shares.data() + shares.size());
    if (shares.size() > 0 && *most > 0.5) {
        found.converged = false;
        found.reasons.push_back(text("modes that never mix: ", std::llround(100 * *most),
                                     "% of the variance of ", names[most - shares.data()],
                                     " comes from swaps alone; add hotter rungs, or run longer"));
    }
}

/// Adds what only the sampler's state knows.
template <sample_source Source>
verdict with_state(verdict found, const Source& source, std::span<const std::string> names) {
    if constexpr (requires { source.state.divergences; }) {
        judge_replicas(found, source.state.variance_between_replicas(), names);
        judge_divergences(found, source.state.divergences,
                          source.state.sampling_steps() * source.walkers());
    }
    return found;
}

} // namespace detail

/// Judges every coordinate and, for a chain, the log probability. Memory is bounded: a long chain
/// is judged on evenly spaced steps, which can only understate its effective sample size.
template <sample_source Source>
verdict diagnose(const Source& source, std::span<const std::string> names = {},
                 const convergence_criteria& criteria = {}) {
    detail::require(source.walkers() > 0, "there is no chain to judge: no step has been taken");
    const auto labels = detail::names_or_numbers(names, source.dimension(), "x");
    const Index stride = detail::diagnosis_stride(source);
    const point_set kept = detail::thinned(source, stride);
    convergence_judge judge(criteria);
    for (Index i = 0; i < source.dimension(); ++i) {
        judge.add_coordinate(labels[i], detail::series_of(kept.points(), i, source.walkers()));
    }
    if constexpr (chain_source<Source>) {
        const auto read = [&](Index first, Index count) {
            return source.read_log_prob(first, count);
        };
        judge.add("the log probability", detail::read_thinned(source.steps(), stride, read));
    }
    return detail::with_state(judge.result(), source, labels);
}

/// Each coordinate's autocorrelation time, in kept steps.
template <sample_source Source>
vector autocorrelation_times(const Source& source) {
    detail::require(source.steps() > 0, "an autocorrelation time needs at least one kept step");
    const auto times_in = [&](const matrix& points) {
        vector times(points.cols());
        for (Index i = 0; i < times.size(); ++i) {
            times[i] = autocorrelation_time(detail::series_of(points, i, source.walkers()));
        }
        return times;
    };
    // The latest steps resolve a short time; a long one needs the whole chain, thinned.
    const Index recent = std::min(source.steps(), detail::steps_in_memory(source));
    const vector fine = times_in(source.read_steps(source.steps() - recent, recent));
    const Index stride = detail::diagnosis_stride(source);
    if (stride == 1 || 200 * fine.maxCoeff() < static_cast<double>(recent)) {
        return vector(fine);
    }
    const vector coarse = times_in(detail::thinned(source, stride).points());
    return (coarse.array() > 2).select(static_cast<double>(stride) * coarse, fine);
}

} // namespace jeffreys
