#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/statistics/diagnose.hpp>
#include <jeffreys/statistics/series_summary.hpp>

#include <algorithm>
#include <ostream>
#include <span>
#include <string>
#include <vector>

namespace jeffreys {

/// A row for each parameter, with its 5%, 50% and 95% quantiles, and the verdict on them all.
struct chain_summary {
    std::vector<std::string> names;
    std::vector<series_summary> parameters{};
    jeffreys::verdict verdict{};
    Index steps = 0;
    Index walkers = 0;
    Index stride = 1; ///< The rows are from one step in this many: 1, up to four million points.
};

/// The table that `jeffreys summary` prints.
std::ostream& operator<<(std::ostream& out, const chain_summary& summary);

/// The rows alone, with a header and every digit.
std::string to_csv(const chain_summary& summary);

namespace detail {

/// All but the verdict.
template <sample_source Source>
chain_summary tabulate(const Source& source, std::span<const std::string> names) {
    require(source.steps() >= 4, "the chain has ", source.steps(),
            " kept steps, and a summary needs 4; run longer");
    chain_summary out{coordinate_names(source, names)};
    out.steps = source.steps();
    out.walkers = source.walkers();
    out.stride = divide_up(out.steps, std::max<Index>(1000, (Index{1} << 22) / out.walkers));
    for_each_series(source, out.stride, [&](Index /*i*/, const matrix_view& series) {
        out.parameters.push_back(summarise_series(series));
    });
    return out;
}

} // namespace detail

template <sample_source Source>
chain_summary summarise(const Source& source, std::span<const std::string> names = {},
                        const convergence_criteria& criteria = {}) {
    chain_summary out = detail::tabulate(source, names);
    out.verdict = diagnose(source, names, criteria);
    return out;
}

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/statistics/detail/chain_summary.ipp>
#endif
