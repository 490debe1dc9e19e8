#pragma once

// Brings in stranded walkers during warm-up. A low density alone does not make a walker stranded,
// since its mode may be wide: what counts is the mass that its place could hold.

#include <jeffreys/core/random.hpp>
#include <jeffreys/sampling/detail/summit.hpp>

#include <cmath>
#include <optional>
#include <vector>

namespace jeffreys::detail {

/// After each sixteenth of warm-up but the last quarter. Gradients arrive in the first step.
inline bool is_time_to_gather(const sampler_state& state, bool gradients) {
    const Index done = state.step + 1;
    const Index warmup = state.plan.warmup;
    const Index gap = std::max<Index>(warmup / 16, 4);
    return 4 * done <= 3 * warmup && (done % gap == 0 || (gradients && done == 1));
}

class rung_gatherer {
public:
    rung_gatherer(sampler_state& state, Index rung, density_probe& probe, random_stream& random)
        : state_(state), probe_(probe), random_(random), beta_(state.betas[rung]),
          rows_(state.walkers_per_rung()),
          margin_(10 + 2 * std::sqrt(static_cast<double>(state.dimension()))) {
        std::iota(rows_.begin(), rows_.end(), rung * state.walkers_per_rung());
        std::ranges::stable_sort(rows_, {}, [&](Index row) { return -value(row); });
    }

    /// A suspect climbs first, since it may be on the slope of another mode. It then stays there if
    /// that place may matter, and otherwise joins a walker that is not in doubt.
    void run() {
        // In a normal density, log densities scatter with an sd of sqrt(d / 2).
        const double chance = margin_ + std::sqrt(static_cast<double>(state_.dimension()));
        const double middle = value(rows_[rows_.size() / 2]);
        if (value(rows_.back()) > middle - chance && value(rows_[0]) < middle + chance) {
            return;
        }
        const vector spread =
            (position(rows_[0]) - position(rows_[1])).cwiseAbs().cwiseMax(1e-12).cwiseMin(1e12);
        std::vector<summit> summits{{probe_, beta_, position(rows_[0]), value(rows_[0]), spread}};
        std::vector<Index> suspects;
        std::vector<Index> sound;
        for (const Index row : rows_) {
            if (may_matter(summits[0], position(row), value(row))) {
                sound.push_back(row);
            } else {
                suspects.push_back(row);
                summits.emplace_back(probe_, beta_, position(row), value(row), summits[0].widths)
                    .climb();
            }
        }
        if (const Index row = rows_[rows_.size() / 2]; value(rows_[0]) >= middle + chance) {
            summits.emplace_back(probe_, beta_, position(row), middle,
                                 summits[0].widths); // a spike's rival
        }
        const summit& best = *std::ranges::max_element(summits, {}, &summit::least_log_mass);
        std::erase_if(sound,
                      [&](Index row) { return !may_matter(best, position(row), value(row)); });
        empty_lesser_modes(best, sound);
        std::ranges::reverse(sound);
        empty_lesser_modes(best, sound);
        for (std::size_t k = 0; k < suspects.size(); ++k) {
            const summit& own = summits[k + 1];
            if (may_matter(best, own.point, own.value)) {
                place(suspects[k], own.point, own.value, own.widths);
            } else if (sound.empty()) {
                place(suspects[k], best.point, best.value, best.widths);
            } else {
                const Index host = sound[random_.below(std::ssize(sound))];
                place(suspects[k], position(host), value(host), best.widths);
            }
        }
    }

private:
    double value(Index row) const { return state_.walkers.log_density(row, beta_); }
    vector position(Index row) const { return state_.walkers.points.row(row); }

    bool may_matter(const summit& best, const vector& point, double log_density) const {
        return best.most_log_mass(point, log_density) > best.least_log_mass() - margin_;
    }

    /// A far mode might be wide, so its curvature decides. That takes d^2 values for a walker, so
    /// they go from the list's end, which is furthest from the usual density, until one stays.
    void empty_lesser_modes(const summit& best, std::vector<Index>& sound) {
        std::optional<double> needed;
        for (; sound.size() > 1 && state_.dimension() <= 64; sound.pop_back()) {
            const Index row = sound.back();
            if (std::abs(value(row) - best.value) < margin_ ||
                std::abs(value(row) - value(sound[0])) < margin_) {
                return;
            }
            if (!needed) {
                const double curved = best.curved_log_mass();
                // A typical point of a mode lies d / 2 under its peak.
                needed = (curved < infinity ? curved : best.least_log_mass()) - margin_ -
                         static_cast<double>(state_.dimension()) / 2;
            }
            if (!(summit(probe_, beta_, position(row), value(row), best.widths).curved_log_mass() <
                  *needed)) {
                return;
            }
            const Index host = sound[random_.below(std::ssize(sound) / 2)];
            place(row, position(host), value(host), best.widths);
        }
    }

    /// Near the point and not on it, so that the walkers still span the space.
    void place(Index row, const vector& point, double log_density, const vector& widths) {
        bool placed = false;
        for (int halvings = 0; halvings < 30 && !placed; ++halvings) {
            probe_.visit(
                1,
                [&](Index /*k*/, vector_ref trial) {
                    trial = point + std::ldexp(1.0, -halvings) *
                                        widths.cwiseProduct(random_.normals(widths.size(), 1));
                },
                [&](Index /*k*/, Index at) {
                    placed = is_usable(probe_.set, at, beta_) &&
                             probe_.set.log_density(at, beta_) >
                                 log_density - static_cast<double>(point.size());
                });
        }
        if (placed) {
            state_.walkers.copy_row(row, probe_.set, 0);
            ++state_.gathered;
        }
    }

    sampler_state& state_;
    density_probe& probe_;
    random_stream& random_;
    double beta_;
    std::vector<Index> rows_; // the highest density first
    double margin_;           // a place with this much less log mass does not matter
};

} // namespace jeffreys::detail
