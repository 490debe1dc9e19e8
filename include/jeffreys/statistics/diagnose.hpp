#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/point_set.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/statistics/detail/funnel.hpp>
#include <jeffreys/statistics/detail/thinning.hpp>
#include <jeffreys/statistics/evidence.hpp>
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
        add_reason(found,
                   text("divergences: ", divergences, " of ", paths,
                        " Hamiltonian paths; raise the target acceptance, or reparameterise"));
    }
}

/// `shares` are those of each coordinate's variance that lie between a ladder's replicas.
inline void judge_replicas(verdict& found, const vector& shares,
                           std::span<const std::string> names) {
    const double* most = std::max_element(shares.data(), shares.data() + shares.size());
    if (shares.size() > 0 && *most > 0.5) {
        add_reason(found, text("modes that never mix: ", std::llround(100 * *most),
                               "% of the variance of ", names[most - shares.data()],
                               " comes from swaps alone; add hotter rungs, or run longer"));
    }
}

/// Adds what only the sampler's state and the hotter rungs know.
/// Without names of the caller's, those that the chain's constraints give, or else numbers.
template <sample_source Source>
std::vector<std::string> coordinate_names(const Source& source,
                                          std::span<const std::string> names) {
    if constexpr (requires { source.state.constraints.names(); }) {
        if (names.empty() && !source.state.constraints.empty()) {
            return source.state.constraints.names();
        }
    }
    return names_or_numbers(names, source.dimension(), "x");
}

template <sample_source Source>
verdict with_state(verdict found, const Source& source, std::span<const std::string> names) {
    if constexpr (chain_source<Source>) {
        add_reason(found, frozen_level(source));
        if (const vector& betas = source.betas(); betas.size() > 1 && betas.minCoeff() == 0) {
            found.notes.push_back(text("for the evidence, ", evidence_assumption));
        }
    }
    if constexpr (requires { source.state.divergences; }) {
        judge_replicas(found, source.state.variance_between_replicas(), names);
        judge_divergences(found, source.state.divergences,
                          source.state.sampling_steps() * source.walkers());
    }
    if constexpr (requires { source.state.gathered; }) {
        if (!found.converged && source.state.tuning.size() > 0 && source.state.plan.warmup < 100) {
            found.notes.push_back(text("the move had ", source.state.plan.warmup,
                                       " steps of warm-up to tune itself; give it 150 or more"));
        }
        if (source.state.gathered > 0) {
            found.notes.push_back(text("warm-up brought in stranded walkers ",
                                       source.state.gathered,
                                       " time(s), from places that hold next to no mass"));
        }
    }
    return found;
}

template <chain_source Source>
matrix thinned_log_prob(const Source& source) {
    return read_thinned(source.steps(), diagnosis_stride(source), [&](Index first, Index count) {
        return matrix(source.read_log_prob(first, count));
    });
}

/// Whether the log probability alone, which is often the slowest quantity, shows that `diagnose`
/// would find fewer effective samples than this.
template <sample_source Source>
bool falls_short([[maybe_unused]] const Source& source, [[maybe_unused]] double target) {
    if constexpr (chain_source<Source>) {
        return most_effective_samples(thinned_log_prob(source)) < target;
    }
    return false;
}

template <sample_source Source>
void add_coordinates(convergence_judge& judge, const Source& source,
                     std::span<const std::string> names) {
    std::vector<part_tallies> parts(source.dimension());
    if (source.steps() > 0) {
        parts = tally_parts(source.steps(), source.walkers(), [&](Index first, Index count) {
            return matrix(source.read_steps(first, count));
        });
    }
    for_each_series(source, diagnosis_stride(source), [&](Index i, const matrix_view& series) {
        quantity_context context{std::move(parts[i])};
        if constexpr (requires { source.state.divergent_starts; }) {
            if (source.state.divergent_starts.rows() > 0) {
                context.divergent = source.state.divergent_starts.col(i);
            }
        }
        judge.add_coordinate(names[i], series, std::move(context));
    });
}

} // namespace detail

/// Judges every coordinate and, for a chain, the log probability. Memory is bounded: a long chain
/// is ranked on evenly spaced steps, which can only understate its effective sample size. Far
/// samples are sought in every step.
template <sample_source Source>
verdict diagnose(const Source& source, std::span<const std::string> names = {},
                 const convergence_criteria& criteria = {}) {
    detail::require(source.walkers() > 0, "there is no chain to judge: no step has been taken");
    const auto labels = detail::coordinate_names(source, names);
    convergence_judge judge(criteria);
    detail::add_coordinates(judge, source, labels);
    matrix log_prob;
    if constexpr (chain_source<Source>) {
        log_prob = detail::thinned_log_prob(source);
        judge.add("the log probability", log_prob);
    }
    verdict found = judge.result();
    Index divergences = 0;
    if constexpr (requires { source.state.divergences; }) {
        divergences = source.state.divergences;
    }
    detail::add_reason(found, detail::unsampled_neck(log_prob, source.dimension(), divergences));
    return detail::with_state(std::move(found), source, labels);
}

/// Each coordinate's autocorrelation time, in kept steps. Up to 2^24 numbers, it is that of the
/// whole chain.
template <sample_source Source>
vector autocorrelation_times(const Source& source) {
    detail::require(source.steps() > 0, "an autocorrelation time needs at least one kept step");
    if (source.steps() * source.walkers() * source.dimension() <= Index{1} << 24) {
        vector times(source.dimension());
        detail::for_each_series(source, 1, [&](Index i, const matrix_view& series) {
            times[i] = autocorrelation_time(series);
        });
        return times;
    }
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
