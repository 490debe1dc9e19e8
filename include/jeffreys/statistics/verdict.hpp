#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/statistics/autocorrelation.hpp>
#include <jeffreys/statistics/rhat.hpp>

#include <iomanip>
#include <string>
#include <vector>

namespace jeffreys {

/// What every judged quantity must meet.
struct convergence_criteria {
    double max_rhat = 1.05;
    double min_ess = 200;
    double min_times = 50; ///< The chain's length, in autocorrelation times.
};

struct verdict {
    bool converged = false;
    std::vector<std::string> reasons; ///< Why not: one sentence per kind of fault.
    double min_ess = 0;
    double max_rhat = infinity;
};

/// Judges quantities one at a time, each as a series of steps by walkers, and keeps the worst case
/// of each kind of fault. Ranks stand in for values, so heavy tails do no harm.
class convergence_judge {
public:
    explicit convergence_judge(convergence_criteria criteria = {}) : criteria_(criteria) {}

    void add(const std::string& name, const matrix_view& series);

    /// The same for a quantity that must vary.
    void add_coordinate(const std::string& name, const matrix_view& series);

    verdict result() const;

private:
    static constexpr Index min_steps = 8;
    static constexpr double drift_sigmas = 5;

    struct finding {
        double severity = 0;
        std::string sentence;

        template <detail::printable... Parts>
        void note(double how_bad, const Parts&... parts) {
            if (how_bad > severity) {
                severity = how_bad;
                sentence = detail::text(std::setprecision(4), parts...);
            }
        }
    };

    void find_trapped_walkers(const std::string& name, const matrix_view& series);

    void find_drift(const std::string& name, const matrix_view& series, const matrix& scores);

    convergence_criteria criteria_;
    vector quantiles_;
    double min_ess_ = infinity;
    double max_rhat_ = 0;
    finding stuck_;
    finding modes_;
    finding drift_;
    finding rhat_;
    finding ess_;
    finding length_;
};

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/statistics/detail/verdict.ipp>
#endif
