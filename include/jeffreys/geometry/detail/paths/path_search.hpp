#pragma once

// One path, from several starts. The root of the least energy on any knots is below the length of
// the shortest path nearby, and the length of the path through those knots is above it. Knots are
// added until the two agree.

#include <jeffreys/geometry/detail/paths/relaxation.hpp>
#include <jeffreys/geometry/detail/paths/traced_path.hpp>
#include <jeffreys/geometry/shortest_paths.hpp>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace jeffreys::detail {

inline matrix straight_line(const vector& from, const vector& to, Index pieces) {
    matrix ends(2, from.size());
    ends.row(0) = from;
    ends.row(1) = to;
    return subdivided(ends, pieces);
}

/// Quarters fall short of a piece's length by a sixteenth of what its chord does, or by a fourth
/// across kinks. `error` is how far the length is above `bound`.
inline shortest_path extrapolated(const chords& map, matrix knots, const traced_path& trace,
                                  const vector& sizes, double bound) {
    shortest_path path{std::move(knots), vector::Zero(sizes.size() + 1)};
    for (Index i = 0; i < sizes.size(); ++i) {
        const double gain = std::max(trace.length_of(i) - sizes[i], 0.0);
        path.lengths[i + 1] = path.lengths[i] + trace.length_of(i) + gain / (map.smooth() ? 15 : 3);
    }
    const bool failed = trace.jumps || !std::isfinite(path.length() - bound);
    path.verdict = failed ? path_verdict::model_failure : path_verdict::still_shortening;
    path.error = failed ? infinity : std::max(path.length() - bound, 0.0);
    return path;
}

/// A path as it is, after `begin`.
inline shortest_path measured(chords& map, matrix knots, double tolerance, Index most_knots) {
    knots = subdivided(knots, std::min(divide_up(8, knots.rows() - 1),
                                       std::max<Index>((most_knots - 1) / (knots.rows() - 1), 1)));
    while (true) {
        const traced_path trace(map, knots, tolerance);
        if (map.resolve(trace.length() / static_cast<double>(trace.pieces()), tolerance)) {
            continue;
        }
        const vector sizes = map.lengths(knots);
        shortest_path path = extrapolated(map, knots, trace, sizes, sizes.sum());
        if (path.verdict == path_verdict::model_failure) {
            return path;
        }
        if (path.error <= tolerance * path.length()) {
            path.verdict = path_verdict::settled;
            return path;
        }
        knots = trace.refined_mesh(sizes, tolerance * path.length() / 4, most_knots - 1).knots;
        if (knots.rows() == path.knots.rows()) {
            path.verdict = path_verdict::too_few_knots;
            return path;
        }
    }
}

class path_search {
public:
    /// `line` is the straight one, which is given back if no start can be decoded.
    path_search(chords& map, const walls& limits, const path_options& options, matrix line)
        : map_(map), walls_(limits), options_(options), best_(std::move(line)) {
        map.begin(best_);
    }

    /// Relaxes a start on a few knots, unless it is hopelessly long.
    void add(const matrix& start, const wall* exit = nullptr) {
        const matrix pieces = subdivided(start, divide_up(4, start.rows() - 1));
        traced_path trace(map_, pieces, options_.tolerance);
        if (map_.resolve(trace.length() / 16, options_.tolerance)) {
            trace = traced_path(map_, pieces, options_.tolerance);
        }
        if (!(trace.length() < 3 * best_length_)) {
            return;
        }
        const shortest_path given = extrapolated(map_, pieces, trace, map_.lengths(pieces), 0);
        keep_if_best(start, 2 * given.length() - trace.length());
        if (best_length_ == 0) {
            return;
        }
        Index count = std::min<Index>(exit != nullptr ? 4 : 8, options_.max_knots - 1);
        knot_mesh mesh = trace.even_mesh(count);
        while (2 * count < std::min(options_.max_knots, trace.points.rows()) &&
               map_.lengths(mesh.knots).sum() < 0.85 * trace.length()) {
            mesh = trace.even_mesh(count *= 2);
        }
        candidates_.push_back(relax(std::move(mesh), exit, 3e-3));
    }

    /// Of the first start that was relaxed; empty before.
    vector reach() const { return candidates_.empty() ? vector() : candidates_[0].found.reach; }

