#pragma once

// Decoders from plain functions of doubles. For templated ones, see autodiff_decoder.hpp.

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/model/decode.hpp>
#include <jeffreys/model/detail/step_search.hpp>
#include <jeffreys/model/user_function.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <utility>

namespace jeffreys {

/// A decoder from function(x, y), which writes the outputs, and jacobian(x, J), which writes their
/// derivatives into a matrix of zeros, outputs by inputs.
template <std::invocable<const vector&, vector&> Function,
          std::invocable<const vector&, matrix&> Jacobian>
class jacobian_decoder : public detail::user_function<Function> {
public:
    jacobian_decoder(Index inputs, Index outputs, Function function, Jacobian jacobian,
                     const function_options& options = {})
        : detail::user_function<Function>(inputs, outputs, std::move(function), options),
          jacobian_(std::move(jacobian)) {}

    /// The error of the Jacobian, relative to its largest singular value.
    double jacobian_accuracy() const { return this->options().accuracy; }

    linearization linearize(const vector_view& point) const {
        vector y = this->output(point);
        if (!y.allFinite()) {
            return {y, matrix::Constant(y.size(), point.size(), detail::not_a_number)};
        }
        return {std::move(y), jacobian_at(point)};
    }

    /// By a central difference of the Jacobian, so good to accuracy^(2/3).
    vector second_derivative(const vector_view& point, const vector_view& direction) const {
        detail::require_inputs(*this, point.size());
        const double step = this->step_along(direction, std::cbrt(jacobian_accuracy()));
        const matrix change =
            jacobian_at(point + step * direction) - jacobian_at(point - step * direction);
        return change.lazyProduct(direction) / (2 * step);
    }

private:
    matrix jacobian_at(const vector& point) const {
        matrix jacobian = matrix::Zero(this->output_size(), point.size());
        jacobian_(point, jacobian);
        detail::require(jacobian.rows() == this->output_size() && jacobian.cols() == point.size(),
                        "the Jacobian is ", jacobian.rows(), " by ", jacobian.cols(),
                        "; it must be ", this->output_size(), " by ", point.size(),
                        ", outputs by inputs");
        return jacobian;
    }

    Jacobian jacobian_;
};

struct difference_steps {
    vector sizes;     ///< One for each parameter.
    double error = 0; ///< Of the Jacobian that they give, relative to its longest column.
};

/// A decoder from a black box, function(x, y). A Jacobian costs 2 d + 1 calls.
template <std::invocable<const vector&, vector&> Function>
class finite_difference_decoder : public detail::user_function<Function> {
public:
    finite_difference_decoder(Index inputs, Index outputs, Function function,
                              const function_options& options = {})
        : detail::user_function<Function>(inputs, outputs, std::move(function), options),
          steps_{vector::Constant(inputs, detail::usual_step(options)),
                 detail::usual_error(options)} {}

    double jacobian_accuracy() const { return steps_.error; }

    /// Steps that suit the function at a typical point, whatever each parameter's units, and
    /// however noisy it is. It takes 4 calls for a parameter whose usual step is good, and about
    /// 100 for any other.
    difference_steps fit_steps(const vector& point) const {
        const double rounding = this->options().accuracy * this->output(point).norm();
        difference_steps found{vector(point.size())};
        double longest = 0;
        for (Index j = 0; j < point.size(); ++j) {
            const detail::tried_step step =
                detail::step_search<finite_difference_decoder>{*this, point, j, this->options(),
                                                               rounding}
                    .best();
            found.sizes[j] = step.size;
            longest = std::max(longest, step.slope);
            found.error = std::max(found.error, step.slope > 0 ? step.error * step.slope : 0);
        }
        found.error = std::max(longest > 0 ? std::min(found.error / longest, 0.5) : 0,
                               detail::usual_error(this->options()));
        return found;
    }

    void set_steps(difference_steps steps) {
        detail::require_inputs(*this, steps.sizes.size());
        detail::require((steps.sizes.array() > 0).all() && steps.error > 0,
                        "the steps of differences, and their error, must be positive");
        steps_ = std::move(steps);
    }

    linearization linearize(const vector_view& point) const {
        linearization at{this->output(point),
                         matrix::Constant(this->output_size(), point.size(), detail::not_a_number)};
        for (Index j = 0; j < point.size() && at.output.allFinite(); ++j) {
            const double wanted = steps_.sizes[j];
            const double step = (point[j] + wanted) - point[j]; // one that the sum can hold
            const auto moved = [&](double by) {
                return detail::output_or_nan(*this, point + by * vector::Unit(point.size(), j));
            };
            const vector ahead = moved(step);
            const vector behind = moved(-step);
            if (ahead.allFinite() == behind.allFinite()) {
                at.jacobian.col(j) = (ahead - behind) / (2 * step);
            } else { // at the edge of where the function works: one-sided, and of second order too
                const double inward = ahead.allFinite() ? step : -step;
                const vector& near = ahead.allFinite() ? ahead : behind;
                at.jacobian.col(j) = (4 * near - 3 * at.output - moved(2 * inward)) / (2 * inward);
            }
        }
        return at;
    }

    /// By a second difference, so good to accuracy^(1/2).
    vector second_derivative(const vector_view& point, const vector_view& direction) const {
        const vector centre = this->output(point);
        detail::require_inputs(*this, direction.size());
        const double usual = detail::usual_step(this->options());
        const double step = this->step_along(direction.cwiseQuotient(steps_.sizes / usual),
                                             std::pow(this->options().accuracy, 0.25));
        return (this->output(point + step * direction) - 2 * centre +
                this->output(point - step * direction)) /
               (step * step);
    }

private:
    difference_steps steps_;
};

} // namespace jeffreys
