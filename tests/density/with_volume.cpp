#include <jeffreys/density/jeffreys_density.hpp>
#include <jeffreys/density/with_volume.hpp>
#include <jeffreys/model/autodiff_decoder.hpp>

#include "support/networks.hpp"
#include "support/testing.hpp"

#include <cmath>

namespace {

/// Turns (5 x0^2, x1^2, x2^2 / 20) into five outputs by an isometry. Between 1 and 2, its singular
/// values are 10 x0, 2 x1 and x2 / 10, in that order.
struct turned_squares {
    jf::vector scales{{10, 2, 0.1}};
    jf::matrix frame = [] {
        jf::matrix rows = jf::random_stream(1).normals(3, 5);
        jf::detail::factor_rows(rows);
        return jf::matrix(rows.transpose());
    }();

    static jf::Index input_size() { return 3; }
    static jf::Index output_size() { return 5; }
    jf::vector output(const jf::vector_view& x) const {
        return frame.lazyProduct(scales.cwiseProduct(x.cwiseAbs2())) / 2;
    }
    jf::linearization linearize(const jf::vector_view& x) const {
        return {output(x), frame * scales.cwiseProduct(x).asDiagonal()};
    }
    jf::vector jacobian_pullback(const jf::vector_view& /*x*/, const jf::matrix& cotangent) const {
        return scales.cwiseProduct(frame.cwiseProduct(cotangent).colwise().sum().transpose());
    }
};

} // namespace

TEST_CASE("a function's leading volume and its gradient are those of its singular values") {
    const jf::vector x{{1.2, 1.7, 1.4}};
    const jf::vector logs = turned_squares().scales.cwiseProduct(x).array().log();
    for (const jf::Index rank : {1, 2, 3}) {
        for (const double exponent : {1.0, 2.5, -1.0, 0.0}) {
            const jf::jeffreys_density density(jf::with_volume(turned_squares(), {rank, exponent}));
            jf::vector gradient(3);
            jf::vector right = jf::vector::Zero(3);
            right.head(rank) = exponent * x.head(rank).cwiseInverse();
            CHECK(std::abs(density(x) - exponent * logs.head(rank).sum()) < 1e-12);
            CHECK(density.value_and_gradient(x, gradient) == density(x));
            CHECK((gradient - right).norm() < 1e-12);
        }
    }
    CHECK_REFUSED(jf::with_volume(turned_squares(), {.rank = 4}), "give 1 to 3");
    CHECK_REFUSED(jf::with_volume(turned_squares(), {.exponent = jf::infinity}), "finite");
}

TEST_CASE("a volume beyond the decoder's rank is zero at any exponent but 0") {
    const turned_squares flat{.scales = jf::vector{{1, 0, 0}}};
    const jf::vector x = jf::vector::Ones(3);
    for (const double exponent : {1.0, -1.0}) {
        CHECK(jf::jeffreys_density(jf::with_volume(flat, {2, exponent}))(x) == -jf::infinity);
    }
    CHECK(jf::jeffreys_density(jf::with_volume(flat, {2, 0}))(x) == 0);
}

TEST_CASE("a network's kernel of lower rank agrees with its Jacobian, with few outputs too") {
    jf::random_stream random(1);
    for (const jf::Index outputs : {9, 3}) {
        const jf::network<double> net(
            testing::random_layers({4, 7, outputs}, {"tanh", "sigmoid"}, random));
        const jf::vector x = random.normals(4, 1);
        const double right = jf::detail::leading_log_volume(net.linearize(x).jacobian, 2);
        CHECK(std::abs(jf::jeffreys_density(jf::with_volume(net, {2, 3}))(x) - 3 * right) < 1e-9);
    }
}

TEST_CASE("Poisson counts with the means exp(x) have the volume exp(sum(x) / 2)") {
    const jf::autodiff_decoder counts(3, 3, [](const auto& x, auto& y) {
        for (int i = 0; i < 3; ++i) {
            y[i] = exp(x[i]);
        }
    });
    const jf::vector x{{-1, 0.5, 3}};
    const jf::any_decoder roots = jf::with_volume(counts, {.noise = jf::noise_model::poisson});
    CHECK(std::abs(jf::jeffreys_density(roots)(x) - x.sum() / 2) < 1e-12);
    const jf::vector bend = roots.second_derivative(x, jf::vector::Ones(3));
    CHECK((bend.array() - (x.array() / 2).exp() / 2).abs().maxCoeff() < 1e-12);
}

TEST_CASE("Poisson counts from a network stay on its kernel, with a gradient, at any mean") {
    jf::random_stream random(1);
    for (const char* last : {"sigmoid", "softplus"}) {
        CAPTURE(last);
        const jf::network<double> net(testing::random_layers({3, 9, 14}, {"tanh", last}, random));
        const jf::any_decoder fast = jf::with_volume(net, {.noise = jf::noise_model::poisson});
        const jf::poisson_decoder general(net);
        const jf::vector x = random.normals(3, 1);
        CHECK(fast.outputs(x.transpose()).isApprox(general.outputs(x.transpose())));
        CHECK(fast.second_derivative(x, x).isApprox(general.second_derivative(x, x)));
        jf::vector gradient(3);
        CHECK(jf::jeffreys_density(fast).value_and_gradient(x, gradient) ==
              doctest::Approx(jf::svd_log_volume(general, x)));
        for (jf::Index i = 0; i < 3; ++i) {
            const jf::vector step = 1e-5 * jf::vector::Unit(3, i);
            const double rise =
                jf::svd_log_volume(general, x + step) - jf::svd_log_volume(general, x - step);
            CHECK(gradient[i] == doctest::Approx(rise / 2e-5).epsilon(1e-6));
        }

        // Far to the left the mean is exp(z), which underflows, and the volume exp(z / 2).
        const jf::matrix same = jf::matrix::Identity(3, 3);
        const jf::vector none = jf::vector::Zero(3);
        const jf::network<double> rare(
            {{same, none, {}}, {same, none, jf::parse_activation(last)}});
        const jf::vector far{{-50, -300, -900}};
        const jf::jeffreys_density density(
            jf::with_volume(rare, {.noise = jf::noise_model::poisson}));
        CHECK(density.value_and_gradient(far, gradient) == doctest::Approx(far.sum() / 2));
        CHECK(gradient.isApproxToConstant(0.5, 1e-6));
    }
}
