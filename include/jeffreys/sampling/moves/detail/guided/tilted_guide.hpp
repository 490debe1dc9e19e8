#pragma once

#include <jeffreys/core/any_density.hpp>
#include <jeffreys/core/guide.hpp>

#include <numeric>

namespace jeffreys::detail {

/// The slope of a guide's error, by weighted least squares; empty if there are too few points. The
/// error of a coarse solver is smooth, and over a narrow posterior nearly linear.
vector fit_tilt(any_density guide, const guide_data& data);

/// A guide plus tilt . x
template <guide Guide>
struct tilted_guide {
    double operator()(const vector& point)
        requires pointwise_density<Guide>
    {
        return plain(point) + rise(point.data());
    }

    double value_and_gradient(const vector& point, vector& gradient)
        requires pointwise_gradient<Guide>
    {
        const double value = plain.value_and_gradient(point, gradient);
        gradient.head(tilt.size()) += tilt;
        return value + rise(point.data());
    }

    void values(const matrix_view& points, vector_ref values)
        requires batch_density<Guide>
    {
        plain.values(points, values);
        add_rises(points, values);
    }

    void values_and_gradients(const matrix_view& points, vector_ref values, matrix_ref gradients)
        requires batch_gradient<Guide>
    {
        plain.values_and_gradients(points, values, gradients);
        add_rises(points, values);
        gradients.leftCols(tilt.size()).rowwise() += tilt.transpose();
    }

    double rise(const double* point) const {
        return std::inner_product(tilt.begin(), tilt.end(), point, 0.0);
    }

    void add_rises(const matrix_view& points, vector_ref& values) const {
        for (Index i = 0; i < points.rows(); ++i) {
            values[i] += rise(points.row(i).data());
        }
    }

    Guide plain;
    vector tilt;
};

} // namespace jeffreys::detail
