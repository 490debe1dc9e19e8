#pragma once

#include <jeffreys/bayes/regress.hpp>
#include <jeffreys/run/regression_settings.hpp>

namespace jeffreys {

/// Does what `jeffreys regress` does: fits one table, and writes predictions for another to a
/// folder.
regression_summary regress_to_folder(const regression_job& job,
                                     const executor_view& runner = serial_executor{});

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/run/detail/regression_job.ipp>
#endif
