#pragma once

#include <jeffreys/io/detail/onnx/call.hpp>

#include <numbers>

namespace jeffreys::detail::onnx {

/// Before opset 20, GELU is exported as x * (1 + erf(x / sqrt 2)) / 2, in any order. As one step it
/// is faster, and keeps its precision where the sum cancels. This sees each node as it runs.
class gelu_finder {
public:
    /// The node's result, if it completes a GELU.
    std::optional<traced> see(const call& c) {
        const std::string& kind = c.site.kind;
        if (c.site.outputs.size() != 1 || !c.has(Index{0})) {
            return {};
        }
        if (kind == "Erf") {
            const form x = form_of(c, 0);
            if (!x.is_erf && x.shift == 0 && std::abs(x.scale * std::numbers::sqrt2 - 1) < 5e-4) {
                forms_[c.site.outputs[0]] = {x.base, 1, 0, true}; // to within half precision
            }
        }
        if (!is_one_of(kind, {"Add", "Mul", "Div"}) || c.count() != 2 ||
            (c[0].is_constant() && c[1].is_constant())) {
            return {};
        }
        const Index other = c[0].is_constant() ? 0 : 1;
        if (c[other].is_constant()) {
            if (c[other].size() == 1 && rank_of(c[other]) <= rank_of(c[1 - other]) &&
                (kind != "Div" || other == 1)) {
                const double number = values_of(c[other])[0];
                const double factor = kind == "Add" ? 1 : kind == "Mul" ? number : 1 / number;
                form x = form_of(c, 1 - other);
                x.scale *= factor;
                x.shift = kind == "Add" ? x.shift + number : x.shift * factor;
                forms_[c.site.outputs[0]] = std::move(x);
            }
            return {};
        }
        return kind == "Mul" ? completed(c) : std::nullopt;
    }

private:
    /// scale * f + shift, where f is the base, or erf(base / sqrt 2).
    struct form {
        std::shared_ptr<const traced> base;
        double scale = 1;
        double shift = 0;
        bool is_erf = false;
    };

    form form_of(const call& c, Index input) const {
        const auto found = forms_.find(c.site.inputs[input]);
        return found != forms_.end() ? found->second
                                     : form{std::make_shared<const traced>(c[input])};
    }

    std::optional<traced> completed(const call& c) const {
        form x = form_of(c, 0);
        form gate = form_of(c, 1);
        if (x.is_erf) {
            std::swap(x, gate);
        }
        if (x.is_erf || !gate.is_erf || x.shift != 0 || gate.scale != gate.shift ||
            x.base->step != gate.base->step || x.base->shape != gate.base->shape ||
            x.base->places != gate.base->places) {
            return {};
        }
        return c.scaled(c.apply(*x.base, activation::kind::gelu), 2 * x.scale * gate.scale);
    }

    std::map<std::string, form> forms_;
};

} // namespace jeffreys::detail::onnx
