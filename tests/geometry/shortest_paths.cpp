#include <jeffreys/geometry/shortest_paths.hpp>
#include <jeffreys/model/network.hpp>
#include <jeffreys/sampling/start.hpp>

#include <support/known_manifolds.hpp>
#include <support/testing.hpp>

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <stdexcept>
#include <utility>
#include <vector>

namespace {

jf::shortest_path one_path(const jf::any_decoder& map, const jf::vector& from, const jf::vector& to,
                           const jf::path_options& options = {}) {
    return jf::shortest_paths(map, jf::unbounded(from.size()), from.transpose(), to.transpose(),
                              options)[0];
}

void check_distance(const jf::shortest_path& path, double distance, double tolerance = 1e-3) {
    CAPTURE(path.length());
    CAPTURE(distance);
    CHECK(to_string(path.verdict) == "settled");
    CHECK(std::abs(path.length() - distance) <= tolerance * distance);
    CHECK(path.error <= tolerance * path.length());
}

double great_circle(const jf::any_decoder& sphere, const jf::vector& a, const jf::vector& b) {
    return 2 * std::asin((sphere.output(a) - sphere.output(b)).norm() / 2);
}

double stretch_of(jf::Index panel) { return panel % 3 == 0 ? 1 : panel % 3 == 1 ? 3 : 0.5; }

/// A sheet of ReLUs with creases at x = 0, 1, 2, ... Its panels have these headings, and stretch x
/// by 1, 3 and 1/2 in turn.
jf::network<float> creased_sheet(const std::vector<double>& headings, double unit = 1) {
    const jf::Index creases = std::ssize(headings);
    jf::matrix hinges = jf::matrix::Zero(creases + 3, 2);
    jf::vector offsets = jf::vector::Zero(creases + 3);
    jf::matrix panels = jf::matrix::Zero(3, creases + 3);
    hinges.bottomRows(3) = jf::matrix{{-1, 0}, {0, 1}, {0, -1}};
    panels.rightCols(3) = jf::matrix{{-1, 0, 0}, {0, 0, 0}, {0, 1, -1}};
    std::complex<double> before = 0;
    for (jf::Index k = 0; k < creases; ++k) {
        const auto slope = std::polar(stretch_of(k + 1), headings.begin()[k]);
        hinges(k, 0) = 1;
        offsets[k] = -static_cast<double>(k);
        panels(0, k) = (slope - before).real();
        panels(1, k) = (slope - std::exchange(before, slope)).imag();
    }
    return jf::network<double>({{hinges / unit, offsets, {jf::activation::kind::relu}},
                                {panels, jf::vector::Zero(3), {}}})
        .cast<float>();
}

double unfolded_distance(const jf::vector& a, const jf::vector& b, jf::Index creases = 2) {
    const auto flat = [&](double x) {
        double sum = x;
        for (jf::Index k = 0; k < creases; ++k) {
            sum += (stretch_of(k + 1) - stretch_of(k)) * std::max(x - static_cast<double>(k), 0.0);
        }
        return sum;
    };
    return std::hypot(flat(a[0]) - flat(b[0]), a[1] - b[1]);
}

/// A plane with a ridge across x = 0, and one pass through it, at y = 2.
testing::complex_list ridge(const testing::complex_list& x) {
    const auto pass = exp(-(x[1] - 2.0) * (x[1] - 2.0) * 4.0);
    return {x[0], x[1], 6.0 * exp(-8.0 * x[0] * x[0]) * (1.0 - pass)};
}

} // namespace

