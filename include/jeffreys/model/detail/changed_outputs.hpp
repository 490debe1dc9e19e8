#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/model/decode.hpp>

#include <cmath>
#include <type_traits>
#include <utility>

namespace jeffreys::detail {

/// A change of each output, with its first and second derivatives.
struct output_change {
    vector value;
    vector slope;
    vector bend;
};

template <class Change>
concept output_rule = std::is_invocable_r_v<output_change, const Change&, const vector&>;

/// The chain rule for change(decoder(x)). It offers whichever derivatives the decoder does.
template <decoder Decoder, output_rule Change>
class changed_outputs {
public:
    changed_outputs(Decoder map, Change change)
        : map_(std::move(map)), change_(std::move(change)) {}

    Index input_size() const { return map_.input_size(); }
    Index output_size() const { return map_.output_size(); }
    vector output(const vector_view& point) const {
        return checked_change(map_.output(point)).value;
    }

    auto parameter_names() const { return given_names(map_); }

    /// Measurements, changed as the outputs are, so that they can be fitted.
    vector in_noise_units(const vector_view& data) const {
        require(data.size() == output_size(), "there are ", data.size(), " measurements for ",
                output_size(), " outputs; give one for each");
        const vector changed = change_(data).value;
        for (Index i = 0; i < data.size(); ++i) {
            require(std::isfinite(changed[i]), "measurement ", i, " is ", data[i],
                    ", which this noise cannot give");
        }
        return changed;
    }

    matrix outputs(const matrix_view& points) const {
        matrix rows = decode(map_, points);
        for (auto row : rows.rowwise()) {
            row = change_(row.transpose()).value.transpose();
        }
        return rows;
    }

    linearization linearize(const vector_view& point) const {
        return changed(map_.linearize(point));
    }

    vector second_derivative(const vector_view& point, const vector_view& direction) const
        requires curved_decoder<Decoder>
    {
        const vector bend = map_.second_derivative(point, direction);
        const linearization inner = map_.linearize(point);
        const output_change outer = change_(inner.output);
        return outer.slope.cwiseProduct(bend) +
               outer.bend.cwiseProduct(inner.jacobian.lazyProduct(direction).cwiseAbs2());
    }

    vector jacobian_pullback(const vector_view& point, const matrix& cotangent) const
        requires requires(const Decoder& map) { map.jacobian_pullback(point, cotangent); }
    {
        const linearization inner = map_.linearize(point);
        const output_change outer = change_(inner.output);
        const vector pull =
            outer.bend.cwiseProduct(cotangent.cwiseProduct(inner.jacobian).rowwise().sum());
        return map_.jacobian_pullback(point, outer.slope.asDiagonal() * cotangent) +
               inner.jacobian.transpose().lazyProduct(pull);
    }

    double jacobian_accuracy() const
        requires requires(const Decoder& map) { map.jacobian_accuracy(); }
    {
        return map_.jacobian_accuracy();
    }

    linearization finer_linearization(const vector_view& point) const {
        const linearization inner = finer_or_empty(map_, point);
        return inner.jacobian.size() > 0 ? changed(inner) : inner;
    }

    bool costly() const { return is_costly(map_); }

    bool smooth() const
        requires requires(const Decoder& map) { map.smooth(); }
    {
        return map_.smooth();
    }

private:
    /// A change may throw, to say why it cannot take these outputs.
    output_change checked_change(const vector& outputs) const {
        if constexpr (requires { Change::check(outputs); }) {
            Change::check(outputs);
        }
        return change_(outputs);
    }

    linearization changed(const linearization& inner) const {
        const output_change outer = checked_change(inner.output);
        return {outer.value, outer.slope.asDiagonal() * inner.jacobian};
    }

    Decoder map_;
    Change change_;
};

} // namespace jeffreys::detail
