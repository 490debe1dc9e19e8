// Regression with a finite network, which finds out that the second of two inputs is irrelevant.

#include <jeffreys/bayes/regress.hpp>

#include <cmath>
#include <iostream>

namespace jf = jeffreys;

int main() {
    jf::random_stream random(1);
    const jf::matrix inputs = random.normals(60, 2);
    const jf::matrix targets =
        (2 * inputs.col(0)).array().sin() + 0.1 * random.normals(60, 1).array();
    const jf::matrix points{{0, 0}, {0.5, 1}};

    const auto fit =
        jf::regress(inputs, targets, jf::finite_model{.hidden = 8, .priors = {.ard = true}});
    const jf::predictions found = fit.predict(points);
    const jf::vector relevance = fit.input_scales().colwise().mean();

    std::cout << "converged: " << fit.convergence().converged << "\nf(0, 0) = " << found.mean(0, 0)
              << " +- " << found.sd(0, 0) << "\nrelevance: " << relevance.transpose() << '\n';
    return std::abs(found.mean(0, 0)) < 4.5 * found.sd(0, 0) && relevance[1] < relevance[0] / 5 ? 0
                                                                                                : 1;
}