TEST_CASE("shortest paths on a sphere are great circles, in any units") {
    const jf::vector from{{0.3, 0}};
    const jf::vector to{{0.9, 2}};
    for (const jf::vector& units :
         {jf::vector{{1, 1}}, jf::vector{{1e-9, 1e-9}}, jf::vector{{1e9, 1e-7}}}) {
        const auto sphere = testing::by_complex_steps(units, 3, testing::globe);
        const jf::vector a = from.cwiseProduct(units);
        const jf::vector b = to.cwiseProduct(units);
        check_distance(one_path(sphere, a, b), great_circle(sphere, a, b));
    }
    const auto sphere = testing::by_complex_steps(2, 3, testing::globe);
    const double distance = great_circle(sphere, from, to);
    check_distance(one_path(sphere, from, to, {.tolerance = 1e-5}), distance, 1e-5);
    check_distance(one_path(sphere, from, from + 1e-7 * to),
                   great_circle(sphere, from, from + 1e-7 * to));
    check_distance(one_path(sphere, from, from), 0);

    const jf::shortest_path line = jf::measure_path(sphere, jf::matrix{{0.8, 0}, {0.8, 3}});
    check_distance(line, 3 * std::cos(0.8));

    const jf::shortest_path path = one_path(sphere, from, to);
    const jf::matrix even = path.evenly_spaced(5);
    for (jf::Index i = 0; i < 5; ++i) {
        CHECK(std::abs(great_circle(sphere, from, even.row(i)) -
                       distance * static_cast<double>(i) / 4) < 2e-3);
    }
    CHECK(path.padded(200).rows() == 200);
    check_distance(jf::measure_path(sphere, path.padded(200), 1e-5), path.length(), 1e-5);

    const jf::shortest_path coarse = one_path(sphere, from, to, {.max_knots = 4});
    CHECK(coarse.verdict == jf::path_verdict::too_few_knots);
    CHECK(std::abs(coarse.length() - distance) < coarse.error);
}

TEST_CASE("lengths settle on the truth between random points of a sphere" *
          doctest::test_suite("slow")) {
    const auto sphere = testing::by_complex_steps(3, 4, testing::globe);
    const double pole = std::numbers::pi / 2;
    const jf::box area(3, -pole, pole);
    jf::random_stream random(1);
    jf::matrix ends(120, 3);
    for (auto row : ends.rowwise()) {
        row = area.draw(random);
    }
    const auto paths = jf::shortest_paths(sphere, area, ends.topRows(60), ends.bottomRows(60));
    for (jf::Index i = 0; i < 60; ++i) {
        check_distance(paths.begin()[i], great_circle(sphere, ends.row(i), ends.row(60 + i)));
    }
}

TEST_CASE("shortest paths give the Fisher-Rao distance of normal distributions") {
    const auto normals = testing::by_complex_steps(2, testing::normal_bins, testing::normal_family);
    const jf::vector a{{-2, 0.6}};
    const jf::vector b{{2.5, 0.9}};
    const double spread = std::pow(a[0] - b[0], 2) / 2 + std::pow(a[1] - b[1], 2);
    check_distance(one_path(normals, a, b, {.starts = 1}),
                   std::numbers::sqrt2 * std::acosh(1 + spread / (2 * a[1] * b[1])));
}

TEST_CASE("shortest paths join categorical distributions that are nearly certain") {
    const auto softmax = testing::by_complex_steps(3, 3, testing::categorical);
    for (const double logit : {1.0, 12.0, 20.0, 40.0}) {
        for (const jf::vector& to : {jf::vector{{0, logit, 0}}, jf::vector{{-logit, 0.3, 0}},
                                     jf::vector{{0, logit, logit - 2}}}) {
            CAPTURE(logit);
            const jf::vector from{{logit, 0, 1}};
            check_distance(one_path(softmax, from, to),
                           2 * std::acos(softmax.output(from).dot(softmax.output(to)) / 4));
        }
    }
}

TEST_CASE("shortest paths cross the creases of a sheet as its unfolding says") {
    const jf::vector from{{-1.3, -1}};
    const jf::vector to{{2.6, 2}};
    const double distance = unfolded_distance(from, to);
    for (const double unit : {1.0, 1e-9, 1e9}) {
        check_distance(one_path(creased_sheet({1.57, 0.3}, unit), unit * from, unit * to),
                       distance);
    }
    check_distance(one_path(creased_sheet({2.6, 0}), from, to), distance);

    const jf::vector near{{1 - 2e-6, 5}}; // too near for single precision
    const jf::vector beyond{{1 + 4e-6, 5 + 3e-6}};
    check_distance(one_path(creased_sheet({1.57, 0.3}), near, beyond),
                   unfolded_distance(near, beyond));
}

TEST_CASE("lengths settle on the truth on sheets with random creases" *
          doctest::test_suite("slow")) {
    jf::random_stream random(4);
    for (int trial = 0; trial < 200; ++trial) {
        const jf::Index creases = 1 + trial % 8;
        std::vector<double> headings(static_cast<std::size_t>(creases));
        std::ranges::generate(headings, [&] { return 2 * std::numbers::pi * random.uniform(); });
        jf::matrix ends = 3 * random.normals(2, 2);
        ends.col(0).array() += static_cast<double>(creases) / 2;
        const jf::shortest_path path = one_path(creased_sheet(headings), ends.row(0), ends.row(1));
        const double distance = unfolded_distance(ends.row(0), ends.row(1), creases);
        CAPTURE(trial);
        check_distance(path, distance);
    }
}

