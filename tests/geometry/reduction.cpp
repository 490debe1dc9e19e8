#include <jeffreys/geometry/reduce_model.hpp>

#include <support/shapes.hpp>
#include <support/testing.hpp>

#include <set>

namespace {

/// The sum of exp(a - exp(r) t) / noise at 20 times, by all its log amplitudes and then log rates.
struct decays {
    jf::Index terms;
    double noise = 0.02;
    double fastest = jf::infinity; // it fails beyond this log rate

    jf::Index input_size() const { return 2 * terms; }
    static jf::Index output_size() { return 20; }
    jf::vector output(const jf::vector_view& x) const { return linearize(x).output; }

    jf::linearization linearize(const jf::vector_view& x) const {
        if (x.tail(terms).maxCoeff() > fastest) {
            throw std::runtime_error("too stiff");
        }
        jf::linearization at{jf::vector(20), jf::matrix(20, 2 * terms)};
        for (jf::Index i = 0; i < 20; ++i) {
            for (jf::Index k = 0; k < terms; ++k) {
                at.jacobian(i, k) = std::exp(x[k] - age(x, i, k)) / noise;
                at.jacobian(i, terms + k) = -age(x, i, k) * at.jacobian(i, k);
            }
            at.output[i] = at.jacobian.row(i).head(terms).sum();
        }
        return at;
    }

    jf::vector second_derivative(const jf::vector_view& x, const jf::vector_view& v) const {
        jf::matrix parts = linearize(x).jacobian.leftCols(terms);
        for (jf::Index i = 0; i < 20; ++i) {
            for (jf::Index k = 0; k < terms; ++k) {
                const double drift = age(x, i, k) * v[terms + k];
                parts(i, k) *= std::pow(v[k] - drift, 2) - drift * v[terms + k];
            }
        }
        return parts.rowwise().sum();
    }

    std::vector<std::string> parameter_names() const {
        std::vector<std::string> names;
        names.reserve(static_cast<std::size_t>(2 * terms));
        for (jf::Index k = 0; k < 2 * terms; ++k) {
            names.push_back((k < terms ? "log_A" : "log_k") + std::to_string(k % terms + 1));
        }
        return names;
    }

    double age(const jf::vector_view& x, jf::Index i, jf::Index k) const {
        return std::exp(x[terms + k]) * 0.25 * static_cast<double>(i + 1);
    }
};

using any_submodel = jf::reparametrised<jf::any_decoder>;

any_submodel with_unit_amplitudes(const decays& map) {
    std::vector<std::pair<std::string, double>> amplitudes;
    for (jf::Index k = 1; k <= map.terms; ++k) {
        amplitudes.emplace_back("log_A" + std::to_string(k), 0);
    }
    return jf::fix_parameters(jf::any_decoder(map), amplitudes);
}

jf::reduced_model<jf::any_decoder> reduced_from(const jf::any_decoder& map, const jf::vector& truth,
                                                const jf::box& area,
                                                const jf::reduce_options& options = {}) {
    return jf::reduce_model(map, map.output(truth), truth, area, options);
}

using limit_set = std::set<std::string>;

limit_set limits_taken(const jf::reduction_table& table) {
    limit_set limits;
    for (const jf::reduction_step& step : table.steps) {
        if (step.accepted) {
            limits.insert(step.limit);
        }
    }
    return limits;
}

/// V s / (K + s) at ten doses up to 1, over a noise of 0.02.
struct saturation_curve {
    Eigen::ArrayXd doses = Eigen::ArrayXd::LinSpaced(10, 0.1, 1);

