#include "../../examples/paper/findings.hpp"

#include <support/testing.hpp>

TEST_CASE("a comparison with a mark needs three standard errors") {
    using enum paper::finding;
    CHECK(paper::above({1.031, 0.01}, 1) == yes);
    CHECK(paper::above({1.029, 0.01}, 1) == unclear);
    CHECK(paper::above({0.969, 0.01}, 1) == no);
    CHECK(paper::below({0.969, 0.01}, 1) == yes);
    CHECK(paper::below({0.5, jf::infinity}, 1) == unclear);
}

TEST_CASE("a published ratio under 1 holds, holds in kind, fails or is unclear") {
    using enum paper::finding;
    const auto two_thirds = [](double value, double error) {
        return paper::as_far_under_one({value, error}, 2.0 / 3, 0.1);
    };
    CHECK(two_thirds(0.75, 0.002) == yes);
    CHECK(two_thirds(0.78, 0.002) == in_kind);
    CHECK(two_thirds(0.999, 0.002) == no);
    CHECK(two_thirds(1.2, 0.002) == no);
    CHECK(two_thirds(0.9, 0.1) == unclear);
}
