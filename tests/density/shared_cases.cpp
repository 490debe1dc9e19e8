#include <jeffreys/density/svd_log_volume.hpp>
#include <jeffreys/io/model_file.hpp>
#include <jeffreys/io/npy.hpp>

#include "support/evaluation.hpp"
#include "support/testing.hpp"

#include <string>

namespace {

// Far stricter than the 2e-3 and 1e-2 that random networks are held to.
void check_cases(const std::string& name, const jf::model_options& options = {}) {
    const auto read = [&](const char* part) {
        return jf::read_npy(testing::shared("cases/" + name + part)).values;
    };
    const auto map =
        jf::load_model(testing::shared("models/" + name + ".safetensors"), options).decoder;
    const jf::matrix points = read("_points.npy");
    const jf::vector truth = read("_log_volume.npy");
    const jf::matrix gradients = read("_gradient.npy");
    REQUIRE(points.rows() >= 60);

    const auto single = testing::evaluate(map.volume_kernel(), points);
    const auto precise = testing::evaluate(map.cast<double>().volume_kernel(), points);
    CHECK(single.careful_count == 0);
    for (jf::Index i = 0; i < points.rows(); ++i) {
        CAPTURE(i);
        const double size = gradients.row(i).norm();
        CHECK(std::abs(jf::svd_log_volume(map, points.row(i)) - truth[i]) < 1e-9);
        CHECK(std::abs(precise.values[i] - truth[i]) < 1e-9);
        CHECK(std::abs(single.values[i] - truth[i]) < 1e-4);
        CHECK((precise.gradients.row(i) - gradients.row(i)).norm() < 1e-5 * size);
        CHECK((single.gradients.row(i) - gradients.row(i)).norm() < 1e-4 * size);
    }
}

} // namespace

TEST_SUITE("shared") {
    TEST_CASE("every path gives the reference log volumes of ones") { check_cases("ones"); }
    TEST_CASE("every path gives the reference log volumes of digits") { check_cases("digits"); }
    TEST_CASE("every path gives the reference log volumes of a public VAE") {
        check_cases("vae_elu", {.decoder = "fc3,fc33,fc4", .activations = "elu,elu,sigmoid"});
    }
}
