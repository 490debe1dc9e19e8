#pragma once

#include <jeffreys/core/executors.hpp>
#include <jeffreys/io/model_file.hpp>
#include <jeffreys/run/detail/known_model.hpp>
#include <jeffreys/run/loaded_decoder.hpp>
#include <jeffreys/run/sample_options.hpp>
#include <jeffreys/run/sample_summary.hpp>

namespace jeffreys {

namespace detail {

manifold_run sample_model(known_model model, sample_options options, const executor_view& runner);

} // namespace detail

/// Does what `jeffreys sample` does: chooses a region, a move and starting points, samples the
/// Jeffreys density, measures the manifold and judges the chain.
inline manifold_run sample_manifold(const any_decoder& map, const sample_options& options = {}) {
    const bool thread_safe = detail::is_made_of_weights(map);
    return detail::sample_model({map}, options,
                                openmp_executor(options.threads.value_or(thread_safe ? 0 : 1)));
}

/// The same, with the model's codes, box, encoder and label.
inline manifold_run sample_manifold(const model& given, const sample_options& options = {}) {
    return detail::sample_model(detail::known_from(given), options,
                                openmp_executor(options.threads.value_or(0)));
}

/// The same for a file of either kind. The folder gets a copy of it.
inline manifold_run sample_manifold(const loaded_decoder& map, const sample_options& options = {}) {
    return detail::sample_model(known_of(map), options,
                                openmp_executor(options.threads.value_or(map.usual_threads())));
}

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/run/detail/sample_manifold.ipp>
#endif
