#include <jeffreys/model/network.hpp>

#include "support/allocations.hpp"
#include "support/evaluation.hpp"
#include "support/networks.hpp"
#include "support/testing.hpp"

#include <cfenv>
#include <limits>
#include <memory>
#include <vector>

namespace {

// Points that take every route: plain, with a new first basis, in double, and -inf or NaN.
struct mixed_batch {
    jf::random_stream random{5};
    jf::network<float> map =
        jf::network(testing::random_layers({5, 40, 23, 70}, {"elu", "sigmoid", "sigmoid"}, random))
            .cast<float>();
    jf::matrix points = random.normals(23, 5);

    mixed_batch() {
        for (jf::Index i = 0; i < points.rows(); ++i) {
            points.row(i) *= std::pow(10.0, i % 5);
        }
        points(3, 1) = jf::detail::not_a_number;
        points(8, 0) = jf::infinity;
    }
};

} // namespace

TEST_CASE("the kernel agrees with the SVD for every activation, near and far") {
    jf::random_stream random(1);
    for (const auto hidden : testing::every_activation()) {
        for (const auto last : {hidden, std::string_view("sigmoid")}) {
            CAPTURE(hidden);
            CAPTURE(last);
            const jf::network map(
                testing::random_layers({4, 21, 18, 33}, {hidden, hidden, last}, random));
            for (const double radius : {1.0, 10.0, 300.0}) {
                CAPTURE(radius);
                testing::check_against_svd(map, radius * random.normals(3, 4));
            }
        }
    }
}

TEST_CASE("the kernel agrees with the SVD for any dimension, depth and widths") {
    jf::random_stream random(2);
    for (const jf::Index d :
         {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 13, 15, 16, 17, 24, 31, 32, 33, 70}) {
        std::vector<jf::Index> sizes{d};
        for (jf::Index depth = 1 + d % 4; depth > 0; --depth) {
            sizes.push_back(d + random.below(3 * d + 20));
        }
        CAPTURE(d);
        const jf::network map(testing::random_layers(sizes, {"tanh", "elu", "sigmoid"}, random));
        testing::check_against_svd(map, random.normals(d < 10 ? 13 : 2, d));
    }
    for (const auto& sizes :
         {std::vector<jf::Index>{3, 1100, 128, 1300}, {6, 6, 6, 6}, {1, 1, 1}}) {
        const jf::network map(testing::random_layers(sizes, {"tanh"}, random));
        testing::check_against_svd(map, random.normals(2, sizes[0]));
    }
}

TEST_CASE("skipped outputs stay within their bound") {
    jf::random_stream random(3);
    auto layers = testing::random_layers({6, 30, 400}, {"tanh", "sigmoid"}, random);
    layers[1].weight *= 8; // saturates most outputs
    const jf::network map(layers);
    const jf::matrix points = random.normals(100, 6);
    const jf::vector dense = testing::evaluate(map.volume_kernel(0), points).values;
    for (const double tolerance : {1e-9, 5e-4, 1.0}) {
        const jf::vector loss =
            dense - testing::evaluate(map.volume_kernel(tolerance), points).values;
        CHECK(loss.minCoeff() > -1e-13);
        CHECK(loss.maxCoeff() <= tolerance);
        CHECK(loss.maxCoeff() > tolerance / 1000); // something was skipped
    }
    CHECK_REFUSED(map.volume_kernel(-1), "give 0 to 1");
}

TEST_CASE("an output whose slope is crossing zero still counts in the gradient") {
    constexpr double flat = -1.2784645427610738; // where the SiLU has its minimum
    jf::matrix weight(2, 1);
    weight << 0.01, 4;
    const jf::network<double> map(
        {{jf::matrix::Ones(1, 1), jf::vector::Zero(1), {}},
         {weight, Eigen::Vector2d(20, flat), jf::parse_activation("silu")}});
    testing::check_against_svd(map.cast<float>().cast<double>(),
                               jf::vector::LinSpaced(9, -2e-5, 2e-5));
}

