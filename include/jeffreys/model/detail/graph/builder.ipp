#pragma once

#include <jeffreys/model/detail/graph/builder.hpp>
#include <jeffreys/model/detail/graph/packed_graph.hpp>
#include <jeffreys/model/detail/graph/simplify.hpp>

#include <algorithm>
#include <utility>

namespace jeffreys::detail {

/// Of eight bytes, as a draft holds them; a convolution's with the padding of its panels.
inline Index numbers_in(const step_draft& draft) {
    if (const auto* dense = std::get_if<dense_draft>(&draft.map)) {
        return dense->weight.size();
    }
    if (const auto* map = std::get_if<convolution_draft>(&draft.map)) {
        const Index rows = map->weights.rows();
        const Index padded_height = rows / map->inputs * std::max<Index>(map->inputs, 32);
        return std::max(rows * std::max<Index>(map->weights.cols(), 32),
                        padded_height * map->weights.cols()) +
               2 * std::ssize(map->taps);
    }
    if (const auto* sums = std::get_if<mixing_draft>(&draft.map)) {
        return 2 * (std::ssize(sums->links[0]) + std::ssize(sums->links[1]));
    }
    const auto* largest = std::get_if<maximum_draft>(&draft.map);
    return largest != nullptr ? 2 * std::ssize(largest->links) : draft.units();
}

JEFFREYS_INLINE traced graph_builder::code(tensor_shape shape) {
    const Index size = entries_in(shape);
    require(size >= 1 && size <= most_coordinates, "the code has ", size,
            " coordinates, and the limit is ", most_coordinates);
    steps_ = {{dense_draft{matrix::Identity(size, size)}, {}, vector::Zero(size)}};
    return {std::move(shape), counting_places(size), 0};
}

JEFFREYS_INLINE traced graph_builder::emit(step_draft draft,
                                           const std::vector<const traced*>& inputs,
                                           tensor_shape shape, std::vector<unit_index> places) {
    interruption_point();
    if (draft.units() == 0 || inputs.front()->is_constant()) {
        vector values = draft.units() == 0
                            ? vector()
                            : draft.evaluate(*inputs.front()->constants, *inputs.back()->constants);
        return {std::move(shape), std::move(places), -1,
                std::make_shared<const vector>(std::move(values))};
    }
    total_units_ += draft.units();
    require(draft.units() <= most_units, "a tensor has ", draft.units(),
            " entries that depend on the code, past the limit of ", most_units);
    require(total_units_ <= 16 * most_units, "the graph's tensors have more than the limit of ",
            16 * most_units, " entries in all");
    total_numbers_ += numbers_in(draft);
    require(total_numbers_ <= most_numbers, "the graph's operations have more than the limit of ",
            most_numbers, " weights and connections in all");
    for (const traced* input : inputs) {
        draft.inputs.push_back(input->step);
    }
    steps_.push_back(std::move(draft));
    return {std::move(shape), std::move(places), std::ssize(steps_) - 1};
}

JEFFREYS_INLINE Index graph_builder::units_under(const traced& x) const {
    return x.is_constant() ? x.constants->size() : steps_[x.step].units();
}

/// How many of those units the view shows; none if it has zeros of its own.
JEFFREYS_INLINE Index graph_builder::units_seen(const traced& x) const {
    std::vector<char> seen(units_under(x));
    for (const unit_index place : x.places) {
        if (place < 0) {
            return 0;
        }
        seen[place] = 1;
    }
    return std::ranges::count(seen, 1);
}

/// Whether it shows each unit once.
JEFFREYS_INLINE bool graph_builder::is_whole(const traced& x) const {
    return x.size() == units_under(x) && units_seen(x) == x.size();
}

/// A copy with these places.
JEFFREYS_INLINE traced graph_builder::laid_out(const traced& x, std::vector<unit_index> places) {
    mixing_draft copy;
    for (Index i = 0; i < x.size(); ++i) {
        if (x.places[i] >= 0) {
            copy.links[0].push_back({places[i], x.places[i]});
        }
    }
    return emit({std::move(copy), {}, vector::Zero(x.size())}, {&x}, x.shape, std::move(places));
}

JEFFREYS_INLINE traced graph_builder::whole(const traced& x) {
    return is_whole(x) ? x : laid_out(x, places_like(x, x.shape));
}

/// Each run of so many entries along the axis lies side by side in memory, or is all zeros.
JEFFREYS_INLINE traced graph_builder::with_channels_together(const traced& x, Index axis,
                                                             Index channels) {
    const Index stride = entries_in({x.shape.begin() + axis + 1, x.shape.end()});
    for (Index i = 0; i < x.size(); ++i) {
        if (i / stride % channels > 0) {
            const unit_index before = x.places[i - stride];
            if (x.places[i] != (before < 0 ? -1 : before + 1)) {
                return laid_out(x, places_along(x.shape, axis));
            }
        }
    }
    return x;
}

JEFFREYS_INLINE traced graph_builder::affine(const traced& x, const vector& scales,
                                             const vector& shifts) {
    if (x.is_constant()) {
        return constant_tensor(x.shape, scales.cwiseProduct(values_of(x)) + shifts);
    }
    if (scales.isOnes(0) && shifts.isZero(0)) {
        return x;
    }
    // The view stays if it shows most of its units, and treats all copies of each alike.
    const Index units = units_under(x);
    bool alike = x.size() > 0 && 2 * units_seen(x) > units;
    vector own_scales = vector::Constant(units, alike ? scales[0] : 0);
    vector own_shifts = vector::Zero(units);
    for (Index i = 0; alike && i < x.size(); ++i) {
        own_scales[x.places[i]] = scales[i];
        own_shifts[x.places[i]] = shifts[i];
    }
    require(!scales.hasNaN() && !shifts.hasNaN(), "a constant is NaN; export the model again");
    for (Index i = 0; alike && i < x.size(); ++i) {
        alike = own_scales[x.places[i]] == scales[i] && own_shifts[x.places[i]] == shifts[i];
    }
    return alike ? emit({scaling_draft{std::move(own_scales)}, {}, std::move(own_shifts)}, {&x},
                        x.shape, x.places)
                 : affine(laid_out(x, places_like(x, x.shape)), scales, shifts);
}

JEFFREYS_INLINE traced graph_builder::apply(const traced& x, activation function) {
    // Units that the view hides could overflow, or be chosen as pivots, unless it is as plain as a
    // ReLU.
    const Index units = units_under(x);
    const Index seen = units_seen(x);
    if (seen < units && (has_bend(function) || 2 * seen <= units)) {
        return apply(laid_out(x, places_like(x, x.shape)), function);
    }
    return emit({scaling_draft{vector::Ones(units)}, {}, vector::Zero(units), function}, {&x},
                x.shape, x.places);
}

JEFFREYS_INLINE traced graph_builder::sum_of_views(const traced& a, const traced& b,
                                                   std::vector<unit_index> places) {
    step_draft sum{mixing_draft{}, {}, vector::Zero(a.size())};
    std::vector<const traced*> inputs;
    for (const traced* part : {&a, &b}) {
        const vector values = part->is_constant() ? values_of(*part) : vector();
        for (Index i = 0; i < part->size(); ++i) {
            if (part->is_constant()) {
                sum.bias[places[i]] += values[i];
            } else if (part->places[i] >= 0) {
                std::get<mixing_draft>(sum.map).links[inputs.size()].push_back(
                    {places[i], part->places[i]});
            }
        }
        if (!part->is_constant()) {
            inputs.push_back(part);
        }
    }
    return emit(std::move(sum), inputs.empty() ? std::vector{&a} : inputs, a.shape,
                std::move(places));
}

JEFFREYS_INLINE traced graph_builder::add(const traced& a, const traced& b) {
    if (a.is_constant() || b.is_constant()) {
        return affine(b.is_constant() ? a : b, vector::Ones(a.size()),
                      values_of(b.is_constant() ? b : a));
    }
    const traced& model = is_whole(b) && (b.step > a.step || !is_whole(a)) ? b : a;
    return sum_of_views(a, b, is_whole(model) ? model.places : places_like(model, model.shape));
}

JEFFREYS_INLINE bool graph_builder::is_sigmoid_of(const traced& gate, const traced& x) const {
    const step_draft& one = steps_[gate.step];
    const auto* scaled = std::get_if<scaling_draft>(&one.map);
    return one.function.type == activation::kind::sigmoid && scaled != nullptr &&
           one.inputs[0] == x.step && gate.places == x.places && scaled->scales.isOnes(0) &&
           one.bias.isZero(0);
}

JEFFREYS_INLINE traced graph_builder::multiply(const traced& a, const traced& b) {
    if (a.is_constant() || b.is_constant()) {
        return affine(b.is_constant() ? a : b, values_of(b.is_constant() ? b : a),
                      vector::Zero(a.size()));
    }
    if (is_sigmoid_of(a, b) || is_sigmoid_of(b, a)) {
        return apply(a.step < b.step ? a : b, {activation::kind::silu});
    }
    const bool swapped = !is_whole(a) && is_whole(b);
    const traced first = whole(swapped ? b : a);
    const traced& other = swapped ? a : b;
    const traced second =
        is_whole(other) && other.places == first.places ? other : laid_out(other, first.places);
    return emit({product_draft{}, {}, vector::Zero(a.size())}, {&first, &second}, a.shape,
                first.places);
}

JEFFREYS_INLINE traced graph_builder::join(const traced& a, const traced& b, Index axis) {
    if (a.size() == 0 || b.size() == 0) {
        traced only = a.size() == 0 ? b : a;
        only.shape[axis] = a.shape[axis] + b.shape[axis];
        return only;
    }
    tensor_shape shape = a.shape;
    shape[axis] += b.shape[axis];
    const Index size = entries_in(shape);
    const Index outer = entries_in({shape.begin(), shape.begin() + axis});
    const auto widened = [&](const traced& part, Index offset) {
        const Index length = part.size() / outer;
        std::vector<unit_index> entries(size, -1);
        for (Index i = 0; i < part.size(); ++i) {
            entries[i / length * (size / outer) + offset + i % length] = static_cast<unit_index>(i);
        }
        return pick(part, shape, std::move(entries));
    };
    return sum_of_views(widened(a, 0), widened(b, a.size() / outer),
                        places_like(a.is_constant() ? b : a, shape));
}

JEFFREYS_INLINE traced graph_builder::concatenate(std::vector<traced> parts, Index axis) {
    for (std::size_t gap = 1; gap < parts.size(); gap *= 2) {
        for (std::size_t k = 0; k + gap < parts.size(); k += 2 * gap) {
            parts[k] = join(parts[k], parts[k + gap], axis);
        }
    }
    return parts[0];
}

JEFFREYS_INLINE traced graph_builder::mix(const traced& x, tensor_shape shape,
                                          std::vector<link> links) {
    std::vector<unit_index> places = places_like(x, shape);
    for (link& one : links) {
        one = {places[one.to], x.places[one.from], one.weight};
    }
    std::erase_if(links, [](const link& one) { return one.from < 0 || one.weight == 0; });
    step_draft draft{mixing_draft{{std::move(links)}}, {}, vector::Zero(std::ssize(places))};
    return emit(std::move(draft), {&x}, std::move(shape), std::move(places));
}

JEFFREYS_INLINE traced graph_builder::largest(const traced& x, tensor_shape shape,
                                              std::vector<link> links, bool cancels) {
    const traced source = units_seen(x) > 0 ? x : whole(x);
    std::vector<unit_index> places = places_like(source, shape);
    for (link& one : links) {
        one = {places[one.to], source.places[one.from]};
    }
    step_draft draft{
        maximum_draft{std::move(links), cancels}, {}, vector::Zero(std::ssize(places))};
    return emit(std::move(draft), {&source}, std::move(shape), std::move(places));
}

JEFFREYS_INLINE traced graph_builder::normalise(const traced& x,
                                                const std::vector<unit_index>& groups,
                                                double epsilon) {
    traced source = x;
    if (!is_whole(x)) { // copied in the order of the units that it shows, to keep channels together
        std::vector<unit_index> order = counting_places(x.size());
        std::vector<unit_index> copies(units_under(x) + 1);
        std::vector<std::pair<unit_index, unit_index>> keys(x.size());
        for (Index i = 0; i < x.size(); ++i) {
            keys[i] = {copies[x.places[i] + 1]++, x.places[i]};
        }
        std::ranges::stable_sort(order, {}, [&](unit_index i) { return keys[i]; });
        std::vector<unit_index> places(x.size());
        for (unit_index place = 0; place < x.size(); ++place) {
            places[order[place]] = place;
        }
        source = laid_out(x, std::move(places));
    }
    normalisation_draft map{groups, epsilon, vector::Ones(x.size())};
    for (Index i = 0; i < x.size(); ++i) {
        map.groups[source.places[i]] = groups[i];
    }
    return emit({std::move(map), {}, vector::Zero(x.size())}, {&source}, x.shape, source.places);
}

JEFFREYS_INLINE traced graph_builder::times_matrix(const traced& x, const matrix& right) {
    tensor_shape shape = x.shape;
    shape.back() = right.cols();
    const Index units = entries_in(shape);
    if (x.size() == 0 || units == 0) {
        return constant_tensor(shape, vector::Zero(units));
    }
    if (x.size() == right.rows()) {
        const traced source = whole(x);
        dense_draft map{matrix(units, x.size())};
        for (Index i = 0; i < x.size(); ++i) {
            map.weight.col(source.places[i]) = right.row(i);
        }
        return emit({std::move(map), {}, vector::Zero(units)}, {&source}, shape,
                    counting_places(units));
    }
    const traced source = with_channels_together(x, std::ssize(shape) - 1, right.rows());
    convolution_draft map{right.rows(), right, {}};
    for (Index row = 0; row < units / right.cols(); ++row) {
        if (const unit_index from = source.places[row * right.rows()]; from >= 0) {
            map.taps.push_back({static_cast<unit_index>(row * right.cols()), from, 0});
        }
    }
    return emit({std::move(map), {}, vector::Zero(units)}, {&source}, shape,
                counting_places(units));
}

JEFFREYS_INLINE traced graph_builder::convolve(const traced& x, const traced& weight,
                                               const convolution_form& form) {
    tensor_shape shape{x.shape[0],
                       form.transposed ? weight.shape[1] * form.groups : weight.shape[0]};
    for (const convolution_axis& axis : form.axes) {
        shape.push_back(axis.outputs);
    }
    const Index units = entries_in(shape);
    if (x.size() == 0 || weight.size() == 0 || units == 0) {
        return constant_tensor(shape, vector::Zero(units));
    }
    const std::vector<tap> taps = pixel_taps(form, x.shape, weight.shape);
    convolution_draft map = tap_matrices(weight, form);
    const traced source = with_channels_together(x, 1, map.inputs);
    const Index blocks = x.shape[1] / map.inputs;
    const Index outputs = map.weights.cols();
    const Index pixels = x.size() / (x.shape[0] * x.shape[1]);
    require(std::ssize(taps) * blocks * shape[0] <= most_connections,
            "a convolution has more than the limit of ", most_connections, " taps");
    for (Index part = 0; part < shape[0] * blocks; ++part) {
        const Index start = part / blocks * (units / shape[0]) + part % blocks * outputs;
        for (const tap& one : taps) {
            if (const unit_index from = source.places[part * map.inputs * pixels + one.from];
                from >= 0) {
                map.taps.push_back({static_cast<unit_index>(start + one.to * shape[1]), from,
                                    static_cast<unit_index>(one.matrix * blocks + part % blocks)});
            }
        }
    }
    const Index matrices = map.weights.rows() / map.inputs;
    if (outputs <= 4 && blocks == 1 && matrices > 1 && map.inputs >= 8 &&
        x.size() / map.inputs * matrices * outputs <= most_units) {
        widened_convolution wide(map);
        const traced products =
            emit({std::move(wide.products), {}, vector::Zero(wide.units)}, {&source}, {}, {});
        return emit({mixing_draft{{std::move(wide.links)}}, {}, vector::Zero(units)}, {&products},
                    shape, places_along(shape, 1));
    }
    merge_taps(map);
    return emit({std::move(map), {}, vector::Zero(units)}, {&source}, shape,
                places_along(shape, 1));
}

JEFFREYS_INLINE graph graph_builder::finish(const traced& output, double weight_rounding) {
    require(!output.is_constant() && output.size() > 0, "the output does not depend on the code");
    traced last = whole(output);
    std::vector<step_draft> steps = simplified(std::move(steps_), last.step);
    const Index dimension = std::get<dense_draft>(steps[0].map).weight.cols();
    for (const step_draft& one : steps) {
        require(dimension * one.units() <= most_numbers, "a tensor of ", one.units(),
                " entries has ", dimension, " tangents, past the limit of ", most_numbers,
                " numbers; take a smaller code or an inner tensor");
    }
    return pack_graph(std::move(steps), std::move(last.places), std::move(last.shape),
                      weight_rounding);
}

} // namespace jeffreys::detail
