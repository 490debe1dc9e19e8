#pragma once

#include <jeffreys/run/detail/run_job.hpp>

namespace jeffreys::detail {

/// Samples, measures and judges, and writes the job's folder if it has one.
manifold_run carry_out(const run_job& job);

} // namespace jeffreys::detail

#ifndef JEFFREYS_COMPILED
#include <jeffreys/run/detail/carry_out.ipp>
#endif
