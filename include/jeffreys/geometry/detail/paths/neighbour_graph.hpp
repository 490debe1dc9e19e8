#pragma once

#include <jeffreys/core/any_region.hpp>
#include <jeffreys/geometry/detail/paths/traced_path.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <queue>
#include <utility>
#include <vector>

namespace jeffreys::detail {

/// Samples, each joined to those that are nearest in standardised codes. An edge is straight in the
/// codes, and has its length on the manifold, so it never leaps between the sheets of a fold.
class neighbour_graph {
public:
    /// Of up to `size` of the samples that are inside the region; without any, of its draws.
    neighbour_graph(const any_region& area, const matrix& samples, Index size, std::uint64_t seed) {
        random_stream random(seed, 1);
        std::vector<Index> inside;
        for (Index i = 0; i < samples.rows(); ++i) {
            if (samples.row(i).allFinite() && area(samples.row(i)) > -infinity) {
                inside.push_back(i);
            }
        }
        random.shuffle(inside);
        const Index count = !inside.empty()                ? std::min(size, std::ssize(inside))
                            : area.log_volume() < infinity ? size
                                                           : 0;
        nodes_.resize(count, area.dimension());
        for (Index i = 0; i < count; ++i) {
            nodes_.row(i) =
                inside.empty() ? area.draw(random) : vector(samples.row(inside.begin()[i]));
        }
        scales_ = vector::Ones(nodes_.cols());
        for (Index c = 0; count > 0 && c < nodes_.cols(); ++c) {
            const double range = nodes_.col(c).maxCoeff() - nodes_.col(c).minCoeff();
            scales_[c] = range > 0 ? 1 / range : 0;
        }
        edges_.resize(static_cast<std::size_t>(count));
    }

    Index size() const { return nodes_.rows(); }

    /// Measures the edges of one node. Different nodes may be taken at once.
    void connect(chords& map, Index node) {
        edges_.begin()[node] = edges_from(map, nodes_.row(node), node);
    }

    /// After every node is connected.
    void make_symmetric() {
        const std::vector<std::vector<edge>> outgoing = edges_;
        for (Index i = 0; i < size(); ++i) {
            for (const auto& [length, to] : outgoing.begin()[i]) {
                edges_.begin()[to].emplace_back(length, i);
            }
        }
    }

    /// The knots of the shortest route, by Dijkstra's method; none if there is no route.
    matrix route(chords& map, const vector& from, const vector& to) const {
        vector distances = vector::Constant(size(), infinity);
        std::vector<Index> next(edges_.size(), -1);
        std::priority_queue<edge, std::vector<edge>, std::greater<>> frontier;
        const auto offer = [&](double distance, Index node, Index onward) {
            if (distance < distances[node]) {
                distances[node] = distance;
                next.begin()[node] = onward;
                frontier.emplace(distance, node);
            }
        };
        for (const auto& [length, node] : edges_from(map, to, -1)) {
            offer(length, node, -1);
        }
        while (!frontier.empty()) {
            const auto [distance, node] = frontier.top();
            frontier.pop();
            interruption_point();
            for (const auto& [length, other] : edges_.begin()[node]) {
                offer(distance + length, other, node);
            }
        }
        edge best{infinity, -1};
        for (const auto& [length, node] : edges_from(map, from, -1)) {
            best = std::min(best, edge{length + distances[node], node});
        }
        if (best.first == infinity) {
            return {};
        }
        std::vector<double> rows(from.data(), from.data() + from.size());
        for (Index node = best.second; node >= 0; node = next.begin()[node]) {
            rows.insert(rows.end(), &nodes_(node, 0), &nodes_(node, 0) + from.size());
        }
        rows.insert(rows.end(), to.data(), to.data() + to.size());
        return matrix::Map(rows.data(), std::ssize(rows) / from.size(), from.size());
    }

private:
    using edge = std::pair<double, Index>; // its length, and where it leads

    static constexpr Index neighbours = 6;

    std::vector<edge> edges_from(chords& map, const vector& point, Index self) const {
        std::vector<edge> nearest;
        for (Index i = 0; i < size(); ++i) {
            if (i != self) {
                nearest.emplace_back(
                    (nodes_.row(i).transpose() - point).cwiseProduct(scales_).squaredNorm(), i);
            }
        }
        std::ranges::sort(nearest);
        nearest.resize(std::min<std::size_t>(nearest.size(), neighbours));
        for (auto& [length, node] : nearest) {
            length =
                map.lengths(straight_line(point, nodes_.row(node), traced_path::usual_parts)).sum();
        }
        std::erase_if(nearest, [](const edge& one) { return !std::isfinite(one.first); });
        return nearest;
    }

    matrix nodes_;
    vector scales_;
    std::vector<std::vector<edge>> edges_;
};

} // namespace jeffreys::detail
