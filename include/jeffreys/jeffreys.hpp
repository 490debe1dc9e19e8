#pragma once

// All that needs only Eigen and Boost's headers. Include the rest by name: io/, run/, report/, MPI
// and signals. A file that names only the headers it uses compiles several times sooner.

#include <jeffreys/core/any_density.hpp>
#include <jeffreys/core/any_region.hpp>
#include <jeffreys/core/box.hpp>
#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/constraints.hpp>
#include <jeffreys/core/dual.hpp>
#include <jeffreys/core/ellipsoid.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/executor_view.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/core/gaussian_weight.hpp>
#include <jeffreys/core/point_set.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/core/term_values.hpp>
#include <jeffreys/core/types.hpp>

#include <jeffreys/statistics/autocorrelation.hpp>
#include <jeffreys/statistics/chain_summary.hpp>
#include <jeffreys/statistics/diagnose.hpp>
#include <jeffreys/statistics/evidence.hpp>
#include <jeffreys/statistics/principal_axes.hpp>
#include <jeffreys/statistics/resolution.hpp>
#include <jeffreys/statistics/rhat.hpp>
#include <jeffreys/statistics/series_summary.hpp>
#include <jeffreys/statistics/verdict.hpp>

#include <jeffreys/kernel/activation.hpp>

#include <jeffreys/model/any_decoder.hpp>
#include <jeffreys/model/autodiff_decoder.hpp>
#include <jeffreys/model/decode.hpp>
#include <jeffreys/model/dense_layer.hpp>
#include <jeffreys/model/fit_code.hpp>
#include <jeffreys/model/function_decoders.hpp>
#include <jeffreys/model/graph.hpp>
#include <jeffreys/model/network.hpp>
#include <jeffreys/model/ode_decoder.hpp>
#include <jeffreys/model/ode_model.hpp>
#include <jeffreys/model/ode_options.hpp>
#include <jeffreys/model/output_noise.hpp>
#include <jeffreys/model/parameters.hpp>
#include <jeffreys/model/user_function.hpp>

#include <jeffreys/density/check_volume.hpp>
#include <jeffreys/density/fisher_metric.hpp>
#include <jeffreys/density/jeffreys_density.hpp>
#include <jeffreys/density/noise_floor.hpp>
#include <jeffreys/density/svd_log_volume.hpp>
#include <jeffreys/density/volume_options.hpp>
#include <jeffreys/density/with_volume.hpp>

#include <jeffreys/sampling/any_chain.hpp>
#include <jeffreys/sampling/any_target.hpp>
#include <jeffreys/sampling/autodiff_density.hpp>
#include <jeffreys/sampling/chain.hpp>
#include <jeffreys/sampling/concepts.hpp>
#include <jeffreys/sampling/failures.hpp>
#include <jeffreys/sampling/ladders.hpp>
#include <jeffreys/sampling/misuse.hpp>
#include <jeffreys/sampling/moves/any_move.hpp>
#include <jeffreys/sampling/moves/de_move.hpp>
#include <jeffreys/sampling/moves/hamiltonian_move.hpp>
#include <jeffreys/sampling/moves/mixture.hpp>
#include <jeffreys/sampling/moves/pivot_move.hpp>
#include <jeffreys/sampling/moves/snooker_move.hpp>
#include <jeffreys/sampling/moves/stretch_move.hpp>
#include <jeffreys/sampling/moves/walk_move.hpp>
#include <jeffreys/sampling/observers.hpp>
#include <jeffreys/sampling/options.hpp>
#include <jeffreys/sampling/partners.hpp>
#include <jeffreys/sampling/periods.hpp>
#include <jeffreys/sampling/posterior.hpp>
#include <jeffreys/sampling/sampler.hpp>
#include <jeffreys/sampling/start.hpp>
#include <jeffreys/sampling/state.hpp>
#include <jeffreys/sampling/stop_at_ess.hpp>
#include <jeffreys/sampling/walker_set.hpp>

#include <jeffreys/geometry/boundary_distance.hpp>
#include <jeffreys/geometry/convergence.hpp>
#include <jeffreys/geometry/coordinate_use.hpp>
#include <jeffreys/geometry/corners.hpp>
#include <jeffreys/geometry/curvature.hpp>
#include <jeffreys/geometry/depth.hpp>
#include <jeffreys/geometry/eigen_images.hpp>
#include <jeffreys/geometry/folds.hpp>
#include <jeffreys/geometry/geodesic.hpp>
#include <jeffreys/geometry/geodesic_between.hpp>
#include <jeffreys/geometry/geodesic_fan.hpp>
#include <jeffreys/geometry/geodesic_path.hpp>
#include <jeffreys/geometry/headline.hpp>
#include <jeffreys/geometry/hyperball.hpp>
#include <jeffreys/geometry/layers.hpp>
#include <jeffreys/geometry/model_count.hpp>
#include <jeffreys/geometry/reduce_model.hpp>
#include <jeffreys/geometry/reduce_options.hpp>
#include <jeffreys/geometry/reduction_table.hpp>
#include <jeffreys/geometry/shape.hpp>
#include <jeffreys/geometry/shortest_paths.hpp>
#include <jeffreys/geometry/slices.hpp>
#include <jeffreys/geometry/spectra.hpp>
#include <jeffreys/geometry/widths.hpp>

#include <jeffreys/training/autoencoder.hpp>
#include <jeffreys/training/options.hpp>
#include <jeffreys/training/reduction.hpp>
#include <jeffreys/training/training_state.hpp>

#include <jeffreys/bayes/gaussian_process.hpp>
#include <jeffreys/bayes/hyperpriors.hpp>
#include <jeffreys/bayes/kernel_points.hpp>
#include <jeffreys/bayes/limit_kernel.hpp>
#include <jeffreys/bayes/network_posterior.hpp>
#include <jeffreys/bayes/network_prior.hpp>
#include <jeffreys/bayes/posterior_samples.hpp>
#include <jeffreys/bayes/predictions.hpp>
#include <jeffreys/bayes/process_posterior.hpp>
#include <jeffreys/bayes/regress.hpp>
#include <jeffreys/bayes/regression.hpp>
#include <jeffreys/bayes/regression_options.hpp>
#include <jeffreys/bayes/unit_products.hpp>
