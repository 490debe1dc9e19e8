#include <jeffreys/geometry/reduce_model.hpp>

#include <support/boehm.hpp>
#include <support/testing.hpp>

#include <set>

TEST_CASE("Boehm's model loses k_exp_hetero and k_imp_homo" * doctest::test_suite("shared")) {
    std::vector<std::string> names = testing::boehm::names;
    for (std::string& name : names) {
        name.insert(0, "log10_");
    }
    const auto noisy = testing::boehm::weighted();
    const jf::any_decoder map = jf::name_parameters(noisy, names);
    const jf::vector data = noisy.in_noise_units(testing::boehm::data());
    const auto reduce = [&](const jf::vector& start, const jf::box& area, jf::Index fewest) {
        const auto found = jf::reduce_model(map, data, start, area, {.fewest_parameters = fewest});
        REQUIRE(found.fit.size() == 4);
        CHECK(std::set{found.table.steps[0].limit, found.table.steps[1].limit} ==
              std::set<std::string>{"k_exp_hetero → 0", "k_imp_homo → ∞"});
        CHECK(found.table.warnings.empty());
        return found.table.steps;
    };
    const jf::box area(6, -5, 5);
    const auto steps = reduce(testing::boehm::points().row(0), area, 1);
    CHECK(std::abs(steps[1].chi_squared - 47.977) < 1e-3);
    CHECK(steps.at(2).chi_squared > 100);

    // From where neither rate is near its limit; and without walls, where they go further.
    const jf::vector inside{{-1.5, -3, -2, -2, 2, 4}};
    CHECK(std::abs(reduce(inside, area, 4)[1].chi_squared - 47.977) < 1e-3);
    const double freed = reduce(inside, jf::unbounded(6), 4)[1].chi_squared;
    CHECK((freed < 47.977 && freed > 47.8));
}
