#pragma once

#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/kernel/detail/operations/tap_tile.hpp>

#include <algorithm>
#include <concepts>
#include <cstring>
#include <utility>
#include <vector>

namespace jeffreys::detail {

struct tap_sizes {
    Index matrices;
    Index inputs; ///< Channels, for each matrix.
    Index outputs;
    Index units; ///< Of the result.
};

/// The sum of a list of taps.
template <real Stored>
class tap_products {
public:
    /// If `sparse`, channels that are zero in every row are sought and left out.
    template <std::invocable<Index, Index, Index> Weight>
    tap_products(std::vector<tap> taps, tap_sizes sizes, bool sparse, const Weight& weight)
        : taps_(std::move(taps)), sizes_(sizes), sparse_(sparse),
          panels_(divide_up(sizes.outputs, panel_width),
                  sizes.matrices * sizes.inputs * panel_width) {
        for (Index m = 0; m < sizes.matrices; ++m) {
            interruption_point();
            for (Index i = 0; i < sizes.inputs; ++i) {
                for (Index o = 0; o < sizes.outputs; ++o) {
                    panels_[o / panel_width][row_of(m, i) + o % panel_width] =
                        static_cast<Stored>(weight(m, i, o));
                }
            }
        }
        list_pixels();
    }

    tap_products transposed(Index units, bool sparse) const {
        std::vector<tap> reversed;
        reversed.reserve(taps_.size());
        for (const tap& one : taps_) {
            reversed.push_back({sources_[one.from], one.to, one.matrix});
        }
        return {std::move(reversed),
                {sizes_.matrices, sizes_.outputs, sizes_.inputs, units},
                sparse,
                [this](Index m, Index o, Index i) {
                    return panels_[o / panel_width][row_of(m, i) + o % panel_width];
                }};
    }

    /// Pixels are written in ascending order, so a pack that runs past one is overwritten by the
    /// next. A sum does not depend on `count`: what is left out is exactly zero.
    template <real Scalar>
    void apply(row_span<const Scalar> rows, Index count, sink<Scalar> out,
               workspace<Scalar>& work) const {
        if (!out.add) {
            clear_columns(out.rows, count, tiled_ ? sizes_.units : 0, padded(sizes_.units));
            out.add = !tiled_;
        }
        const Index room = most_taps_ * (sparse_ ? sizes_.inputs : 1) + block;
        const Index sources = sparse_ ? std::ssize(sources_) : 0;
        unit_index* const inputs =
            work.indices(2 * room + sources * (sizes_.inputs + 1) + 3 * block);
        unit_index* const weights = inputs + room;
        const live_lists live{weights + room, weights + room + sources + 1};
        if (sparse_) {
            find_live(rows, count, live);
        }
        for (std::size_t pixel = 0; pixel + 1 < starts_.size(); ++pixel) {
            interruption_point();
            Index terms = 0;
            for (Index t = starts_[pixel]; t < starts_[pixel + 1]; ++t) {
                terms += list_terms(taps_[t], live, inputs + terms, weights + terms);
            }
            sum_terms<Scalar>({inputs, weights, terms, sparse_ ? 1 : sizes_.inputs}, rows, count,
                              {out.rows.from(0, taps_[starts_[pixel]].to), out.add});
        }
    }

private:
    static constexpr Index block = lanes<float>;
    using index_pack = typename simd_type<unit_index, block>::type;

    /// For each source in turn, its channels that are not zero.
    struct live_lists {
        unit_index* starts;
        unit_index* channels;
    };

    Index row_of(Index matrix, Index input) const {
        return (matrix * sizes_.inputs + input) * panel_width;
    }

    /// Sorts the taps by pixel, and makes each one's `from` a place in `sources_`.
    void list_pixels() {
        std::ranges::stable_sort(taps_, {}, &tap::to);
        for (Index t = 0; t < std::ssize(taps_); ++t) {
            sources_.push_back(taps_[t].from);
            if (t == 0 || taps_[t].to != taps_[t - 1].to) {
                tiled_ = tiled_ && taps_[t].to == std::ssize(starts_) * sizes_.outputs;
                starts_.push_back(t);
            }
            most_taps_ = std::max(most_taps_, t + 1 - starts_.back());
        }
        tiled_ = tiled_ && std::ssize(starts_) * sizes_.outputs == sizes_.units;
        starts_.push_back(std::ssize(taps_));
        std::ranges::sort(sources_);
        sources_.erase(std::unique(sources_.begin(), sources_.end()), sources_.end());
        sources_.shrink_to_fit();
        for (tap& one : taps_) {
            one.from = static_cast<unit_index>(std::ranges::lower_bound(sources_, one.from) -
                                               sources_.begin());
        }
    }

