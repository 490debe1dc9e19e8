#pragma once

// Widths that bending cannot hide (Hayden, Alemi, Ginsparg and Sethna): join the two furthest
// points, sample a slab across that line, and repeat inside it.

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/geometry/detail/section_outputs.hpp>
#include <jeffreys/geometry/detail/slab_volume.hpp>
#include <jeffreys/model/decode.hpp>
#include <jeffreys/sampling/moves/stretch_move.hpp>
#include <jeffreys/sampling/posterior.hpp>
#include <jeffreys/sampling/sampler.hpp>
#include <jeffreys/statistics/detail/sample_blocks.hpp>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace jeffreys {

enum class slice_cut { midpoint, densest };

struct slice_options {
    Index count = 0;        ///< of slices; 0 asks for as many as the decoder has inputs
    double thickness = 0.1; ///< of each slab, as a share of the width that it cuts
    slice_cut cut = slice_cut::midpoint;
    Index steps = 500;   ///< of the stretch move in each slab, after a quarter as many of warm-up
    Index points = 1000; ///< kept of each section
    std::uint64_t seed = 0;
};

/// The part of the manifold inside all earlier slabs, and the next cut across it.
struct slice {
    matrix points;    ///< samples of this section, as codes
    vector direction; ///< between its two furthest outputs, perpendicular to the earlier ones
    double width = 0; ///< their distance along it
    double cut = 0;   ///< the next slab's centre, as direction . output
};

namespace detail {

/// The centre of the window that holds the most offsets.
inline double densest_centre(vector offsets, double window) {
    std::sort(offsets.begin(), offsets.end());
    Index most = -1;
    double centre = 0;
    for (Index first = 0, last = 0; last < offsets.size(); ++last) {
        while (offsets[last] - offsets[first] > window) {
            ++first;
        }
        if (last - first > most) {
            most = last - first;
            centre = (offsets[first] + offsets[last]) / 2;
        }
    }
    return centre;
}

inline slice measure_section(const section_outputs& outputs, const std::vector<slab>& earlier,
                             const slice_options& options) {
    matrix basis(std::ssize(earlier), outputs.size());
    for (Index i = 0; const slab& across : earlier) {
        basis.row(i++) = across.direction.transpose();
    }
    const vector chord = outputs.longest_chord(basis);
    slice section{outputs.points(), chord.normalized(), chord.norm()};
    const vector offsets = outputs.along(section.direction);
    section.cut = options.cut == slice_cut::midpoint
                      ? (offsets.minCoeff() + offsets.maxCoeff()) / 2
                      : densest_centre(offsets, options.thickness * section.width);
    return section;
}

/// Picks different points inside `next` to start from, and thickens it if it holds too few.
inline matrix start_in_slab(const section_outputs& outputs, slab& next, Index walkers) {
    const matrix& points = outputs.points();
    const vector distances = (outputs.along(next.direction).array() - next.centre).abs();
    std::vector<Index> inside;
    for (const Index i : descending_order(-distances)) {
        if (std::ssize(inside) >= walkers && distances[i] > next.thickness / 2) {
            break;
        }
        if (inside.empty() || points.row(i) != points.row(inside.back())) {
            inside.push_back(i);
        }
    }
    require(std::ssize(inside) >= walkers, "a slice needs ", walkers,
            " different samples to start from, and has ", inside.size(),
            "; give more samples, or more steps");
    next.thickness = std::max(next.thickness, 2 * distances[inside.back()]);
    matrix start(walkers, points.cols());
    for (Index i = 0; i < walkers; ++i) {
        start.row(i) = points.row(inside.begin()[i * std::ssize(inside) / walkers]);
    }
    return start;
}

/// All that slicing needs to go on.
struct slicing_state {
    std::vector<slice> slices;
    std::uint64_t samplers = 0; // run so far; each has its own seed
};

/// Adds the slices that `state` lacks, and calls `after_slice(their final number)` after each.
template <decoder Decoder, region Region, sample_source Source, executor Executor>
void continue_slicing(slicing_state& state, const Decoder& map, const Region& area,
                      const Source& samples, const slice_options& options, const Executor& runner,
                      const std::function<void(Index)>& after_slice) {
    const Index dimension = map.input_size();
    const Index count = options.count == 0 ? dimension : options.count;
    const Index walkers = std::max<Index>(4 * dimension, 24);
    require_inputs(map, samples.dimension());
    require(count > 0 && count <= dimension, count, " slices were asked for; give 1 to ",
            dimension);
    require(options.thickness > 0 && options.thickness <= 1, "the slab's thickness is ",
            options.thickness, " of the width; give a share above 0 and at most 1");
    require(options.steps > 0 && options.points > 0 && sample_count(samples) > 1,
            "slices need samples, and positive numbers of steps and points");

    const Index kept = std::max(options.points, 4 * walkers);
    std::vector<slice>& slices = state.slices;
    std::vector<slab> slabs;
    section_outputs outputs(
        map, slices.empty() ? thin_samples(samples, kept) : slices.back().points, runner);
    const auto measure = [&] {
        slices.push_back(measure_section(outputs, slabs, options));
        after_slice(count);
    };
    if (slices.empty()) {
        measure();
    }
    for (const slice& earlier : std::span(slices).first(slices.size() - 1)) {
        slabs.push_back({earlier.direction, earlier.cut, options.thickness * earlier.width});
    }
    while (std::ssize(slices) < count) {
        const double wanted = options.thickness * slices.back().width;
        slabs.push_back({slices.back().direction, slices.back().cut, infinity});
        // A slab too thin to hold the walkers is closed in on by stages.
        for (int stage = 0; slabs.back().thickness > wanted; ++stage) {
            require(stage < 50, "slice ", slices.size(),
                    " finds no manifold in its slab; "
                    "cut at the densest section, or give a thicker slab");
            slabs.back().thickness = wanted;
            const matrix start = start_in_slab(outputs, slabs.back(), walkers);
            auto inside = sampler(posterior(area, slab_volume(map, slabs)), stretch_move{},
                                  sampler_options{.seed = (options.seed << 16U) + state.samplers++,
                                                  .failures = on_failure::reject,
                                                  .gather_walkers = false},
                                  runner);
            const Index thin = std::clamp<Index>(options.steps * walkers / kept, 1, options.steps);
            const chain drawn = inside.run(
                start, {.warmup = options.steps / 4, .steps = options.steps, .thin = thin});
            outputs = section_outputs(map, thin_samples(drawn, kept), runner);
        }
        measure();
    }
}

} // namespace detail

/// The sequence of perpendicular slices of a manifold, from samples of its Jeffreys density.
template <decoder Decoder, region Region, sample_source Source, executor Executor = serial_executor,
          progress_callback Progress = no_progress>
std::vector<slice> slice_manifold(const Decoder& map, const Region& area, const Source& samples,
                                  const slice_options& options = {}, const Executor& runner = {},
                                  Progress&& progress = {}) {
    detail::slicing_state state;
    detail::continue_slicing(state, map, area, samples, options, runner,
                             [&](Index count) { progress(std::ssize(state.slices), count); });
    return std::move(state.slices);
}

} // namespace jeffreys
