#pragma once

// The six linear regressions. The likelihood's gradient is written by hand, and the priors' is not.

#include <jeffreys/sampling/autodiff_density.hpp>

#include "data.hpp"
#include "models.hpp"

#include <Eigen/Cholesky>

#include <memory>
#include <utility>

namespace posteriors {

/// y ~ N(X beta, sigma), as a density of (beta, sigma). A gradient goes through all the data, as
/// Stan's does. The ensemble moves need millions of values, and those take the least-squares fit.
class regression {
public:
    regression(Eigen::MatrixXd x, jf::vector y)
        : x_(std::make_shared<const Eigen::MatrixXd>(std::move(x))), y_(std::move(y)),
          gram_(x_->transpose().lazyProduct(*x_)), fit_(gram_.ldlt().solve(x_->transpose() * y_)),
          least_squares_((y_ - *x_ * fit_).squaredNorm()) {}

    double operator()(const jf::vector& p) {
        offset_ = p.head(x_->cols()) - fit_;
        return of_squares(least_squares_ + offset_.dot(gram_.lazyProduct(offset_)), p[x_->cols()]);
    }

    double value_and_gradient(const jf::vector& p, jf::vector& gradient) {
        const double sigma = p[x_->cols()];
        residuals_ = y_;
        residuals_.noalias() -= *x_ * p.head(x_->cols());
        const double value = of_squares(residuals_.squaredNorm(), sigma);
        gradient.head(x_->cols()).noalias() = x_->transpose() * residuals_;
        gradient.head(x_->cols()) /= sigma * sigma;
        gradient[x_->cols()] = (chi2_ - static_cast<double>(y_.size())) / sigma;
        return value;
    }

private:
    double of_squares(double squares, double sigma) {
        chi2_ = squares / sigma / sigma;
        return or_rejected(-chi2_ / 2 - static_cast<double>(y_.size()) * std::log(sigma));
    }

    std::shared_ptr<const Eigen::MatrixXd> x_;
    jf::vector y_;
    Eigen::MatrixXd gram_;
    jf::vector fit_;
    double least_squares_;
    jf::vector offset_;
    jf::vector residuals_;
    double chi2_ = 0;
};

/// A column of ones, then these.
inline Eigen::MatrixXd with_intercept(const std::vector<jf::vector>& columns) {
    Eigen::MatrixXd x = Eigen::MatrixXd::Ones(columns[0].size(), std::ssize(columns) + 1);
    for (jf::Index k = 1; k < x.cols(); ++k) {
        x.col(k) = columns[k - 1];
    }
    return x;
}

inline model earnings(const json& data) {
    return {
        jf::constraints().real("beta", 2).positive("sigma"),
        regression(with_intercept({vector_from(data.at("height"))}), vector_from(data.at("earn")))};
}

inline model kidiq(const json& data) {
    const jf::vector school = vector_from(data.at("mom_hs"));
    const jf::vector iq = vector_from(data.at("mom_iq"));
    const auto prior = [](const auto& p) { return cauchy(p[4], 2.5); };
    return {jf::constraints().real("beta", 4).positive("sigma"),
            with_prior(jf::autodiff_density(prior),
                       regression(with_intercept({school, iq, school.cwiseProduct(iq)}),
                                  vector_from(data.at("kid_score"))))};
}

inline model kilpisjarvi(const json& data) {
    const std::array<double, 4> given{data.at("pmualpha"), data.at("psalpha"), data.at("pmubeta"),
                                      data.at("psbeta")};
    const auto prior = [given](const auto& p) {
        return normal(p[0], given[0], given[1]) + normal(p[1], given[2], given[3]);
    };
    return {jf::constraints().real("alpha").real("beta").positive("sigma"),
            with_prior(jf::autodiff_density(prior),
                       regression(with_intercept({vector_from(data.at("x"))}),
                                  vector_from(data.at("y"))))};
}

inline model correlated(const json& data) {
    const jf::matrix x = matrix_from(data.at("X"));
    const auto prior = [](const auto& p) { return -p.squaredNorm() / 200; };
    return {jf::constraints().real("beta", x.cols()).positive("sigma"),
            with_prior(jf::autodiff_density(prior), regression(x, vector_from(data.at("y"))))};
}

inline model autoregression(const json& data) {
    const jf::vector y = vector_from(data.at("y"));
    const jf::Index order = data.at("K");
    std::vector<jf::vector> lagged;
    for (jf::Index k = 1; k <= order; ++k) {
        lagged.emplace_back(y.segment(order - k, y.size() - order));
    }
    const auto prior = [order](const auto& p) {
        return cauchy(p[order + 1], 2.5) - p.head(order + 1).squaredNorm() / 200;
    };
    return {jf::constraints().real("alpha").real("beta", order).positive("sigma"),
            with_prior(jf::autodiff_density(prior),
                       regression(with_intercept(lagged), y.tail(y.size() - order)))};
}

inline model diamonds(const json& data) {
    const jf::matrix given = matrix_from(data.at("X"));
    const jf::Index size = given.cols() - 1;
    Eigen::MatrixXd x = Eigen::MatrixXd::Ones(given.rows(), size + 1);
    for (jf::Index k = 0; k < size; ++k) {
        x.col(k) = given.col(k + 1).array() - given.col(k + 1).mean();
    }
    const auto prior = [size](const auto& p) {
        return student_t(p[size], 3, 8, 10) + student_t(p[size + 1], 3, 0, 10) -
               p.head(size).squaredNorm() / 2;
    };
    return {jf::constraints().real("b", size).real("Intercept").positive("sigma"),
            with_prior(jf::autodiff_density(prior), regression(x, vector_from(data.at("Y"))))};
}

} // namespace posteriors
