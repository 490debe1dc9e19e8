#pragma once

// From the records of all quantities to the verdict.

#include <jeffreys/statistics/convergence_criteria.hpp>
#include <jeffreys/statistics/detail/influence.hpp>
#include <jeffreys/statistics/detail/normal_scores.hpp>
#include <jeffreys/statistics/detail/number_text.hpp>
#include <jeffreys/statistics/detail/quantity_record.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

namespace jeffreys::detail {

inline std::string walker_list(const std::vector<Index>& walkers) {
    std::string names = walkers.size() == 1 ? "walker " : "walkers ";
    for (std::size_t i = 0; i < walkers.size() && i < 8; ++i) {
        names += text(i > 0 ? ", " : "", walkers[i]);
    }
    return walkers.size() > 8 ? text(names, " and ", walkers.size() - 8, " more") : names;
}

inline std::string run_longer(double factor) {
    return factor < 100 ? text("; run at least ", std::ceil(10 * factor) / 10, " times as long")
                        : "; run far longer, or use another move";
}

/// What chi-squared over its degrees of freedom exceeds with this chance (Wilson and Hilferty).
inline double variance_ratio_bound(double freedom, double chance) {
    const double share = 2 / (9 * freedom);
    return std::pow(1 - share + normal_bound(chance) * std::sqrt(share), 3);
}

/// The worst case of one kind of fault.
struct finding {
    double severity = 0;
    std::string words;

    template <printable... Parts>
    void note(double how_bad, const Parts&... parts) {
        if (how_bad > severity) {
            severity = how_bad;
            words = sentence(parts...);
        }
    }
};

class rulings {
public:
    rulings(const std::vector<quantity_record>& records, const convergence_criteria& criteria)
        : criteria_(criteria), count_(static_cast<double>(records.size())),
          chance_(0.002 / count_) {
        for (const quantity_record& one : records) {
            for (std::size_t k = 0; k < log_coupling_.size(); ++k) {
                log_coupling_[k] += std::log(one.sizes[k].coupling) / count_;
            }
        }
        for (const quantity_record& one : records) {
            on_trapped_walkers(one);
            on_departures(one);
            on_influence(one);
            on_agreement(one);
            on_size(one);
        }
    }

    double min_ess() const { return count_ > 0 ? min_ess_ : 0; }
    double max_rhat() const { return count_ > 0 ? max_rhat_ : infinity; }
    double allowed_rhat() const { return allowed_rhat_; }

    std::vector<std::string> reasons() const {
        return words_of(
            {&stuck_, &modes_, &drift_, &odd_, &far_, &divergences_, &rhat_, &ess_, &length_});
    }
    std::vector<std::string> notes() const { return words_of({&tails_}); }

private:
    static std::vector<std::string> words_of(std::initializer_list<const finding*> kinds) {
        std::vector<std::string> sentences;
        for (const finding* kind : kinds) {
            if (!kind->words.empty()) {
                sentences.push_back(kind->words);
            }
        }
        return sentences;
    }

    /// The autocorrelation that is measured falls short of the whole, most of all in sticky tails.
    static constexpr double variance_margin = 1.5;

    /// The variance between walkers, over that within them, that the criteria accept.
    double tolerance() const { return std::max(criteria_.max_rhat * criteria_.max_rhat - 1, 0.0); }

    void on_trapped_walkers(const quantity_record& one) {
        for (const tally& walker : one.parts.walkers) {
            if (std::max(walker.highest, -walker.lowest) > 1e100) {
                stuck_.note(3, "no bounds: ", one.name,
                            " has run off toward infinity; give it a proper prior, or a region");
            }
        }
        if (!one.idle.empty()) {
            stuck_.note(2, "stuck: ", walker_list(one.idle),
                        " hardly ever moved; warm up for longer, or start nearer to the bulk");
        }
        if (one.apart.size() == 1) {
            stuck_.note(1, "stuck: ", walker_list(one.apart), " never came near the others in ",
                        one.name,
                        "; warm up for longer or, if it may be in another mode, add temperatures");
        } else if (!one.apart.empty()) {
            modes_.note(static_cast<double>(one.apart.size()),
                        "modes that never mix: ", walker_list(one.apart),
                        " never met the others in ", one.name, "; add temperatures, or run longer");
        }
    }

    void on_departures(const quantity_record& one) {
        for (const departure& change : one.drifts) {
            if (change.sigmas > 5) {
                drift_.note(change.size, change.sentence);
            }
        }
        const double bound = std::sqrt(variance_margin) * normal_bound(chance_ / (4 * one.walkers));
        for (const departure& gap : one.odd_walkers) {
            if (gap.sigmas > bound && gap.size > 1.5 * std::sqrt(tolerance())) {
                odd_.note(gap.size, gap.sentence);
            }
        }
        if (one.divergences.sigmas > normal_bound(0.01 / count_)) {
            divergences_.note(one.divergences.sigmas, one.divergences.sentence);
        }
    }

