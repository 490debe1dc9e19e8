#pragma once

#include <jeffreys/core/detail/constraint_maps.hpp>
#include <jeffreys/core/types.hpp>

#include <string>
#include <utility>
#include <vector>

namespace jeffreys {

/// Names a density's parameters in their order, and says where each may lie:
/// `constraints().real("mu").positive("sigma").simplex("weights", 3)`. In a sampler's options, it
/// makes the walkers move in free coordinates, which range over all the reals, while the density,
/// the starts and the chain stay in yours. No bound is ever reached.
class constraints {
public:
    [[nodiscard]] constraints real(std::string name, Index size = 1) const;
    [[nodiscard]] constraints positive(std::string name, Index size = 1) const;

    /// Either bound may be infinite.
    [[nodiscard]] constraints between(std::string name, double lower, double upper,
                                      Index size = 1) const;

    /// Increasing.
    [[nodiscard]] constraints ordered(std::string name, Index size) const;
    [[nodiscard]] constraints positive_ordered(std::string name, Index size) const;

    /// Positive, with sum 1. A density on it is one on all entries but the last.
    [[nodiscard]] constraints simplex(std::string name, Index size) const;

    bool empty() const { return blocks_.empty(); }
    Index dimension() const { return dimension_; }
    Index free_dimension() const { return free_dimension_; } ///< One less for each simplex.

    /// "sigma" for a scalar, and "weights[0]" and so on for a vector.
    std::vector<std::string> names() const;

    /// Every rule and bound, without the names.
    std::string description() const;

    /// Writes the point of these free coordinates, and returns the log of the Jacobian determinant.
    /// That is -inf where the point overflows, or rounds onto a bound.
    double constrain(const vector_view& free, vector_ref point) const;

    /// The free coordinates of points, one a row. Refuses a point that breaks a constraint.
    matrix unconstrain(const matrix_view& points) const;

    /// Turns a gradient by the point, as `constrain` wrote it, into one by the free coordinates,
    /// and adds that of the log Jacobian if asked.
    void pull_back(const vector_view& free, const vector_view& point, const vector_view& gradient,
                   bool with_jacobian, vector_ref out) const;

private:
    friend const std::vector<detail::constraint_block>& blocks_of(const constraints& all) {
        return all.blocks_;
    }
    friend constraints with_block(const constraints& all, detail::constraint_block block) {
        return all.with(std::move(block));
    }

    constraints with(detail::constraint_block block) const;

    std::vector<detail::constraint_block> blocks_;
    Index dimension_ = 0;
    Index free_dimension_ = 0;
};

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/core/detail/constraints.ipp>
#endif
