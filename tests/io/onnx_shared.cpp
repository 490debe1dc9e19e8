#include <jeffreys/io/npy.hpp>
#include <jeffreys/io/onnx_file.hpp>

#include "support/evaluation.hpp"
#include "support/testing.hpp"

TEST_SUITE("shared") {

    TEST_CASE("published graphs have the reference log volumes and gradients, far rows included") {
        for (const std::string name : {"sprites", "conditional", "gan", "residual"}) {
            CAPTURE(name);
            jf::graph_options options;
            if (name == "conditional") {
                options.fixed["label"] = jf::vector::Unit(10, 3);
            }
            const jf::graph map =
                jf::load_graph(testing::shared("graphs/" + name + ".onnx"), options).decoder;
            const auto reference = [&](const char* part) {
                return jf::read_npy(testing::shared("cases/" + name + part)).values;
            };
            const jf::matrix values = reference("_log_volume.npy");
            const jf::matrix gradients = reference("_gradient.npy");
            const auto found = testing::evaluate(map.volume_kernel(), reference("_points.npy"));
            REQUIRE(found.values.size() >= 10);
            for (jf::Index i = 0; i < values.rows(); ++i) {
                CAPTURE(i);
                CHECK(std::abs(found.values[i] - values(i, 0)) <=
                      std::max(2e-3, 1e-4 * std::abs(values(i, 0))));
                CHECK((found.gradients.row(i) - gradients.row(i)).norm() <=
                      1e-2 * gradients.row(i).norm());
            }
        }
    }
}
