#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/sampling/concepts.hpp>

#include <initializer_list>
#include <string>
#include <utility>

namespace jeffreys {
namespace detail {

void check_betas(const vector& betas);

vector falling_powers(Index rungs, double ratio);

} // namespace detail

/// Fixed inverse temperatures. The default is one rung, which is no tempering.
class ladder {
public:
    ladder() : betas_(vector::Ones(1)) {}
    explicit ladder(vector betas) : betas_(std::move(betas)) { detail::check_betas(betas_); }
    ladder(std::initializer_list<double> betas)
        : ladder(vector(Eigen::Map<const vector>(betas.begin(), std::ssize(betas)))) {}

    const vector& betas() const { return betas_; }
    static std::string description() { return "fixed"; }

    /// This ladder and one more rung at beta 0, which samples the prior. Evidence needs it.
    ladder down_to_prior() const;

private:
    vector betas_;
};

/// beta_k = s^-k, where s gives a Gaussian of this dimension a swap rate of a quarter:
/// 2 I(1 / (1 + s); d / 2, d / 2) = 1 / 4.
ladder geometric_ladder(Index rungs, Index dimension);

/// Geometric rungs from temperature 1 to `hottest`.
ladder ladder_to_temperature(Index rungs, double hottest);

/// Moves the inner rungs during warm-up until all pairs swap equally often (Vousden, Farr and
/// Mandel 2016). Both ends stay.
struct adaptive_ladder {
    ladder start;
    double lag = 10'000; ///< t0: adaptation has slowed by half after this many steps.
    double time = 100;   ///< nu: the steps over which a gap responds. Infinity turns it off.

    const vector& betas() const {
        detail::require(lag > 0 && time > 0, "an adaptive ladder's lag and time must be positive");
        return start.betas();
    }

    /// Each temperature gap but the last grows by exp(kappa (its swap rate - the next gap's)).
    void adapt(vector& current, const vector& swap_rates, Index step) const;

    std::string description() const {
        return time == infinity ? ladder::description()
                                : detail::text("adaptive(lag ", lag, ", time ", time, ")");
    }
};

static_assert(temperature_ladder<ladder> && adapting_ladder<adaptive_ladder>);

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/sampling/detail/ladders.ipp>
#endif