TEST_CASE("a path across more creases than its first knots is right, or is not settled" *
          doctest::test_suite("slow")) {
    jf::random_stream random(5);
    for (jf::Index creases = 12; creases <= 40; ++creases) {
        std::vector<double> headings(static_cast<std::size_t>(creases));
        std::ranges::generate(headings, [&] { return 2 * std::numbers::pi * random.uniform(); });
        const auto sheet = creased_sheet(headings);
        const jf::vector from{{-1, 0}};
        const jf::vector to{{static_cast<double>(creases), 20 * random.uniform()}};
        const double distance = unfolded_distance(from, to, creases);
        CAPTURE(creases);
        for (const jf::Index knots : {12, 150, 2000}) {
            const jf::shortest_path path = one_path(sheet, from, to, {.max_knots = knots});
            CAPTURE(knots);
            CHECK(path.verdict != jf::path_verdict::model_failure); // rounding is no jump
            if (path.settled() || (knots == 2000 && creases < 20)) {
                check_distance(path, distance);
            }
        }
    }
}

TEST_CASE("a sheet that folds flat onto itself gives no shortcut") {
    const jf::vector from{{-2, 0}};
    const jf::vector to{{0.8, 1}};
    const jf::shortest_path path = one_path(creased_sheet({std::numbers::pi, 0}), from, to);
    check_distance(path, unfolded_distance(from, to));
}

TEST_CASE("many flat folds leave no settled path longer than its straight line" *
          doctest::test_suite("slow")) {
    jf::matrix both(12, 6);
    both << jf::matrix::Identity(6, 6), -jf::matrix::Identity(6, 6);
    const jf::network<double> absolute({{both, jf::vector::Zero(12), {jf::activation::kind::relu}},
                                        {both.transpose().cwiseAbs(), jf::vector::Zero(6), {}}});
    const jf::box area(6, -1, 1);
    const jf::matrix from = jf::draw_start(area, 60, 1);
    const jf::matrix to = jf::draw_start(area, 60, 2);
    const auto paths = jf::shortest_paths(absolute.cast<float>(), area, from, to, {.starts = 1});
    for (jf::Index i = 0; const jf::shortest_path& path : paths) {
        const double distance = (from.row(i) - to.row(i)).norm();
        ++i;
        CHECK((!path.settled() || std::abs(path.length() / distance - 1) <= 1e-3));
    }
}

TEST_CASE("a steep step does not hide the detour inside it") {
    const auto loop = testing::by_complex_steps(1, 3, [](const testing::complex_list& x) {
        const auto angle = 2.5 * tanh(1e4 * (x[0] - 0.123));
        return testing::complex_list{cos(angle), sin(angle), 1e-9 * x[0]};
    });
    check_distance(one_path(loop, jf::vector{{-1}}, jf::vector{{1}}), 5);
}

TEST_CASE("a path goes along a wall that is in its way") {
    // Latitude 0.5 cuts the great circle. The path leaves each end on a circle that touches it.
    const auto sphere = testing::by_complex_steps(2, 3, testing::globe);
    const jf::box band(jf::vector{{-0.5, -2}}, jf::vector{{0.5, 2}});
    const jf::matrix from{{0.3, -1.4}, {0.5, -1}, {0, 0}};
    const jf::matrix to{{0.3, 1.4}, {0.5, 1}, {0.2, 1}};
    const auto paths = jf::shortest_paths(sphere, band, from, to, {.graph_size = 16});
    check_distance(paths[0],
                   2 * std::acos(std::sin(0.3) / std::sin(0.5)) +
                       2 * std::cos(0.5) * (1.4 - std::acos(std::tan(0.3) / std::tan(0.5))));
    check_distance(paths[1], 2 * std::cos(0.5));
    CHECK(paths[0].knots.col(0).maxCoeff() <= 0.5);
    CHECK((paths[0].meets_wall && paths[1].meets_wall && !paths[2].meets_wall));

    // A cap that is more than half of a sphere of radius 1, whose rim is the short way round.
    const auto cap = testing::by_complex_steps(2, 3, [](const testing::complex_list& x) {
        const auto scale = 2.0 / (1.0 + x[0] * x[0] + x[1] * x[1]);
        return testing::complex_list{scale * x[0], scale * x[1], scale};
    });
    const double rim = 2 * (1 - 1e-15);
    const auto round = jf::shortest_paths(cap, jf::ball(2, 2), jf::matrix{{rim, 0}},
                                          jf::matrix{{rim * std::cos(2.5), rim * std::sin(2.5)}},
                                          {.starts = 1})[0];
    check_distance(round, 0.8 * 2.5);
    CHECK(round.knots.rowwise().norm().maxCoeff() <= 2);
}

