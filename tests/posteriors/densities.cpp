#include <jeffreys/core/random.hpp>

#include "posteriors/models.hpp"
#include "support/testing.hpp"

TEST_CASE("each posterior's gradient is that of its value") {
    for (const std::string name : posteriors::names) {
        CAPTURE(name);
        posteriors::model posterior = posteriors::load(testing::shared("posteriors"), name);
        const jf::Index size = posterior.parameters.free_dimension();
        const jf::matrix points = 0.3 * jf::random_stream(1, 0).normals(3, size);
        for (const jf::vector free : points.rowwise()) {
            jf::vector gradient;
            const double value = free_value_and_gradient(posterior, free, gradient);
            CHECK(value == doctest::Approx(free_value(posterior, free)).epsilon(1e-9));
            // The steps of an ODE's solver change with the point, within its tolerance.
            const double tolerance = name == "lynx" ? 1e-3 : 1e-6;
            for (jf::Index i = 0; i < size; ++i) {
                const jf::vector step = 1e-5 * jf::vector::Unit(size, i);
                const double rise =
                    free_value(posterior, free + step) - free_value(posterior, free - step);
                CHECK(std::abs(rise / 2e-5 - gradient[i]) < tolerance * gradient.norm());
            }
        }
    }
}
