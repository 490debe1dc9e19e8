#pragma once

#include <jeffreys/model/any_decoder.hpp>
#include <jeffreys/run/detail/known_model.hpp>

#include <string>
#include <utility>
#include <vector>

namespace jeffreys {

/// What `load_decoder` gives: a decoder, with what else its file holds. Jobs take it whole, so that
/// they use its codes, never replace its files, and can store it in a run's folder.
class loaded_decoder : public any_decoder {
public:
    explicit loaded_decoder(detail::known_model known)
        : any_decoder(known.decoder), known_(std::move(known)) {}

    /// For jobs that take no other kind, with a decoder that came from no file.
    static loaded_decoder from(any_decoder map, std::vector<std::string> warnings = {}) {
        return loaded_decoder(
            detail::known_model{.decoder = std::move(map), .warnings = std::move(warnings)});
    }

    const std::vector<std::string>& warnings() const { return known_.warnings; }

    /// 0, for every core, if it is a network or a graph. Any other may not be safe on threads.
    Index usual_threads() const { return detail::is_made_of_weights(*this) ? 0 : 1; }

    friend const detail::known_model& known_of(const loaded_decoder& map) { return map.known_; }

private:
    detail::known_model known_;
};

} // namespace jeffreys
