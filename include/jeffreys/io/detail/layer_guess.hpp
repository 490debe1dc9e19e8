#pragma once

// Guesses which layers of a state dict form the decoder and the encoder, from shapes and names.

#include <jeffreys/io/detail/stored_layers.hpp>

#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <memory>
#include <tuple>

namespace jeffreys::detail {

class layer_guess {
public:
    using layer = stored_layer;

    std::vector<layer> decoder;
    std::vector<layer> encoder; ///< empty unless it leads from the decoder's outputs to its inputs
    std::vector<layer> unused;

    /// `layers` come in the natural order of their names.
    explicit layer_guess(std::vector<layer> layers) : unused(std::move(layers)) {
        // A decoder starts at the narrowest input, unless names say otherwise.
        take_best(decoder, [](const layer& next) {
            return std::tuple(true, mentions(next, {"dec", "gen"}),
                              !mentions(next, {"enc", "disc"}), -next.inputs());
        });
        while (!decoder.empty() && extend_decoder()) {
        }
        const auto rest = unused;
        while (!decoder.empty() && !encoder_complete() && extend_encoder()) {
        }
        if (!encoder_complete()) {
            encoder.clear();
            unused = rest;
        }
    }

private:
    static bool mentions(const layer& item, std::initializer_list<std::string_view> words) {
        std::string name = item.name;
        std::ranges::transform(name, name.begin(), [](unsigned char letter) {
            return static_cast<char>(std::tolower(letter));
        });
        return std::ranges::any_of(words, [&](auto word) { return name.find(word) != name.npos; });
    }

    /// The digits of a name, or all but them.
    static std::string letters(const layer& item, bool digits) {
        std::string kept = item.name;
        std::erase_if(kept,
                      [&](unsigned char letter) { return (std::isdigit(letter) != 0) != digits; });
        return kept;
    }

    /// Whether the names differ only in their numbers, which rise.
    static bool continues(const layer& last, const layer& next) {
        return letters(last, false) == letters(next, false) &&
               natural_key(last.name) < natural_key(next.name);
    }

    static std::ptrdiff_t shared_start(const layer& a, const layer& b) {
        return std::ranges::mismatch(a.name, b.name).in1 - a.name.begin();
    }

    static const layer& last_dense(const std::vector<layer>& chain) {
        return chain.back().type == layer::kind::dense ? chain.back() : chain[chain.size() - 2];
    }

    /// Past the data's width a chain would turn into the encoder, so it narrows only by name.
    bool extend_decoder() {
        const layer last = last_dense(decoder);
        const auto code = decoder.front().inputs();
        const bool narrowed = last.outputs() < last.inputs();
        const auto widens_later = [&](const layer& next) {
            return next.outputs() >= next.inputs() && !narrowed && !mentions(next, {"enc", "disc"});
        };
        return take_best(decoder, [&](const layer& next) {
            const bool named = continues(last, next) ||
                               (mentions(last, {"dec", "gen"}) && mentions(next, {"dec", "gen"}));
            const bool fits = next.inputs() == last.outputs() && next.outputs() > code &&
                              (named || widens_later(next));
            return std::tuple(fits, continues(last, next), shared_start(last, next),
                              !is_variance(next),
                              next.inputs() == next.outputs() && !continues(last, next));
        });
    }

    bool extend_encoder() {
        const layer last = last_dense(encoder.empty() ? decoder : encoder);
        return take_best(encoder, [&](const layer& next) {
            return std::tuple(next.inputs() == last.outputs(), !is_variance(next),
                              mentions(next, {"enc"}), !encoder.empty() && continues(last, next));
        });
    }

    static bool is_variance(const layer& item) { return mentions(item, {"var", "sigma", "std"}); }

    bool encoder_complete() const {
        return !encoder.empty() && encoder.back().outputs() == decoder.front().inputs();
    }

    /// Moves the first dense layer of the highest rank to the chain, with its batch normalisation.
    /// A rank is a tuple, which starts with whether the layer can be taken at all.
    template <std::invocable<const layer&> Rank>
    bool take_best(std::vector<layer>& chain, const Rank& rank) {
        auto best = unused.end();
        for (auto next = unused.begin(); next != unused.end(); ++next) {
            if (next->type == layer::kind::dense && std::get<0>(rank(*next)) &&
                (best == unused.end() || rank(*next) > rank(*best))) {
                best = next;
            }
        }
        if (best == unused.end()) {
            return false;
        }
        const layer taken = chain.emplace_back(*best);
        const auto after = unused.erase(best);
        const auto norm = std::ranges::find_if(unused, [&](const layer& next) {
            return next.type == layer::kind::batch_norm && next.outputs() == taken.outputs() &&
                   next.parent() == taken.parent() &&
                   (taken.position() ? &next == std::to_address(after)
                                     : letters(next, true) == letters(taken, true));
        });
        if (norm != unused.end()) {
            chain.push_back(*norm);
            unused.erase(norm);
        }
        return true;
    }
};

} // namespace jeffreys::detail
