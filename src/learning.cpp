// Training and regression.

#include <jeffreys/bayes/detail/regress.ipp>
#include <jeffreys/training/detail/autoencoder.ipp>
#include <jeffreys/training/detail/options.ipp>
#include <jeffreys/training/detail/reduction.ipp>

#if __has_include(<nlohmann/json.hpp>)
#include <jeffreys/run/detail/regression_job.ipp>
#include <jeffreys/run/detail/training_job.ipp>
#endif

namespace jeffreys::detail {

template regression<finite_model> fit_regression(const matrix_view&, const matrix_view&,
                                                 const finite_model&, const regression_options&,
                                                 const executor_view&, const progress_function&,
                                                 regression_state&);
template regression<infinite_model> fit_regression(const matrix_view&, const matrix_view&,
                                                   const infinite_model&, const regression_options&,
                                                   const executor_view&, const progress_function&,
                                                   regression_state&);

} // namespace jeffreys::detail
