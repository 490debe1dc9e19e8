#include <jeffreys/core/random.hpp>
#include <jeffreys/model/autodiff_decoder.hpp>

#include <support/testing.hpp>

#include <cmath>

TEST_CASE("a Jacobian is one call up to 24 parameters, and every block of a pullback is right") {
    int calls = 0;
    // y_i = exp(a_i . x) has the Hessian y_i a_i a_i'.
    jf::matrix a;
    const auto function = [&](const auto& x, auto& y) {
        ++calls;
        for (jf::Index i = 0; i < y.size(); ++i) {
            y[i] = 0;
            for (jf::Index j = 0; j < x.size(); ++j) {
                y[i] += a(i, j) * x[j];
            }
            y[i] = exp(y[i]);
        }
    };
    for (const jf::Index size : {1, 8, 9, 17, 24, 27}) {
        CAPTURE(size);
        jf::random_stream random(1);
        a = random.normals(3, size) / 3;
        const jf::vector point = random.normals(size, 1);
        const jf::matrix cotangent = random.normals(3, size);
        const jf::vector y = a.lazyProduct(point).array().exp();
        const jf::autodiff_decoder decoder(size, 3, function);
        calls = 0;
        CHECK(decoder.linearize(point).jacobian.isApprox(y.asDiagonal() * a, 1e-14));
        CHECK(calls == (size <= 24 ? 1 : 2));
        const jf::vector pull = y.cwiseProduct(cotangent.cwiseProduct(a).rowwise().sum());
        CHECK(decoder.jacobian_pullback(point, cotangent)
                  .isApprox(a.transpose().lazyProduct(pull), 1e-13));
    }
}

TEST_CASE("log1p, expm1 and powers of zero are exact, with no differences behind them") {
    int calls = 0;
    const jf::autodiff_decoder decoder(2, 7, [&](const auto& x, auto& y) {
        ++calls;
        const auto dose = 0 * x[1];
        y << log1p(x[0] + 1e-300), expm1(x[0] + 1e-300), pow(x[0], 0), pow(x[0], 3),
            pow(x[0], x[1] + 2), pow(dose, x[1]), pow(0.0, x[1]);
    });
    const jf::vector point{{0, 0.5}};
    const jf::linearization at = decoder.linearize(point);
    CHECK(at.output == jf::vector{{1e-300, 1e-300, 1, 0, 0, 0, 0}});
    CHECK(at.jacobian.col(0) == jf::vector{{1, 1, 0, 0, 0, 0, 0}});
    CHECK(at.jacobian.col(1).isZero(0));
    CHECK(decoder.second_derivative(point, jf::vector::Ones(2)) ==
          jf::vector{{-1, 1, 0, 0, 0, 0, 0}});
    CHECK(decoder.jacobian_pullback(point, jf::vector::LinSpaced(7, 1, 7).replicate(1, 2)) ==
          jf::vector{{1, 0}});
    CHECK(calls == 3);
}
