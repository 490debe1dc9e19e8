#pragma once

#include <jeffreys/core/any_density.hpp>
#include <jeffreys/core/guide.hpp>
#include <jeffreys/sampling/moves/detail/guided/guide_source.hpp>
#include <jeffreys/sampling/moves/detail/guided/tilted_guide.hpp>
#include <jeffreys/sampling/moves/guided_options.hpp>
#include <jeffreys/sampling/moves/hamiltonian_move.hpp>

#include <any>
#include <string>

namespace jeffreys {

namespace detail {

template <guide Guide>
double stated_cost([[maybe_unused]] const Guide& given, const guided_options& options) {
    static_assert(blob_size_of<Guide>() == 0, "only the likelihood may return a blob");
    if constexpr (requires { given.cost(); }) {
        return given.cost();
    }
    return options.guide_cost;
}

} // namespace detail

/// For a costly density. Walkers follow Hamiltonian paths on a cheap guide, and one true value then
/// accepts or rejects the whole walk (Liu 2001, surrogate transitions). It is exact for any guide,
/// and the density needs no gradient. Warm-up tunes the paths as `hamiltonian_move` does, and the
/// walk's length against the cost of both. Some steps are differential evolution, with no guide.
class guided_move {
public:
    /// Warm-up fits a linear function to the guide's error, and adds it.
    template <class Guide>
        requires(!std::same_as<Guide, guided_move>) && guide<Guide> && (!guide_family<Guide>)
    explicit guided_move(const Guide& given, guided_options options = {})
        : guided_move(
              options,
              {[given, cost = detail::stated_cost(given, options)](const vector_view& tilt) {
                   return detail::priced_guide{detail::tilted_guide<Guide>{given, tilt}, cost};
               },
               [given](const guide_data& data, const executor_view& /*runner*/) {
                   return detail::fit_tilt(given, data);
               }}) {}

    /// The guide is fitted to the walkers' evaluations several times in warm-up, and then stays.
    template <class Family>
        requires(!std::same_as<Family, guided_move>) && guide_family<Family>
    explicit guided_move(const Family& family, guided_options options = {})
        : guided_move(options, {[family, options](const vector_view& numbers) {
                                    const auto made = family.with(numbers);
                                    return detail::priced_guide{made,
                                                                detail::stated_cost(made, options)};
                                },
                                [family](const guide_data& data, const executor_view& runner) {
                                    return vector(family.fit(data, runner));
                                }}) {}

    move_needs needs(Index dimension) const;

    std::string description() const;

    template <batch_evaluator Evaluator>
    void advance(step_context<Evaluator>& context) {
        detail::with_erased(context, [this](detail::erased_context& erased) { step(erased); });
    }

private:
    guided_move(guided_options options, detail::guide_source source);

    void step(detail::erased_context& context);

    guided_options options_;
    detail::guide_source source_;
    std::any scratch_;
};

static_assert(full_move<guided_move>);

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/sampling/moves/detail/guided_move.ipp>
#endif
