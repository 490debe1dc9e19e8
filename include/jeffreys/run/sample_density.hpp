#pragma once

#include <jeffreys/run/sample_options.hpp>
#include <jeffreys/run/sample_summary.hpp>
#include <jeffreys/sampling/any_target.hpp>

namespace jeffreys {

/// What `sample_manifold` is to a decoder, for any log density or posterior: chooses a move and the
/// lengths, samples, and judges the chain. `options.start` has a row for each walker, or one point
/// about which they are scattered. A region serves as the prior of a density that has none, and
/// `volume` gives the evidence. The options that speak of decoders are refused.
manifold_run sample_density(const any_target& target, const sample_options& options);

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/run/detail/sample_density.ipp>
#endif