    /// Refines the starts together, and drops each when it has no more chance.
    shortest_path finish() {
        drop_losers();
        while (best_length_ > 0 && !std::ranges::all_of(candidates_, &candidate::ended)) {
            for (candidate& one : candidates_) {
                if (!one.ended) {
                    refine(one);
                }
            }
            drop_losers();
        }
        const bool any = best_length_ > 0 && !candidates_.empty();
        if (any && candidates_[0].length() <= (1 + options_.tolerance) * best_length_) {
            candidates_[0].path.meets_wall = meets_wall(candidates_[0]);
            return std::move(candidates_[0].path);
        }
        // The chords have led astray, as across a fold, or there is nothing to shorten.
        shortest_path path = measured(map_, best_, options_.tolerance, options_.max_knots);
        if (best_length_ > 0) {
            path.verdict = !any                            ? path_verdict::model_failure
                           : candidates_[0].path.settled() ? path_verdict::still_shortening
                                                           : candidates_[0].path.verdict;
            path.error = infinity;
        }
        return path;
    }

private:
    struct candidate {
        const wall* exit;
        relaxed found;
        traced_path trace;
        shortest_path path;
        Index setbacks = 0; ///< Rounds that brought it no nearer to settling.
        bool ended = false;

        double length() const { return path.length(); }
        double gap() const { return std::max(1 - found.bound / length(), 0.0); }
    };

    candidate relax(knot_mesh mesh, const wall* exit, double precision) {
        relaxed found = relaxation(map_, walls_, exit, mesh).run(precision);
        traced_path trace(map_, mesh.knots, options_.tolerance);
        shortest_path path =
            extrapolated(map_, std::move(mesh.knots), trace, found.chords, found.bound);
        if (found.blocked) {
            path.verdict = path_verdict::model_failure;
        }
        keep_if_best(path.knots, path.length() + path.error / 4); // for what the quarters miss
        return {exit, std::move(found), std::move(trace), std::move(path)};
    }

    void refine(candidate& one) {
        const double tolerance = options_.tolerance;
        const double aim = std::max(one.gap() / 4, 0.5 * tolerance);
        const bool final = aim <= tolerance;
        const Index pieces = one.trace.pieces();
        const double shortfall = one.trace.length() - one.found.chords.sum();
        knot_mesh mesh = one.trace.refined_mesh(one.found.chords, shortfall * aim / one.gap(),
                                                std::min(options_.max_knots - 1, 3 * pieces));
        map_.resolve(one.length() / static_cast<double>(mesh.shares.size()), tolerance);
        const double precision = final ? 0.1 * tolerance : 0.1 * aim;
        candidate next = relax(std::move(mesh), one.exit, std::min(precision, 3e-3));
        // More knots can only raise a true bound. One that has fallen was no minimum.
        const bool steady = final && next.found.converged &&
                            next.found.bound > one.found.bound * (1 - 0.2 * tolerance);
        const bool resolved = next.gap() <= 0.8 * tolerance;
        path_verdict& verdict = next.path.verdict;
        if (verdict == path_verdict::model_failure) {
            next.ended = one.path.verdict == verdict;
        } else if (steady && resolved) {
            verdict = path_verdict::settled;
        } else if (!resolved) {
            verdict = path_verdict::too_few_knots;
            next.ended = pieces + 1 == options_.max_knots;
        }
        next.setbacks = one.setbacks + (resolved || !(next.gap() < 0.8 * one.gap()) ? 1 : 0);
        next.ended = next.ended || next.path.settled() || next.setbacks > 8;
        one = std::move(next);
    }

    // A start is dropped when it has little hope of being shorter than the best one.
    void drop_losers() {
        std::erase_if(candidates_, [](const candidate& one) {
            return !std::isfinite(one.length() - one.found.bound);
        });
        std::ranges::stable_sort(candidates_, {}, &candidate::length);
        const auto hope = [&](const candidate& one) {
            return one.length() * (1 - 0.5 * one.gap());
        };
        for (Index i = std::ssize(candidates_) - 1; i > 0; --i) {
            const candidate& first = candidates_[0];
            const double lead = 0.5 * std::max(first.gap(), options_.tolerance);
            if (hope(candidates_.begin()[i]) > first.length() * (1 - lead)) {
                candidates_.erase(candidates_.begin() + i);
            }
        }
    }

    void keep_if_best(const matrix& knots, double length) {
        if (length < best_length_) {
            best_ = knots;
            best_length_ = length;
        }
    }

    bool meets_wall(const candidate& one) const {
        const Index last = one.trace.pieces();
        for (const wall& limit : walls_.all) {
            const auto near = [&](Index i, double share) {
                return walls::is_near(limit, one.path.knots.row(i), one.found.reach, share);
            };
            for (Index i = 1; i < last && &limit != one.exit; ++i) {
                if (near(i, 2 * options_.tolerance)) {
                    return true;
                }
            }
        }
        return false;
    }

    chords& map_;
    const walls& walls_;
    const path_options& options_;
    std::vector<candidate> candidates_;
    matrix best_; // the knots of the shortest path that has been traced
    double best_length_ = infinity;
};

} // namespace jeffreys::detail
