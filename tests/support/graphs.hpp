#pragma once

// Small random graphs that between them use every operation.

#include <jeffreys/model/detail/graph/builder.hpp>

#include "support/testing.hpp"

#include <functional>
#include <map>

namespace testing {

using jf::detail::traced;
using unit = jf::activation::kind;

/// Builds on the code, or on a constant point, for which the builder's plain loops give the output.
struct graph_sketch {
    jf::detail::graph_builder build;
    jf::random_stream random{1};

    jf::vector draw(jf::Index size, double sd) { return sd * random.normals(size, 1); }

    traced dense(traced x, jf::detail::tensor_shape shape) {
        const jf::Index size = jf::detail::entries_in(shape);
        x.shape = {x.size()};
        traced y = build.times_matrix(x, random.normals(x.size(), size) / std::sqrt(x.size()));
        y.shape = std::move(shape);
        return build.affine(y, jf::vector::Ones(size), draw(size, 0.3));
    }

    /// 3 by 3. It keeps the size or, if transposed, doubles it.
    traced conv(const traced& x, jf::Index channels, jf::Index groups = 1, bool up = false) {
        const jf::detail::tensor_shape shape{up ? x.shape[1] : channels,
                                             (up ? channels : x.shape[1]) / groups, 3, 3};
        const jf::vector weight =
            draw(jf::detail::entries_in(shape), 0.5 * std::sqrt(groups) / std::sqrt(x.shape[1]));
        const jf::Index stride = up ? 2 : 1;
        return build.convolve(
            x, jf::detail::constant_tensor(shape, weight),
            {{{stride * x.shape[2], stride, 1, 1}, {stride * x.shape[3], stride, 1, 1}},
             groups,
             up});
    }

    /// In runs of so many entries, with a scale and a shift for each entry.
    traced normalise(const traced& x, int run) {
        auto groups = jf::detail::counting_places(x.size());
        for (auto& group : groups) {
            group /= run;
        }
        const jf::vector scales = 1 + draw(x.size(), 0.2).array();
        return build.affine(build.normalise(x, groups, 1e-5), scales, draw(x.size(), 0.2));
    }

    static traced doubled(const traced& x) {
        const jf::Index width = 2 * x.shape[3];
        auto entries = jf::detail::counting_places(4 * x.size());
        for (auto& i : entries) {
            i = static_cast<int>(i / width / 2 * x.shape[3] + i % width / 2);
        }
        return pick(x, {1, x.shape[1], 2 * x.shape[2], width}, entries);
    }

    traced then(const traced& x, unit type, double parameter = 0.2) {
        return build.apply(x, {type, parameter});
    }
};

using graph_recipe = std::function<traced(graph_sketch&, const traced&)>;

inline const std::map<std::string, graph_recipe>& graph_recipes() {
    using enum jf::activation::kind;
    static const std::map<std::string, graph_recipe> all{
        {"transposed convolutions between ReLUs",
         [](graph_sketch& s, const traced& z) {
             traced x = s.then(s.dense(s.then(s.dense(z, {30}), relu), {1, 11, 2, 3}), relu);
             x = s.then(s.conv(x, 37, 1, true), relu);
             return s.then(s.conv(x, 1, 1, true), sigmoid);
         }},
        {"upsampling and instance normalisation",
         [](graph_sketch& s, const traced& z) {
             traced x = s.conv(s.doubled(s.then(s.dense(z, {1, 5, 2, 2}), elu)), 12);
             x = s.then(s.normalise(x, 16), leaky_relu);
             return s.then(s.conv(s.doubled(x), 5), tanh);
         }},
        {"a residual block with groups and gates",
         [](graph_sketch& s, const traced& z) {
             const traced x = s.conv(s.then(s.dense(z, {1, 6, 3, 3}), gelu), 16);
             traced y = s.normalise(x, 36);
             y = s.conv(s.build.multiply(y, s.then(y, sigmoid)), 16, 4);
             y = s.build.multiply(s.conv(y, 16, 16), s.then(x, tanh));
             return s.build.add(x, s.build.multiply(y, y));
         }},
        {"a code that is used twice, and a dense end",
         [](graph_sketch& s, const traced& z) {
             const traced x = s.then(s.normalise(s.dense(z, {21}), 7), softplus);
             const traced label = jf::detail::constant_tensor({2}, jf::vector{{1, -2}});
             return s.then(s.dense(s.build.concatenate({x, label, z}, 0), {40}), sigmoid);
         }},
        {"pooling", [](graph_sketch& s, const traced& z) {
             const traced x = s.conv(s.then(s.dense(z, {1, 4, 4, 4}), tanh), 8);
             std::vector<jf::detail::link> pairs(x.size());
             for (int i = 0; i < x.size(); ++i) {
                 pairs[i] = {i / 2, i, 0.5};
             }
             return s.then(s.build.add(s.build.largest(x, {1, 8, 4, 2}, pairs),
                                       s.build.mix(x, {1, 8, 4, 2}, pairs)),
                           silu);
         }}};
    return all;
}

inline jf::graph graph_from(const graph_recipe& recipe, jf::Index dimension) {
    graph_sketch sketch;
    return sketch.build.finish(recipe(sketch, sketch.build.code({dimension})));
}

} // namespace testing
