#pragma once

// Operators that choose entries, by constant indices.

#include <jeffreys/io/detail/onnx/call.hpp>

namespace jeffreys::detail::onnx {

inline traced slice(call& c) {
    const index_list starts = c.integers("starts", 1);
    const index_list ends = c.integers("ends", 2);
    const index_list axes = c.axes(3, rank_of(c[0]));
    const index_list steps = c.has(4) ? c.integers("steps", 4) : index_list(starts.size(), 1);
    require(ends.size() == starts.size() && steps.size() == starts.size() &&
                axes.size() >= starts.size(),
            "its starts, ends, axes and steps differ in number");
    traced x = c[0];
    for (std::size_t k = 0; k < starts.size(); ++k) {
        const Index size = x.shape[axes[k]];
        const Index step = steps[k];
        require(step != 0, "its step is zero");
        const auto place = [&](Index given, Index least) {
            return std::min(std::max(given < 0 ? given + size : given, least),
                            step > 0 ? size : size - 1);
        };
        const Index end = place(ends[k], step > 0 ? 0 : -1);
        index_list places;
        for (Index i = place(starts[k], 0); step > 0 ? i < end : i > end; i += step) {
            places.push_back(i);
        }
        x = taken(x, axes[k], places);
    }
    return x;
}

/// Of these sizes along the axis; or, with none, so many of one length but for the last.
inline std::vector<traced> pieces_of(const call& c, const index_list& sizes, Index parts,
                                     Index length) {
    const Index axis = c.axis(0);
    const Index size = c[0].shape[axis];
    require(parts > 0 && parts <= most_nodes && (sizes.empty() || std::ssize(sizes) == parts),
            "it needs a size for each of 1 to ", most_nodes, " pieces");
    std::vector<traced> pieces;
    Index start = 0;
    for (Index k = 0; k < parts; ++k) {
        const Index end = sizes.empty() ? std::min(start + length, size) : start + sizes[k];
        require(end >= start && end <= size && (k + 1 < parts || end == size),
                "its sizes do not add up to ", size);
        pieces.push_back(taken(c[0], axis, counting(start, end)));
        start = end;
    }
    return pieces;
}

inline traced split(call& c) {
    const Index parts = std::max<Index>(std::ssize(c.site.outputs), 1);
    const std::vector<traced> pieces =
        pieces_of(c, c.integers("split", 1), parts, divide_up(c[0].shape[c.axis(0)], parts));
    c.further.assign(pieces.begin() + 1, pieces.end());
    return pieces[0];
}

/// PyTorch exports chunk and unbind so.
inline traced split_to_sequence(call& c) {
    if (c.has(1) && rank_of(c[1]) > 0) {
        c.sequence = pieces_of(c, c.integers("split", 1), c[1].size(), 0);
        return c[0];
    }
    const Index length = std::max<Index>(c.integer("split", 1, 1), 1);
    c.sequence = pieces_of(c, {}, divide_up(c[0].shape[c.axis(0)], length), length);
    if (!c.has(1) && c.integer("keepdims", 1) == 0) {
        for (traced& piece : c.sequence) {
            piece.shape.erase(piece.shape.begin() + c.axis(0));
        }
    }
    return c[0];
}

inline traced sequence_at(call& c) {
    require(c.has(1), "it lacks its input 2");
    const std::vector<traced>& pieces = c.inputs[0].sequence;
    return pieces[place_among(c.integer("position", 0, 1), std::ssize(pieces), "piece")];
}

/// Where a place outside an axis reads, or -1.
inline Index padded_place(Index place, Index size, std::string_view mode) {
    if (place >= 0 && place < size) {
        return place;
    }
    if (mode == "constant" || size == 0) {
        return -1;
    }
    if (mode == "edge" || size == 1) {
        return place < 0 ? 0 : size - 1;
    }
    const Index period = mode == "wrap" ? size : 2 * (size - 1);
    const Index phase = (place % period + period) % period;
    return phase < size ? phase : period - phase;
}

inline traced pad(call& c) {
    const std::string_view mode = c.word("mode", {"constant", "reflect", "edge", "wrap"});
    const index_list pads = c.integers("pads", 1);
    const index_list axes = c.axes(3, rank_of(c[0]));
    require(pads.size() == 2 * axes.size(), "it needs two pads for each axis");
    const double filler = mode == "constant" ? c.number("value", 0, 2) : 0;
    traced x = c[0];
    traced inside = filled(filler == 0 ? tensor_shape() : x.shape, 1);
    for (std::size_t k = 0; k < axes.size(); ++k) {
        const Index size = x.shape[axes[k]];
        index_list places(entries_in({size + pads[k] + pads[k + axes.size()]}));
        for (Index i = 0; i < std::ssize(places); ++i) {
            places[i] = padded_place(i - pads[k], size, mode);
        }
        x = taken(x, axes[k], places);
        inside = filler == 0 ? inside : taken(inside, axes[k], places);
    }
    return filler == 0 ? x : c.add(x, c.masked(scalar(filler), c.negation(inside)));
}

inline traced gather(call& c) {
    const Index axis = c.axis(0);
    index_list places = c.integers("indices", 1);
    for (Index& place : places) {
        place = place_among(place, c[0].shape[axis], "entry");
    }
    tensor_shape shape = c[0].shape;
    shape.insert(shape.erase(shape.begin() + axis), c[1].shape.begin(), c[1].shape.end());
    return reshaped(taken(c[0], axis, places), shape);
}

inline traced gather_elements(call& c) {
    const Index axis = c.axis(0);
    const index_list places = c.integers("indices", 1);
    index_list strides;
    for (Index k = 0; k < rank_of(c[0]); ++k) {
        require(rank_of(c[1]) == rank_of(c[0]) && (k == axis || c[1].shape[k] <= c[0].shape[k]),
                "its indices do not fit its data");
        strides.push_back(k == axis ? 0 : stride_of(c[0].shape, k));
    }
    const Index stride = stride_of(c[0].shape, axis);
    std::vector<unit_index> entries = strided_entries(c[1].shape, strides);
    for (std::size_t i = 0; i < entries.size(); ++i) {
        entries[i] +=
            static_cast<unit_index>(place_among(places[i], c[0].shape[axis], "entry") * stride);
    }
    return pick(c[0], c[1].shape, std::move(entries));
}

/// The numbers of the entries that the rows of the indices name, in the shape that GatherND gives.
inline traced named_entries(const call& c) {
    const tensor_shape& data = c[0].shape;
    const index_list places = c.integers("indices", 1);
    tensor_shape shape = c.with_axes(1, 1).shape;
    const Index shared = c.integer("batch_dims", 0);
    const Index depth = shape.back();
    require(shared >= 0 && shared < std::ssize(shape) && depth >= 1 &&
                shared + depth <= std::ssize(data) &&
                std::equal(shape.begin(), shape.begin() + shared, data.begin()),
            "its indices do not fit its data");
    const Index batch = entries_between(shape, shared, std::ssize(shape));
    const Index inner = stride_of(data, shared + depth - 1);
    shape.insert(shape.erase(shape.end() - 1), data.begin() + shared + depth, data.end());
    std::vector<unit_index> entries;
    entries.reserve(entries_in(shape));
    for (Index first = 0; first < std::ssize(places); first += depth) {
        Index row = first / batch;
        for (Index k = 0; k < depth; ++k) {
            row =
                row * data[shared + k] + place_among(places[first + k], data[shared + k], "entry");
        }
        for (Index i = 0; i < inner; ++i) {
            entries.push_back(static_cast<unit_index>(row * inner + i));
        }
    }
    return {std::move(shape), std::move(entries)};
}

inline traced gather_nd(call& c) {
    const traced named = named_entries(c);
    return pick(c[0], named.shape, named.places);
}

inline traced scatter_nd(call& c) {
    c.word("reduction", {"none"});
    const traced named = named_entries(c);
    const traced both =
        c.build.concatenate({reshaped(c[0], {c[0].size()}), reshaped(c[2], {named.size()})}, 0);
    std::vector<unit_index> entries = counting_places(c[0].size());
    for (Index i = 0; i < named.size(); ++i) {
        entries[named.places[i]] = static_cast<unit_index>(c[0].size() + i);
    }
    return pick(both, c[0].shape, std::move(entries));
}

inline traced triangle(call& c) {
    traced x = c.with_axes(0, 2);
    const Index side = c.integer("upper", 1) != 0 ? 1 : -1;
    const Index offset = c.integer("k", 0, 1);
    const Index columns = x.shape.back();
    const Index rows = x.shape[x.shape.size() - 2];
    for (Index i = 0; i < x.size(); ++i) {
        x.places[i] = side * (i % columns - i / columns % rows - offset) >= 0 ? x.places[i] : -1;
    }
    return x;
}

inline operator_table indexing_operators() {
    return {
        {"Gather", gather},
        {"GatherElements", gather_elements},
        {"GatherND", gather_nd},
        {"Pad", pad},
        {"ScatterND", scatter_nd},
        {"Slice", slice},
        {"Split", split},
        {"SplitToSequence", split_to_sequence},
        {"SequenceAt", sequence_at},
        {"Trilu", triangle},
    };
}

} // namespace jeffreys::detail::onnx