    void on_influence(const quantity_record& one) {
        const part_tallies& parts = one.parts;
        const part_reaches by_walker(parts.walkers, one.median);
        const part_reaches by_stretch(parts.stretches, one.median);
        const auto report = [&](const influence& pull, const std::string& where) {
            if (pull.matters()) {
                far_.note(pull.sd_ratio(), "far samples: ", one.name, " has mean ",
                          parts.origin + pull.with.mean(), " and sd ",
                          std::sqrt(pull.with.variance()), ", but ",
                          parts.origin + pull.without.mean(), " and ",
                          std::sqrt(pull.without.variance()), " without ", where,
                          "; warm up for longer or, if such visits recur, run longer");
            }
        };
        if (const auto far = by_stretch.outliers(one.heavy_tails, chance_); !far.empty()) {
            report(influence(parts.stretches, far),
                   text(far.back() - far.front() < std::ssize(far) ? "" : "some of ", "kept steps ",
                        parts.first_step(far.front()), " to ", parts.first_step(far.back() + 1) - 1,
                        ", where walker ", by_walker.furthest(), " lies furthest out"));
        }
        if (const auto far = by_walker.outliers(one.heavy_tails, chance_);
            one.walkers >= 8 && !far.empty() && far_.words.empty()) {
            report(influence(parts.walkers, far), walker_list(far));
        }
        if (const influence pull(parts.stretches, {by_stretch.furthest()});
            one.power_tails || (one.heavy_tails && pull.matters())) {
            tails_.note(pull.sd_ratio(), "heavy tails: the sd of ", one.name,
                        " rests on far samples, and may be well outside its error bar; report its "
                        "quantiles instead");
        }
    }

    /// Stationary halves of n steps have R-hat^2 = 1 - 1/n + (tau / n) chi^2 / freedom, however
    /// many there are. As in nested R-hat (Margossian et al.), that floor is excused as long as it
    /// would lie within the tolerance were the walkers pooled into four chains.
    void on_agreement(const quantity_record& one) {
        const double half = std::floor(one.steps / 2);
        const double scatter =
            variance_margin * variance_ratio_bound(2 * one.walkers - 1, chance_ / 2);
        for (const auto& [rhat, time] : one.agreements) {
            const double noise =
                std::min(time / half, tolerance() * std::max(one.walkers / 4, 1.0));
            const double allowed =
                std::max(criteria_.max_rhat, std::sqrt(1 - 1 / half + noise * scatter));
            if (rhat > max_rhat_) {
                max_rhat_ = rhat;
                allowed_rhat_ = allowed;
            }
            if (rhat >= allowed) {
                rhat_.note(rhat, "walkers disagree: R-hat of ", one.name, " is ", rhat, ", over ",
                           allowed,
                           "; run longer or, if there are several modes, add temperatures");
            }
        }
    }

    /// The walkers' average is a single series, so the coupling that it shows is noisy, and the
    /// least of many sizes would be mostly noise. Each quantity gets the coupling that all have in
    /// common, or its own if chance does not explain that.
    void on_size(const quantity_record& one) {
        for (std::size_t k = 0; k < one.sizes.size(); ++k) {
            const auto [independent, own] = one.sizes[k];
            const double freedom =
                std::clamp(independent / one.walkers, 10.0, std::max(one.steps, 10.0)) / 10;
            const double size =
                independent / std::max({1.0, std::exp(log_coupling_[k]),
                                        own > variance_ratio_bound(freedom, chance_) ? own : 1});
            min_ess_ = std::min(min_ess_, size);
            if (size < criteria_.min_ess) {
                ess_.note(1 / size, "too few effective samples: ", static_cast<Index>(size), " in ",
                          quantity_record::aspects[k], " of ", one.name, ", under ",
                          std::llround(criteria_.min_ess), run_longer(criteria_.min_ess / size));
            }
        }
        if (const double times = one.steps / one.time; times < criteria_.min_times) {
            length_.note(1 / times, "too short: ", times, " autocorrelation times of ", one.name,
                         ", under ", criteria_.min_times, run_longer(criteria_.min_times / times));
        }
    }

    convergence_criteria criteria_;
    double count_;
    double chance_; // of a false alarm, for one rule and one quantity
    std::array<double, quantity_record::aspects.size()> log_coupling_{};
    double min_ess_ = infinity;
    double max_rhat_ = 0;
    double allowed_rhat_ = criteria_.max_rhat;
    finding stuck_;
    finding modes_;
    finding drift_;
    finding odd_;
    finding far_;
    finding divergences_;
    finding rhat_;
    finding ess_;
    finding length_;
    finding tails_;
};

} // namespace jeffreys::detail
