#pragma once

// The length of a path whose pieces are straight in the codes, and new knots for it.

#include <jeffreys/geometry/detail/paths/chords.hpp>

#include <algorithm>
#include <cmath>
#include <queue>
#include <utility>
#include <vector>

namespace jeffreys::detail {

struct knot_mesh {
    matrix knots;
    vector shares; ///< Of the length, that each piece is meant to have. They sum to 1.
};

/// The point at this length, where `lengths` has that of each knot.
inline vector point_along(const matrix& knots, const vector& lengths, double length) {
    const Index after =
        std::upper_bound(lengths.data() + 1, &lengths[lengths.size() - 1], length) - lengths.data();
    const double share = (length - lengths[after - 1]) / (lengths[after] - lengths[after - 1]);
    return knots.row(after - 1) +
           (share > 0 ? std::min(share, 1.0) : 0) * (knots.row(after) - knots.row(after - 1));
}

/// The same path with each piece cut into equal ones.
inline matrix subdivided(const matrix& knots, Index parts) {
    matrix points((knots.rows() - 1) * parts + 1, knots.cols());
    for (Index i = 0; i < points.rows(); ++i) {
        const Index k = i / parts;
        points.row(i) = knots.row(k);
        if (i % parts > 0) {
            points.row(i) += static_cast<double>(i % parts) / static_cast<double>(parts) *
                             (knots.row(k + 1) - knots.row(k));
        }
    }
    return points;
}

inline matrix straight_line(const vector& from, const vector& to, Index pieces) {
    matrix ends(2, from.size());
    ends.row(0) = from;
    ends.row(1) = to;
    return subdivided(ends, pieces);
}

/// Each piece is decoded in equal parts. A part that holds much of its length is cut again, since a
/// steep step may hide a detour.
class traced_path {
public:
    static constexpr Index usual_parts = 4;

    traced_path(chords& map, const matrix& knots, double tolerance, Index parts = usual_parts)
        : shrinkage_(static_cast<double>(map.smooth() ? parts * parts : parts)) {
        const matrix samples = subdivided(knots, parts);
        const vector sizes = map.lengths(samples);
        const double least_jump = 0.1 * tolerance * sizes.sum(); // rounding makes smaller ones
        const double negligible = least_jump / static_cast<double>(knots.rows());
        std::vector<double> rows(knots.data(), knots.data() + knots.cols());
        std::vector<double> sums{0};
        const auto add = [&](const auto& self, const matrix& piece, double size, double longest,
                             int depth) -> void {
            if (size > longest && depth < 24) {
                const matrix finer = subdivided(piece, usual_parts);
                const vector finer_sizes = map.lengths(finer);
                for (Index p = 0; p < usual_parts; ++p) {
                    self(self, finer.middleRows(p, 2), finer_sizes[p], longest, depth + 1);
                }
                return;
            }
            jumps = jumps || size > std::max(longest, least_jump);
            rows.insert(rows.end(), &piece(1, 0), &piece(1, 0) + piece.cols());
            sums.push_back(sums.back() + size);
        };
        marks_.push_back(0);
        for (Index i = 0; i < sizes.size(); ++i) {
            const double whole = sizes.segment(i - i % parts, parts).sum();
            add(add, samples.middleRows(i, 2), sizes[i], std::max(whole / 2, negligible), 0);
            if ((i + 1) % parts == 0) {
                marks_.push_back(std::ssize(sums) - 1);
            }
        }
        points = matrix::Map(rows.data(), std::ssize(sums), knots.cols());
        lengths = vector::Map(sums.data(), std::ssize(sums));
    }

    matrix points;
    vector lengths; ///< The sum of the chords up to each point.
    bool jumps = false;

    double length() const { return lengths[lengths.size() - 1]; }
    Index pieces() const { return std::ssize(marks_) - 1; }
    double length_at(Index knot) const { return lengths[marks_.begin()[knot]]; }
    double length_of(Index piece) const { return length_at(piece + 1) - length_at(piece); }

    /// What the parts of a piece still fall short by, from what they gain on its chord.
    double missed(Index piece, double chord) const {
        return std::max(length_of(piece) - chord, 0.0) / (shrinkage_ - 1);
    }

    /// Knots at equal distances.
    knot_mesh even_mesh(Index count) const {
        knot_mesh mesh{matrix(count + 1, points.cols()),
                       vector::Constant(count, 1 / static_cast<double>(count))};
        for (Index i = 0; i < count; ++i) {
            mesh.knots.row(i) =
                point_along(points, lengths, static_cast<double>(i) * mesh.shares[0] * length());
        }
        mesh.knots.row(0) = points.row(0);
        mesh.knots.row(count) = points.row(points.rows() - 1);
        return mesh;
    }

    /// The same path, with those pieces cut whose `chords` fall most short of their lengths, until
    /// a shortfall of `wanted` is left, and none has more than the share `longest`. Cutting a piece
    /// in m divides its shortfall by m^2.
    knot_mesh refined_mesh(const vector& chords, double wanted, Index most,
                           double longest = 1) const {
        std::vector<Index> cuts(marks_.size() - 1, 1);
        const auto shortfall = [&](Index i, Index count) {
            return std::max(length_of(i) - chords[i], 0.0) / static_cast<double>(count * count);
        };
        std::priority_queue<std::pair<double, Index>> gains;
        double left = 0;
        Index total = pieces();
        for (Index i = 0; i < pieces(); ++i) {
            Index& count = cuts.begin()[i];
            for (; total < most && length_of(i) > longest * length() * static_cast<double>(count);
                 ++total) {
                ++count;
            }
            gains.emplace(shortfall(i, count) - shortfall(i, count + 1), i);
            left += shortfall(i, count);
        }
        for (; left > wanted && total < most; ++total) {
            const auto [gain, i] = gains.top();
            gains.pop();
            left -= gain;
            const Index count = ++cuts.begin()[i];
            gains.emplace(shortfall(i, count) - shortfall(i, count + 1), i);
        }
        knot_mesh mesh{matrix(total + 1, points.cols()), vector(total)};
        for (Index i = 0, next = 0; i < pieces(); ++i) {
            const double step = length_of(i) / static_cast<double>(cuts.begin()[i]);
            for (Index p = 0; p < cuts.begin()[i]; ++p, ++next) {
                mesh.knots.row(next) =
                    p == 0 ? vector(points.row(marks_.begin()[i]))
                           : point_along(points, lengths,
                                         length_at(i) + static_cast<double>(p) * step);
                mesh.shares[next] = std::max(step / length(), 1e-4 / static_cast<double>(total));
            }
        }
        mesh.knots.row(total) = points.row(points.rows() - 1);
        mesh.shares /= mesh.shares.sum();
        return mesh;
    }

private:
    double shrinkage_; // of a shortfall: it falls as 1 / parts^2, or across kinks as 1 / parts
    std::vector<Index> marks_; // the point that each knot is
};

} // namespace jeffreys::detail
