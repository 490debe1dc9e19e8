#pragma once

// One start, as it is refined. The root of the least energy on any knots is below the length of the
// shortest path nearby, and the length of the path through those knots is above it. Knots are added
// until the two agree.

#include <jeffreys/geometry/detail/paths/measured_path.hpp>
#include <jeffreys/geometry/detail/paths/relaxation.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

namespace jeffreys::detail {

struct path_task {
    chords* map;
    const walls* limits;
    const wall* exit; ///< On which the path ends, if its end is free.
    double tolerance;
    Index most_pieces;
};

/// A mesh after one relaxation, with its length.
struct path_round {
    path_round(const path_task& task, knot_mesh given, double precision, bool with_leash,
               Index most_trials = 60)
        : mesh(std::move(given)), leashed(with_leash),
          found(relax(*task.map, *task.limits, task.exit, mesh, precision, leashed, most_trials)),
          trace(*task.map, mesh.knots, task.tolerance),
          path(extrapolated(mesh.knots, trace, found.chords, found.bound)) {}

    knot_mesh mesh;
    bool leashed;
    relaxed found;
    traced_path trace;
    shortest_path path;

    double length() const { return path.length(); }
    double gap() const { return std::max(1 - found.bound / length(), 0.0); }
    bool failed() const { return found.blocked || path.verdict == path_verdict::model_failure; }
};

class candidate_path {
public:
    /// Relaxes the traced start, whose length is given, on a few knots.
    candidate_path(const path_task& task, const traced_path& start, double length)
        : task_(task), now_(first_round(task, start, length)) {
        judge(false);
    }

    const path_round& now() const { return now_; }
    bool ended() const { return ended_; }

    /// Adds knots where they are most needed, and relaxes again.
    void refine() {
        const double tolerance = task_.tolerance;
        const double gap = now_.gap();
        const double bound = now_.found.bound;
        const double aim = std::max(gap / 4, 0.4 * tolerance);
        const bool was_resolved = resolved();
        const bool had_failed = now_.failed();
        const double shortfall = now_.trace.length() - now_.found.chords.sum();
        knot_mesh mesh = now_.trace.refined_mesh(
            now_.found.chords, shortfall * aim / gap / (was_resolved ? 1 : 1 + 2 * setbacks_),
            std::min(task_.most_pieces, 3 * now_.trace.pieces()));
        task_.map->resolve(now_.length() / static_cast<double>(mesh.shares.size()), tolerance);
        const bool fine = aim <= tolerance;
        const double precision = fine ? std::min(tolerance / 10, 1e-3) : std::min(aim / 10, rough);
        path_round next(task_, mesh, precision, now_.leashed || setbacks_ > 0);
        if (has_leapt(task_, next, now_.length())) {
            next = {task_, std::move(mesh), precision, true};
        }
        now_ = std::move(next);

        // More knots can only raise a true bound, so one that has fallen was no minimum.
        judge(fine && resolved() && now_.found.converged && !unpin(precision) &&
              now_.found.bound > bound * (1 - tolerance / 5) &&
              now_.found.bound < now_.length() * (1 + precision) && confirm_length());
        setbacks_ += !resolved() && !was_resolved && now_.gap() > 0.8 * gap ? 1 : 0;
        repeats_ += resolved() || was_resolved ? 1 : 0;
        ended_ = ended_ || (had_failed && now_.failed()) || setbacks_ > 16 || repeats_ > 16;
    }

    /// The path as it stands. Where its chords fall far short, its trace may too, and is refined.
    shortest_path result() {
        if (!now_.path.settled() && now_.gap() > 0.08) {
            retrace(std::min(400.0 / static_cast<double>(now_.trace.pieces()), 32.0));
            judge(false);
        }
        now_.path.meets_wall = meets_wall();
        return now_.path;
    }

private:
    static constexpr double rough = 3e-3; // the precision of the first rounds

    bool meets_wall() const {
        for (const wall& limit : task_.limits->all) {
            for (Index i = 1; i < now_.trace.pieces() && &limit != task_.exit; ++i) {
                if (limit.is_near(now_.mesh.knots.row(i), now_.found.reach,
                                  std::min(2 * task_.tolerance, 0.01))) {
                    return true;
                }
            }
        }
        return false;
    }

    // Where kinks crumple a path so that its chords fall far short, their least energy is not worth
    // finding. A few trials, each time on a few more knots, reach a shorter path for less work.
    // This gives the shortest of those rounds, or nothing if the path is not crumpled.
    static std::optional<path_round> short_rounds(const path_task& task, const traced_path& start) {
        constexpr double crumpled = 0.05;
        constexpr Index trials = 15;
        const Index most = std::min<Index>(task.most_pieces, 36);
        path_round round(task, start.even_mesh(std::min<Index>(16, most)), rough, false, trials);
        if (!(round.gap() > crumpled)) {
            return std::nullopt;
        }
        path_round best = round;
        while (round.gap() > crumpled && round.trace.pieces() < most) {
            const Index count = std::min(3 * round.trace.pieces() / 2, most);
            round = {task, round.trace.refined_mesh(round.found.chords, 0, count), rough, false,
                     trials};
            if (round.length() < best.length()) {
                best = round;
            }
        }
        return best;
    }

