#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>

#include <cmath>
#include <numbers>
#include <string>

namespace jeffreys {

/// A soft region, with log weight -|x|^2 / (2 sd^2).
class gaussian_weight {
public:
    gaussian_weight(Index dimension, double sd) : dimension_(dimension), sd_(sd) {
        detail::require(dimension > 0 && sd > 0 && std::isfinite(sd), "a Gaussian weight of sd ",
                        sd, " in ", dimension, " dimensions; both must be positive and finite");
    }

    Index dimension() const { return dimension_; }
    double sd() const { return sd_; }

    double log_volume() const {
        return 0.5 * static_cast<double>(dimension_) * std::log(2 * std::numbers::pi * sd_ * sd_);
    }

    double operator()(const vector_view& point) const {
        return -0.5 * point.squaredNorm() / (sd_ * sd_);
    }

    double value_and_gradient(const vector_view& point, vector_ref gradient) const {
        gradient = -point / (sd_ * sd_);
        return (*this)(point);
    }

    static double next_wall(const vector_view& /*point*/, const vector_view& /*velocity*/,
                            vector_ref normal) {
        normal.setZero();
        return infinity;
    }

    vector draw(random_stream& random) const { return sd_ * random.normals(dimension_, 1); }
    std::string description() const { return detail::text("a Gaussian weight of sd ", sd_); }

private:
    Index dimension_;
    double sd_;
};

static_assert(region<gaussian_weight>);

} // namespace jeffreys
