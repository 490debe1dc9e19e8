#pragma once

// What a user should know of a fit: what it assumed of a column, and what it missed.

#include <jeffreys/bayes/detail/residual_pattern.hpp>
#include <jeffreys/bayes/detail/standard_units.hpp>
#include <jeffreys/bayes/posterior_samples.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/statistics/verdict.hpp>

#include <cmath>
#include <iomanip>
#include <string>
#include <vector>

namespace jeffreys::detail {

/// Names a column of the data, or else numbers it from 1.
struct column_namer {
    std::string input(Index j) const { return named("input ", j, j); }
    std::string target(Index k) const { return named("target ", k, inputs.columns() + k); }

    std::string named(const char* kind, Index number, Index place) const {
        return place < std::ssize(names) ? text(kind, "'", names[place], "'")
                                         : text(kind, number + 1);
    }

    const std::vector<std::string>& names;
    const standard_units& inputs;
    const standard_units& targets;
};

/// `examples` and `watched` are in standard units.
inline std::vector<std::string> notes_on_columns(const matrix& examples, const matrix& watched,
                                                 const column_namer& name) {
    std::vector<std::string> notes;
    const auto how = [](const standard_units& units, Index j) {
        return units.rounded(j) ? " is constant up to rounding" : " is constant";
    };
    for (Index j = 0; j < name.inputs.columns(); ++j) {
        if (name.inputs.sds()[j] == 0) {
            notes.push_back(text(name.input(j), how(name.inputs, j),
                                 " in the training data, so the predictions ignore it"));
        }
    }
    for (Index k = 0; k < name.targets.columns(); ++k) {
        if (name.targets.sds()[k] == 0) {
            notes.push_back(text(name.target(k), how(name.targets, k),
                                 " in the training data, and is predicted as that constant"));
        }
    }
    // A column of rounding errors about 0 cannot be told from one in tiny units, but for this.
    for (Index j = 0; watched.rows() > 0 && j < std::ssize(name.inputs.varying()); ++j) {
        const double sds = (watched.col(j).array() - examples.col(j).mean()).abs().maxCoeff() /
                           sd_of(examples.col(j));
        if (sds > 100 && sds < infinity) {
            notes.push_back(text(std::setprecision(3), name.input(name.inputs.varying()[j]),
                                 " is up to ", sds,
                                 " training sds from its mean in the rows to predict; check its "
                                 "units, and leave it out if it varies only by rounding"));
        }
    }
    return notes;
}

inline void note_least_noise(std::vector<std::string>& notes, const vector& noise, double least,
                             const column_namer& name) {
    for (Index k = 0; k < std::ssize(name.targets.varying()); ++k) {
        if (const Index column = name.targets.varying()[k]; noise[k] < 2 * least) {
            notes.push_back(text(std::setprecision(2), name.target(column),
                                 " is fitted to within the least noise that the model allows, ",
                                 least * name.targets.sds()[column],
                                 "; its true noise may be less"));
        }
    }
}

/// The wave's angle in the data's own units, as in "44.0 * input 1 - 12.5 * input 2".
inline std::string angle_of(const wave& found, const column_namer& name) {
    std::string angle;
    for (Index j = 0; j < found.rates.size(); ++j) {
        if (found.rates[j] != 0) {
            const Index column = name.inputs.varying()[j];
            const double rate = found.rates[j] / name.inputs.sds()[column];
            const char* const sign = rate < 0 ? " - " : " + ";
            angle += text(std::setprecision(7), angle.empty() ? "" : sign,
                          angle.empty() ? rate : std::abs(rate), " * ", name.input(column));
        }
    }
    return angle;
}

template <regression_model Model>
void judge_residuals(verdict& found, const residual_pattern& left, const column_namer& name) {
    if (!left.glaring()) {
        return;
    }
    constexpr bool finite = std::same_as<Model, finite_model>;
    const std::string target = name.target(name.targets.varying()[left.target]);
    found.converged = false;
    if (const auto& missed = left.followed) {
        found.reasons.push_back(text(
            "a wave was taken for noise: ", std::lround(100 * missed->share),
            "% of the residual variance of ", target, " is a sine of about ",
            std::max(std::lround(missed->periods), 1L), " periods; ",
            finite ? "give more hidden units, at least one for each period and half as many again"
                   : "give more examples for each period",
            ", or add the sine and cosine of ", angle_of(*missed, name), " as inputs"));
        return;
    }
    found.reasons.push_back(
        text(std::setprecision(2), "a pattern was taken for noise: the residuals of ", target,
             " have a correlation of ", left.correlation, " between neighbours",
             left.input ? " in " + name.input(name.inputs.varying()[*left.input]) : "",
             finite ? "; give more hidden units, or infinitely many"
                    : "; try other units, a scale for each input, or more examples"));
}

} // namespace jeffreys::detail
