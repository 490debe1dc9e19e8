#pragma once

// The log volume by its definition, in double: the reference for every faster path.

#include <jeffreys/core/types.hpp>

namespace jeffreys::detail {

/// The sum of the logs of the singular values of tangents, one a row, that `rebase` has left well
/// conditioned. They are L Q, so that is log det L.
double log_volume_of_basis(matrix tangents);

/// -inf where the Jacobian is rank-deficient, and NaN where it is not finite.
double log_volume_of_jacobian(const matrix& jacobian);

/// The derivative of that by the Jacobian: J g^-1.
matrix log_volume_cotangent(const matrix& jacobian);

} // namespace jeffreys::detail

#ifndef JEFFREYS_COMPILED
#include <jeffreys/kernel/detail/jacobian_volume.ipp>
#endif
