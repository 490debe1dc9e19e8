#pragma once

#include <jeffreys/core/any_region.hpp>
#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/core/detail/product.hpp>

#include <algorithm>
#include <cmath>
#include <variant>
#include <vector>

namespace jeffreys::detail {

/// Where a slack falls to 0: sign (x[axis] - bound) for a face of a box, and for an ellipsoid
/// 1 - (x - centre)' form (x - centre).
struct wall {
    Index axis = 0;
    double bound = 0;
    double sign = 0;
    vector centre{};
    matrix form{};

    bool is_round() const { return sign == 0; }

    /// The slack's gradient.
    vector inward(const vector& x) const {
        if (is_round()) {
            return -2 * form.lazyProduct(x - centre);
        }
        return sign * vector::Unit(x.size(), axis);
    }

    double slack(const vector& x) const {
        return is_round() ? 1 + inward(x).dot(x - centre) / 2 : sign * (x[axis] - bound);
    }

    /// The slack that a move of `reach` along each axis spans.
    double extent(const vector& x, const vector& reach) const {
        return is_round() ? std::min(inward(x).cwiseProduct(reach).norm(), 1.0) : reach[axis];
    }

    bool is_near(const vector& x, const vector& reach, double share) const {
        return slack(x) < share * extent(x, reach);
    }

    /// The direction in which `set_slack` moves a point.
    vector ray(const vector& x) const { return is_round() ? vector(x - centre) : inward(x); }

    void set_slack(vector& x, double wanted) const {
        if (is_round()) {
            x = centre + std::sqrt((1 - wanted) / (1 - slack(x))) * (x - centre);
        } else {
            x[axis] = bound + sign * wanted;
        }
    }
};

/// A region's walls, and the barrier -sum log slack that keeps knots inside them. The calls pass
/// over the wall `exit`, on which a path to the boundary ends.
class walls {
public:
    explicit walls(const any_region& area) : widths(vector::Constant(area.dimension(), infinity)) {
        const auto add_all = [this](const auto& held) {
            if constexpr (requires { held.bounds(); }) { // a region that is cut to a box
                if (const auto sides = held.bounds()) {
                    this->add(*sides);
                }
            }
            this->add(held);
        };
        std::visit(add_all, area.held());
    }

    std::vector<wall> all;
    vector widths;       ///< Of the region, along each axis.
    double most_met = 0; ///< The most walls that a point can lie on.

    /// Not finite outside.
    double barrier(const vector& x, const wall* exit) const {
        double sum = 0;
        for (const wall& one : all) {
            sum -= &one == exit ? 0 : std::log(one.slack(x));
        }
        return sum;
    }

    void add_derivatives(const vector& x, const wall* exit, double weight, double* gradient,
                         row_span<double> hessian) const {
        for (const wall& one : all) {
            if (&one == exit) {
                continue;
            }
            const double slack = one.slack(x);
            const double force = weight / slack;
            if (!one.is_round()) {
                gradient[one.axis] -= force * one.sign;
                hessian[one.axis][one.axis] += force / slack;
                continue;
            }
            const vector normal = one.inward(x);
            add_scaled(gradient, -force, normal.data(), x.size());
            for (Index c = 0; c < x.size(); ++c) {
                add_scaled(hessian[c], force / slack * normal[c], normal.data(), x.size());
                add_scaled(hessian[c], 2 * force, &one.form(c, 0), x.size());
            }
        }
    }

    /// Where a step ends. It keeps a fifth of each slack, and near a round wall follows the bend.
    vector step(const vector& from, const vector& move, const wall* exit) const {
        vector to = from + move;
        for (const wall& one : all) {
            double least = one.slack(from) / 5;
            if (one.is_round()) {
                least = std::min(std::max(least, 5 * least + one.inward(from).dot(move)), 0.02);
            }
            if (&one != exit && one.slack(to) < least) {
                one.set_slack(to, least);
            }
        }
        if (exit != nullptr) {
            exit->set_slack(to, 0);
        }
        return to;
    }

    /// Takes a point that is on a wall a little way inside, where the barrier can let go of it.
    bool lift(vector& x, const wall* exit, const vector& reach, double share) const {
        bool lifted = false;
        for (const wall& one : all) {
            if (&one != exit && one.is_near(x, reach, 1e-5 * share)) {
                const double rounding = 1e-14 * (one.is_round() ? 1 : std::abs(one.bound));
                one.set_slack(x, std::max(share * one.extent(x, reach), rounding));
                lifted = true;
            }
        }
        return lifted;
    }

private:
    void add(const box& area) {
        for (Index c = 0; c < widths.size(); ++c) {
            const std::size_t before = all.size();
            for (const wall& face : {wall{c, area.lower()[c], 1}, wall{c, area.upper()[c], -1}}) {
                if (std::isfinite(face.bound)) {
                    all.push_back(face);
                }
            }
            most_met += all.size() > before ? 1 : 0;
            widths[c] = std::min(widths[c], area.upper()[c] - area.lower()[c]);
        }
    }

    void add(const ellipsoid& area) {
        matrix factor = area.shape();
        factor_cholesky(factor);
        const matrix whitening = invert_lower(factor);
        all.push_back(
            {.centre = area.centre(), .form = multiply(matrix(whitening.transpose()), whitening)});
        most_met += 1;
        for (Index c = 0; c < widths.size(); ++c) {
            widths[c] = std::min(widths[c], 2 * std::sqrt(area.shape()(c, c)));
        }
    }

    static void add(const gaussian_weight& /*area*/) {}
};

} // namespace jeffreys::detail
