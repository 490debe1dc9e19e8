#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/dual.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/model/user_function.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <utility>

namespace jeffreys {

/// A decoder from a templated function(x, y) that writes the outputs y at the parameters x. Both
/// are Eigen vectors, of double or of duals, so call exp, sin and the like without std::. A
/// Jacobian is one call for up to 24 parameters.
template <class Function>
class autodiff_decoder : public detail::user_function<Function> {
    static_assert(std::invocable<const Function&, const vector&, vector&>,
                  "autodiff_decoder needs a function of the form [](const auto& x, auto& y) {...}");

public:
    autodiff_decoder(Index inputs, Index outputs, Function function,
                     const function_options& options = {})
        : detail::user_function<Function>(inputs, outputs, std::move(function), options) {}

    /// The error of the Jacobian, relative to its largest singular value.
    double jacobian_accuracy() const { return this->options().accuracy; }

    linearization linearize(const vector_view& point) const {
        detail::require_inputs(*this, point.size());
        linearization at{vector(this->output_size()), matrix(this->output_size(), point.size())};
        for (Index first = 0; first < point.size();) {
            const Index left = point.size() - first;
            first += left <= 8    ? columns_from<8>(first, point, at)
                     : left <= 16 ? columns_from<16>(first, point, at)
                                  : columns_from<24>(first, point, at);
        }
        if (!at.jacobian.allFinite()) {
            fill_jacobian(point, at);
        }
        return at;
    }

    vector second_derivative(const vector_view& point, const vector_view& direction) const {
        detail::require_inputs(*this, point.size());
        detail::require_inputs(*this, direction.size());
        Eigen::VectorX<dual<1, dual<1>>> x(point.size());
        for (Index j = 0; j < point.size(); ++j) {
            x[j] = point[j];
            x[j].value.tangents[0] = x[j].tangents[0].value = direction[j];
        }
        const auto y = this->call(x);
        vector bend(y.size());
        for (Index i = 0; i < y.size(); ++i) {
            bend[i] = unless_failed(y[i], y[i].tangents[0].tangents[0]);
        }
        fill_bend(point, direction, direction, bend);
        return bend;
    }

    /// The gradient by the point of the sum of cotangent .* J. It needs every output's Hessian,
    /// which is symmetric, so there is one call for each block of its lower triangle.
    vector jacobian_pullback(const vector_view& point, const matrix& cotangent) const {
        detail::require_inputs(*this, point.size());
        detail::require(cotangent.rows() == this->output_size() && cotangent.cols() == point.size(),
                        "a cotangent must have the shape of the Jacobian");
        vector gradient = vector::Zero(point.size());
        for (Index rows = 0; rows < point.size(); rows += block) {
            for (Index columns = 0; columns <= rows; columns += block) {
                pull_block(point, cotangent, rows, columns, gradient);
            }
        }
        return gradient;
    }

private:
    static constexpr int block = 4; // wider ones waste more on the diagonal than they save in calls

    /// A NaN that the function assigns is a constant, whose derivative would read 0.
    template <class Dual>
    static double unless_failed(const Dual& output, double derivative) {
        return isfinite(output) ? derivative : detail::not_a_number;
    }

    /// Writes up to `Width` columns, and returns how many.
    template <int Width>
    Index columns_from(Index first, const vector_view& point, linearization& at) const {
        const Index count = std::min<Index>(Width, point.size() - first);
        Eigen::VectorX<dual<Width>> x(point.size());
        for (Index j = 0; j < point.size(); ++j) {
            x[j].value = point[j];
        }
        for (Index j = 0; j < count; ++j) {
            x[first + j].tangents[j] = 1;
        }
        const auto y = this->call(x);
        for (Index i = 0; i < y.size(); ++i) {
            at.output[i] = y[i].value;
            for (Index j = 0; j < count; ++j) {
                at.jacobian(i, first + j) = unless_failed(y[i], y[i].tangents[j]);
            }
        }
        return count;
    }

    void pull_block(const vector_view& point, const matrix& cotangent, Index rows, Index columns,
                    vector& gradient) const {
        const Index size = point.size();
        const Index height = std::min<Index>(block, size - rows);
        const Index width = std::min<Index>(block, size - columns);
        Eigen::VectorX<dual<block, dual<block>>> x(size);
        for (Index j = 0; j < size; ++j) {
            x[j].value.value = point[j];
        }
        for (Index j = 0; j < height; ++j) {
            x[rows + j].tangents[j].value = 1;
        }
        for (Index k = 0; k < width; ++k) {
            x[columns + k].value.tangents[k] = 1;
        }
        const auto y = this->call(x);
        vector bend(y.size());
        for (Index j = rows; j < rows + height; ++j) {
            for (Index k = columns; k < columns + width && k <= j; ++k) {
                for (Index i = 0; i < y.size(); ++i) {
                    bend[i] = unless_failed(y[i], y[i].tangents[j - rows].tangents[k - columns]);
                }
                if (!bend.allFinite()) {
                    fill_bend(point, vector::Unit(size, j), vector::Unit(size, k), bend);
                }
                gradient[k] += cotangent.col(j).dot(bend);
                gradient[j] += k < j ? cotangent.col(k).dot(bend) : 0;
            }
        }
    }

    // Behind an overflow, as in 1 / (1 + exp(1000 x)), a derivative is 0 * inf though the value is
    // finite. Only such entries are taken from central differences.

    void fill_jacobian(const vector_view& point, linearization& at) const {
        at.output = this->output(point);
        for (Index j = 0; j < point.size() && at.output.allFinite(); ++j) {
            if (auto slopes = at.jacobian.col(j); !slopes.allFinite()) {
                const vector axis = vector::Unit(point.size(), j);
                const double step = this->step_along(axis, std::cbrt(jacobian_accuracy()));
                const vector rise = across(point, step * axis) / (2 * step);
                slopes = slopes.array().isFinite().select(slopes, rise);
            }
        }
    }

    /// `bend` is the derivative of output(point + s u + t v) by s and t.
    void fill_bend(const vector_view& point, const vector_view& u, const vector_view& v,
                   vector& bend) const {
        if (!bend.allFinite() && this->output(point).allFinite()) {
            const double share = std::pow(jacobian_accuracy(), 0.25);
            const double a = this->step_along(u, share);
            const double b = this->step_along(v, share);
            const vector twist = across(point + a * u, b * v) - across(point - a * u, b * v);
            bend = bend.array().isFinite().select(bend, twist / (4 * a * b));
        }
    }

    vector across(const vector& centre, const vector& step) const {
        return this->output(centre + step) - this->output(centre - step);
    }
};

} // namespace jeffreys
