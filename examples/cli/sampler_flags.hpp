#pragma once

#include "number_checks.hpp"

#include <jeffreys/core/any_region.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/model/network.hpp>
#include <jeffreys/sampling/de_move.hpp>
#include <jeffreys/sampling/hamiltonian_move.hpp>
#include <jeffreys/sampling/ladders.hpp>
#include <jeffreys/sampling/mixture.hpp>
#include <jeffreys/sampling/pivot_move.hpp>
#include <jeffreys/sampling/snooker_move.hpp>
#include <jeffreys/sampling/stretch_move.hpp>
#include <jeffreys/sampling/walk_move.hpp>

#include <CLI/CLI.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>

namespace cli {

/// The flags that choose the move, the ladder and the length of a run.
struct sampler_flags {
    using Index = jeffreys::Index;

    std::string move = "auto";
    std::optional<Index> walkers;
    std::optional<Index> temperatures;
    std::optional<double> hottest;
    bool adapt_ladder = false;
    bool volume = false;
    std::optional<Index> warmup;
    std::optional<Index> steps;
    Index thin = 1;
    std::uint64_t seed = 0;
    // A reflection errs in the first order of the step size, so a low acceptance pays.
    double target_acceptance = 0.55;

    void add_to(CLI::App& command) {
        const auto add = [&](const char* name, auto& value, const char* help) {
            return command.add_option(name, value, help)->group("Sampler");
        };
        const auto from = [](Index least, Index most) {
            return CLI::Range(least, most).description("");
        };
        constexpr Index longest = Index{1} << 52;
        add("--move", move, "auto takes the best that the density allows")
            ->check(CLI::IsMember(
                {"auto", "hamiltonian", "pivot", "stretch", "de", "snooker", "walk"}));
        add("--walkers", walkers,
            "Per temperature (default: 24 for hamiltonian, 8 for pivot, else 4 d and at least 32)")
            ->check(from(1, 100'000));
        add("--temperatures", temperatures,
            "Rungs of the ladder (default: 1, or enough for --volume)")
            ->check(from(1, 1000));
        add("--hottest", hottest, "The top temperature (default: set by a swap rate of a quarter)");
        command.add_flag("--adapt-ladder", adapt_ladder, "Even out the swap rates during warm-up")
            ->group("Sampler");
        command
            .add_flag("--volume", volume,
                      "Put the last rung at beta 0, and measure the manifold's volume")
            ->group("Sampler");
        add("--warmup", warmup,
            "Steps before the chain is kept (default: 150 for hamiltonian, 200 d for pivot, else "
            "500 d)")
            ->check(from(0, longest));
        add("--steps", steps,
            "Steps after warm-up, in total across resumes (default: 1000 for hamiltonian, 4000 d "
            "for pivot, else 2000 d)")
            ->check(from(1, longest));
        add("--thin", thin, "Keep one step in this many")->check(from(1, longest));
        add("--seed", seed, "The same seed gives the same chain")->check(seed_check());
        add("--target-acceptance", target_acceptance,
            "Of the Hamiltonian move; higher takes smaller, safer leaps");
    }

    /// Replaces `auto` by a move.
    void choose_move(const jeffreys::network<float>& decoder, const jeffreys::any_region& region) {
        const bool saturates = plane_scale(decoder) > 0;
        if (move == "auto") {
            const auto* bounds = std::get_if<jeffreys::box>(&region.held());
            const bool everywhere = bounds != nullptr &&
                                    !bounds->lower().array().isFinite().any() &&
                                    !bounds->upper().array().isFinite().any();
            move = everywhere && saturates ? "pivot" : decoder.smooth() ? "hamiltonian" : "de";
        }
        jeffreys::detail::require(
            move != "pivot" || saturates,
            "--move pivot needs a sigmoid or tanh first layer; use --move auto");
    }

    /// Every move in one type, all but the chosen one with weight 0.
    auto make_move(const jeffreys::network<float>& decoder) const {
        namespace jf = jeffreys;
        const auto only = [&](const char* name, auto part) {
            return jf::weighted(move == name ? 1 : 0, std::move(part));
        };
        const auto& first = decoder.layers().front();
        const double scale = plane_scale(decoder);
        const double walk_scale =
            std::min(1.0, 2.38 / std::sqrt(static_cast<double>(decoder.input_size())));
        return jf::mixture(
            only("hamiltonian", jf::hamiltonian_move({.target_acceptance = target_acceptance})),
            only("pivot", jf::pivot_move(scale * first.weight.cast<double>(),
                                         scale * first.bias.cast<double>())),
            only("stretch", jf::stretch_move{}), only("de", jf::de_move{}),
            only("snooker", jf::snooker_move{}), only("walk", jf::walk_move{.scale = walk_scale}));
    }

    jeffreys::adaptive_ladder make_ladder(Index dimension) const {
        namespace jf = jeffreys;
        const double ratio = 1 / jf::geometric_ladder(2, dimension).betas()[1];
        const double top = hottest.value_or(volume ? 20 : 1);
        jf::detail::require(!hottest || (top > 1 && top <= 1e100), "--hottest is ", top,
                            "; give a temperature above 1");
        const Index enough = 1 + static_cast<Index>(std::ceil(std::log(top) / std::log(ratio)));
        const Index finite_rungs = temperatures ? *temperatures - (volume ? 1 : 0) : enough;
        const Index least = (hottest ? 2 : 1) + (volume ? 1 : 0);
        jf::detail::require(temperatures.value_or(least) >= least, "--temperatures is too small: ",
                            "--hottest and --volume each need a rung beside the first");
        const jf::ladder rungs = hottest ? jf::ladder_to_temperature(finite_rungs, top)
                                         : jf::geometric_ladder(finite_rungs, dimension);
        // Warm-up is short for the costly moves, so their ladder must respond sooner.
        const double time = by_move<double>(10, 10, 100);
        return {.start = volume ? rungs.down_to_prior() : rungs,
                .time = adapt_ladder ? time : jf::infinity};
    }

    Index default_walkers(Index dimension) const {
        return by_move<Index>(24, 8, std::max<Index>(32, 4 * dimension));
    }

    jeffreys::run_plan make_plan(Index dimension) const {
        return {.warmup = warmup.value_or(by_move<Index>(150, 200 * dimension, 500 * dimension)),
                .steps = steps.value_or(by_move<Index>(1000, 4000 * dimension, 2000 * dimension)),
                .thin = thin};
    }

private:
    template <std::regular Value>
    Value by_move(Value hamiltonian, Value pivot, Value ensemble) const {
        return move == "hamiltonian" ? hamiltonian : move == "pivot" ? pivot : ensemble;
    }

    /// The factor that makes the first layer's slope a logistic density; 0 if there is none.
    static double plane_scale(const jeffreys::network<float>& decoder) {
        using kind = jeffreys::activation::kind;
        const kind type = decoder.layers().front().function.type;
        return type == kind::sigmoid ? 1 : type == kind::tanh ? 2 : 0;
    }
};

} // namespace cli
