#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/model/user_function.hpp>

#include <boost/math/differentiation/autodiff.hpp>

#include <cmath>
#include <concepts>
#include <cstddef>
#include <utility>

// Lets a user's function mix Eigen arrays of double with arrays of differentiated numbers.
template <class Real, std::size_t Order, class Operation>
struct Eigen::ScalarBinaryOpTraits<boost::math::differentiation::detail::fvar<Real, Order>, double,
                                   Operation> {
    using ReturnType = boost::math::differentiation::detail::fvar<Real, Order>;
};

template <class Real, std::size_t Order, class Operation>
struct Eigen::ScalarBinaryOpTraits<double, boost::math::differentiation::detail::fvar<Real, Order>,
                                   Operation> {
    using ReturnType = boost::math::differentiation::detail::fvar<Real, Order>;
};

namespace jeffreys {

/// A decoder from a templated function(x, y) that writes the outputs y at the parameters x. Both
/// are Eigen vectors, of double or of Boost.Math's forward-mode numbers, so call exp, sin and the
/// like without std::. A Jacobian costs d calls, and the density's gradient d (d + 1) / 2 more.
template <class Function>
class autodiff_decoder : public detail::user_function<Function> {
    using dual = boost::math::differentiation::autodiff_fvar<double, 1>;
    using double_dual = boost::math::differentiation::autodiff_fvar<double, 1, 1>;
    template <class Number>
    using numbers = Eigen::Matrix<Number, Eigen::Dynamic, 1>;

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
        numbers<dual> x = point.cast<dual>();
        for (Index j = 0; j < point.size(); ++j) {
            x[j] = boost::math::differentiation::make_fvar<double, 1>(point[j]);
            const numbers<dual> y = this->call(x);
            x[j] = dual(point[j]);
            for (Index i = 0; i < y.size(); ++i) {
                at.output[i] = y[i][0];
                at.jacobian(i, j) = unless_failed(y[i][0], y[i][1]);
            }
        }
        if (!at.jacobian.allFinite()) {
            at.output = this->output(point);
            for (Index j = 0; j < point.size(); ++j) {
                const vector step = this->step_along(vector::Unit(point.size(), j),
                                                     std::cbrt(jacobian_accuracy())) *
                                    vector::Unit(point.size(), j);
                vector slopes = at.jacobian.col(j);
                fill_gaps(slopes, at.output, [&]() -> vector {
                    return (this->output(point + step) - this->output(point - step)) /
                           (2 * step[j]);
                });
                at.jacobian.col(j) = slopes;
            }
        }
        return at;
    }

    vector second_derivative(const vector_view& point, const vector_view& direction) const {
        detail::require_inputs(*this, direction.size());
        return mixed_derivative(point, direction, direction);
    }

    /// The gradient by the point of the sum of cotangent .* J.
    vector jacobian_pullback(const vector_view& point, const matrix& cotangent) const {
        const Index size = this->input_size();
        detail::require(cotangent.rows() == this->output_size() && cotangent.cols() == size,
                        "a cotangent must have the shape of the Jacobian");
        vector gradient = vector::Zero(size);
        for (Index j = 0; j < size; ++j) {
            for (Index k = 0; k <= j; ++k) {
                const vector bend =
                    mixed_derivative(point, vector::Unit(size, j), vector::Unit(size, k));
                gradient[k] += cotangent.col(j).dot(bend);
                gradient[j] += k < j ? cotangent.col(k).dot(bend) : 0;
            }
        }
        return gradient;
    }

private:
    /// A NaN that the function assigns is a constant, whose derivative would read 0.
    static double unless_failed(double value, double derivative) {
        return std::isfinite(value) ? derivative : detail::not_a_number;
    }

    /// A derivative can be 0 * inf or inf / inf where the value is finite, as in pow at 0 or a
    /// saturated tanh. Only such entries are taken from `differences()`.
    template <std::invocable Differences>
    static void fill_gaps(vector& derivatives, const vector& outputs,
                          const Differences& differences) {
        if (!derivatives.allFinite() && outputs.allFinite()) {
            derivatives = derivatives.array().isFinite().select(derivatives, differences());
        }
    }

    /// The derivative of output(point + s u + t v) by s and t, at 0.
    vector mixed_derivative(const vector_view& point, const vector_view& u,
                            const vector_view& v) const {
        detail::require_inputs(*this, point.size());
        const double_dual s(boost::math::differentiation::make_fvar<double, 1>(0));
        const double_dual t =
            boost::math::differentiation::make_fvar<double, 0, 1>(0) * double_dual(1);
        numbers<double_dual> x(point.size());
        for (Index j = 0; j < point.size(); ++j) {
            x[j] = point[j] + s * u[j] + t * v[j];
        }
        const numbers<double_dual> y = this->call(x);
        vector result(y.size());
        for (Index i = 0; i < y.size(); ++i) {
            result[i] = unless_failed(y[i][0][0], y[i][1][1]);
        }
        if (!result.allFinite()) {
            fill_gaps(result, this->output(point), [&]() -> vector {
                const double share = std::pow(jacobian_accuracy(), 0.25);
                const double a = this->step_along(u, share);
                const double b = this->step_along(v, share);
                const auto across = [&](const vector& from) -> vector {
                    return this->output(from + b * v) - this->output(from - b * v);
                };
                return (across(point + a * u) - across(point - a * u)) / (4 * a * b);
            });
        }
        return result;
    }
};

} // namespace jeffreys
