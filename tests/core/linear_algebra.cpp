#include <jeffreys/core/detail/gaussian_factor.hpp>
#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/core/detail/parse_number.hpp>
#include <jeffreys/core/detail/product.hpp>

#include "support/property.hpp"
#include "support/testing.hpp"

#include <cstdint>

namespace {

jf::matrix plain_product(const jf::matrix& left, const jf::matrix& right) {
    return left.lazyProduct(right);
}

} // namespace

TEST_CASE("the product, Cholesky and Gram-Schmidt meet their definitions at any shape") {
    testing::check_property([] {
        jf::random_stream random(*rc::gen::arbitrary<std::uint64_t>());
        const jf::Index rows = 1 + random.below(9);
        const jf::matrix wide = random.normals(rows, rows + 3 + random.below(80));
        const jf::matrix other = random.normals(wide.cols(), 1 + random.below(20));
        RC_ASSERT(jf::detail::multiply(wide, other).isApprox(plain_product(wide, other)));

        const jf::matrix gram = plain_product(wide, wide.transpose());
        jf::matrix factor = gram;
        RC_ASSERT(jf::detail::factor_cholesky(factor));
        RC_ASSERT(plain_product(factor, factor.transpose()).isApprox(gram));
        RC_ASSERT(plain_product(jf::detail::invert_lower(factor), factor).isIdentity(1e-9));

        jf::matrix basis = wide;
        RC_ASSERT(jf::detail::factor_rows(basis).isApprox(factor, 1e-9));
        RC_ASSERT(plain_product(basis, basis.transpose()).isIdentity(1e-12));
    });
    jf::matrix singular = jf::matrix::Ones(3, 3);
    CHECK_FALSE(jf::detail::factor_cholesky(singular));
}

TEST_CASE("Cholesky by panels solves and inverts on either side of each panel's edge") {
    for (const jf::Index size : {1, 7, 8, 9, 25, 71}) {
        CAPTURE(size);
        jf::random_stream random(size);
        const jf::matrix rows = random.normals(size, 5);
        const jf::matrix whole =
            plain_product(rows, rows.transpose()) + jf::matrix::Identity(size, size);
        jf::detail::gaussian_factor factors;
        factors.reset(size);
        factors.add_square(rows);
        REQUIRE(factors.factor());
        jf::matrix inverse = jf::matrix::Identity(size, size);
        factors.solve(inverse);
        CHECK(plain_product(whole, inverse).isIdentity(1e-10));
        factors.subtract_inverse(inverse);
        CHECK(jf::matrix(inverse.triangularView<Eigen::Lower>()).isZero(1e-10));
    }
}

TEST_CASE("a number is all of its text, and finite") {
    CHECK(jf::detail::parse_number<double>("+1.5e3") == 1500);
    CHECK(jf::detail::parse_number<int>("-12") == -12);
    for (const char* bad : {"", "1x", "1 ", "nan", "inf", "1e999"}) {
        CHECK_FALSE(jf::detail::parse_number<double>(bad).has_value());
        CHECK_FALSE(jf::detail::parse_number<int>(bad).has_value());
    }
}
