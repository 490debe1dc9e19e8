#pragma once

// The STAT5 model of Boehm et al. 2014 (J. Proteome Res. 13, 5685), which is stiff. Its
// measurements and right values are reference data, so the tests that use it are "shared".

#include <jeffreys/io/npy.hpp>
#include <jeffreys/io/table.hpp>
#include <jeffreys/model/cvodes.hpp>
#include <jeffreys/model/output_noise.hpp>

#include <filesystem>
#include <string>
#include <vector>

namespace testing::boehm {

namespace jf = jeffreys;

/// The parameters are the base-10 logarithms of these, each between -5 and 5.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
inline const std::vector<std::string> names{"k_deg",        "k_exp_hetero", "k_exp_homo",
                                            "k_imp_hetero", "k_imp_homo",   "k_phos"};

/// The states are the monomers A and B, their dimers AA, AB and BB, and those in the nucleus.
inline constexpr jf::ode_model equations{
    .parameters = 6,
    .states = 8,
    .observables = 3,
    .start =
        [](const auto& /*k*/, auto& y) {
            y[0] = 207.6 * 0.693;
            y[1] = 207.6 * 0.307;
        },
    .rates =
        [](double t, const auto& y, const auto& k, auto& dy) {
            constexpr double volumes = 1.4 / 0.45;
            const auto epo = 1.25e-7 * k[5] * exp(-k[0] * t);
            const auto aa = epo * y[0] * y[0];
            const auto ab = epo * y[0] * y[1];
            const auto bb = epo * y[1] * y[1];
            const auto in_aa = k[4] * y[2];
            const auto in_ab = k[3] * y[3];
            const auto in_bb = k[4] * y[4];
            const auto out_aa = k[2] * y[5];
            const auto out_ab = k[1] * y[6];
            const auto out_bb = k[2] * y[7];
            dy[0] = (2 * out_aa + out_ab) / volumes - 2 * aa - ab;
            dy[1] = (2 * out_bb + out_ab) / volumes - 2 * bb - ab;
            dy[2] = aa - in_aa;
            dy[3] = ab - in_ab;
            dy[4] = bb - in_bb;
            dy[5] = volumes * in_aa - out_aa;
            dy[6] = volumes * in_ab - out_ab;
            dy[7] = volumes * in_bb - out_bb;
        },
    .observe =
        [](double /*t*/, const auto& y, const auto& /*k*/, auto& seen) {
            constexpr double s = 0.107;
            const auto p = y[3] + 2 * s * y[2];
            const auto q = y[3] + 2 * (1 - s) * y[4];
            const auto a = p + s * y[0];
            const auto b = q + (1 - s) * y[1];
            seen[0] = 100 * p / a;
            seen[1] = 100 * q / b;
            seen[2] = 100 * a / (a + b);
        },
    .prepare =
        [](auto& k) {
            for (auto& rate : k) {
                rate = pow(10, rate);
            }
        }};

inline std::filesystem::path file(const std::string& name) {
    return std::filesystem::path(JEFFREYS_SOURCE_DIR) / ".." / "shared" / "mechanistic" / name;
}

/// A row for each time: the time, and the three measurements.
inline jf::matrix table() { return jf::read_table(file("boehm.csv")).values; }

/// The standard deviation of each output.
inline jf::vector noise() { return jf::vector{{3.852612, 6.591478, 3.152713}}.replicate(16, 1); }

/// The measurements, in the order of the outputs.
inline jf::vector data() { return table().rightCols(3).reshaped<Eigen::RowMajor>(); }

/// Row 0 is the published best fit, and the others are uniform in the box.
inline jf::matrix points() { return jf::read_npy(file("boehm_points.npy")).values; }

inline jf::ode_decoder decoder(const jf::ode_options& options = {.solver = jf::cvodes}) {
    return {equations, jf::vector(table().col(0)), options};
}

/// In units of the noise.
inline jf::weighted_decoder<jf::ode_decoder> weighted() { return {decoder(), noise()}; }

} // namespace testing::boehm
