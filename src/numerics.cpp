// Linear algebra, statistics, networks, the sampler and shortest paths.

#include <jeffreys/core/detail/box.ipp>
#include <jeffreys/core/detail/constraints.ipp>
#include <jeffreys/core/detail/density_worker.ipp>
#include <jeffreys/core/detail/ellipsoid.ipp>
#include <jeffreys/core/detail/linear_algebra.ipp>
#include <jeffreys/density/detail/slope_guide.ipp>
#include <jeffreys/density/detail/svd_log_volume.ipp>
#include <jeffreys/geometry/detail/boundary_distance.ipp>
#include <jeffreys/geometry/detail/curvature.ipp>
#include <jeffreys/geometry/detail/folds.ipp>
#include <jeffreys/geometry/detail/found_path.ipp>
#include <jeffreys/geometry/detail/headline.ipp>
#include <jeffreys/geometry/detail/reduce_model.ipp>
#include <jeffreys/geometry/detail/reduction_table.ipp>
#include <jeffreys/geometry/detail/shortest_paths.ipp>
#include <jeffreys/kernel/detail/activation.ipp>
#include <jeffreys/kernel/detail/jacobian_volume.ipp>
#include <jeffreys/model/detail/network.ipp>
#include <jeffreys/model/detail/ode/ode_decoder.ipp>
#include <jeffreys/model/detail/ode/odeint_solver.ipp>
#include <jeffreys/model/detail/output_store.ipp>
#include <jeffreys/model/detail/parameter_map.ipp>
#include <jeffreys/sampling/detail/chain.ipp>
#include <jeffreys/sampling/detail/ensemble_driver.ipp>
#include <jeffreys/sampling/detail/ladders.ipp>
#include <jeffreys/sampling/detail/sampler_engine.ipp>
#include <jeffreys/sampling/detail/state.ipp>
#include <jeffreys/sampling/detail/swaps.ipp>
#include <jeffreys/sampling/detail/target_evaluator.ipp>
#include <jeffreys/sampling/detail/walker_set.ipp>
#include <jeffreys/sampling/moves/detail/guided_move.ipp>
#include <jeffreys/sampling/moves/detail/hamiltonian_move.ipp>
#include <jeffreys/sampling/moves/detail/pivot_move.ipp>
#include <jeffreys/statistics/detail/autocorrelation.ipp>
#include <jeffreys/statistics/detail/chain_summary.ipp>
#include <jeffreys/statistics/detail/evidence.ipp>
#include <jeffreys/statistics/detail/principal_axes.ipp>
#include <jeffreys/statistics/detail/resolution.ipp>
#include <jeffreys/statistics/detail/rhat.ipp>
#include <jeffreys/statistics/detail/sample_blocks.ipp>
#include <jeffreys/statistics/detail/series_summary.ipp>
#include <jeffreys/statistics/detail/verdict.ipp>

namespace jeffreys {

template class network<float>;
template class network<double>;
template double detail::defined_log_volume(const network<float>&, const vector_view&);
template double detail::defined_log_volume(const network<double>&, const vector_view&);

} // namespace jeffreys
