#pragma once

#include <jeffreys/io/detail/onnx/interpreter.hpp>

namespace jeffreys::detail::onnx {

inline std::string declared_shape(const declaration& one) {
    std::string sizes;
    for (std::size_t k = 0; k < one.shape.size(); ++k) {
        sizes += text(k > 0 ? ", " : "", one.shape[k] >= 0        ? std::to_string(one.shape[k])
                                         : one.symbols[k].empty() ? "?"
                                                                  : escaped(one.symbols[k], 40));
    }
    return one.has_shape ? '(' + sizes + ')' : "unknown";
}

/// The shape and type of any tensor, with 1 for a symbolic batch. What the file does not declare is
/// found by running the whole graph once on zeros, past the nodes that cannot be run.
class survey {
public:
    explicit survey(const source& file) : file_(file) {
        const body& main = file.parsed.main;
        for (const auto* list : {&main.inner, &main.outputs, &main.inputs}) {
            for (const declaration& one : *list) {
                declared_[one.name] = &one;
            }
        }
    }

    std::optional<value> declared(const std::string& name) const {
        if (const auto stored = file_.parsed.main.weights.find(name);
            stored != file_.parsed.main.weights.end()) {
            return value{{stored->second->shape}, stored->second->type};
        }
        const auto found = declared_.find(name);
        if (found == declared_.end() || !found->second->has_shape || found->second->type == 0) {
            return {};
        }
        tensor_shape shape = found->second->shape;
        if (!shape.empty() && shape[0] < 0) {
            shape[0] = 1;
        }
        return std::ranges::count(shape, -1) > 0
                   ? std::nullopt
                   : std::optional(value{{shape}, found->second->type});
    }

    /// A symbolic first axis of an inner tensor need not be the batch, so running comes first.
    std::optional<value> find(const std::string& name) {
        const auto is_named = [&](const declaration& one) { return one.name == name; };
        if (std::ranges::any_of(file_.parsed.main.inputs, is_named) && declared(name)) {
            return declared(name);
        }
        if (!std::exchange(has_run_, true)) {
            run_on_zeros();
        }
        return found_.contains(name) ? found_.at(name) : declared(name);
    }

    value outline(const std::string& name) {
        if (const auto found = find(name)) {
            return *found;
        }
        refuse("the shape of ", in_quotes(name), " is ",
               declared_.contains(name) ? declared_shape(*declared_.at(name)) : "unknown",
               "; export the model with a fixed size for every axis but the batch");
    }

    /// Zero if it is unknown.
    Index size(const std::string& name) {
        const auto found = find(name);
        return found ? entries_in(found->tensor.shape) : 0;
    }

private:
    void assume(interpreter& runner, const std::string& name, const std::optional<value>& outline) {
        if (outline && !name.empty() && !runner.knows(name)) {
            runner.give(name, {filled(outline->tensor.shape, 0), outline->type});
        }
    }

    /// A dense layer's weight tells the size of its input.
    std::optional<value> dense_input(const node& one) const {
        const auto weight = one.inputs.size() >= 2 ? declared(one.inputs[1]) : std::nullopt;
        if (!is_one_of(one.kind, {"Gemm", "MatMul"}) || !weight || rank_of(weight->tensor) != 2) {
            return {};
        }
        const auto turn = one.attributes.find("transB");
        const bool turned =
            turn != one.attributes.end() && turn->second.numbers == std::vector{1.0};
        return value{{{1, weight->tensor.shape[turned ? 1 : 0]}}, weight->type};
    }

    void visit(interpreter& runner, const node& one) {
        for (const std::string& name : one.inputs) {
            assume(runner, name, declared(name));
        }
        if (!one.inputs.empty()) {
            assume(runner, one.inputs[0], dense_input(one));
        }
        if (!is_random(one) || one.outputs.empty()) {
            runner.run(one);
        } else if (one.attributes.contains("shape")) {
            tensor_shape shape;
            for (const double length : one.attributes.at("shape").numbers) {
                shape.push_back(whole_number(length));
            }
            assume(runner, one.outputs[0], value{{shape}, float_type});
        } else if (!one.inputs.empty() && runner.outlines.contains(one.inputs[0])) {
            assume(runner, one.outputs[0],
                   value{runner.outlines.at(one.inputs[0]).tensor, float_type});
        }
    }

    void run_on_zeros() {
        graph_builder unused;
        interpreter runner(file_, unused, true);
        std::vector<const node*> nodes;
        nodes.reserve(file_.parsed.main.nodes.size());
        for (const node& one : file_.parsed.main.nodes) {
            nodes.push_back(&one);
        }
        runner.plan(nodes);
        for (const node* one : nodes) {
            try {
                visit(runner, *one);
            } catch (const input_error&) { // NOLINT(bugprone-empty-catch): its shapes stay unknown
            }
            runner.release(*one);
        }
        found_ = std::move(runner.outlines);
    }

    const source& file_;
    std::map<std::string, const declaration*> declared_;
    std::map<std::string, value> found_;
    bool has_run_ = false;
};

} // namespace jeffreys::detail::onnx
