#pragma once

// Which volume a job takes: the rank, the exponent and the noise.

#include <jeffreys/core/any_region.hpp>
#include <jeffreys/density/check_volume.hpp>
#include <jeffreys/density/with_volume.hpp>
#include <jeffreys/run/detail/known_model.hpp>
#include <jeffreys/run/detail/rank_survey.hpp>

#include <optional>
#include <string>

namespace jeffreys::detail {

/// Refuses outputs, at the first of these points, that the noise cannot have.
inline void require_outputs_fit(const known_model& model, noise_model noise, const matrix& points) {
    if (noise == noise_model::gaussian) {
        return;
    }
    const bool coins = noise == noise_model::bernoulli;
    for (Index i = 0; i < std::min<Index>(points.rows(), 16); ++i) {
        for (const double value : output_or_nan(model.decoder, points.row(i).transpose())) {
            require(!(value < 0 || (coins && value > 1)), prefix_of(model), "--noise ",
                    to_string(noise), " needs outputs that are ",
                    coins ? "probabilities, from 0 to 1" : "expected counts, of 0 or more",
                    ", but one is ", value, "; use --noise gaussian, or end the decoder in ",
                    coins ? "a sigmoid" : "an exponential or a softplus");
        }
    }
}

/// Without a rank from the caller, a run takes the numerical one if no point has the full one.
struct volume_choice {
    /// `points` are where walkers may start. A resume has the rank with which it `began`.
    volume_choice(const known_model& model, const volume_options& given, const any_region& area,
                  const matrix& points, std::optional<Index> began)
        : options(given) {
        const any_decoder& map = model.decoder;
        const Index dimension = map.input_size();
        with_volume(map, given); // refuses what is out of range
        require_outputs_fit(model, given.noise, points);
        options.rank = given.rank.value_or(began.value_or(dimension));
        const bool matters = given.exponent != 0;
        try {
            if (options.rank == dimension) {
                require_enough_outputs(dimension, map.output_size());
                with_network(
                    map, [&](const auto& net) { check_volume(net, area, matrix(0, dimension)); });
            }
        } catch (const input_error& refusal) {
            refuse(refusal.what(), rank_survey(map, points, dimension).advice());
        }
        if (matters && is_made_of_weights(map)) {
            const rank_survey survey(map, points, given.rank.value_or(dimension));
            if (!given.rank && !began && survey.falls_short() && survey.median > 0) {
                options.rank = survey.median;
            }
            judge(survey, dimension);
        }
        require(area.log_volume() < infinity || (options.rank == dimension && given.exponent > 0),
                prefix_of(model), "with the rank ", *options.rank, " of ", dimension,
                " and the exponent ", given.exponent,
                ", nothing holds walkers in an unbounded region; give a box, a ball or a Gaussian "
                "weight",
                warning.empty() ? "" : ". Here ", warning);
    }

    volume_options options; ///< With a rank.
    std::string warning;
    std::string fault; ///< Why no chain of this volume can count as converged.

private:
    void judge(const rank_survey& survey, Index dimension) {
        const Index rank = options.rank.value_or(dimension);
        if (!survey.mostly_falls_short()) {
            return;
        }
        const std::string mend =
            survey.median > 0 ? text("give --rank ", survey.median) : "check the decoder";
        if (rank <= survey.median) {
            warning =
                text(survey.finding(), ". So the run samples the volume of --rank ", rank,
                     ", which unlike that of rank ", dimension, " depends on the coordinates");
        } else if (rank <= survey.highest) {
            warning = text(survey.finding(), ". Only a part of the region has the rank ", rank,
                           ", and the run samples that part; for the rest, ", mend);
        } else {
            warning = text(survey.finding(), "; ", mend);
            fault = text("rounding noise: no point that was tried has the rank ", rank,
                         ", so the density is not the model's; ", mend);
        }
    }
};

} // namespace jeffreys::detail
