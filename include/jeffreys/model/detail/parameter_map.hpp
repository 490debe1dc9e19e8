#pragma once

#include <jeffreys/core/types.hpp>

#include <string>
#include <vector>

namespace jeffreys::detail {

/// Gives each parameter x of an inner model from at most one parameter z of an outer one.
class parameter_map {
public:
    /// x = z. Refuses names that are empty or repeated.
    explicit parameter_map(std::vector<std::string> names);

    const std::vector<std::string>& names() const { return names_; }
    Index size() const { return std::ssize(names_); }

    /// Refuses a name that it lacks.
    Index index_of(const std::string& name) const;

    /// The outer parameter that gives inner parameter i, or -1 if that is fixed.
    Index source(Index i) const { return rules_.begin()[i].source; }

    // Each of these changes outer parameter k. After the first two, the later ones move down.
    void fix(Index k, double value);
    void tie(Index k, Index leader);
    void take_logarithm(Index k, double base, const std::string& prefix);

    /// x, and its first and second derivatives by its own z.
    struct expansion {
        vector value;
        vector slope;
        vector bend;
    };
    expansion expand(const vector_view& outer) const;

    /// For each inner parameter, the entry of its source; 0 if it has none.
    vector spread(const vector_view& outer) const;

    /// For each outer parameter, the sum over the inner ones that it gives, of weight * column.
    matrix gather(const matrix_view& columns, const vector& weights) const;

private:
    struct rule {
        Index source;
        double log_base = 0; // x = exp(log_base z); or x = z if this is 0
        double value = 0;    // of one that is fixed
    };

    void remove(Index k);

    std::vector<std::string> names_;
    std::vector<rule> rules_;
};

} // namespace jeffreys::detail

#ifndef JEFFREYS_COMPILED
#include <jeffreys/model/detail/parameter_map.ipp>
#endif
