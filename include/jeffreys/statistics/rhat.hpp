#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>

namespace jeffreys {

/// Rank-normalised split R-hat of a series of steps by walkers: the larger of the values for
/// location and for spread (Vehtari, Gelman, Simpson, Carpenter and Buerkner 2021).
double rhat(const matrix_view& series);

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/statistics/detail/rhat.ipp>
#endif
