#include <jeffreys/sampling/moves/detail/guided_pivots.hpp>
#include <jeffreys/sampling/moves/detail/hyperplane_chart.hpp>
#include <jeffreys/sampling/moves/pivot_move.hpp>
#include <jeffreys/statistics/diagnose.hpp>

#include "support/samplers.hpp"

#include <Eigen/LU>

#include <array>
#include <cmath>
#include <functional>

namespace {

/// The map x -> sigmoid(W x + b) from 3 inputs to 7 outputs. Two planes are almost parallel, which
/// puts some of the vertices, and of the volume, thousands of units away.
struct sigmoid_layer {
    jf::matrix normals = testing::normals(7, 3, 5);
    jf::vector offsets = 3 * testing::normals(7, 1, 6);

    sigmoid_layer() { normals.row(6) = normals.row(5) + 1e-3 * normals.row(6); }

    /// The sum over all sets S of three planes of |det W_S|^power times their slopes^power.
    double sum_over_vertices(const jf::vector& x, double power) const {
        const jf::vector slopes =
            (normals * x + offsets).unaryExpr(&jf::detail::log_logistic).array().exp();
        double sum = 0;
        for (int i = 0; i < 7; ++i) {
            for (int j = 0; j < i; ++j) {
                for (int k = 0; k < j; ++k) {
                    sum += std::pow(std::abs(planes({i, j, k}).determinant()) * slopes[i] *
                                        slopes[j] * slopes[k],
                                    power);
                }
            }
        }
        return sum;
    }

    Eigen::Matrix3d planes(const std::array<int, 3>& rows) const {
        return normals(rows, std::array{0, 1, 2});
    }

    /// By Cauchy-Binet, and tilted as deeper layers would tilt it.
    double log_density(const jf::vector& x) const {
        return std::log(sum_over_vertices(x, 2)) / 2 +
               std::tanh(normals.row(0).dot(x) + offsets[0]);
    }

    /// Three planes at random and a logistic height above each: a density of sum_over_vertices(x,
    /// 1) / 35.
    jf::vector draw(jf::random_stream& random) const {
        std::array order{0, 1, 2, 3, 4, 5, 6};
        random.shuffle(order);
        Eigen::Vector3d heights;
        for (int i = 0; i < 3; ++i) {
            heights[i] = std::log(1 / random.uniform() - 1) - offsets[order[i]];
        }
        return planes({order[0], order[1], order[2]}).inverse() * heights;
    }
};

jf::chain sample_by_pivots(const sigmoid_layer& layer, const testing::density& density,
                           const jf::matrix& start, const jf::run_plan& plan,
                           jf::Index threads = 1) {
    return jf::sampler(jf::with_gradient(density), jf::pivot_move(layer.normals, layer.offsets),
                       {.seed = 1}, jf::openmp_executor(threads))
        .run(start, plan);
}

/// Wrong on purpose: it tilts along a coordinate, by an amount that depends on the data, and has no
/// value in a slab.
struct tilted_guides {
    static jf::vector fit(const jf::guide_data& data, const jf::executor_view& /*runner*/) {
        return jf::vector::Constant(1, 1 + 0.1 * std::tanh(data.values.mean() / 10));
    }

    static auto with(const jf::vector_view& numbers) {
        return jf::with_gradient([tilt = numbers[0]](const jf::vector& x, jf::vector& gradient) {
            gradient.setZero();
            return std::abs(x[1]) < 0.1 ? -jf::infinity : tilt * std::tanh(x[0]);
        });
    }
};

auto guided_sampler(jf::Index threads) {
    const sigmoid_layer layer;
    return jf::sampler(jf::with_gradient(testing::normal(2)),
                       jf::detail::guided_pivots(layer.normals, layer.offsets, tilted_guides{}),
                       jf::ladder{1, 0.5}, {.seed = 1}, jf::openmp_executor(threads));
}

} // namespace