    // With too few knots a path learns to leap over what lies between them.
    static path_round first_round(const path_task& task, const traced_path& start, double length) {
        // Short rounds can leap many flat folds, so a path that can afford to settle has none.
        if (!task.map->smooth() && task.exit == nullptr && task.most_pieces < 200) {
            if (auto round = short_rounds(task, start); round && round->length() < length) {
                return std::move(*round);
            }
        }
        Index count = (task.map->smooth() ? 8 : 24) / (task.exit != nullptr ? 2 : 1);
        while (2 * count < std::min(task.most_pieces, start.points.rows()) &&
               task.map->lengths(start.even_mesh(count).knots).sum() < 0.85 * start.length()) {
            count *= 2;
        }
        count = 2 * count > task.most_pieces ? task.most_pieces : count;
        path_round round(task, start.even_mesh(count), rough, false);
        if (has_leapt(task, round, length)) {
            return {task, start.even_mesh(std::min(3 * count, task.most_pieces)), rough, true};
        }
        return round;
    }

    // The energy has fallen, and yet the path is longer than before.
    static bool has_leapt(const path_task& task, const path_round& round, double before) {
        return !round.leashed && round.length() > before * (1 + task.tolerance) &&
               round.gap() > 0.02;
    }

    bool resolved() const { return now_.gap() <= 0.6 * task_.tolerance; }

    void judge(bool settled) {
        now_.path.verdict = now_.failed() ? path_verdict::model_failure
                            : settled     ? path_verdict::settled
                            : resolved()  ? path_verdict::still_shortening
                                          : path_verdict::too_few_knots;
        if (now_.failed() || !now_.found.converged ||
            now_.path.verdict == path_verdict::still_shortening) {
            now_.path.error = infinity;
        }
        ended_ = now_.path.settled() || (!resolved() && now_.trace.pieces() >= task_.most_pieces);
    }

    void retrace(double parts) {
        if (parts > traced_path::usual_parts) {
            now_.trace = traced_path(*task_.map, now_.mesh.knots, task_.tolerance,
                                     std::lround(std::min(parts, 128.0)));
            now_.path =
                extrapolated(now_.mesh.knots, now_.trace, now_.found.chords, now_.found.bound);
        }
    }

    bool confirm_length() {
        retrace(now_.mesh.shares.maxCoeff() / finest_part(*task_.map, task_.tolerance));
        return resolved();
    }

    // A sharp fold holds the knots on either side of it, and so resists a path that would give one
    // side more of its length. That shows as a difference of speeds. If shares that exaggerate it
    // give a shorter path, this takes that path and returns true.
    bool unpin(double precision) {
        const vector& shares = now_.mesh.shares;
        const vector speeds = now_.found.chords.cwiseQuotient(shares);
        vector excess(speeds.size());
        for (Index i = 0; i < speeds.size(); ++i) { // a running median leaves out the fold itself
            const Index first = std::max<Index>(i - 2, 0);
            vector near = speeds.segment(first, std::min(i + 3, speeds.size()) - first);
            std::sort(near.data(), near.data() + near.size());
            excess[i] = near[near.size() / 2];
        }
        excess = excess.array() / excess.dot(shares) - 1;
        const double spread = std::sqrt(excess.cwiseAbs2().dot(shares));
        // Moving a share of the length gains at most that share times the spread.
        const double worth = task_.tolerance / 6;
        for (const double moved : {0.3, 0.075, 0.02, 0.005, 0.001}) {
            if (!(moved * spread > 2 * worth && moved > spread)) {
                break;
            }
            knot_mesh mesh = now_.mesh;
            for (Index i = 0; i < excess.size(); ++i) {
                mesh.shares[i] *= std::exp(std::clamp(moved / spread * excess[i], -1.0, 1.0));
            }
            mesh.shares /= mesh.shares.sum();
            path_round trial(task_, std::move(mesh), precision, now_.leashed);
            if (trial.length() < (1 - worth) * now_.length()) {
                trial.found.bound = trial.found.chords.sum(); // the odd shares inflate the energy
                trial.found.converged = false;
                now_ = std::move(trial);
                return true;
            }
        }
        return false;
    }

    path_task task_;
    path_round now_;
    int setbacks_ = 0; // rounds in which more knots did little
    int repeats_ = 0;  // rounds that had knots enough
    bool ended_ = false;
};

} // namespace jeffreys::detail
