#include "support/samplers.hpp"

#include <cmath>
#include <new>
#include <stdexcept>
#include <string>
#include <system_error>

namespace {

testing::density failing_beyond_two(const std::string& how) {
    return [how](const jf::vector& x, jf::vector& gradient) {
        if (x[0] > 2 && how == "threw") {
            throw std::domain_error("no solution");
        }
        return x[0] <= 2               ? testing::normal()(x, gradient)
               : how == "returned NaN" ? std::nan("")
                                       : jf::infinity;
    };
}

jf::density_error failure_of(const std::function<void()>& action) {
    try {
        action();
    } catch (const jf::density_error& failure) {
        return failure;
    }
    throw std::logic_error("the density did not fail");
}

} // namespace

TEST_CASE(
    "a failing density is an error that names step, walker and position, and keeps the chain") {
    const jf::matrix start = 0.01 * testing::normals(8, 3);
    const jf::run_plan plan{.warmup = 0, .steps = 300};
    for (const std::string how : {"returned NaN", "returned +inf", "threw"}) {
        CAPTURE(how);
        testing::recipe parts{.likelihood = failing_beyond_two(how), .threads = 2};
        const auto failure = failure_of([&] { testing::sample(parts, start, plan); });
        const jf::chain& so_far = *failure.chain_so_far;
        CHECK(failure.what() == doctest::Contains(how.c_str()));
        CHECK(failure.what() ==
              doctest::Contains(
                  ("at step " + std::to_string(so_far.steps()) + ", for walker").c_str()));
        CHECK(failure.what() ==
              doctest::Contains(jf::detail::point_text(failure.position).c_str()));
        CHECK(failure.position[0] > 2);
        if (how == "threw") {
            CHECK_THROWS_WITH_AS(std::rethrow_exception(failure.cause), "no solution",
                                 std::domain_error);
        }

        parts.options.failures = jf::on_failure::reject;
        const auto rejecting = testing::sample(parts, start, plan);
        CHECK(rejecting.state.failures > 0);
        CHECK(rejecting.coordinate(0).maxCoeff() <= 2);
        REQUIRE(so_far.steps() > 0);
        CHECK(so_far.points() == rejecting.read_steps(0, so_far.steps()));

        CHECK_REFUSED(testing::sample({.prior = parts.likelihood}, start, plan), "the prior");
    }
}

TEST_CASE("a batched density gives the chain of its pointwise twin, and its failures are traced to "
          "a row") {
    const testing::density single = failing_beyond_two("threw");
    jf::Index largest_batch = 0;
    const jf::batched many([&](const jf::matrix_view& points, jf::vector_ref values) {
        jf::vector gradient(points.cols());
        largest_batch = std::max(largest_batch, points.rows());
        for (jf::Index row = 0; row < points.rows(); ++row) {
            values[row] = single(points.row(row), gradient);
        }
    });
    const jf::matrix start = 0.01 * testing::normals(8, 3);
    const jf::run_plan plan{.warmup = 0, .steps = 300};
    for (const auto policy : {jf::on_failure::reject, jf::on_failure::stop}) {
        auto sampler = jf::sampler(many, jf::stretch_move{}, jf::ladder{1, 0.5},
                                   {.seed = 1, .failures = policy});
        if (policy == jf::on_failure::stop) {
            CHECK(failure_of([&] { sampler.run(start, plan); }).position[0] > 2);
            continue;
        }
        auto twin = jf::sampler(jf::with_gradient(single), jf::stretch_move{}, jf::ladder{1, 0.5},
                                {.seed = 1, .failures = policy});
        const auto chain = sampler.run(start, plan, [&](const jf::sampler_state& state) {
            if (state.step == 1) {
                largest_batch = 0; // forget the start
            }
        });
        const auto expected = twin.run(start, plan);
        CHECK(chain.points() == expected.points());
        CHECK(chain.state.failures == expected.state.failures);
        CHECK(largest_batch == 8); // half of each of two rungs
    }
}

TEST_CASE("the likelihood is skipped where the prior is -inf") {
    jf::Index calls = 0;
    const testing::density inside_only = [&](const jf::vector& x, jf::vector& gradient) {
        ++calls;
        return testing::unit_cube(x, gradient) == 0 ? 0 : std::nan("");
    };
    const auto chain =
        testing::sample({.likelihood = inside_only, .prior = testing::unit_cube},
                        0.5 + 0.1 * testing::normals(8, 3).array(), {.warmup = 0, .steps = 100});
    CHECK(chain.state.evaluations == calls);
    CHECK(calls < 8 * 100);
}

TEST_CASE("rejecting failures does not hide that memory gave out") {
    const auto run_with = [](const auto& fault, jf::on_failure policy) {
        const testing::density failing = [fault](const jf::vector& x, jf::vector& gradient) {
            if (x[0] > 1) {
                throw std::remove_cvref_t<decltype(fault)>(fault);
            }
            return x[0] < -1 ? std::nan("") : testing::normal()(x, gradient);
        };
        return testing::sample(
            {.likelihood = failing, .options = {.seed = 1, .failures = policy}, .threads = 2},
            0.01 * testing::normals(8, 3), {.warmup = 0, .steps = 300});
    };
    CHECK_THROWS_AS(run_with(std::bad_alloc(), jf::on_failure::reject), std::bad_alloc);
    CHECK(run_with(std::system_error(std::make_error_code(std::errc::result_out_of_range)),
                   jf::on_failure::reject)
              .state.failures > 0);
    CHECK(run_with(std::domain_error("no solution"), jf::on_failure::reject).state.failures > 0);
}
