#pragma once

// A step of CVODES is some forty passes over its vectors. These replace the serial vector's, which
// a distribution compiles for the oldest processors.

#include <jeffreys/core/detail/simd.hpp>
#include <jeffreys/model/detail/ode/leg.hpp>

#include <nvector/nvector_serial.h>

#include <concepts>

namespace jeffreys::detail {

static_assert(std::same_as<sunrealtype, double>, "jeffreys needs SUNDIALS in double precision");

inline double* numbers_of(N_Vector x) { return NV_DATA_S(x); }
inline Index length_of(N_Vector x) { return NV_LENGTH_S(x); }

/// z = a x + b y. Any of the three may be the same.
inline void add_scaled(double a, N_Vector x, double b, N_Vector y, N_Vector z) {
    const double* first = numbers_of(x);
    const double* second = numbers_of(y);
    double* sum = numbers_of(z);
    const Index size = length_of(z);
    Index i = 0;
    for (; i + lanes<double> <= size; i += lanes<double>) {
        store(sum + i, multiply_add<double>(broadcast(a), load(first + i), b * load(second + i)));
    }
    for (; i < size; ++i) {
        sum[i] = multiply_add_one(a, first[i], b * second[i]);
    }
}

inline void scale_into(double a, N_Vector x, N_Vector z) {
    const double* from = numbers_of(x);
    double* to = numbers_of(z);
    const Index size = length_of(z);
    Index i = 0;
    for (; i + lanes<double> <= size; i += lanes<double>) {
        store(to + i, a * load(from + i));
    }
    for (; i < size; ++i) {
        to[i] = a * from[i];
    }
}

/// Clones inherit these. The norm is the largest entry: a mean would let many still derivatives
/// hide the error of one.
inline void use_own_arithmetic(N_Vector x) {
    x->ops->nvlinearsum = add_scaled;
    x->ops->nvscale = scale_into;
    x->ops->nvconst = [](double value, N_Vector z) {
        vector::Map(numbers_of(z), length_of(z)).setConstant(value);
    };
    x->ops->nvwrmsnorm = [](N_Vector errors, N_Vector weights) {
        return weighted_peak(numbers_of(errors), numbers_of(weights), length_of(errors));
    };
}

} // namespace jeffreys::detail
