#include <jeffreys/model/any_decoder.hpp>
#include <jeffreys/model/batched_decoder.hpp>

#include "support/testing.hpp"

TEST_CASE("a batched decoder gives the volumes of a batch from one call") {
    int calls = 0;
    const auto squares = [](const jf::matrix_view& x) { return jf::matrix(x.cwiseAbs2() / 2); };
    const auto slopes = [&](const jf::matrix_view& x) {
        ++calls;
        jf::matrix rows = jf::matrix::Zero(x.rows(), 9);
        for (jf::Index i = 0; i < 3; ++i) {
            rows.col(4 * i) = x.col(i);
        }
        return rows;
    };
    const jf::any_decoder map = jf::batched_decoder(3, 3, squares, slopes);
    const jf::matrix points{{1, 2, 3}, {6, 5, 4}};
    jf::vector found(2);
    map.volume_kernel().values(points, found);
    CHECK(found.array().exp().matrix().isApprox(jf::vector{{6, 120}}));
    CHECK(calls == 1);
    map.leading_volume_kernel(2).values(points, found);
    CHECK(found.array().exp().matrix().isApprox(jf::vector{{6, 30}}));
    CHECK(map.linearize(points.row(1)).jacobian(1, 1) == 5);
    CHECK_REFUSED(jf::batched_decoder(3, 4, squares, slopes).outputs(points), "must give 4");
}
