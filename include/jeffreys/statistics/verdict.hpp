#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/statistics/autocorrelation.hpp>
#include <jeffreys/statistics/convergence_criteria.hpp>
#include <jeffreys/statistics/detail/quantity_record.hpp>
#include <jeffreys/statistics/rhat.hpp>

#include <string>
#include <utility>
#include <vector>

namespace jeffreys {

struct verdict {
    bool converged = false;
    std::vector<std::string> reasons; ///< Why not: one sentence per kind of fault.
    double min_ess = 0;
    double max_rhat = infinity;
    /// The limit that `max_rhat` was held to: the criteria's, or what chance gives if that is more.
    double allowed_rhat = convergence_criteria{}.max_rhat;
    convergence_criteria criteria{};
    std::vector<std::string> notes{}; ///< What to keep in mind, converged or not.
};

/// The thresholds that the chain was held to, in words.
std::string describe_thresholds(const verdict& found);

/// Some lines that give the verdict, the thresholds that it met or the reasons, and the notes.
std::string to_string(const verdict& found);

namespace detail {

/// An empty reason is none.
inline void add_reason(verdict& found, std::string reason) {
    if (!reason.empty()) {
        found.converged = false;
        found.reasons.push_back(std::move(reason));
    }
}

/// A bound on the `min_ess` of any verdict that includes this series.
double most_effective_samples(const matrix_view& series);

inline void check_criteria(const convergence_criteria& criteria) {
    require(criteria.max_rhat > 1, "--max-rhat is ", criteria.max_rhat, "; give a number above 1");
    require(criteria.min_ess >= 0 && criteria.min_ess < infinity, "--min-ess is ", criteria.min_ess,
            "; give a finite number, 0 or more");
}

} // namespace detail

/// Takes quantities one at a time, each as a series of steps by walkers, and gives the worst case
/// of each kind of fault. docs/verdict.md has the rules.
class convergence_judge {
public:
    explicit convergence_judge(convergence_criteria criteria = {}) : criteria_(criteria) {}

    void add(const std::string& name, const matrix_view& series);

    /// The same for a quantity that must vary.
    void add_coordinate(const std::string& name, const matrix_view& series);

    /// For `diagnose`, whose series may be thinned.
    void add_coordinate(const std::string& name, const matrix_view& series,
                        detail::quantity_context context);

    verdict result() const;

private:
    static constexpr Index min_steps = 8;

    bool can_judge(const matrix_view& series);

    convergence_criteria criteria_;
    vector rank_scores_;
    std::vector<detail::quantity_record> records_;
    Index fewest_steps_ = min_steps;
    std::string constant_; // why a coordinate that never changed is a fault
};

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/statistics/detail/verdict.ipp>
#endif
