#include <jeffreys/core/detail/product.hpp>
#include <jeffreys/density/svd_log_volume.hpp>
#include <jeffreys/model/detail/graph/builder.hpp>

#include "support/allocations.hpp"
#include "support/evaluation.hpp"
#include "support/graphs.hpp"
#include "support/testing.hpp"

namespace {

using jf::detail::traced;
using testing::graph_from;
using testing::graph_recipe;
using testing::graph_recipes;
using testing::graph_sketch;
using unit = jf::activation::kind;

double leading_volume(const jf::graph& map, const jf::vector& point, jf::Index rank) {
    jf::matrix tangents = map.linearize(point).jacobian.transpose();
    jf::detail::rotate_to_singular_vectors(tangents);
    return tangents.topRows(rank).rowwise().norm().array().log().sum();
}

/// Values against the builder's own loops, and every derivative against differences.
void check_graph(const graph_recipe& recipe, jf::Index dimension) {
    const jf::graph map = graph_from(recipe, dimension);
    const jf::matrix points = jf::random_stream(2).normals(3, dimension);
    const jf::vector along = jf::random_stream(3).normals(dimension, 1).normalized();
    constexpr double step = 1e-6;
    for (jf::Index i = 0; i < points.rows(); ++i) {
        const jf::vector x = points.row(i);
        graph_sketch plain;
        const jf::vector truth =
            values_of(recipe(plain, jf::detail::constant_tensor({dimension}, x)));
        const auto [output, jacobian] = map.linearize(x);
        CHECK((output - truth).norm() < 1e-5 * truth.norm());
        CHECK((map.output(x) - output).norm() < 1e-12 * truth.norm());
        CHECK((map.outputs(points).row(i).transpose() - output).norm() < 1e-5 * truth.norm());

        const auto ahead = map.linearize(x + step * along);
        const auto behind = map.linearize(x - step * along);
        CHECK(((ahead.output - behind.output) / (2 * step) - jacobian * along).norm() <
              1e-6 * jacobian.norm());
        const jf::vector curve = (ahead.jacobian - behind.jacobian) * along / (2 * step);
        CHECK((map.second_derivative(x, along) - curve).norm() < 1e-5 * (1 + curve.norm()));
        CHECK(passes_of(map).careful_log_volume(x) ==
              doctest::Approx(leading_volume(map, x, dimension)).epsilon(1e-8));

        for (const jf::Index rank : {dimension, dimension - 1}) {
            CAPTURE(rank);
            const auto found = testing::evaluate(
                rank == dimension ? map.volume_kernel() : map.leading_volume_kernel(rank), points);
            CHECK(found.careful_count == 0);
            CHECK(std::abs(found.values[i] - leading_volume(map, x, rank)) < 1e-3);
            const double slope = (leading_volume(map, x + step * along, rank) -
                                  leading_volume(map, x - step * along, rank)) /
                                 (2 * step);
            CHECK(std::abs(found.gradients.row(i).dot(along) - slope) <
                  2e-3 * (0.1 + found.gradients.row(i).norm()));
        }
    }
}

} // namespace

TEST_CASE("a graph's tangents, curvature, volume and gradient agree with differences") {
    for (const auto& entry : graph_recipes()) {
        CAPTURE(entry.first);
        check_graph(entry.second, 3);
    }
    check_graph(graph_recipes().begin()->second, 8);
}

TEST_CASE("so do those of the functions that only graphs have") {
    for (int number = 1; number < std::ssize(jf::detail::rare_names); ++number) {
        CAPTURE(jf::detail::rare_names[number]);
        const unit type = jf::detail::rare_kind(number);
        const bool positive = type == jf::detail::log_unit || type == jf::detail::power_unit;
        check_graph(
            [&](graph_sketch& s, const traced& z) {
                const traced x = s.dense(s.then(s.dense(z, {9}), unit::tanh), {13});
                const traced y = s.then(positive ? s.then(x, unit::softplus) : x, type, 1.7);
                return s.then(s.dense(s.build.add(x, y), {10}), unit::elu);
            },
            3);
    }
}

