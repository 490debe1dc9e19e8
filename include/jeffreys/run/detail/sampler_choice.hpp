#pragma once

#include <jeffreys/density/check_volume.hpp>
#include <jeffreys/density/slope_guide.hpp>
#include <jeffreys/io/checkpoint.hpp>
#include <jeffreys/io/detail/text_lists.hpp>
#include <jeffreys/run/detail/arithmetic_budget.hpp>
#include <jeffreys/run/detail/known_model.hpp>
#include <jeffreys/run/detail/usual_sampler.hpp>
#include <jeffreys/run/sample_options.hpp>
#include <jeffreys/sampling/ladders.hpp>
#include <jeffreys/sampling/moves/any_move.hpp>
#include <jeffreys/sampling/moves/detail/guided_pivots.hpp>
#include <jeffreys/sampling/moves/guided_move.hpp>
#include <jeffreys/sampling/moves/hamiltonian_move.hpp>
#include <jeffreys/sampling/moves/mixture.hpp>
#include <jeffreys/sampling/moves/pivot_move.hpp>

namespace jeffreys::detail {

/// Takes what the options leave open from the checkpoint of the run that they resume, so that it
/// goes on as it began, whatever the defaults are by now. Returns its move's description.
inline std::string keep_choices(sample_options& options, const checkpoint& begun) {
    const auto move =
        begun.settings.find("move"); // such as "hamiltonian(target_acceptance 0.55, ..."
    std::string words = move != begun.settings.end() ? move->second : "";
    const std::string name = words.substr(0, words.find('('));
    if (options.move == "auto" && std::ranges::count(move_names, name) > 0) {
        options.move = name;
    }
    if (words.starts_with(name + "(target_acceptance") && !options.target_acceptance) {
        const std::size_t space = words.find(' ') + 1;
        options.target_acceptance =
            parse_number<double>(words.substr(space, words.find(',') - space));
    } else if (words == "hamiltonian" && !options.target_acceptance) {
        options.target_acceptance = hamiltonian_options{}.target_acceptance;
    }
    options.walkers = options.walkers.value_or(begun.state.walkers_per_rung());
    options.warmup = options.warmup.value_or(begun.state.plan.warmup);
    return words;
}

inline std::optional<slope_guide> guide_for(const any_decoder& map) {
    std::optional<slope_guide> found;
    if (const auto* steps = map.target<graph>()) {
        found.emplace(*steps);
    }
    with_network(map, [&](const auto& net) { found.emplace(net); });
    return found;
}

/// The move, the ladder and the length of a run, where the options leave them open.
class sampler_choice {
public:
    /// `sampled` is what `with_volume` makes of `map`. `given` starting points limit the walkers.
    /// `resumed` describes the move of a run that goes on.
    sampler_choice(const sample_options& options, const any_decoder& map,
                   const any_decoder& sampled, const any_region& area, Index given,
                   const std::optional<std::string>& resumed)
        : name(options.move),
          has_gradient(sampled.smooth() && sampled.volume_kernel().differentiable()),
          options_(options), dimension_(map.input_size()), given_(given),
          graph_cost_(output_cost(map) * static_cast<double>(dimension_ + 1)),
          guide_(guide_for(map)) {
        require(std::ranges::count(move_names, name) > 0, "there is no move ", in_quotes(name),
                "; give one of ", join_list({move_names.begin(), move_names.end()}));
        const auto* bounds = std::get_if<box>(&area.held());
        const bool everywhere = bounds != nullptr && bounds->lower().maxCoeff() == -infinity &&
                                bounds->upper().minCoeff() == infinity;
        with_network(map, [&](const auto& net) {
            // These planes make the first layer's slope a logistic density.
            const auto [weight, bias, function] = net.layer(0);
            const double scale = function.type == activation::kind::tanh ? 2 : 1;
            if (is_bounded(function)) {
                const matrix normals = scale * weight.template cast<double>();
                const vector offsets = scale * bias.template cast<double>();
                staged_ = resumed ? *resumed == guided_pivots<slope_guide>::description()
                                  : everywhere && stages_may_pay(net.layer_count());
                pivot_ = staged_ ? any_move(guided_pivots(normals, offsets, slope_guide(net)))
                                 : any_move(pivot_move(normals, offsets));
            }
        });
        if (name == "hamiltonian" && !sampled.smooth()) {
            warning = "the log volume jumps at this decoder's kinks, which its gradient cannot "
                      "see, so the hamiltonian move will take tiny steps and may stall; use "
                      "--move auto";
        }
        const bool proper = std::isfinite(area.log_volume());
        if (is_guided() && !proper) {
            warning = "a guide is flat far out, so the guided move is slow in a region without "
                      "bounds; use --move auto";
        }
        if (name == "auto") {
            name = "guided";
            on_trial = proper && is_worth_a_trial();
            if (!on_trial) {
                name = everywhere && pivot_ ? "pivot" : rival();
            }
        }
    }

    /// A mixture of one, whose draw of its part is in the random stream of every stored run.
    mixture<any_move> move() const { return mixture(weighted(1, lone_move())); }

    adaptive_ladder rungs() const {
        // Warm-up is short for the costly moves, so their ladder must respond sooner.
        return {.start = chosen_ladder(options_, dimension_),
                .time =
                    options_.adapt_ladder ? static_cast<double>(by_move(10, 10, 100)) : infinity};
    }

    Index usual_walkers() const {
        const Index usual = by_move(hamiltonian_walkers, 8, ensemble_walkers(dimension_));
        return given_ > 0 ? std::min(usual, given_) : usual;
    }