    template <real Scalar>
    void find_live(row_span<const Scalar> rows, Index count, live_lists live) const {
        const Index channels = sizes_.inputs;
        unit_index size = 0;
        for (const unit_index source : sources_) {
            *live.starts++ = size;
            for (Index i = 0; i < channels; i += lanes<Scalar>) {
                word_pack<Scalar> bits{};
                for (Index c = 0; c < count; ++c) {
                    bits |= std::bit_cast<word_pack<Scalar>>(load(rows[c] + source + i));
                }
                const auto used = (bits << 1U) != 0; // whatever the sign
                const Index end = std::min<Index>(lanes<Scalar>, channels - i);
#pragma GCC unroll 8
                for (Index lane = 0; lane < end; ++lane) { // free of branches
                    live.channels[size] = static_cast<unit_index>(i + lane);
                    size -= static_cast<unit_index>(used[lane]);
                }
            }
        }
        *live.starts = size;
    }

    /// Returns how many there are. Up to a block more may be written.
    Index list_terms(const tap& one, live_lists live, unit_index* inputs,
                     unit_index* weights) const {
        const unit_index source = sources_[one.from];
        const auto row = static_cast<unit_index>(row_of(one.matrix, 0));
        if (!sparse_) {
            *inputs = source;
            *weights = row;
            return 1;
        }
        const unit_index* const channels = live.channels + live.starts[one.from];
        const Index size = live.starts[one.from + 1] - live.starts[one.from];
        for (Index j = 0; j < size; j += block) {
            index_pack listed;
            std::memcpy(&listed, channels + j, sizeof listed);
            const index_pack at = listed + source;
            const index_pack weight_at = listed * static_cast<unit_index>(panel_width) + row;
            std::memcpy(inputs + j, &at, sizeof at);
            std::memcpy(weights + j, &weight_at, sizeof weight_at);
        }
        return size;
    }

    /// In pieces whose inputs and panel stay in the L1 cache, and tiles of nearly equal height.
    template <real Scalar>
    void sum_terms(tap_terms terms, row_span<const Scalar> rows, Index count,
                   sink<Scalar> out) const {
        const Index piece = std::max<Index>(sparse_ ? 256 : 256 / terms.length, 1);
        const Index tiles = divide_up(count, tap_tile_height(2));
        const Index low = count / tiles;
        const Index taller = count - low * tiles;
        for (Index start = 0; start == 0 || start < terms.count; start += piece) {
            const tap_terms part{terms.inputs + start, terms.weights + start,
                                 std::min(piece, terms.count - start), terms.length};
            for (Index column = 0, packs = 0; column < sizes_.outputs;
                 column += packs * lanes<Scalar>) {
                packs = divide_up(sizes_.outputs - column, lanes<Scalar>);
                packs = packs >= 4 && count <= tap_tile_height(4) ? 4 : std::min<Index>(packs, 2);
                const auto* const kernels = packs == 4   ? tiles_of<4, Scalar>()
                                            : packs == 2 ? tiles_of<2, Scalar>()
                                                         : tiles_of<1, Scalar>();
                const std::array halves{
                    weights_at(column),
                    weights_at(packs == 4 ? column + 2 * lanes<Scalar> : column)};
                for (Index tile = 0, c = 0; tile < tiles; ++tile) {
                    const Index height = tile < taller ? low + 1 : low;
                    kernels[height - 1](part, halves, rows.from(c), out.rows.from(c, column),
                                        out.add || start > 0);
                    c += height;
                }
            }
        }
    }

    template <int Width, real Scalar>
    auto tiles_of() const {
        return sparse_ ? tap_tiles<Width, true, Stored, Scalar>.data()
                       : tap_tiles<Width, false, Stored, Scalar>.data();
    }

    const Stored* weights_at(Index column) const {
        return panels_[column / panel_width] + column % panel_width;
    }

    std::vector<tap> taps_;
    tap_sizes sizes_;
    bool sparse_;
    padded_rows<Stored> panels_;
    std::vector<Index> starts_; // of each pixel's taps
    std::vector<unit_index> sources_;
    Index most_taps_ = 0;
    bool tiled_ = true; // whether the pixels are the whole result, side by side
};

} // namespace jeffreys::detail