TEST_CASE("a point's bits depend on neither its batch nor the wish for a gradient") {
    const mixed_batch batch;
    const jf::matrix& points = batch.points;
    auto kernel = batch.map.volume_kernel();
    const auto whole = testing::evaluate(kernel, points);
    CHECK(std::isnan(whole.values[3]));
    CHECK(whole.values[8] == -jf::infinity);
    CHECK(whole.values.array().isFinite().count() == points.rows() - 2);
    CHECK(whole.careful_count > 2);
    CHECK(whole.careful_count < points.rows() - 5);

    for (jf::Index size = 1; size <= 11; ++size) {
        for (jf::Index first = points.rows() - size; first >= 0; first -= 3) {
            jf::vector alone(size);
            jf::vector values(size);
            jf::matrix gradients(size, points.cols());
            kernel.values(points.middleRows(first, size), alone);
            kernel.values_and_gradients(points.middleRows(first, size), values, gradients);
            const auto expected = whole.values.segment(first, size).array();
            CHECK((alone.array() == expected || expected.isNaN()).all());
            CHECK((values.array() == expected || expected.isNaN()).all());
            CHECK(gradients == whole.gradients.middleRows(first, size));
        }
    }
}

TEST_CASE("the kernel never allocates" * doctest::skip(!testing::counts_allocations)) {
    const mixed_batch batch;
    auto kernel = batch.map.volume_kernel();
    jf::vector values(batch.points.rows());
    jf::matrix gradients = batch.points;
    CHECK(testing::allocations_in([&] {
              kernel.values(batch.points, values);
              kernel.values_and_gradients(batch.points, values, gradients);
          }) == 0);

    // The guard fires, for Eigen's memory and for the standard library's.
    CHECK(testing::allocations_in([&] { kernel.values(2 * batch.points, values); }) > 0);
    std::vector<jf::Index> list;
    CHECK(testing::allocations_in([&] { list.resize(values.size()); }) > 0);
    CHECK(list.size() == 23);
}

TEST_CASE("a wide network's kernel takes little room, and only once it is used" *
          doctest::test_suite("slow") * doctest::skip(!testing::measures_heap)) {
    constexpr jf::Index outputs = 100'003;
    jf::random_stream random(6);
    const jf::network exact(testing::random_layers({3, 8, outputs}, {"elu", "sigmoid"}, random));
    const auto map = exact.cast<float>();
    const jf::matrix points = random.normals(5, 3);
    const auto rows_held = [](const auto& action) {
        return testing::peak_bytes_in(action) / (outputs * sizeof(double));
    };
    const auto unused = map.volume_kernel();
    CHECK(rows_held([&] { CHECK(std::vector(4, unused).size() == 4); }) == 0);
    testing::evaluation found{};
    const auto held = rows_held([&] { found = testing::evaluate(unused, points); });
    CHECK(held > 3);
    CHECK(held < 24);

    for (jf::Index i = 0; i < points.rows(); ++i) {
        const auto alone = testing::evaluate(unused, points.middleRows(i, 1));
        CHECK(alone.values[0] == found.values[i]);
        CHECK(alone.gradients.row(0) == found.gradients.row(i));
    }
    testing::check_against_svd(exact, points.topRows(1));
    const jf::matrix far = 1e4 * points.topRows(1); // hidden values over 1,000 need care
    CHECK(testing::evaluate(unused, far).careful_count == 1);
    CHECK(testing::evaluate(unused, far).values[0] ==
          doctest::Approx(jf::svd_log_volume(map, far.row(0))).epsilon(1e-4));
}

TEST_CASE("the caller's floating-point mode neither matters nor changes") {
    const mixed_batch batch;
    const jf::matrix points = batch.points.bottomRows(10);
    const auto kernel = batch.map.volume_kernel();
    const jf::vector expected = testing::evaluate(kernel, points).values;

    std::fesetround(FE_UPWARD);
    const jf::vector found = testing::evaluate(kernel, points).values;
    const volatile double one = 1;
    const volatile double rounded_up = one + 1e-30;
    std::fesetround(FE_TONEAREST);
    CHECK(rounded_up > 1);
    CHECK(found == expected);

    const volatile double smallest = std::numeric_limits<double>::min();
    CHECK(smallest / 4 > 0);
}

TEST_CASE("the kernel outlives its network and refuses wrong shapes") {
    auto batch = std::make_unique<mixed_batch>();
    const double truth = jf::svd_log_volume(batch->map, jf::vector::Ones(5));
    auto kernel = batch->map.volume_kernel();
    batch.reset();
    jf::vector values(2);
    jf::matrix gradients(2, 4);
    kernel.values(jf::matrix::Ones(2, 5), values);
    CHECK(std::abs(values[1] - truth) < 2e-3);
    CHECK_REFUSED(kernel.values(jf::matrix::Ones(2, 4), values), "the decoder takes 5");
    CHECK_REFUSED(kernel.values(jf::matrix::Ones(3, 5), values), "one per point");
    CHECK_REFUSED(kernel.values_and_gradients(jf::matrix::Ones(2, 5), values, gradients),
                  "shape of the points");
}
