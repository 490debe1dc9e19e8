#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/statistics/autocorrelation.hpp>
#include <jeffreys/statistics/rhat.hpp>
#include <jeffreys/statistics/symptoms.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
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

    void add(const std::string& name, const matrix_view& series) {
        if (series.rows() < min_steps) {
            length_.note(infinity, "too short: ", series.rows(),
                         " kept steps, and a verdict needs ", min_steps);
            return;
        }
        if (series.minCoeff() == series.maxCoeff()) {
            return; // such as the log probability of a uniform density
        }
        find_trapped_walkers(name, series);
        if (quantiles_.size() != series.size()) {
            quantiles_ = detail::rank_quantiles(series.size());
        }
        const auto scores = detail::score_ranks(series, quantiles_);
        find_drift(name, series, scores.bulk);

        const double agreement = detail::rhat_of(scores);
        max_rhat_ = std::max(max_rhat_, agreement);
        if (agreement >= criteria_.max_rhat) {
            rhat_.note(agreement, "walkers disagree: R-hat of ", name, " is ", agreement, ", over ",
                       criteria_.max_rhat);
        }
        const double size = effective_sample_size(scores.bulk);
        min_ess_ = std::min(min_ess_, size);
        if (size < criteria_.min_ess) {
            ess_.note(1 / size, "too few effective samples: ", std::llround(size), " of ", name,
                      ", under ", std::llround(criteria_.min_ess));
        }
        const double times =
            static_cast<double>(series.rows()) / std::max(autocorrelation_time(scores.bulk), 1.0);
        if (times < criteria_.min_times) {
            length_.note(1 / times, "too short: ", times, " autocorrelation times of ", name,
                         ", under ", criteria_.min_times);
        }
    }

    /// The same for a quantity that must vary.
    void add_coordinate(const std::string& name, const matrix_view& series) {
        if (series.rows() >= min_steps && series.minCoeff() == series.maxCoeff()) {
            stuck_.note(3, "stuck: ", name, " never changed");
        }
        add(name, series);
    }

    verdict result() const {
        verdict out;
        for (const finding* kind : {&stuck_, &modes_, &drift_, &rhat_, &ess_, &length_}) {
            if (!kind->sentence.empty()) {
                out.reasons.push_back(kind->sentence);
            }
        }
        if (min_ess_ < infinity) {
            out.min_ess = min_ess_;
            out.max_rhat = max_rhat_;
        } else if (out.reasons.empty()) {
            out.reasons.emplace_back("stuck: no quantity ever changed");
        }
        out.converged = out.reasons.empty();
        return out;
    }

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

    static std::string listed(const std::vector<Index>& walkers) {
        std::string names = walkers.size() == 1 ? "walker " : "walkers ";
        for (std::size_t i = 0; i < walkers.size() && i < 8; ++i) {
            names += detail::text(i > 0 ? ", " : "", walkers[i]);
        }
        return walkers.size() > 8 ? detail::text(names, " and ", walkers.size() - 8, " more")
                                  : names;
    }

    void find_trapped_walkers(const std::string& name, const matrix_view& series) {
        if (const auto idle = detail::idle_walkers(series); !idle.empty()) {
            stuck_.note(2, "stuck: ", listed(idle), " hardly ever moved");
        }
        const auto apart = detail::separated_walkers(series);
        if (apart.size() == 1) {
            stuck_.note(1, "stuck: ", listed(apart), " never came near the others in ", name);
        } else if (!apart.empty()) {
            modes_.note(static_cast<double>(apart.size()), "modes that never mix: ", listed(apart),
                        " never met the others in ", name, "; add temperatures, or run longer");
        }
    }

    void find_drift(const std::string& name, const matrix_view& series, const matrix& scores) {
        const estimate change = detail::drift(scores);
        if (std::abs(change.value) > drift_sigmas * change.error) {
            const Index quarter = series.rows() / 4;
            drift_.note(std::abs(change.value), "drift: the mean of ", name, " went from ",
                        series.topRows(quarter).mean(), " in the first quarter to ",
                        series.bottomRows(quarter).mean(), " in the last; warm up for longer");
        }
    }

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
