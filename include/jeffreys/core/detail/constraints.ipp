#pragma once

#include <jeffreys/core/constraints.hpp>
#include <jeffreys/core/error.hpp>

#include <algorithm>
#include <array>
#include <iomanip>
#include <numeric>

namespace jeffreys {
namespace detail {

inline std::string entry_name(const constraint_block& block, Index k) {
    return block.size == 1 ? block.name : text(block.name, '[', k, ']');
}

inline void require_inside(const constraint_block& block, const double* x, Index row) {
    for (Index k = 0; k < block.size; ++k) {
        const interval range = interval_of(block, x, k);
        if (range.contains(x[k])) {
            continue;
        }
        const std::string rule =
            !std::isfinite(x[k]) ? "finite"
            : x[k] > range.lower ? text(std::setprecision(15), "below ", range.upper)
            : block.kind == constraint_block::rule::ordered && k > 0
                ? text(std::setprecision(15), "above ", entry_name(block, k - 1), " = ", x[k - 1])
                : text(std::setprecision(15), "above ", range.lower);
        refuse(std::setprecision(15), "starting point ", row, " has ", entry_name(block, k), " = ",
               x[k], ", which must be ", rule, "; move it, or use draw_start(constraints, ...)");
    }
    const double sum = std::accumulate(x, x + block.size, 0.0);
    require(block.kind != constraint_block::rule::simplex || std::abs(sum - 1) <= 1e-8,
            std::setprecision(15), "in starting point ", row, " the simplex ", block.name,
            " sums to ", sum, "; divide it by its sum");
}

} // namespace detail

JEFFREYS_INLINE constraints constraints::with(detail::constraint_block block) const {
    const Index least = block.kind == detail::constraint_block::rule::simplex ? 2 : 1;
    detail::require(block.size >= least, "the parameter ", block.name, " has size ", block.size,
                    "; give ", least, " or more");
    const detail::interval range{block.lower, block.upper};
    detail::require(block.lower < block.upper &&
                        (!range.two_sided() || std::isfinite(block.upper - block.lower)),
                    "the parameter ", block.name, " runs from ", block.lower, " to ", block.upper,
                    "; give the lower bound first, and infinity for none");
    detail::require(std::ranges::count(blocks_, block.name, &detail::constraint_block::name) == 0,
                    "two parameters are named ", block.name, "; give each its own name");
    constraints more = *this;
    more.dimension_ += block.size;
    more.free_dimension_ += block.free_size();
    more.blocks_.push_back(std::move(block));
    return more;
}

JEFFREYS_INLINE constraints constraints::real(std::string name, Index size) const {
    return between(std::move(name), -infinity, infinity, size);
}

JEFFREYS_INLINE constraints constraints::positive(std::string name, Index size) const {
    return between(std::move(name), 0, infinity, size);
}

JEFFREYS_INLINE constraints constraints::between(std::string name, double lower, double upper,
                                                 Index size) const {
    return with({std::move(name), detail::constraint_block::rule::bounds, size, lower, upper});
}

JEFFREYS_INLINE constraints constraints::ordered(std::string name, Index size) const {
    return with({std::move(name), detail::constraint_block::rule::ordered, size});
}

JEFFREYS_INLINE constraints constraints::positive_ordered(std::string name, Index size) const {
    return with({std::move(name), detail::constraint_block::rule::ordered, size, 0});
}

JEFFREYS_INLINE constraints constraints::simplex(std::string name, Index size) const {
    return with({std::move(name), detail::constraint_block::rule::simplex, size, 0});
}

JEFFREYS_INLINE std::vector<std::string> constraints::names() const {
    std::vector<std::string> all;
    for (const auto& block : blocks_) {
        for (Index k = 0; k < block.size; ++k) {
            all.push_back(detail::entry_name(block, k));
        }
    }
    return all;
}

JEFFREYS_INLINE std::string constraints::description() const {
    constexpr std::array kinds{"", " ordered", " summing to 1"};
    std::string words;
    for (const auto& block : blocks_) {
        words += detail::text(std::setprecision(17), words.empty() ? "" : ", ", block.size,
                              kinds.at(static_cast<std::size_t>(block.kind)), " in (", block.lower,
                              ", ", block.upper, ')');
    }
    return words;
}

JEFFREYS_INLINE double constraints::constrain(const vector_view& free, vector_ref point) const {
    detail::require(free.size() == free_dimension_ && point.size() == dimension_,
                    "the constraints turn ", free_dimension_, " free coordinates into ", dimension_,
                    " parameters; give vectors of these sizes");
    double log_jacobian = 0;
    const double* y = free.data();
    double* x = point.data();
    for (const auto& block : blocks_) {
        log_jacobian += detail::constrain_block(block, y, x);
        y += block.free_size();
        x += block.size;
    }
    return log_jacobian;
}

JEFFREYS_INLINE matrix constraints::unconstrain(const matrix_view& points) const {
    detail::require(points.cols() == dimension_, "the starting points have ", points.cols(),
                    " columns, and the constraints name ", dimension_,
                    " parameters; give one point a row, or use draw_start(constraints, ...)");
    matrix free(points.rows(), free_dimension_);
    for (Index row = 0; row < points.rows(); ++row) {
        const double* x = points.row(row).data();
        double* y = free.row(row).data();
        for (const auto& block : blocks_) {
            detail::require_inside(block, x, row);
            detail::unconstrain_block(block, x, y);
            y += block.free_size();
            x += block.size;
        }
    }
    return free;
}

JEFFREYS_INLINE void constraints::pull_back(const vector_view& free, const vector_view& point,
                                            const vector_view& gradient, bool with_jacobian,
                                            vector_ref out) const {
    detail::require(free.size() == free_dimension_ && out.size() == free_dimension_ &&
                        point.size() == dimension_ && gradient.size() == dimension_,
                    "the constraints turn ", free_dimension_, " free coordinates into ", dimension_,
                    " parameters; give vectors of these sizes");
    Index y = 0;
    Index x = 0;
    for (const auto& block : blocks_) {
        detail::pull_back_block(block, free.data() + y, point.data() + x, gradient.data() + x,
                                with_jacobian ? 1 : 0, out.data() + y);
        y += block.free_size();
        x += block.size;
    }
}

} // namespace jeffreys
