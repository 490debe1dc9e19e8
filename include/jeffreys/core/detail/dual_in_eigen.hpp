#pragma once

// What makes a dual an Eigen scalar that mixes with double.

#include <jeffreys/core/types.hpp>

#include <concepts>

namespace jeffreys {

template <int Width, class Real>
class dual;

namespace detail {

template <class Scalar>
inline constexpr bool is_dual = false;

template <int Width, class Real>
inline constexpr bool is_dual<dual<Width, Real>> = true;

template <class Left, class Right>
concept has_dual_factor = is_dual<typename Left::Scalar> || is_dual<typename Right::Scalar>;

} // namespace detail
} // namespace jeffreys

// NOLINTBEGIN(readability-identifier-naming): the names are Eigen's.

template <int Width, class Part>
struct Eigen::NumTraits<jeffreys::dual<Width, Part>> : NumTraits<double> {
    using Real = jeffreys::dual<Width, Part>;
    using NonInteger = Real;
    using Nested = Real;
    using Literal = double;

    enum {
        RequireInitialization = 1,
        ReadCost = 1 + Width,
        AddCost = 1 + Width,
        MulCost = 1 + 3 * Width,
    };
};

template <int Width, class Real, class Operation>
struct Eigen::ScalarBinaryOpTraits<jeffreys::dual<Width, Real>, double, Operation> {
    using ReturnType = jeffreys::dual<Width, Real>;
};

template <int Width, class Real, class Operation>
struct Eigen::ScalarBinaryOpTraits<double, jeffreys::dual<Width, Real>, Operation> {
    using ReturnType = jeffreys::dual<Width, Real>;
};

/// Eigen's blocked kernels cannot mix scalars, and gain nothing where one number fills a register.
template <class Left, class Right>
    requires jeffreys::detail::has_dual_factor<Left, Right>
struct Eigen::internal::product_type<Left, Right> {
    enum {
        value = Left::RowsAtCompileTime == 1 && Right::ColsAtCompileTime == 1
                    ? InnerProduct
                    : CoeffBasedProductMode,
        ret = value,
    };
};

// NOLINTEND(readability-identifier-naming)
