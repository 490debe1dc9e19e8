#pragma once

#include <jeffreys/core/types.hpp>

#include <cmath>
#include <string>
#include <vector>

namespace jeffreys::detail {

/// What marks a name as that of a logarithm; empty if nothing does.
inline std::string log_prefix(const std::string& name) {
    for (const char* prefix : {"log_", "log10_", "log2_", "ln_"}) {
        if (name.starts_with(prefix) && name != prefix) {
            return prefix;
        }
    }
    return {};
}

inline std::string plain_name(const std::string& name) {
    return name.substr(log_prefix(name).size());
}

/// For parameters that run away at these rates; that of the lead is 1 or -1, and of the rest 0.
inline std::string runaway_words(const std::vector<std::string>& names, const vector& rates,
                                 Index lead) {
    const auto limit = [&](Index i) {
        const std::string& name = names.begin()[i];
        return plain_name(name) + (rates[i] > 0               ? " → ∞"
                                   : log_prefix(name).empty() ? " → −∞"
                                                              : " → 0");
    };
    const std::string& first = names.begin()[lead];
    std::string words = limit(lead);
    std::string finite;
    for (Index i = 0; i < rates.size(); ++i) {
        const std::string& name = names.begin()[i];
        if (i == lead || rates[i] == 0) {
            continue;
        }
        words += " and " + limit(i);
        if (!log_prefix(name).empty() && log_prefix(name) == log_prefix(first) &&
            std::abs(std::abs(rates[i]) - 1) < 0.15) {
            finite += (finite.empty() ? ", with " : " and ") + plain_name(name) +
                      (rates[i] * rates[lead] > 0 ? " / " : " × ") + plain_name(first);
        }
    }
    return finite.empty() ? words : words + finite + " finite";
}

} // namespace jeffreys::detail
