#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/types.hpp>

#include <nlohmann/json.hpp>

#include <cmath>
#include <utility>

namespace posteriors {

namespace jf = jeffreys;
using json = nlohmann::ordered_json; // the reference quantities keep their order

inline jf::vector vector_from(const json& list) {
    jf::vector values(list.size());
    for (jf::Index i = 0; i < values.size(); ++i) {
        values[i] = list[i];
    }
    return values;
}

inline jf::matrix matrix_from(const json& rows) {
    jf::matrix values(rows.size(), rows.at(0).size());
    for (jf::Index i = 0; i < values.rows(); ++i) {
        values.row(i) = vector_from(rows[i]);
    }
    return values;
}

/// Far out, a sum may overflow into inf - inf. The density is nil there.
template <class Number>
Number or_rejected(const Number& log_density) {
    return log_density < jf::infinity ? log_density : Number(-jf::infinity);
}

template <jf::pointwise_gradient Prior, jf::pointwise_gradient Likelihood>
class with_prior {
public:
    with_prior(Prior prior, Likelihood likelihood)
        : prior_(std::move(prior)), likelihood_(std::move(likelihood)) {}

    double operator()(const jf::vector& p) { return or_rejected(prior_(p) + likelihood_(p)); }

    double value_and_gradient(const jf::vector& p, jf::vector& gradient) {
        const double value =
            prior_.value_and_gradient(p, of_prior_) + likelihood_.value_and_gradient(p, gradient);
        gradient += of_prior_;
        return or_rejected(value);
    }

private:
    Prior prior_;
    Likelihood likelihood_;
    jf::vector of_prior_;
};

// Log densities, without their constants.

auto normal(const auto& x, double mean, double sd) {
    const auto z = (x - mean) * (1 / sd);
    return -0.5 * z * z;
}

auto student_t(const auto& x, double freedom, double centre, double scale) {
    return -(freedom + 1) / 2 * log1p(-2 / freedom * normal(x, centre, scale));
}

auto cauchy(const auto& x, double scale) { return student_t(x, 1, 0, scale); }

} // namespace posteriors
