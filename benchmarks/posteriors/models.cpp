#include "models.hpp"

#include <jeffreys/core/error.hpp>

#include "dynamics.hpp"
#include "latent.hpp"
#include "regressions.hpp"

#include <algorithm>
#include <fstream>

namespace posteriors {

model load(const std::filesystem::path& folder, const std::string& name) {
    constexpr std::array<model (*)(const json&), names.size()> makers{
        autoregression, correlated, counts,      diamonds, earnings, eight_schools,
        garch,          kidiq,      kilpisjarvi, lynx,     markov,   mixture};
    const auto* const found = std::ranges::find(names, name);
    const std::filesystem::path path = folder / (name + ".json");
    std::ifstream stream(path);
    if (found == names.end() || !stream) {
        throw jf::input_error("there is no posterior at " + path.string() +
                              "; give a name of benchmarks/posteriors/models.hpp");
    }
    const json file = json::parse(stream);
    model posterior = makers.at(found - names.begin())(file.at("data"));
    const json& reference = file.at("reference");
    posterior.mean.resize(std::ssize(reference));
    posterior.sd.resize(std::ssize(reference));
    for (jf::Index i = 0; const auto& [quantity, moments] : reference.items()) {
        posterior.quantity_names.push_back(quantity);
        posterior.mean[i] = moments.at("mean");
        posterior.sd[i++] = moments.at("sd");
    }
    return posterior;
}

double free_value(model& posterior, const jf::vector& free) {
    jf::matrix point(1, posterior.parameters.dimension());
    jf::vector value(1);
    const double log_jacobian = posterior.parameters.constrain(free, point.row(0));
    posterior.density.values(point, value);
    return value[0] + log_jacobian;
}

double free_value_and_gradient(model& posterior, const jf::vector& free, jf::vector& gradient) {
    jf::matrix point(1, posterior.parameters.dimension());
    jf::matrix by_point(1, point.size());
    jf::vector value(1);
    const double log_jacobian = posterior.parameters.constrain(free, point.row(0));
    posterior.density.values_and_gradients(point, value, by_point);
    gradient.resize(free.size());
    posterior.parameters.pull_back(free, point.row(0), by_point.row(0), true, gradient);
    return value[0] + log_jacobian;
}

jf::matrix quantities_of(const model& posterior, const jf::matrix_view& points) {
    jf::matrix values(points.rows(), posterior.mean.size());
    for (jf::Index row = 0; row < points.rows(); ++row) {
        values.row(row) = posterior.quantities(points.row(row));
    }
    return values;
}

errors errors_of(const model& posterior, const jf::matrix_view& quantities) {
    errors found{0, 1};
    for (jf::Index i = 0; i < quantities.cols(); ++i) {
        const Eigen::ArrayXd z = (quantities.col(i).array() - posterior.mean[i]) / posterior.sd[i];
        const double ratio = std::sqrt((z - z.mean()).square().mean());
        if (!std::isfinite(ratio)) {
            return {jf::infinity, jf::infinity, posterior.quantity_names[i]};
        }
        if (std::max(std::abs(z.mean()), std::abs(ratio - 1)) >
            std::max(found.mean, std::abs(found.sd_ratio - 1))) {
            found.worst = posterior.quantity_names[i];
        }
        found.mean = std::max(found.mean, std::abs(z.mean()));
        if (std::abs(ratio - 1) > std::abs(found.sd_ratio - 1)) {
            found.sd_ratio = ratio;
        }
    }
    return found;
}

} // namespace posteriors
