#include <jeffreys/density/jeffreys_density.hpp>
#include <jeffreys/geometry/model_count.hpp>
#include <jeffreys/model/any_decoder.hpp>
#include <jeffreys/sampling/moves/stretch_move.hpp>
#include <jeffreys/sampling/sampler.hpp>

#include <support/shapes.hpp>
#include <support/testing.hpp>

#include <numbers>
#include <sstream>

namespace {

/// A wire wound on a torus: wide along four axes, though two of its three directions are thin.
struct thin_wire {
    static jf::Index input_size() { return 3; }
    static jf::Index output_size() { return 6; }
    static jf::vector output(const jf::vector_view& x) { return linearize(x).output; }
    static jf::linearization linearize(const jf::vector_view& x) {
        jf::linearization at{jf::vector(6), jf::matrix::Zero(6, 3)};
        const double a = 6 * x[0];
        at.output << std::cos(a), std::sin(a), std::cos(2 * a), std::sin(2 * a), x.tail(2) / 100;
        at.jacobian.col(0).head(4) << -6 * at.output[1], 6 * at.output[0], -12 * at.output[3],
            12 * at.output[2];
        at.jacobian(4, 1) = at.jacobian(5, 2) = 0.01;
        return {20 * at.output, 20 * at.jacobian};
    }
};

jf::any_decoder brick(const jf::vector& sides) { return testing::linear_map{sides.asDiagonal()}; }

/// What `run` says of the posterior on the unit cube, for data at `truth` with this noise.
std::string said_of_posterior(const jf::any_decoder& map, const jf::vector& truth, double noise) {
    const jf::box cube(truth.size(), 0, 1);
    const auto likelihood = [map, noise, data = map.output(truth)](const jf::vector& x) {
        return -((map.output(x) - data) / noise).squaredNorm() / 2;
    };
    std::ostringstream said;
    auto sampler = jf::sampler(jf::posterior(jf::jeffreys_density(map, cube), likelihood),
                               jf::stretch_move{}, {.seed = 1, .notices = &said});
    const jf::matrix start =
        jf::draw_start(cube, 16, 1) / 100 + 0.99 * truth.cwiseMax(0).transpose().replicate(16, 1);
    sampler.run(start, {.warmup = 300, .steps = 1500});
    return said.str();
}

} // namespace

TEST_CASE("a manifold resolves the directions that are wider than the noise") {
    const jf::point_set samples(jf::draw_start(jf::box(3, 0, 1), 2000, 1));
    const auto resolve = [&](const jf::any_decoder& map) {
        return jf::resolved_directions(map, samples, jf::principal_widths(map, samples));
    };
    const jf::resolution all = resolve(brick(jf::vector{{50, 9, 4}})); // a side of 3.46 is 1 wide
    CHECK(all.statement() == "The data resolve 3 of 3 directions.");
    CHECK(all.warning().empty());
    const jf::resolution some = resolve(brick(jf::vector{{50, 4, 3}}));
    CHECK(some.resolved == 2);
    CHECK(some.warning().c_str() == doctest::Contains("bias"));
    CHECK(resolve(brick(jf::vector{{1, 1, 1}})).resolved == 0);
    CHECK(jf::principal_widths(jf::any_decoder(thin_wire{}), samples).widths.minCoeff() > 10);
    CHECK(resolve(thin_wire{}).resolved == 1);
}

TEST_CASE("the description length nears that of the normalised maximum likelihood") {
    // With unit noise, the integral of the best likelihood over all data is, for a brick, the
    // product of 1 + side / sqrt(2 pi).
    const auto exact = [](const Eigen::Array3d& sides) {
        return (1 + sides / std::sqrt(2 * std::numbers::pi)).log().sum();
    };
    const Eigen::Array3d wide{3000, 2000, 1000};
    const jf::model_count many = jf::distinguishable_models({wide.log().sum(), 0.1}, {3, 3});
    CHECK(std::abs(many.log_count.value - exact(wide)) < 0.005);
    CHECK(std::abs(many.description_length(-7).value - (exact(wide) + 7)) < 0.005);
    CHECK(many.description_length(-7).error == 0.1);
    CHECK(many.warning.empty());

    const Eigen::Array3d thin{3000, 2000, 0.01};
    const jf::model_count few = jf::distinguishable_models({thin.log().sum(), 0}, {2, 3});
    CHECK(few.log_count.value < exact(thin) - 5);
    CHECK(few.warning.c_str() == doctest::Contains("too small"));

    // Every side is wider than the noise, and yet the count is short by over half a nat.
    const Eigen::Array3d stout{3000, 4, 4};
    const jf::model_count some =
        jf::distinguishable_models({stout.log().sum(), 0}, {3, 3}, stout / std::sqrt(12));
    CHECK(some.log_count.value < exact(stout) - 0.5);
    CHECK(!some.warning.empty());
    CHECK(!jf::distinguishable_models({3 * std::log(4), 0}, {3, 3}).warning.empty());
    CHECK_REFUSED(jf::distinguishable_models({jf::infinity, 0}, {3, 3}), "needs the total volume");
}

TEST_CASE("a posterior under a Jeffreys prior says what the data resolve" *
          doctest::test_suite("slow")) {
    const std::string all = "The data resolve 4 of 4 directions.\n";
    const jf::vector middle = jf::vector::Constant(4, 0.5);
    const jf::any_decoder ribbon = brick(jf::vector{{100, 10, 1, 0.1}});
    CHECK(said_of_posterior(ribbon, middle, 1).starts_with("warning: The data resolve 2 of 4"));
    CHECK(said_of_posterior(thin_wire{}, middle.head(3), 1)
              .starts_with("warning: The data resolve 1 of 3"));

    // The likelihood's noise counts, though the decoder knows nothing of it.
    CHECK(said_of_posterior(ribbon, middle, 0.005) == all);
    CHECK(said_of_posterior(ribbon, middle, 20).starts_with("warning: The data resolve 1 of 4"));

    // Data on an edge, or beyond it, squeeze the posterior in directions that they do resolve.
    CHECK(said_of_posterior(brick(jf::vector::Constant(4, 30)), jf::vector{{0, -0.1, 0.5, 0.5}},
                            1) == all);
}
