#pragma once

// What jobs on manifolds and on any other density choose alike.

#include <jeffreys/run/sample_options.hpp>
#include <jeffreys/sampling/ladders.hpp>
#include <jeffreys/sampling/moves/any_move.hpp>
#include <jeffreys/sampling/moves/de_move.hpp>
#include <jeffreys/sampling/moves/snooker_move.hpp>
#include <jeffreys/sampling/moves/stretch_move.hpp>
#include <jeffreys/sampling/moves/walk_move.hpp>

#include <algorithm>

namespace jeffreys::detail {

inline constexpr Index hamiltonian_walkers = 24;

inline Index ensemble_walkers(Index dimension) { return std::max<Index>(32, 4 * dimension); }

inline run_plan ensemble_plan(Index dimension) { return {500 * dimension, 2000 * dimension}; }

inline any_move ensemble_move_named(const std::string& name, Index dimension) {
    if (name == "walk") {
        return walk_move{.scale = std::min(1.0, 2.38 / std::sqrt(static_cast<double>(dimension)))};
    }
    return name == "stretch" ? any_move(stretch_move{})
           : name == "de"    ? any_move(de_move{})
                             : any_move(snooker_move{});
}

inline ladder chosen_ladder(const sample_options& options, Index dimension) {
    const auto& [hottest, volume, temperatures] =
        std::tie(options.hottest, options.volume, options.temperatures);
    const double ratio = 1 / geometric_ladder(2, dimension).betas()[1];
    const double top = hottest.value_or(volume ? 20 : 1);
    require(!hottest || (top > 1 && top <= 1e100), "--hottest is ", top,
            "; give a temperature above 1");
    const Index enough = 1 + static_cast<Index>(std::ceil(std::log(top) / std::log(ratio)));
    const Index finite_rungs = temperatures ? *temperatures - (volume ? 1 : 0) : enough;
    const Index least = (hottest ? 2 : 1) + (volume ? 1 : 0);
    require(temperatures.value_or(least) >= least,
            "--temperatures is too small: --hottest and --volume each need a rung beside the "
            "first");
    const ladder finite = hottest ? ladder_to_temperature(finite_rungs, top)
                                  : geometric_ladder(finite_rungs, dimension);
    return volume ? finite.down_to_prior() : finite;
}

inline folder_options folder_options_of(const sample_options& options) {
    return {.resume = options.resume,
            .overwrite = options.overwrite,
            .parameter_names = options.parameter_names,
            .checkpoint_interval = std::chrono::duration<double>(options.checkpoint_every),
            .notices = options.monitor.notices,
            .criteria = options.criteria};
}

} // namespace jeffreys::detail
