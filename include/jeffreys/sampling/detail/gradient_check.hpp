#pragma once

// Compares a gradient with differences. Rounding, noise and kinks must not condemn a sound one, so
// a coordinate is wrong only if no step agrees with it, and two steps agree with each other.

#include <jeffreys/sampling/detail/density_probe.hpp>
#include <jeffreys/sampling/failures.hpp>

#include <cmath>
#include <map>

namespace jeffreys::detail {

struct gradient_fault {
    double given;
    double found;
};

/// Of the sum of both terms at a walker, along `axes`. Those that agree are taken off the list.
inline std::map<Index, gradient_fault> gradient_faults(const walker_set& walkers, Index walker,
                                                       std::vector<Index> axes,
                                                       density_probe& probe) {
    const auto slope = [](const walker_set& set, Index row, Index i) {
        return set.reference.gradients(row, i) + set.tempered.gradients(row, i);
    };
    const auto close = [](double a, double b, double share) {
        return std::abs(a - b) <= share * std::max(std::abs(a), std::abs(b));
    };
    const vector point = walkers.points.row(walker);
    const double value = walkers.log_density(walker, 1);
    const vector scales =
        (walkers.points.rowwise() - point.transpose()).cwiseAbs().colwise().maxCoeff();
    std::map<Index, gradient_fault> faults;
    vector earlier = vector::Constant(point.size(), not_a_number);
    for (const double share : {1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8}) {
        std::vector<Index> in_doubt;
        probe.visit(
            std::ssize(axes),
            [&](Index k, vector_ref trial) {
                trial = point;
                trial[axes[k]] += share * (scales[axes[k]] > 0 ? scales[axes[k]] : 1);
            },
            [&](Index k, Index row) {
                const Index i = axes[k];
                const double step = probe.set.points(row, i) - point[i];
                const double found = (probe.set.log_density(row, 1) - value) / step;
                const double given = (slope(walkers, walker, i) + slope(probe.set, row, i)) / 2;
                const bool finite = std::isfinite(found + given);
                if (finite && close(found, given, 0.03)) {
                    faults.erase(i);
                    return;
                }
                // Single precision hides a small change altogether.
                const bool visible =
                    found != 0 || std::abs(given * step) > 1e-6 * (1 + std::abs(value));
                if (finite && visible && close(found, earlier[i], 0.003)) {
                    faults.insert({i, {given, found}});
                }
                earlier[i] = found;
                in_doubt.push_back(i);
            });
        axes = in_doubt;
    }
    return faults;
}

/// A constraint's free coordinate can move all its parameters, so it goes by their name.
inline std::string coordinate_text(const constraints& rules, Index i) {
    for (const constraint_block& block : blocks_of(rules)) {
        if (i < block.free_size()) {
            return block.size == 1 ? block.name + ", on its unconstrained scale"
                                   : text("unconstrained coordinate ", i, " of ", block.name);
        }
        i -= block.free_size();
    }
    return text("coordinate ", i);
}

/// Tries every coordinate at the two highest walkers, and those that fail there at six more. A
/// solver's gradient may be poor at a wild start, so a coordinate must fail at over half of them.
inline void check_gradient(const sampler_state& state, density_probe& probe) {
    std::vector<Index> walkers(state.walkers_per_rung());
    std::iota(walkers.begin(), walkers.end(), 0);
    std::ranges::stable_sort(walkers, {},
                             [&](Index row) { return -state.walkers.log_density(row, 1); });
    walkers.resize(std::min<std::size_t>(walkers.size(), 8));
    std::vector<Index> axes(state.dimension());
    std::iota(axes.begin(), axes.end(), 0);
    std::map<Index, std::size_t> counts;
    for (std::size_t tried = 0; const Index walker : walkers) {
        for (const auto& [i, fault] : gradient_faults(state.walkers, walker, axes, probe)) {
            if (2 * ++counts[i] > walkers.size()) {
                refuse("the gradient is wrong in ", coordinate_text(state.constraints, i), ": at ",
                       point_text(state.position(walker)), " it is ", fault.given,
                       ", and differences of the density give ", fault.found,
                       "; mend it, or set check_gradient to false if it is meant to be rough");
            }
        }
        if (++tried == 2) {
            std::erase_if(axes, [&](Index i) { return !counts.contains(i); });
        }
    }
}

} // namespace jeffreys::detail
