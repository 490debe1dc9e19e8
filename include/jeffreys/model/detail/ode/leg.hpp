#pragma once

#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/core/detail/simd.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/model/detail/ode/system.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <string>

namespace jeffreys::detail {

/// A stretch of time without breaks: a solver's task, and its answer. Solvers differ only in how
/// they step, and share this measure of their error.
struct ode_leg {
    ode_system& system;
    vector state; ///< At `time`. The solver moves both on, to `end`.
    double time;
    double tolerance;
    double absolute_tolerance = 0;
    Index steps_left;
    double begin = 0;
    double end = 0;
    std::span<const double> stops{}; ///< In (begin, end], in order.
    std::function<void()> record{};  ///< To call at each of them.
    std::string failure{};           ///< Why the solver gave up, if it did.
    double last_not_finite = -infinity;

    /// Whether they are finite.
    bool rates(double at, const double* from, double* change) {
        interruption_point();
        const bool finite = retried(from, change, system.size(), [&](const double* with) {
            system.rates(inside(at), with, change);
        });
        last_not_finite = finite ? last_not_finite : at;
        return finite;
    }

    /// Calls a function of the state, and says whether its results are finite. An amount that has
    /// decayed may dip below 0 by the solver's error, where a power of it is NaN; the function is
    /// then called again with 0 in its place.
    template <std::invocable<const double*> Function>
    bool retried(const double* from, const double* results, Index count,
                 const Function& function) const {
        const auto finite = [&] { return std::isfinite(vector::Map(results, count).sum()); };
        function(from);
        if (finite()) [[likely]] {
            return true;
        }
        vector lifted = vector::Map(from, system.size());
        for (Index i = 0; i < lifted.size(); i += system.lanes) {
            const double value = lifted[i + system.lanes - 1];
            if (value < 0 && value > -1000 * absolute_tolerance) {
                lifted.segment(i, system.lanes).setZero();
            }
        }
        function(lifted.data());
        return finite();
    }

    /// Why a solver can get no further than `time`.
    const char* obstacle() const {
        return last_not_finite >= time ? "the rates or their derivatives are not finite"
                                       : "the steps have shrunk to nothing, as at a singularity";
    }

    /// The rates never see an end of the leg, so a jump there may be written with < or <=.
    double inside(double at) const {
        return at <= begin ? std::nextafter(begin, end)
               : at >= end ? std::nextafter(end, begin)
                           : at;
    }

    /// One over the error allowed in each number.
    void weigh(const double* from, double* weights) const {
        with_lanes(system.lanes, [&](auto count) {
            using row = Eigen::Array<double, count(), 1>;
            for (Index i = 0; i < system.size(); i += count) {
                const row sizes = row::Map(from + i).abs();
                row::Map(weights + i) =
                    1 / (tolerance * sizes.max(sizes[count - 1]) + absolute_tolerance);
            }
        });
    }
};

/// The largest |x[i] * weights[i]|, or infinity if one is NaN.
inline double weighted_peak(const double* x, const double* weights, Index size) {
    pack<double> peaks{};
    pack<double> sums{};
    Index i = 0;
    for (; i + lanes<double> <= size; i += lanes<double>) {
        const pack<double> shares = absolute<double>(load(x + i) * load(weights + i));
        peaks = larger<double>(peaks, shares);
        sums += shares;
    }
    double peak = largest_lane<double>(peaks);
    double sum = sum_of_lanes<double>(sums);
    for (; i < size; ++i) {
        peak = std::max(peak, std::abs(x[i] * weights[i]));
        sum += x[i];
    }
    return std::isnan(sum) ? infinity : peak;
}

} // namespace jeffreys::detail
