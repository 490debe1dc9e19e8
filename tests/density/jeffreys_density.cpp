#include <jeffreys/core/ellipsoid.hpp>
#include <jeffreys/core/gaussian_weight.hpp>
#include <jeffreys/density/fisher_metric.hpp>
#include <jeffreys/density/jeffreys_density.hpp>
#include <jeffreys/sampling/moves/stretch_move.hpp>
#include <jeffreys/sampling/sampler.hpp>
#include <jeffreys/sampling/start.hpp>
#include <jeffreys/statistics/autocorrelation.hpp>

#include "support/networks.hpp"
#include "support/shapes.hpp"
#include "support/testing.hpp"

#include <cmath>
#include <utility>

namespace {

// The upper half of the unit sphere in four dimensions, seen from its centre or from far above.
struct hemisphere {
    bool from_centre;

    static jf::Index input_size() { return 3; }
    static jf::Index output_size() { return 4; }
    jf::vector output(const jf::vector_view& x) const { return linearize(x).output; }

    jf::linearization linearize(const jf::vector_view& x) const {
        jf::linearization at{jf::vector(4), jf::matrix::Identity(4, 3)};
        if (from_centre) {
            const double height = 1 / std::sqrt(1 + x.squaredNorm());
            at.output << height * x, height;
            at.jacobian = height * (at.jacobian - height * at.output.lazyProduct(x.transpose()));
        } else {
            at.output << x, std::sqrt(1 - x.squaredNorm());
            at.jacobian.row(3) = -x.transpose() / at.output[3];
        }
        return at;
    }
};

// The graph of |x|^2 / 2, whose log volume is log(1 + |x|^2) / 2.
struct paraboloid {
    static jf::Index input_size() { return 3; }
    static jf::Index output_size() { return 4; }
    static jf::vector output(const jf::vector_view& x) { return linearize(x).output; }

    static jf::linearization linearize(const jf::vector_view& x) {
        jf::linearization at{jf::vector(4), jf::matrix::Identity(4, 3)};
        at.output << x, x.squaredNorm() / 2;
        at.jacobian.row(3) = x.transpose();
        return at;
    }

    static jf::vector jacobian_pullback(const jf::vector_view& /*x*/, const jf::matrix& cotangent) {
        return cotangent.row(3);
    }
};

template <class Decoder>
using density_volume_of = decltype(jf::detail::volume_of(std::declval<Decoder>()));

static_assert(jf::tempered_target<jf::jeffreys_density<jf::network<>>>);
static_assert(jf::batch_gradient<density_volume_of<jf::network<>>>);
static_assert(jf::differentiable_density<density_volume_of<paraboloid>>);
static_assert(!jf::differentiable_density<density_volume_of<hemisphere>>);

} // namespace

TEST_CASE("a linear decoder has a constant density and a known spectrum") {
    jf::matrix weight(3, 2);
    weight << 3, 4, -0.8, 0.6, 0, 0; // singular values 5 and 1
    const testing::linear_map plain{weight};
    const jf::network<double> network({{weight, jf::vector::Ones(3), {}}});
    const jf::jeffreys_density by_svd(plain);
    const jf::jeffreys_density by_kernel(network, jf::box(2, -100, 100));
    for (const jf::vector point : {Eigen::Vector2d(0, 0), Eigen::Vector2d(-7, 90)}) {
        CHECK(std::abs(by_svd(point) - std::log(5)) < 1e-14);
        CHECK(std::abs(by_kernel(point) - std::log(5)) < 1e-14);
    }
    CHECK(by_kernel(Eigen::Vector2d(0, 101)) == -jf::infinity);

    const auto [eigenvalues, eigenparameters] = jf::fisher_spectrum(plain, jf::vector::Zero(2));
    CHECK(eigenvalues.isApprox(Eigen::Vector2d(25, 1)));
    CHECK(eigenparameters.row(0).isApprox(Eigen::RowVector2d(0.6, 0.8)));
    CHECK(eigenparameters.row(1).isApprox(Eigen::RowVector2d(0.8, -0.6)));
    const jf::matrix metric = jf::fisher_metric(plain, jf::vector::Zero(2));
    CHECK(metric.lazyProduct(eigenparameters.transpose())
              .isApprox(eigenparameters.transpose() * eigenvalues.asDiagonal()));
}