    static jf::Index input_size() { return 2; }
    static jf::Index output_size() { return 10; }
    static std::vector<std::string> parameter_names() { return {"V", "K"}; }
    jf::vector output(const jf::vector_view& x) const { return 50 * x[0] * doses / (x[1] + doses); }
    jf::linearization linearize(const jf::vector_view& x) const {
        jf::matrix jacobian(10, 2);
        jacobian.col(0) = 50 * doses / (x[1] + doses);
        jacobian.col(1) = -output(x).array() / (x[1] + doses);
        return {output(x), jacobian};
    }
    jf::vector second_derivative(const jf::vector_view& x, const jf::vector_view& v) const {
        return -2 * v[1] * linearize(x).jacobian.lazyProduct(v).array() / (x[1] + doses);
    }
};

} // namespace

TEST_CASE("a sum of exponentials loses a slow rate, a fast one, and one of a close pair") {
    const jf::any_decoder map = with_unit_amplitudes({5});
    const jf::vector truth{{-6, -1.1, -0.9, 1, 3.2}};
    jf::Index seen = 0;
    const auto found = reduced_from(map, truth, jf::unbounded(5),
                                    {.observer = [&](const jf::reduction_step&) { ++seen; }});
    CHECK(limits_taken(found.table) == limit_set{"k1 → 0", "k3 = k2", "k5 → ∞"});
    REQUIRE(found.table.steps.size() == 4);
    CHECK(seen == 4);
    CHECK(found.table.steps[3].chi_squared > 100);
    CHECK(found.table.warnings.empty());
    CHECK(to_string(found.table).c_str() == doctest::Contains("refused: k4"));

    // The model is 1 + 2 exp(-k2 t) + exp(-k4 t), to the tolerance.
    CHECK(found.model.parameter_names() == std::vector<std::string>{"log_k2", "log_k4"});
    const Eigen::ArrayXd t = Eigen::ArrayXd::LinSpaced(20, 0.25, 5);
    const Eigen::ArrayXd k = found.fit.array().exp();
    const jf::vector limit = (1 + 2 * (-k[0] * t).exp() + (-k[1] * t).exp()) / 0.02;
    CHECK((found.model.output(found.fit) - limit).norm() < 0.02);
    CHECK(found.chi_squared ==
          doctest::Approx((found.model.output(found.fit) - map.output(truth)).squaredNorm()));
    CHECK(found.model.expand(found.fit) == found.table.steps[2].fit);
}

TEST_CASE("noisy data, a far start and a box give the same limits" * doctest::test_suite("slow")) {
    const jf::any_decoder map = with_unit_amplitudes({5});
    const jf::vector clean = map.output(jf::vector{{-9, -1, -1, 1, 5}});
    int right = 0;
    for (int seed = 0; seed < 20; ++seed) {
        const jf::vector data = clean + jf::random_stream(seed).normals(20, 1);
        const auto found = jf::reduce_model(map, data, jf::vector{{-3, -1.5, -0.5, 0.7, 2}},
                                            seed % 2 == 0 ? jf::unbounded(5) : jf::box(5, -12, 8));
        const jf::vector rates = found.model.expand(found.fit);
        right += found.fit.size() == 2 && rates.minCoeff() < -9 && rates.maxCoeff() > 3.5 ? 1 : 0;
    }
    // Each of three true limits is on the boundary, so is refused once in 40: 1.5 +- 1.2 runs.
    CHECK(right >= 14);
}

TEST_CASE("rates that the data tell apart are all kept, unless the significance is 0") {
    const jf::any_decoder map = with_unit_amplitudes({.terms = 3, .noise = 1e-3});
    const jf::vector truth{{-1.5, 0, 1.5}};
    const auto kept = reduced_from(map, truth, jf::unbounded(3), {.directions = 1});
    CHECK(limits_taken(kept.table).empty());
    CHECK(kept.fit.isApprox(truth));
    const auto forced =
        reduced_from(map, truth, jf::unbounded(3), {.significance = 0, .fewest_parameters = 2});
    CHECK(forced.fit.size() == 2);
    CHECK(forced.chi_squared > 100);
}