    /// A guide to a graph needs more to learn from, for it is rougher and has narrow modes.
    run_plan usual_plan() const {
        if (is_guided()) {
            const Index long_enough = std::min(
                150 * dimension_, affordable(sampling_budget, 50 * graph_cost_, 700, 1500));
            return {.warmup = graph_cost_ > 0 && !has_gradient ? long_enough : 150,
                    .steps = 50'000};
        }
        const Index pivots = (staged_ ? 80 : 200) * dimension_; // a staged step does more
        return {.warmup = by_move(150, pivots, ensemble_plan(dimension_).warmup),
                .steps = by_move(1000, 20 * pivots, ensemble_plan(dimension_).steps)};
    }

    /// How fast a guide mixes is not known beforehand, so by default its run ends when it is done.
    double target_ess(const decoder_cost& cost) const {
        return stops_by_itself()
                   ? static_cast<double>(affordable(sampling_budget, 300 * cost.volume, 400, 2000))
                   : options_.target_ess;
    }

    /// A run that stops by itself sees little of its region. So it is held against as many draws
    /// as its rival's usual run would be, which has this many steps of all walkers; else 0.
    Index steps_to_vouch_for() const {
        sampler_choice other = *this;
        other.name = rival();
        return stops_by_itself() ? other.usual_walkers() * other.usual_plan().steps : 0;
    }

    /// For a run that replaces this one. What is usual for this move may have come from a
    /// checkpoint, and is left open again.
    sample_options options_for(const char* other_move) const {
        sample_options next = options_;
        next.move = other_move;
        next.walkers = next.walkers == usual_walkers() && next.resume ? std::nullopt : next.walkers;
        next.warmup =
            next.warmup == usual_plan().warmup && next.resume ? std::nullopt : next.warmup;
        next.resume = false;
        next.overwrite = true;
        return next;
    }

    bool is_guided() const { return name == "guided"; }

    /// The best move that needs no guide, in a proper region.
    const char* rival() const { return has_gradient ? "hamiltonian" : "de"; }

    /// The default lengths keep to the budget. Warm-up grows with the steps that are asked for.
    run_plan plan(const decoder_cost& cost, Index walkers, Index rungs) const {
        const auto volumes = // a path has gradients
            static_cast<double>(rungs * (is_guided() ? 2 : by_move(8, staged_ ? 3 : 1, 1)));
        const double step_cost =
            static_cast<double>(walkers) * (volumes * cost.volume + 4 * cost.output); // to measure
        const run_plan usual = usual_plan();
        const Index total = affordable(is_guided() ? guided_budget : sampling_budget, step_cost, 15,
                                       usual.warmup + usual.steps);
        const Index warmup = std::min(usual.warmup, total / 3);
        return {.warmup = options_.warmup.value_or(
                    std::clamp(options_.steps.value_or(0) / 2, warmup, usual.warmup)),
                .steps = options_.steps.value_or(total - warmup),
                .thin = options_.thin};
    }

    std::string name; // of the move
    std::string warning;
    bool has_gradient;     // that the Hamiltonian move can follow
    bool on_trial = false; // the guided move, by `auto`

private:
    bool stops_by_itself() const {
        return is_guided() && !options_.steps && options_.target_ess == infinity;
    }

    /// A leap has a cost of its own, which a small decoder's volume does not outweigh. A short
    /// warm-up can neither fit a guide nor measure it.
    bool is_worth_a_trial() const {
        const Index walkers = options_.walkers.value_or(usual_walkers());
        return guide_ && guide_->cost() < (has_gradient ? 0.03 : 0.1) && options_.exponent != 0 &&
               walkers >= 4 && options_.warmup.value_or(usual_plan().warmup) >= 1000 / walkers;
    }

    /// Stages save true values, which must be dear beside the pivots. Their guide adds to the first
    /// layer's whole volume.
    bool stages_may_pay(Index layers) const {
        return layers > 1 && options_.exponent == 1 &&
               options_.rank.value_or(dimension_) == dimension_ && guide_ && guide_->cost() < 0.005;
    }

    /// A reflection errs in the first order of the step size, so a low acceptance pays.
    hamiltonian_options paths() const {
        return {.target_acceptance =
                    options_.target_acceptance.value_or(guided_options{}.paths.target_acceptance)};
    }

    guided_move guided() const {
        if (!guide_) {
            refuse("--move guided needs a network or a graph, whose slopes make the guide; use "
                   "--move auto");
        }
        return guided_move(*guide_, {.paths = paths()});
    }

    Index by_move(Index hamiltonian, Index pivot, Index ensemble) const {
        return name == "hamiltonian" || is_guided() ? hamiltonian
               : name == "pivot"                    ? pivot
                                                    : ensemble;
    }

    any_move lone_move() const {
        if (is_guided()) {
            return guided();
        }
        if (name == "hamiltonian") {
            return hamiltonian_move(paths());
        }
        if (name == "pivot") {
            if (!pivot_) {
                refuse("--move pivot needs a sigmoid or tanh first layer; use --move auto");
            }
            return *pivot_;
        }
        return ensemble_move_named(name, dimension_);
    }

    const sample_options& options_;
    Index dimension_;
    Index given_;
    double graph_cost_; // of a log volume; 0 for any other decoder
    std::optional<slope_guide> guide_;
    std::optional<any_move> pivot_;
    bool staged_ = false; // the pivots have a guide
};

} // namespace jeffreys::detail