TEST_CASE("guided pivots are exact for a wrong guide, on a ladder" * doctest::test_suite("slow")) {
    const auto chain =
        guided_sampler(1).run(testing::normals(16, 3), {.warmup = 200, .steps = 4000});
    CHECK_AGREES(testing::mean_over(chain, testing::squared_norm), 3 * 4);
    CHECK_DIFFERS(testing::mean_over(chain, testing::squared_norm), 3 * 4 * 1.2);
    // A guide left out of the correction would tilt the density, and take this mean over 0.4.
    const auto side =
        testing::mean_over(chain, [](const jf::vector& x) { return std::tanh(x[0]); });
    CHECK_AGREES(side, 0);
    CHECK_DIFFERS(side, 0.1);
}

TEST_CASE("guided pivots give one chain on any threads") {
    const auto run = [](jf::Index threads) {
        return guided_sampler(threads).run(testing::normals(10, 3), {.warmup = 30, .steps = 10});
    };
    CHECK(run(1).points() == run(3).points());
}

TEST_CASE("the pivot move matches importance sampling on a heavy-tailed manifold" *
          doctest::test_suite("slow")) {
    const sigmoid_layer layer;
    const auto chain = sample_by_pivots(
        layer, [&](const jf::vector& x, jf::vector& /*gradient*/) { return layer.log_density(x); },
        testing::normals(8, 3), {.warmup = 200, .steps = 6000});
    CHECK(jf::diagnose(chain).converged);

    const std::array<std::function<double(const jf::vector&)>, 3> quantities{
        [](const jf::vector& x) { return std::log(x.norm()); },
        [](const jf::vector& x) { return x.norm() > 300 ? 1 : 0; },
        [&](const jf::vector& x) { return layer.log_density(x); }};
    constexpr jf::Index draws = 50'000;
    jf::random_stream random(1);
    Eigen::ArrayXd weights(draws);
    Eigen::ArrayXXd values(draws, 3);
    for (jf::Index i = 0; i < draws; ++i) {
        const jf::vector x = layer.draw(random);
        weights[i] = std::exp(layer.log_density(x)) / layer.sum_over_vertices(x, 1);
        values.row(i) << quantities[0](x), quantities[1](x), quantities[2](x);
    }
    for (jf::Index q = 0; q < 3; ++q) {
        const jf::estimate found = testing::mean_over(chain, quantities[q]);
        const auto sigmas_with = [&](const Eigen::ArrayXd& raw) {
            const Eigen::ArrayXd shares = raw / raw.sum();
            const double mean = (shares * values.col(q)).sum();
            const double error = (shares * (values.col(q) - mean)).matrix().norm();
            return testing::sigmas({found.value, std::hypot(found.error, error)}, mean);
        };
        CHECK(sigmas_with(weights) < testing::allowed_sigmas);
        // A wrong exponent: the density to the power 0.8.
        CHECK(sigmas_with(weights * (-0.2 * values.col(2)).exp()) > testing::allowed_sigmas);
    }
}

TEST_CASE("the pivot move is exact for a density that has nothing to do with its planes" *
          doctest::test_suite("slow")) {
    const auto chain = sample_by_pivots({}, testing::normal(2), testing::normals(8, 3),
                                        {.warmup = 200, .steps = 10'000});
    CHECK_AGREES(testing::mean_over(chain, testing::squared_norm), 3 * 4);
    CHECK_DIFFERS(testing::mean_over(chain, testing::squared_norm), 4 * 4);
}

TEST_CASE("the pivot move gives one chain on any threads, and refuses planes that do not span") {
    sigmoid_layer layer;
    const auto run = [&](jf::Index threads) {
        return sample_by_pivots(layer, testing::normal(5), testing::normals(5, 3),
                                {.warmup = 20, .steps = 20}, threads);
    };
    CHECK(run(1).points() == run(3).points());
    layer.normals.col(2) = layer.normals.col(0);
    CHECK_REFUSED(run(1), "span every dimension");
}
