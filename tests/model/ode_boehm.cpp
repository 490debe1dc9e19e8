#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/density/noise_floor.hpp>

#include <support/boehm.hpp>
#include <support/testing.hpp>

#include <cmath>

TEST_SUITE("shared") {

    TEST_CASE("Boehm's model solves at every reference point, to its outputs and singular values") {
        namespace boehm = testing::boehm;
        const jf::matrix points = boehm::points();
        jf::matrix outputs = jf::read_npy(boehm::file("boehm_outputs.npy")).values;
        outputs.resize(points.rows(), 48);
        const jf::matrix spectra = jf::read_npy(boehm::file("boehm_singular_values.npy")).values;
        const jf::ode_decoder decoder = boehm::decoder();
        const jf::ode_decoder fine = boehm::decoder({.solver = jf::cvodes, .tolerance = 1e-10});
        const auto weighted = boehm::weighted();
        REQUIRE(points.rows() == 60);
        for (jf::Index i = 0; i < points.rows(); ++i) {
            CAPTURE(i);
            const jf::vector point = points.row(i);
            const jf::vector right = outputs.row(i);
            CHECK((fine.output(point) - right).cwiseAbs().maxCoeff() <
                  1e-6); // the reference's error
            CHECK(decoder.output(point).isApprox(right, 100 * jf::ode_options{}.tolerance));

            jf::matrix tangents = weighted.linearize(point).jacobian.transpose();
            jf::detail::rotate_to_singular_vectors(tangents);
            for (jf::Index k = 0; k < 6; ++k) {
                CHECK(std::abs(tangents.row(k).norm() - spectra(i, k)) <
                      1e-4 * spectra(i, k) + 1e-7 * spectra(i, 0) + 1e-9);
            }
            if (spectra(i, 0) > 1e-6) { // or else no parameter moves the outputs by the tolerance
                CHECK(jf::jacobian_error(decoder, point) < decoder.jacobian_accuracy());
            }
        }
    }

    TEST_CASE("Boehm's best fit has the published chi-square, and second derivatives") {
        namespace boehm = testing::boehm;
        const jf::vector best = boehm::points().row(0);
        const jf::ode_decoder decoder = boehm::decoder();
        CHECK((decoder.output(best) - boehm::data()).cwiseQuotient(boehm::noise()).squaredNorm() ==
              doctest::Approx(47.977).epsilon(2e-5));

        const jf::vector direction = jf::vector::LinSpaced(6, -1, 1);
        const jf::ode_decoder fine = boehm::decoder({.solver = jf::cvodes, .tolerance = 1e-11});
        const jf::matrix change = fine.linearize(best + 1e-4 * direction).jacobian -
                                  fine.linearize(best - 1e-4 * direction).jacobian;
        CHECK(decoder.second_derivative(best, direction)
                  .isApprox(change.lazyProduct(direction) / 2e-4, 1e-5));
        CHECK_REFUSED(boehm::decoder({}).output(best), "stiff");
    }

} // TEST_SUITE
