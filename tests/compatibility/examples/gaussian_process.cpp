// A network prior, one draw from it, and regression with its infinitely wide limit.

#include <jeffreys/bayes/gaussian_process.hpp>
#include <jeffreys/bayes/limit_kernel.hpp>
#include <jeffreys/bayes/network_prior.hpp>

#include <cmath>
#include <iostream>

namespace jf = jeffreys;

int main() {
    const jf::activation tanh = jf::parse_activation("tanh");
    const jf::network_prior prior{
        .inputs = 2,
        .layers = {{.units = 500, .function = tanh, .weights = {1.5}, .biases = {1}},
                   {.units = 500, .function = tanh, .weights = {1.5}, .biases = {0.5}},
                   {.units = 1}}};
    jf::random_stream random(1);
    const jf::network<double> truth = jf::draw_network(prior, random);

    const jf::matrix inputs = random.normals(200, 2);
    const jf::vector targets = truth.outputs(inputs) + 0.05 * random.normals(200, 1);
    const jf::matrix points = random.normals(500, 2);

    const jf::gaussian_process process(jf::limit_kernel(prior), inputs, targets, 0.05);
    const auto [mean, variance] = process.predict(points);
    const jf::matrix functions = process.draw(points, 3, random);
    std::cout << "log marginal likelihood: " << process.log_marginal_likelihood() << '\n';

    // The truth came from nearly the same prior, so the error should be the size that is claimed.
    const double error = std::sqrt((mean - truth.outputs(points)).squaredNorm() / 500);
    const double claimed = std::sqrt(variance.mean());
    std::cout << "error " << error << ", claimed " << claimed
              << "\nthree draws at the first point: " << functions.col(0).transpose() << '\n';
    return error < 2 * claimed && claimed < 2 * error ? 0 : 1;
}