TEST_CASE("a graph's chords, their gradient and their metrics agree with its Jacobians") {
    constexpr jf::Index d = 5;
    constexpr jf::Index pieces = 26; // more than two groups of knots
    for (const auto& entry : graph_recipes()) {
        CAPTURE(entry.first);
        const jf::graph map = graph_from(entry.second, d);
        const jf::matrix knots = jf::random_stream(2).normals(pieces + 1, d);
        const jf::vector weights = jf::vector::LinSpaced(pieces, 1, 3);
        jf::detail::chord_terms found{jf::vector(pieces), jf::matrix(pieces + 1, d),
                                      jf::matrix(pieces * d + d, d), jf::matrix(pieces * d, d)};
        map.path_kernel()(knots, weights, found);
        jf::matrix gradient = jf::matrix::Zero(pieces + 1, d);
        for (jf::Index i = 0; i < pieces; ++i) {
            const auto [from, to] =
                std::pair(map.linearize(knots.row(i)), map.linearize(knots.row(i + 1)));
            const jf::matrix chord = (to.output - from.output).transpose();
            const jf::matrix tangents = from.jacobian.transpose();
            using jf::detail::multiply;
            CHECK(found.squares[i] == doctest::Approx(chord.squaredNorm()).epsilon(1e-4));
            CHECK(found.metrics.middleRows(i * d, d).isApprox(multiply(tangents, from.jacobian),
                                                              1e-4));
            CHECK(found.couplings.middleRows(i * d, d).isApprox(multiply(tangents, to.jacobian),
                                                                1e-4));
            gradient.row(i) -= 2 * weights[i] * multiply(chord, from.jacobian);
            gradient.row(i + 1) += 2 * weights[i] * multiply(chord, to.jacobian);
        }
        CHECK(found.gradient.isApprox(gradient, 1e-4));
    }
}

TEST_CASE("the careful pass of a graph gives the quick one's volume and gradient") {
    for (const auto& entry : graph_recipes()) {
        CAPTURE(entry.first);
        const jf::graph tiny = graph_from(
            [&](graph_sketch& s, const traced& z) {
                const traced y = s.then(entry.second(s, z), unit::leaky_relu, 1);
                return s.build.affine(y, jf::vector::Constant(y.size(), 0x1p-50),
                                      jf::vector::Zero(y.size()));
            },
            3);
        const jf::graph map = graph_from(entry.second, 3);
        const jf::matrix points = jf::random_stream(4).normals(2, 3);
        for (const jf::Index rank : {2, 3}) {
            const auto quick = testing::evaluate(map.leading_volume_kernel(rank), points);
            const auto careful = testing::evaluate(tiny.leading_volume_kernel(rank), points);
            CHECK(careful.careful_count == 2);
            const double shift = 50 * std::numbers::ln2 * static_cast<double>(rank);
            CHECK((careful.values.array() + shift - quick.values.array()).abs().maxCoeff() < 1e-4);
            CHECK((careful.gradients - quick.gradients).norm() < 1e-3 * quick.gradients.norm());
        }
    }
}

TEST_CASE("a direction that a normalisation removes leaves no volume") {
    const jf::graph map = graph_from(
        [](graph_sketch& s, const traced& z) {
            const traced x = s.then(s.dense(pick(z, {2}, {0, 1}), {16}), unit::tanh);
            return s.normalise(s.build.add(x, pick(z, {16}, std::vector(16, 2))), 16);
        },
        3);
    const jf::matrix points = jf::random_stream(5).normals(4, 3);
    CHECK(testing::evaluate(map.volume_kernel(), points).values.maxCoeff() == -jf::infinity);
    CHECK(testing::evaluate(map.leading_volume_kernel(2), points).values[0] ==
          doctest::Approx(leading_volume(map, points.row(0), 2)).epsilon(1e-4));
}

