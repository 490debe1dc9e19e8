#pragma once

// Models with hidden effects, labels or states.

#include <jeffreys/sampling/autodiff_density.hpp>

#include "data.hpp"
#include "models.hpp"

#include <Eigen/Cholesky>

#include <optional>

namespace posteriors {

inline model eight_schools(const json& data) {
    const jf::vector y = vector_from(data.at("y"));
    const jf::vector sigma = vector_from(data.at("sigma"));
    const jf::Index size = y.size();
    const auto log_prob = [=](const auto& p) {
        const auto &mu = p[size], &tau = p[size + 1];
        auto sum = normal(mu, 0, 5) + cauchy(tau, 5);
        for (jf::Index j = 0; j < size; ++j) {
            sum += normal(p[j], 0, 1) + normal(mu + tau * p[j], y[j], sigma[j]);
        }
        return sum;
    };
    return {jf::constraints().real("z", size).real("mu").positive("tau"),
            jf::autodiff_density<10>(log_prob), [size](jf::vector p) {
                p.head(size) = p[size] + p[size + 1] * p.head(size).array();
                return p;
            }};
}

/// The log rates, from (rho, alpha, z); none where rounding spoils the covariance.
template <class Number>
std::optional<Eigen::VectorX<Number>> log_rates(const Eigen::VectorX<Number>& p,
                                                const jf::vector& x) {
    const Number decay = -0.5 / (p[0] * p[0]);
    const Number variance = p[1] * p[1];
    Eigen::MatrixX<Number> covariance(x.size(), x.size());
    for (jf::Index j = 0; j < x.size(); ++j) {
        covariance(j, j) = variance + 1e-10;
        for (jf::Index i = j + 1; i < x.size(); ++i) {
            covariance(i, j) = variance * exp((x[i] - x[j]) * (x[i] - x[j]) * decay);
        }
    }
    const Eigen::LLT<Eigen::Ref<Eigen::MatrixX<Number>>> factor(covariance);
    if (factor.info() != Eigen::Success) {
        return std::nullopt;
    }
    return factor.matrixL() * p.tail(x.size());
}

inline model counts(const json& data) {
    const jf::vector x = vector_from(data.at("x"));
    const jf::vector k = vector_from(data.at("k"));
    const auto log_prob = [=]<class Number>(const Eigen::VectorX<Number>& p) -> Number {
        const auto f = log_rates(p, x);
        if (!f) {
            return -jf::infinity;
        }
        return or_rejected(24 * log(p[0]) - 4 * p[0] + normal(p[1], 0, 2) -
                           p.tail(x.size()).squaredNorm() / 2 + f->dot(k) - f->array().exp().sum());
    };
    return {jf::constraints().positive("rho").positive("alpha").real("z", x.size()),
            jf::autodiff_density<16>(log_prob), [x](jf::vector p) {
                const Eigen::VectorX<jf::dual<0>> constants = p.cast<jf::dual<0>>();
                const auto f = log_rates(constants, x);
                for (jf::Index i = 0; i < x.size(); ++i) {
                    p[2 + i] = f ? (*f)[i].value : std::nan("");
                }
                return p;
            }};
}

/// Two normals, as a density of (mu, sigma, theta). With a thousand points, vector instructions
/// serve better across the data than across the tangents, so the gradient is written by hand.
class two_normals {
public:
    explicit two_normals(const jf::vector& y) : y_(y) {}

    double operator()(const jf::vector& p) {
        first_ = (y_ - p[0]) * (1 / p[2]);
        second_ = (y_ - p[1]) * (1 / p[3]);
        const auto one = std::log(p[4] / p[2]) - first_.square() / 2;
        const auto other = std::log((1 - p[4]) / p[3]) - second_.square() / 2;
        odds_ = other - one;
        lesser_ = (-odds_.abs()).exp();
        return or_rejected((one.max(other) + (1 + lesser_).log()).sum());
    }

    double value_and_gradient(const jf::vector& p, jf::vector& gradient) {
        const double value = (*this)(p);
        lesser_ /= 1 + lesser_;
        share_ = 0.5 + odds_.sign() * (0.5 - lesser_); // of the second normal, in each point
        const double seconds = share_.sum();
        const double firsts = static_cast<double>(y_.size()) - seconds;
        gradient << ((1 - share_) * first_).sum() / p[2], (share_ * second_).sum() / p[3],
            (((1 - share_) * first_.square()).sum() - firsts) / p[2],
            ((share_ * second_.square()).sum() - seconds) / p[3],
            firsts / p[4] - seconds / (1 - p[4]);
        return value;
    }

private:
    Eigen::ArrayXd y_, first_, second_, odds_, lesser_, share_;
};

inline model mixture(const json& data) {
    const auto prior = [](const auto& p) {
        return 4 * log(p[4] * (1 - p[4])) - p.head(4).squaredNorm() / 8;
    };
    return {jf::constraints().ordered("mu", 2).positive("sigma", 2).between("theta", 0, 1),
            with_prior(jf::autodiff_density(prior), two_normals(vector_from(data.at("y"))))};
}

inline model markov(const json& data) {
    const jf::vector y = vector_from(data.at("y"));
    const auto log_prob = [y]<class Number>(const Eigen::VectorX<Number>& p) {
        Number sum = normal(p[4], 3, 1) + normal(p[5], 10, 1);
        Number first = 0.5; // the chance of each state, given the earlier points
        Number second = 0.5;
        for (const double seen : y) {
            const Number a = normal(p[4], seen, 1);
            const Number b = normal(p[5], seen, 1);
            const Number u = a < b ? first * exp(a - b) : first;
            const Number v = a < b ? second : second * exp(b - a);
            const Number total = u + v;
            sum += max(a, b) + log(total);
            first = (u * p[0] + v * p[2]) / total;
            second = (u * p[1] + v * p[3]) / total;
        }
        return or_rejected(sum);
    };
    return {jf::constraints().simplex("theta1", 2).simplex("theta2", 2).positive_ordered("mu", 2),
            jf::autodiff_density(log_prob)};
}

} // namespace posteriors