TEST_CASE("the SVD path tells tiny from zero, and passes on a failure") {
    const auto log_volume = [](const jf::matrix& weight) {
        return jf::svd_log_volume(testing::linear_map{weight}, jf::vector::Zero(weight.cols()));
    };
    jf::matrix weight(3, 2);
    weight << 1, 1, 2, 2, 0, 1e-200;
    CHECK(log_volume(weight) == doctest::Approx(std::log(std::sqrt(5) * 1e-200)).epsilon(1e-14));
    weight << 1, 3, 7, 21, -11, -33;
    CHECK(log_volume(weight) == -jf::infinity);
    weight(1, 1) = jf::detail::not_a_number;
    CHECK(std::isnan(log_volume(weight)));
    CHECK_REFUSED(jf::fisher_spectrum(testing::linear_map{weight}, jf::vector::Zero(2)),
                  "not finite");
    CHECK_REFUSED(log_volume(jf::matrix::Ones(2, 3)), "fewer outputs");
    CHECK_REFUSED(jf::jeffreys_density(testing::linear_map{weight}, jf::box(3, 0, 1)),
                  "the region has 3");
}

TEST_CASE("the log volume of a sloppy Jacobian is that of its singular values") {
    const jf::vector scales{{1, 1e-3, 1e-6, 1e-9}};
    const testing::linear_map sloppy{jf::random_stream(1).normals(9, 4) * scales.asDiagonal()};
    const jf::vector origin = jf::vector::Zero(4);
    CHECK(jf::svd_log_volume(sloppy, origin) ==
          doctest::Approx(jf::fisher_spectrum(sloppy, origin).eigenvalues.array().log().sum() / 2)
              .epsilon(1e-10));
}

TEST_CASE("the density's gradient adds the region's to the log volume's") {
    const jf::vector point = Eigen::Vector3d(0.5, -2, 30);
    jf::vector gradient(3);
    const jf::jeffreys_density bowl(paraboloid{}, jf::gaussian_weight(3, 2));
    const double squared = point.squaredNorm();
    CHECK(std::abs(bowl.value_and_gradient(point, gradient) -
                   (std::log1p(squared) / 2 - squared / 8)) < 1e-12);
    CHECK((gradient - (point / (1 + squared) - point / 4)).norm() < 1e-12);

    jf::random_stream random(1);
    const jf::network map(testing::random_layers({3, 10, 12}, {"tanh"}, random));
    const jf::jeffreys_density curved(map, jf::gaussian_weight(3, 2));
    CHECK(curved.smooth());
    CHECK(curved.value_and_gradient(point, gradient) == curved(point));
    const jf::vector step = Eigen::Vector3d(1e-5, -1e-5, 1e-5);
    CHECK(std::abs(gradient.dot(step) - (curved(point + step) - curved(point - step)) / 2) < 1e-11);
}

TEST_CASE("samples are uniform on a patch of a sphere, whatever its coordinates" *
          doctest::test_suite("slow")) {
    constexpr double angle = 1.2; // of the cap around the pole
    const double mean_height =
        2 * std::pow(std::sin(angle), 3) / (3 * (angle - std::sin(angle) * std::cos(angle)));
    constexpr jf::Index walkers = 16;
    constexpr jf::Index steps = 3000;
    for (const bool from_centre : {false, true}) {
        const hemisphere map{from_centre};
        const auto patch = jf::ball(3, from_centre ? std::tan(angle) : std::sin(angle));
        const auto sigmas = [&](const jf::matrix_view& points) {
            jf::matrix heights(steps, walkers);
            for (jf::Index i = 0; i < heights.size(); ++i) {
                heights(i) = map.output(points.row(i))[3];
            }
            return testing::sigmas(jf::mean_estimate(heights), mean_height);
        };
        auto sampler = jf::sampler(jf::jeffreys_density(map, patch), jf::stretch_move{},
                                   {.walkers = walkers, .seed = 1});
        const auto chain =
            sampler.run(jf::draw_start(patch, walkers, 1), {.warmup = 300, .steps = steps});
        CHECK(sigmas(chain.points()) < testing::allowed_sigmas);
        // The control leaves out the volume: uniform in the coordinates.
        CHECK(sigmas(jf::draw_start(patch, steps * walkers, 2)) > testing::allowed_sigmas);
    }
}
