// The pictures of Radford Neal's lecture "Infinite Models", as arrays in the current folder.
// examples/cli/figures/neal.py draws them. With --long, the grids are fine and the chains converge.

#include <jeffreys/bayes/network_prior.hpp>
#include <jeffreys/bayes/regress.hpp>
#include <jeffreys/io/npy.hpp>

#include <iostream>
#include <string>
#include <string_view>
#include <vector>

namespace jf = jeffreys;

namespace {

const jf::activation tanh_units{jf::activation::kind::tanh};

/// A function of two inputs on [-1, 1]^2, the first running along each row.
jf::matrix surface(const jf::network_prior& prior, jf::random_stream random, jf::Index side) {
    const jf::network<double> function = jf::draw_network(prior, random);
    jf::matrix line(side, 2);
    line.col(0).setLinSpaced(-1, 1);
    jf::matrix values(side, side);
    for (jf::Index row = 0; row < side; ++row) {
        line.col(1).setConstant(line(row, 0));
        values.row(row) = function.outputs(line).transpose();
    }
    return values;
}

void write_priors(const jf::matrix& grid, jf::Index side) {
    const jf::network_prior gaussian{2, {{10'000, tanh_units, {5}, {5}}, {1}}};
    jf::write_npy("gaussian.npy", surface(gaussian, jf::random_stream(1), side));

    const jf::weight_prior heavy{.scale = 1, .degrees_of_freedom = 0.6};
    const jf::network_prior stable{
        2, {{500, tanh_units, {5}, {5}}, {300, tanh_units, heavy}, {1, {}, heavy}}};
    jf::write_npy("stable_1.npy", surface(stable, jf::random_stream(1), side));
    jf::write_npy("stable_2.npy", surface(stable, jf::random_stream(2), side));

    jf::random_stream random(1);
    for (const int scale : {2, 20}) {
        const jf::weight_prior hidden{static_cast<double>(scale)};
        const jf::network_prior prior{1, {{1000, tanh_units, hidden, hidden}, {1}}};
        jf::matrix curves(3, grid.rows());
        for (auto curve : curves.rowwise()) {
            curve = jf::draw_network(prior, random).outputs(grid).transpose();
        }
        jf::write_npy("wiggles_" + std::to_string(scale) + ".npy", curves);
    }
}

jf::matrix true_function(const jf::matrix& x) {
    return x.array().cube() + 2 * (-6 * (x.array() - 0.3).square()).exp();
}

/// Returns the largest error of the posterior mean, in sds of the posterior.
double write_posterior(const jf::matrix& grid, jf::Index count,
                       const jf::regression_options& options) {
    jf::random_stream random(1);
    jf::matrix inputs(count, 1);
    for (double& x : inputs.reshaped()) {
        x = 2 * random.uniform() - 1;
    }
    const jf::matrix targets = true_function(inputs) + 0.2 * random.normals(count, 1);

    const auto fit = jf::regress(inputs, targets, jf::finite_model{.hidden = 100}, options);
    const jf::predictions found = fit.predict(grid);
    const std::vector<jf::matrix> functions = fit.draw_functions(grid, 20);
    std::cout << count << " points: converged " << fit.convergence().converged << '\n';

    jf::matrix curves(22, grid.rows()); // the truth, the mean, then the draws
    curves.row(0) = true_function(grid).transpose();
    curves.row(1) = found.mean.transpose();
    for (jf::Index row = 2; const jf::matrix& function : functions) {
        curves.row(row++) = function.transpose();
    }
    jf::matrix data(2, count);
    data << inputs.transpose(), targets.transpose();
    jf::write_npy("posterior_" + std::to_string(count) + ".npy", curves);
    jf::write_npy("data_" + std::to_string(count) + ".npy", data);
    return (found.mean - true_function(grid)).cwiseQuotient(found.sd).cwiseAbs().maxCoeff();
}

} // namespace

int main(int argc, char** argv) {
    const bool thorough = std::string_view(argv[argc - 1]) == "--long";
    const jf::matrix grid = jf::vector::LinSpaced(300, -1, 1);
    write_priors(grid, thorough ? 150 : 30);

    jf::regression_options options;
    if (!thorough) {
        options = {.warmup = 40, .steps = 10, .max_steps = 0, .max_leaps = 24};
    }
    std::cout << std::boolalpha;
    write_posterior(grid, 10, options);
    return write_posterior(grid, 100, options) < 5 ? 0 : 1;
}
