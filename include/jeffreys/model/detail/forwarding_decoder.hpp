#pragma once

#include <jeffreys/model/any_decoder.hpp>

#include <utility>

namespace jeffreys::detail {

/// A base for a decoder that differs from another in its kernels or in how it comes by outputs.
class forwarding_decoder {
public:
    explicit forwarding_decoder(any_decoder map) : map_(std::move(map)) {}

    Index input_size() const { return map_.input_size(); }
    Index output_size() const { return map_.output_size(); }
    bool smooth() const { return map_.smooth(); }
    bool costly() const { return map_.costly(); }
    const auto& parameter_names() const { return map_.parameter_names(); }
    double jacobian_accuracy() const { return map_.jacobian_accuracy(); }
    Index layer_count() const { return map_.layer_count(); }
    any_decoder first_layers(Index count) const { return map_.first_layers(count); }
    linearization linearize(const vector_view& point) const { return map_.linearize(point); }
    chord_kernel path_kernel() const { return map_.path_kernel(); }

    linearization finer_linearization(const vector_view& point) const {
        return map_.finer_linearization(point);
    }

    vector second_derivative(const vector_view& point, const vector_view& direction) const {
        return map_.second_derivative(point, direction);
    }

protected:
    const any_decoder& inner() const { return map_; }

private:
    any_decoder map_;
};

} // namespace jeffreys::detail
