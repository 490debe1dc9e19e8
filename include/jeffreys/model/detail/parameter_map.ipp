#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/model/detail/parameter_map.hpp>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

namespace jeffreys::detail {

JEFFREYS_INLINE parameter_map::parameter_map(std::vector<std::string> names)
    : names_(std::move(names)) {
    std::set<std::string> seen;
    for (const std::string& name : names_) {
        require(!name.empty() && seen.insert(name).second, "the name \"", name,
                "\" is empty or repeated; give each parameter its own");
        rules_.push_back({std::ssize(rules_)});
    }
}

JEFFREYS_INLINE Index parameter_map::index_of(const std::string& name) const {
    const Index place = std::ranges::find(names_, name) - names_.begin();
    if (place == size()) {
        std::string known;
        for (const std::string& other : names_) {
            known += (known.empty() ? "" : ", ") + other;
        }
        refuse("there is no free parameter \"", name, "\"; there are ", known);
    }
    return place;
}

JEFFREYS_INLINE void parameter_map::remove(Index k) {
    require(size() > 1, "no parameter would be left; keep at least one free");
    names_.erase(names_.begin() + k);
    for (rule& one : rules_) {
        one.source -= one.source > k ? 1 : 0;
    }
}

JEFFREYS_INLINE void parameter_map::fix(Index k, double value) {
    require(!std::isnan(value), "the value for ", names_.begin()[k], " is not a number");
    for (rule& one : rules_) {
        if (one.source == k) {
            one = {-1, 0, one.log_base == 0 ? value : std::exp(one.log_base * value)};
        }
    }
    remove(k);
}

JEFFREYS_INLINE void parameter_map::tie(Index k, Index leader) {
    require(k != leader, names_.begin()[k], " cannot be tied to itself; name it once");
    for (rule& one : rules_) {
        one.source = one.source == k ? leader : one.source;
    }
    remove(k);
}

JEFFREYS_INLINE void parameter_map::take_logarithm(Index k, double base,
                                                   const std::string& prefix) {
    const std::string name = prefix + names_.begin()[k];
    require(std::ranges::find(names_, name) == names_.end(), "there is a parameter ", name,
            " already; rename it");
    names_.begin()[k] = name;
    for (rule& one : rules_) {
        one.log_base = one.source == k ? std::log(base) : one.log_base;
    }
}

JEFFREYS_INLINE vector parameter_map::spread(const vector_view& outer) const {
    require(outer.size() == size(), "the points have ", outer.size(),
            " coordinates, but the decoder takes ", size());
    vector inner(std::ssize(rules_));
    for (Index i = 0; i < inner.size(); ++i) {
        inner[i] = source(i) < 0 ? 0 : outer[source(i)];
    }
    return inner;
}

JEFFREYS_INLINE parameter_map::expansion parameter_map::expand(const vector_view& outer) const {
    const Index count = std::ssize(rules_);
    expansion x{spread(outer), vector::Ones(count), vector::Zero(count)};
    for (Index i = 0; i < count; ++i) {
        const rule& one = rules_.begin()[i];
        if (one.source < 0) {
            x.value[i] = one.value;
            x.slope[i] = 0;
        } else if (one.log_base != 0) {
            x.value[i] = std::exp(one.log_base * x.value[i]);
            x.slope[i] = one.log_base * x.value[i];
            x.bend[i] = one.log_base * x.slope[i];
        }
    }
    return x;
}

JEFFREYS_INLINE matrix parameter_map::gather(const matrix_view& columns,
                                             const vector& weights) const {
    matrix sums = matrix::Zero(columns.rows(), size());
    for (Index i = 0; i < columns.cols(); ++i) {
        if (source(i) >= 0) { // so a fixed parameter's derivative need not be finite
            sums.col(source(i)) += weights[i] * columns.col(i);
        }
    }
    return sums;
}

} // namespace jeffreys::detail
