#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/density/detail/powered_volume.hpp>
#include <jeffreys/density/volume_options.hpp>
#include <jeffreys/model/any_decoder.hpp>
#include <jeffreys/model/output_noise.hpp>

#include <algorithm>
#include <cmath>

namespace jeffreys {

/// The decoder whose Jeffreys density is the one that `options` describe. Its outputs are in the
/// coordinates in which their noise has unit size.
template <decoder Decoder>
any_decoder with_volume(const Decoder& map, const volume_options& options) {
    const Index dimension = map.input_size();
    const Index most = std::min<Index>(dimension, map.output_size());
    const Index rank = options.rank.value_or(dimension);
    detail::require(!options.rank || (rank >= 1 && rank <= most), "--rank is ", rank,
                    ", and the decoder has ", dimension, " inputs and ", map.output_size(),
                    " outputs; give 1 to ", most);
    detail::require(std::isfinite(options.exponent), "--exponent is ", options.exponent,
                    "; give a finite number");
    using held = std::conditional_t<std::derived_from<Decoder, any_decoder>, any_decoder, Decoder>;
    const auto counts = [&]() -> any_decoder {
        if constexpr (pullback_decoder<held>) { // which an any_decoder would hide
            return poisson_decoder<held>(map);
        } else {
            return detail::with_counts(map);
        }
    };
    any_decoder noisy = options.noise == noise_model::bernoulli
                            ? any_decoder(bernoulli_decoder<held>(map))
                        : options.noise == noise_model::poisson ? counts()
                                                                : any_decoder(map);
    if (rank == dimension && options.exponent == 1) {
        return noisy;
    }
    return detail::revalued_decoder(std::move(noisy), rank, options.exponent);
}

} // namespace jeffreys
