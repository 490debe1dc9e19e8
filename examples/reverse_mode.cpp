// Samples 300 parameters with gradients from ADOL-C, a reverse-mode library. Link with -ladolc.
// The model, a random walk seen through noise, has an exact answer to compare with.

#include <jeffreys/sampling/moves/hamiltonian_move.hpp>
#include <jeffreys/sampling/sampler.hpp>
#include <jeffreys/statistics/autocorrelation.hpp>

#include <Eigen/Cholesky>
#include <adolc/adolc.h>

#include <cmath>
#include <concepts>
#include <iostream>
#include <stdexcept>
#include <vector>

namespace jf = jeffreys;

namespace {

/// Records the function once, and replays that tape at each point. ADOL-C keeps its tapes in
/// globals, so each function needs a number of its own, and the sampler one thread.
template <std::invocable<const std::vector<adouble>&> Function>
auto taped_density(short tape, const Function& function, const jf::vector& at) {
    trace_on(tape);
    std::vector<adouble> variables(at.size());
    for (jf::Index i = 0; i < at.size(); ++i) {
        variables[i] <<= at[i];
    }
    double unused = 0;
    function(variables) >>= unused;
    trace_off();

    return jf::with_gradient([tape](const jf::vector& x, jf::vector& slope) {
        const auto size = static_cast<int>(x.size());
        double value = 0;
        double weight = 1;
        if (zos_forward(tape, 1, size, 1, x.data(), &value) < 0) {
            throw std::runtime_error("the function takes another branch than its tape");
        }
        fos_reverse(tape, 1, size, &weight, slope.data());
        return value;
    });
}

/// The mean square of the errors of the chain's means, in standard errors: near 1 if all is well.
double misfit(const jf::chain& chain, const jf::vector& truth) {
    double sum = 0;
    for (jf::Index i = 0; i < truth.size(); ++i) {
        const jf::estimate mean = jf::mean_estimate(chain.coordinate(i));
        sum += std::pow((mean.value - truth[i]) / mean.error, 2);
    }
    return sum / static_cast<double>(truth.size());
}

} // namespace

int main() {
    constexpr jf::Index size = 300;
    const jf::vector y = jf::vector::LinSpaced(size, 0, 20).array().sin().matrix() +
                         jf::random_stream(7).normals(size, 1);

    const auto log_prob = [&](const std::vector<adouble>& x) {
        adouble sum = 0;
        for (jf::Index t = 0; t < size; ++t) {
            sum += pow(x[t] - y[t], 2);
            if (t > 0) {
                sum += pow(x[t] - x[t - 1], 2);
            }
        }
        return adouble(-sum / 2);
    };
    auto sampler = jf::sampler(taped_density(1, log_prob, y), jf::hamiltonian_move{}, {.seed = 1});
    const jf::chain chain =
        sampler.run(jf::random_stream(1).normals(8, size), {.warmup = 200, .steps = 500});

    jf::matrix precision = 3 * jf::matrix::Identity(size, size);
    precision(0, 0) = precision(size - 1, size - 1) = 2;
    precision.diagonal(-1).setConstant(-1);
    const jf::vector exact = precision.llt().solve(y);
    const double right = misfit(chain, exact);
    const double wrong = misfit(chain, 1.05 * exact);
    std::cout << "misfit " << right << " to the exact means, and " << wrong << " to 5% more\n";
    return right < 2 && wrong > 2 ? 0 : 1;
}
