#include <jeffreys/core/ellipsoid.hpp>
#include <jeffreys/model/fit_code.hpp>

#include <support/shapes.hpp>
#include <support/testing.hpp>

#include <cmath>

namespace {

/// Rosenbrock's curved valley, which has no output above x = 3.
struct valley {
    static jf::Index input_size() { return 2; }
    static jf::Index output_size() { return 2; }
    static jf::vector output(const jf::vector_view& x) {
        return jf::vector{{x[0] > 3 ? std::nan("") : x[0], 10 * (x[1] - x[0] * x[0])}};
    }
    static jf::linearization linearize(const jf::vector_view& x) {
        return {output(x), jf::matrix{{1, 0}, {-20 * x[0], 10}}};
    }
};

} // namespace

TEST_CASE("a fit follows a curved valley to the code") {
    const auto fit = jf::fit_code(valley{}, jf::vector{{1.0, 0.0}}, jf::vector{{-1.2, 1.0}});
    CHECK(fit.converged);
    CHECK(fit.code.isApprox(jf::vector::Ones(2), 1e-9));
    CHECK(jf::fit_code(valley{}, jf::vector{{5.0, 0.0}}, jf::vector::Zero(2)).code[0] <= 3);
    CHECK_REFUSED(jf::fit_code(valley{}, jf::vector::Zero(3), jf::vector::Zero(2)), "gives 2");
    CHECK_REFUSED(jf::fit_code(valley{}, jf::vector::Zero(2), jf::vector{{4.0, 0.0}}),
                  "not finite");
}

TEST_CASE("a fit in a region ends where the error can fall only outward") {
    for (int seed = 0; seed < 30; ++seed) {
        jf::random_stream random(seed);
        const testing::linear_map map{random.normals(9, 6)};
        const jf::vector target = map.output(2 * random.normals(6, 1));
        const jf::vector start = random.normals(6, 1);
        const auto descent = [&](const jf::vector& code) -> jf::vector {
            return map.weight.transpose().lazyProduct(target - map.output(code));
        };

        const jf::box cube(6, -1, 1);
        const jf::vector boxed = jf::fit_code(map, target, start, cube).code;
        CHECK(cube(boxed) == 0);
        CHECK(((boxed + descent(boxed)).cwiseMax(-1).cwiseMin(1) - boxed).norm() < 1e-3);

        const auto sphere = jf::ball(6, 0.5);
        const jf::vector rounded = jf::fit_code(map, target, start, sphere).code;
        CHECK(sphere(rounded) == 0);
        CHECK((0.5 * descent(rounded).normalized() - rounded).norm() < 1e-3);
    }
}
