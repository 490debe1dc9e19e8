#pragma once

#include <jeffreys/core/executors.hpp>
#include <jeffreys/sampling/any_target.hpp>
#include <jeffreys/sampling/moves/any_move.hpp>
#include <jeffreys/sampling/sampler.hpp>

namespace jeffreys::detail {

/// The one sampler that the jobs on any density compile.
using erased_sampler = basic_sampler<any_target, any_move, adaptive_ladder, openmp_executor>;

} // namespace jeffreys::detail
