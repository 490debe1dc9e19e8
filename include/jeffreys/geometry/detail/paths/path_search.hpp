#pragma once

#include <jeffreys/geometry/detail/paths/candidate_path.hpp>
#include <jeffreys/geometry/path_options.hpp>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace jeffreys::detail {

/// One path, from several starts.
class path_search {
public:
    /// `line` is given back if no start can be decoded.
    path_search(chords& map, const walls& limits, const path_options& options, matrix line)
        : map_(map), walls_(limits), options_(options), best_(std::move(line)) {
        map.begin(best_);
    }

    /// Passes over a start that is hopelessly long.
    void add(const matrix& start, const wall* exit = nullptr) {
        const matrix knots = subdivided(start, divide_up(4, start.rows() - 1));
        traced_path trace(map_, knots, options_.tolerance);
        if (map_.resolve(trace.length() / 16, options_.tolerance)) {
            trace = traced_path(map_, knots, options_.tolerance);
        }
        if (!(trace.length() < 3 * best_length_)) {
            return;
        }
        const double length = extrapolated(knots, trace, map_.lengths(knots), 0).length();
        keep_if_best(start, 2 * length - trace.length());
        if (first_.size() == 0) {
            first_ = start;
            first_at_least_ = trace.length();
        }
        if (best_length_ > 0) {
            candidates_.emplace_back(
                path_task{&map_, &walls_, exit, options_.tolerance, options_.max_knots - 1}, trace,
                length);
        }
    }

    /// Of the first start that was relaxed; empty before.
    vector reach() const {
        return candidates_.empty() ? vector() : candidates_[0].now().found.reach;
    }

    /// Refines the starts together, and drops each when it has no more chance.
    shortest_path finish() {
        drop_losers();
        while (best_length_ > 0 && !std::ranges::all_of(candidates_, &candidate_path::ended)) {
            for (candidate_path& one : candidates_) {
                if (!one.ended()) {
                    // With room for what its trace may have missed.
                    keep_if_best(one.now().mesh.knots, one.now().length() * (1 + one.now().gap()));
                    one.refine();
                }
            }
            drop_losers();
        }
        if (best_length_ == 0) {
            return best_as(path_verdict::settled);
        }
        if (candidates_.empty()) {
            return best_as(path_verdict::model_failure);
        }
        shortest_path found = candidates_[0].result();
        const double to_beat =
            std::isnan(found.length()) ? infinity : found.length() / (1 + options_.tolerance);
        if (best_length_ < to_beat) { // the chords may have led astray
            shortest_path earlier =
                best_as(found.settled() ? path_verdict::still_shortening : found.verdict);
            return earlier.length() < to_beat ? earlier : found;
        }
        // Sharp folds can pin a path that is longer than its start, whose trace they had cut short.
        const double bound =
            found.length() - std::max(found.error, options_.tolerance * found.length() / 2);
        if (found.settled() && !map_.smooth() && first_at_least_ < bound) {
            best_ = first_;
            const shortest_path start = best_as(path_verdict::still_shortening);
            return start.length() < bound ? start : found;
        }
        return found;
    }

private:
    // Half of a start's gap is what refining may still gain. Near ties go to the best one.
    void drop_losers() {
        std::erase_if(candidates_, [](const candidate_path& one) {
            return !std::isfinite(one.now().length() - one.now().found.bound);
        });
        if (candidates_.empty()) {
            return;
        }
        const auto length = [](const candidate_path& one) { return one.now().length(); };
        std::iter_swap(candidates_.begin(), std::ranges::min_element(candidates_, {}, length));
        const path_round& best = candidates_[0].now();
        const double to_beat = best.length() * (1 - std::max(best.gap(), options_.tolerance) / 2);
        const auto hopeless = [&](const candidate_path& one) {
            return one.now().length() * (1 - one.now().gap() / 2) > to_beat;
        };
        candidates_.erase(std::remove_if(candidates_.begin() + 1, candidates_.end(), hopeless),
                          candidates_.end());
    }

    void keep_if_best(const matrix& knots, double length) {
        if (length < best_length_) {
            best_ = knots;
            best_length_ = length;
        }
    }

    shortest_path best_as(path_verdict verdict) {
        shortest_path path =
            measured(map_, best_, options_.tolerance, std::max<Index>(options_.max_knots, 64));
        if (verdict != path_verdict::settled || path.length() != 0) {
            path.verdict =
                verdict == path_verdict::settled ? path_verdict::still_shortening : verdict;
            path.error = infinity;
        }
        return path;
    }

    chords& map_;
    const walls& walls_;
    const path_options& options_;
    std::vector<candidate_path> candidates_;
    matrix best_; // the knots of the shortest path that has been traced
    double best_length_ = infinity;
    matrix first_; // the first start
    double first_at_least_ = infinity;
};

} // namespace jeffreys::detail
