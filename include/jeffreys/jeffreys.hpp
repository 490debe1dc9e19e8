#pragma once

// The main path: regions, executors, networks, the Jeffreys density and the Fisher metric, the
// sampler with its moves and ladders, diagnostics, evidence and widths. Include the rest by name:
// function decoders, other geometry, training/, bayes/, io/, MPI and signals.

#include <jeffreys/core/any_region.hpp>
#include <jeffreys/core/box.hpp>
#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/ellipsoid.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/core/gaussian_weight.hpp>
#include <jeffreys/core/point_set.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>

#include <jeffreys/statistics/autocorrelation.hpp>
#include <jeffreys/statistics/diagnose.hpp>
#include <jeffreys/statistics/evidence.hpp>
#include <jeffreys/statistics/principal_axes.hpp>
#include <jeffreys/statistics/projected_moments.hpp>
#include <jeffreys/statistics/rhat.hpp>
#include <jeffreys/statistics/verdict.hpp>

#include <jeffreys/model/activation.hpp>
#include <jeffreys/model/decode.hpp>
#include <jeffreys/model/dense_layer.hpp>
#include <jeffreys/model/network.hpp>

#include <jeffreys/density/fisher_metric.hpp>
#include <jeffreys/density/jeffreys_density.hpp>
#include <jeffreys/density/noise_floor.hpp>
#include <jeffreys/density/svd_log_volume.hpp>

#include <jeffreys/sampling/chain.hpp>
#include <jeffreys/sampling/concepts.hpp>
#include <jeffreys/sampling/de_move.hpp>
#include <jeffreys/sampling/failures.hpp>
#include <jeffreys/sampling/hamiltonian_move.hpp>
#include <jeffreys/sampling/ladders.hpp>
#include <jeffreys/sampling/misuse.hpp>
#include <jeffreys/sampling/mixture.hpp>
#include <jeffreys/sampling/observers.hpp>
#include <jeffreys/sampling/options.hpp>
#include <jeffreys/sampling/partners.hpp>
#include <jeffreys/sampling/periods.hpp>
#include <jeffreys/sampling/pivot_move.hpp>
#include <jeffreys/sampling/posterior.hpp>
#include <jeffreys/sampling/sampler.hpp>
#include <jeffreys/sampling/snooker_move.hpp>
#include <jeffreys/sampling/start.hpp>
#include <jeffreys/sampling/state.hpp>
#include <jeffreys/sampling/stop_at_ess.hpp>
#include <jeffreys/sampling/stretch_move.hpp>
#include <jeffreys/sampling/walk_move.hpp>
#include <jeffreys/sampling/walker_set.hpp>

#include <jeffreys/geometry/widths.hpp>