TEST_CASE("directions without any width are removed at no cost") {
    const jf::reduce_options two{.fewest_parameters = 2};
    const auto merged = reduced_from(decays{2}, jf::vector{{0, -0.5, 0, 0}}, jf::unbounded(4), two);
    REQUIRE(merged.table.steps.size() == 2);
    CHECK(merged.table.steps[0].limit == "k2 = k1");
    CHECK(merged.table.steps[1].limit == "A2 → 0");
    CHECK(merged.table.steps[1].value < -10);
    CHECK(merged.chi_squared < 1e-6);

    const auto lost = reduced_from(decays{2}, jf::vector{{0, -40, 0, 1}}, jf::unbounded(4), two);
    CHECK(limits_taken(lost.table) == limit_set{"A2 → 0", "k2 has no effect"});

    const testing::linear_map sum{jf::matrix{{2, 1, 0}, {4, 2, 9}}}; // fewer outputs than inputs
    const auto one = reduced_from(sum, jf::vector{{1, -1, 0.5}}, jf::unbounded(3));
    CHECK(limits_taken(one.table) == limit_set{"x1 is redundant"});
    CHECK(one.table.stopped_by.c_str() == doctest::Contains("no boundary"));
}

TEST_CASE("parameters that run away together are named together") {
    const jf::any_decoder plain = saturation_curve{};
    const jf::any_decoder logs = jf::log_parameters(plain);
    const jf::vector truth{{3, 3}};
    const auto found = reduced_from(logs, truth, jf::unbounded(2));
    CHECK(limits_taken(found.table) == limit_set{"K → ∞ and V → ∞, with V / K finite"});
    const jf::vector line = saturation_curve{}.doses.matrix().normalized();
    const jf::vector data = logs.output(truth);
    CHECK(std::abs(std::sqrt(found.chi_squared) - (data - line.dot(data) * line).norm()) < 2e-3);
    CHECK(
        limits_taken(reduced_from(plain, truth.array().exp(), jf::box(2, 0, jf::infinity)).table) ==
        limit_set{"K → ∞ and V → ∞"});

    // A wall that is far from the limit is not called one.
    const jf::box low(jf::vector{{-9, -9}}, jf::vector{{9, 3.2}});
    CHECK(limits_taken(reduced_from(logs, truth, low).table) ==
          limit_set{"log_K → 3.2, its bound"});
}

TEST_CASE("a reduction says where the model fails, and when it does not fit") {
    const jf::any_decoder map = with_unit_amplitudes({.terms = 2, .fastest = 2.9});
    const jf::vector truth{{-1, 2.8}};
    const auto found = reduced_from(map, truth, jf::unbounded(2));
    CHECK(limits_taken(found.table) == limit_set{"log_k2 → 2.9, as far as it would go"});

    const jf::vector beyond = with_unit_amplitudes({.terms = 2}).output(jf::vector{{-1, 3}});
    const auto stuck =
        jf::reduce_model(map, beyond, truth, jf::box(2, -5, 5), {.fewest_parameters = 2});
    REQUIRE(!stuck.table.warnings.empty());
    CHECK(stuck.table.warnings.back().c_str() == doctest::Contains("did not converge"));

    const jf::vector data = map.output(truth);
    const jf::box area(2, -5, 5);
    const auto wrong = jf::reduce_model(map, 0.02 * data, truth, area, {.fewest_parameters = 2});
    REQUIRE(!wrong.table.warnings.empty());
    CHECK(wrong.table.warnings[0].c_str() == doctest::Contains("in units of their noise"));
    CHECK_REFUSED(jf::reduce_model(map, data.head(3), truth, area), "20 finite numbers");
    CHECK_REFUSED(jf::reduce_model(map, data, 9 * truth, area), "outside the box");
    CHECK_REFUSED(jf::reduce_model(map, data, 1.5 * truth, area), "fails at the start");
    CHECK_REFUSED(jf::reduce_model(map, data, truth, area, {.significance = 95}),
                  "significance is 95");
    CHECK_REFUSED(jf::reduce_model(map, data, truth, area, {.directions = 0}), "must be positive");
}
