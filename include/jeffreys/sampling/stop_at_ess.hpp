#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/sampling/observers.hpp>
#include <jeffreys/statistics/diagnose.hpp>

#include <bit>
#include <concepts>
#include <cstdint>
#include <utility>

namespace jeffreys {
namespace detail {

struct default_diagnosis {
    template <sample_source Source>
    verdict operator()(const Source& source) const {
        return diagnose(source);
    }
};

inline bool reaches_ess(const verdict& found, double target) {
    return found.converged && found.min_ess >= target;
}

} // namespace detail

/// Stops once the chain is converged with this many effective samples of every quantity.
/// The verdict is `diagnosis(chain)` if that is given, else in a run folder the summary's, and else
/// that of `diagnose`. It is asked at 64, 80, 96, 112, 128, 160, ... kept steps, so the cost stays
/// in proportion and a resumed run stops where an unbroken one would.
template <std::copy_constructible Diagnosis = detail::default_diagnosis>
class stop_at_ess {
public:
    explicit stop_at_ess(double target, Diagnosis diagnosis = {})
        : target_(target), diagnosis_(std::move(diagnosis)) {
        detail::require(target > 0, "the target effective sample size is ", target,
                        "; give a positive number");
    }

    template <sample_source Source>
    bool is_met(const sampler_state& state, const Source& source) const {
        const auto kept = static_cast<std::uint64_t>(state.kept_steps());
        if (target_ == infinity || !state.kept() || kept < 64 ||
            kept % (std::bit_floor(kept) / 4) != 0) {
            return false;
        }
        if constexpr (std::same_as<Diagnosis, detail::default_diagnosis> &&
                      requires { source.judge(target_); }) {
            return detail::reaches_ess(source.judge(target_), target_);
        } else if constexpr (std::same_as<Diagnosis, detail::default_diagnosis>) {
            return !detail::falls_short(source, target_) &&
                   detail::reaches_ess(diagnosis_(source), target_);
        } else {
            return detail::reaches_ess(diagnosis_(source), target_);
        }
    }

    template <sample_source Source>
    stop_reason operator()(const sampler_state& state, const Source& source) const {
        return is_met(state, source) ? stop_reason::target_ess : stop_reason::none;
    }

private:
    double target_;
    Diagnosis diagnosis_;
};

} // namespace jeffreys