TEST_CASE("the neighbour graph finds a pass that the straight line misses") {
    const auto land = testing::by_complex_steps(2, 3, ridge);
    const jf::box area(2, -3, 3);
    const jf::matrix from{{-2, -1}};
    const jf::matrix to{{2, -1}};
    CHECK(jf::shortest_paths(land, area, from, to, {.starts = 1})[0].length() > 12);
    const auto path = jf::shortest_paths(land, area, from, to)[0];
    CHECK(path.settled());
    CHECK(path.length() > 6);
    CHECK(path.length() < 8.5);

    const jf::matrix points{{-2, -1}, {2, -1}, {0, 2}};
    const jf::path_distances all = jf::pairwise_distances(land, area, points, {.starts = 1});
    CHECK(all.lengths == all.lengths.transpose());
    CHECK(all.lengths.diagonal().isZero(0));
    CHECK(all.verdict(0, 1) == jf::path_verdict::settled);
    CHECK(all.lengths(0, 1) == doctest::Approx(path.length()).epsilon(1e-3));
}

TEST_CASE("a path depends neither on its batch nor on the threads") {
    const jf::any_decoder sheet = creased_sheet({1, 2});
    const jf::box area(2, -9, 9);
    const jf::matrix ends = jf::random_stream(2).normals(8, 2);
    const jf::path_options options{.tolerance = 1e-2, .graph_size = 16};
    jf::Index told = 0;
    const auto together =
        jf::shortest_paths(sheet, area, ends.topRows(4), ends.bottomRows(4), options,
                           jf::openmp_executor(), [&](jf::Index done, jf::Index) { told = done; });
    CHECK(told == 4);
    CHECK(jf::shortest_paths(sheet, area, ends.row(3), ends.row(7), options)[0].knots ==
          together[3].knots);
}

TEST_CASE("a path is not settled where its decoder fails or jumps") {
    const auto holed = testing::by_complex_steps(2, 2, [](const testing::complex_list& x) {
        return std::abs(x[0].real()) > 0.3 || x[1].real() > 1 ? x : throw std::runtime_error("no");
    });
    const jf::matrix from{{-2, 0}};
    const jf::matrix to{{2, 0}};
    const auto lost = jf::shortest_paths(holed, jf::box(2, -3, 3), from, to, {.starts = 1})[0];
    CHECK(lost.verdict == jf::path_verdict::model_failure);
    CHECK(std::isnan(lost.length()));
    const auto around = jf::shortest_paths(holed, jf::box(2, -3, 3), from, to)[0];
    CHECK(around.verdict == jf::path_verdict::model_failure);
    CHECK(around.length() > 0.6 + 2 * std::hypot(1.7, 1) - 0.05);

    const auto torn = testing::by_complex_steps(1, 1, [](const testing::complex_list& x) {
        return testing::complex_list{x[0] + (x[0].real() > 0.1 ? 1.0 : 0.0)};
    });
    CHECK(one_path(torn, jf::vector{{-1}}, jf::vector{{1}}).verdict ==
          jf::path_verdict::model_failure);
}

TEST_CASE("shortest paths refuse bad input") {
    const auto sphere = testing::by_complex_steps(2, 3, testing::globe);
    const jf::box area(2, -1, 1);
    const jf::matrix inside = jf::matrix::Zero(1, 2);
    CHECK_REFUSED(jf::shortest_paths(sphere, area, inside, jf::matrix::Constant(1, 2, 3)),
                  "row 0 of the ends");
    CHECK_REFUSED(jf::shortest_paths(sphere, area, inside, jf::matrix::Zero(2, 2)), "1 starts");
    CHECK_REFUSED(jf::shortest_paths(sphere, jf::ball(3, 1), inside, inside), "3 dimensions");
    CHECK_REFUSED(jf::shortest_paths(sphere, area, inside, inside, {.tolerance = 0}), "tolerance");
    CHECK_REFUSED(jf::measure_path(sphere, inside), "two or more");
}
