#pragma once

// Decoded samples beside decoded draws from the prior, and how much each is magnified.

#include <jeffreys/geometry/detail/region_draws.hpp>
#include <jeffreys/report/detail/sampled_manifold.hpp>
#include <jeffreys/statistics/detail/quantiles.hpp>

#include <algorithm>
#include <cmath>

namespace jeffreys::detail {

/// -inf where the decoder fails.
inline vector log_volumes_at(const sampled_manifold& manifold, const matrix& codes) {
    const any_decoder& map = manifold.map;
    region_draws source(unbounded(map.input_size()), map.volume_kernel(), 0, manifold.runner);
    source.batch = std::clamp<Index>(manifold.options.jacobians / 32, 1, source.batch);
    return codes.rows() > 0 ? source.log_volumes(codes) : vector();
}

inline matrix outputs_at(const sampled_manifold& manifold, const matrix& codes) {
    return layer_values(manifold.output(), codes, manifold.map.output_size(), manifold.runner);
}

inline json write_gallery(const described_arrays& out, const sampled_manifold& manifold) {
    const geometry_options& options = manifold.options;
    const Index count = options.jacobians;
    matrix prior = some_rows(options.prior_draws, count);
    std::string name = options.prior_name.empty() ? "the prior" : options.prior_name;
    if (prior.rows() == 0 && manifold.area && std::isfinite(manifold.area->log_volume())) {
        name = "the region";
        prior.resize(count, manifold.map.input_size());
        random_stream random(0);
        for (Index i = 0; i < count; ++i) {
            prior.row(i) = manifold.area->draw(random);
        }
    }
    const matrix samples = some_rows(manifold.samples, count);
    const vector volumes = log_volumes_at(manifold, samples);
    const vector prior_volumes = finite_rows(log_volumes_at(manifold, prior)).reshaped();
    out.put("gallery_samples", outputs_at(manifold, some_rows(samples, 20)));
    out.put("gallery_prior", finite_rows(outputs_at(manifold, some_rows(prior, 20))));
    out.put_list("log_volumes_samples", finite_rows(volumes).reshaped());
    out.put_list("log_volumes_prior", prior_volumes);

    std::vector<Index> order = descending_order(volumes);
    const auto repeats = std::ranges::unique( // of a walker that stood still
        order, [&](Index a, Index b) { return samples.row(a) == samples.row(b); });
    order.erase(repeats.begin(), repeats.end());
    const Index shown = std::min<Index>(10, divide_up(std::ssize(order), 2));
    json described{
        {"prior", prior.rows() > 0 ? json(name) : json()},
        {"ranked", samples.rows()},
        {"median", median_of(volumes)},
        {"prior_median", prior_volumes.size() > 0 ? median_of(prior_volumes) : not_a_number},
        {"prior_without_volume", prior.rows() - prior_volumes.size()}};
    for (const char* end : {"most", "least"}) {
        const std::vector<Index> chosen(order.begin(), order.begin() + shown);
        out.put(text("gallery_", end), outputs_at(manifold, samples(chosen, Eigen::indexing::all)));
        described[end] = json_list(vector(volumes(chosen)));
        std::ranges::reverse(order);
    }
    return described;
}

} // namespace jeffreys::detail