TEST_CASE("tangents that a later step scales up again are not taken for noise") {
    const auto volume = [](double shift) {
        const jf::graph map = graph_from(
            [&](graph_sketch& s, const traced& z) {
                const traced x = s.build.affine(s.dense(z, {4}), jf::vector::Ones(4),
                                                jf::vector{{shift, 1, 2, shift / 2}});
                const traced e = s.then(x, jf::detail::exp_unit);
                return s.then(s.build.concatenate({e, e}, 0), jf::detail::log_unit);
            },
            3);
        return testing::evaluate(map.volume_kernel(), jf::matrix::Zero(1, 3)).values[0];
    };
    CHECK(volume(70) == doctest::Approx(volume(0)));
}

TEST_CASE("outside a function's domain the volume is NaN, and past an overflow it is zero") {
    const auto volume = [](unit type, double shift) {
        const jf::graph map = graph_from(
            [&](graph_sketch& s, const traced& z) {
                const traced x = s.dense(s.then(s.dense(z, {6}), unit::tanh), {6});
                return s.then(
                    s.build.affine(x, jf::vector::Ones(6), jf::vector::Constant(6, shift)), type);
            },
            3);
        return testing::evaluate(map.volume_kernel(), jf::matrix::Zero(1, 3)).values[0];
    };
    CHECK(std::isfinite(volume(jf::detail::log_unit, 20)));
    CHECK(std::isnan(volume(jf::detail::log_unit, -20)));
    CHECK(volume(jf::detail::exp_unit, 1e3) == -jf::infinity);
}

TEST_CASE("a volume of lower rank keeps singular values whose squares are lost") {
    const jf::graph map = graph_from(
        [](graph_sketch& s, const traced& z) {
            const traced x = s.build.affine(z, jf::vector{{1, 1e-10, 0}}, jf::vector::Zero(3));
            return s.then(s.dense(s.then(s.dense(x, {9}), unit::tanh), {9}), unit::tanh);
        },
        3);
    CHECK(testing::evaluate(map.leading_volume_kernel(2), jf::matrix::Ones(1, 3)).values[0] ==
          doctest::Approx(leading_volume(map, jf::vector::Ones(3), 2)).epsilon(1e-5));
}

TEST_CASE("a first normalisation that all but cancels a tangent needs no careful pass") {
    const jf::graph map = graph_from(
        [](graph_sketch& s, const traced& z) {
            traced x = s.build.times_matrix(z, s.random.normals(5, 72));
            x.shape = {1, 8, 3, 3};
            return s.then(s.conv(s.then(s.normalise(x, 9), unit::elu), 6), unit::tanh);
        },
        5);
    const jf::vector x = jf::random_stream(7).normals(5, 1);
    const auto found = testing::evaluate(map.volume_kernel(), x.transpose());
    CHECK(found.careful_count == 0);
    CHECK(std::abs(found.values[0] - leading_volume(map, x, 5)) < 1e-4);
    jf::vector slopes(5);
    for (jf::Index i = 0; i < 5; ++i) {
        const jf::vector step = 1e-5 * jf::vector::Unit(5, i);
        slopes[i] = (leading_volume(map, x + step, 5) - leading_volume(map, x - step, 5)) / 2e-5;
    }
    CHECK((found.gradients.row(0).transpose() - slopes).norm() < 1e-2 * slopes.norm());
}

TEST_CASE("a graph's point has the same bits in any batch, and only the first call allocates") {
    for (const auto& entry : graph_recipes()) {
        CAPTURE(entry.first);
        const jf::graph map = graph_from(entry.second, 4);
        const jf::matrix points = jf::random_stream(6).normals(7, 4);
        auto kernel = map.volume_kernel();
        jf::vector values(7);
        jf::matrix gradients = points;
        const auto all = [&] { kernel.values_and_gradients(points, values, gradients); };
        all();
        CHECK(testing::allocations_in(all) == 0);
        for (jf::Index i = 0; i < 7; i += 3) {
            jf::vector alone(1);
            kernel.values(points.middleRows(i, 1), alone);
            CHECK(alone[0] == values[i]);
            CHECK(testing::evaluate(kernel, points.row(i)).gradients == gradients.row(i));
            CHECK(map.outputs(points.row(i)) == map.outputs(points).row(i));
        }
    }
}
