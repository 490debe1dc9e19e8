#pragma once

#include <jeffreys/io/detail/onnx/gelu_finder.hpp>
#include <jeffreys/io/detail/onnx/operators/table.hpp>
#include <jeffreys/io/detail/onnx/wiring.hpp>

#include <functional>

namespace jeffreys::detail::onnx {

/// The most entries in all the tensors of one pass, which bounds its memory.
inline constexpr Index most_entries = Index{1} << 29;

/// Why a node cannot be in a decoder, whatever its inputs are; or nothing.
inline std::string fault_of(const node& one) {
    if (is_random(one)) {
        return text(described(one),
                    " is random, and a decoder must give one output for one code; start "
                    "after it with --input, end before it with --output, or hold ",
                    in_quotes(one.outputs.empty() ? "" : one.outputs[0]), " constant with --fix");
    }
    if (one.kind != "If" && !operators().contains(one.kind)) {
        return text(described(one),
                    " has an operator that is not supported; start after it with "
                    "--input, end before it with --output, or export the model without it");
    }
    return {};
}

/// Runs nodes on the builder. A tensor is dropped after its last use.
class interpreter {
public:
    interpreter(const source& file, graph_builder& build, bool shapes_only = false)
        : file_(file), build_(build), shapes_only_(shapes_only) {}

    /// Asked for a tensor that is not computed, and of which only the shape and type are read.
    std::function<value(const std::string&)> outline_of;

    /// May change a node's inputs before it runs.
    std::function<void(const node&, std::vector<value>&)> adjust;

    std::map<std::string, value> outlines; ///< Of all tensors so far, without their entries.

    bool knows(const std::string& name) const {
        return values_.contains(name) || file_.parsed.main.weights.contains(name);
    }

    /// No node replaces it.
    void give(const std::string& name, value given) {
        keep(name, std::move(given));
        given_.insert(name);
    }

    value result(const std::string& target) {
        const ancestry needed(file_.parsed.main, target, given_);
        plan(needed.nodes);
        ++uses_[target];
        for (const node* one : needed.nodes) {
            run(*one);
            release(*one);
        }
        return fetch(target);
    }

    void plan(const std::vector<const node*>& nodes) {
        for (const node* one : nodes) {
            for (const std::string& name : one->inputs) {
                ++uses_[name];
            }
        }
    }

    void release(const node& one) {
        for (const std::string& name : one.inputs) {
            if (--uses_[name] == 0) {
                values_.erase(name);
            }
        }
    }

    void run(const node& one) {
        interruption_point();
        if (const std::string fault = fault_of(one); !fault.empty()) {
            refuse(fault);
        }
        std::vector<value> results;
        try {
            results = one.kind == "If" ? run_branch(one) : run_operator(one);
        } catch (const input_error& failure) {
            const std::string_view cause = failure.what();
            refuse("at ", described(one), ", ", cause,
                   cause.find("; ") != cause.npos
                       ? ""
                       : "; cut it off with --input or --output, or export the model without it");
        }
        for (std::size_t k = 0; k < std::min(results.size(), one.outputs.size()); ++k) {
            if (!one.outputs[k].empty() && !given_.contains(one.outputs[k])) {
                keep(one.outputs[k], std::move(results[k]));
            }
        }
    }

private:
    void charge(const traced& x) {
        entries_ += x.size();
        require(entries_ <= most_entries, "its tensors have more than the limit of ", most_entries,
                " entries in all; export a smaller part, with a batch of 1");
        require(rank_of(x) <= most_axes, "a tensor has more than the limit of ", most_axes,
                " axes; export the model with fewer");
    }

    void keep(const std::string& name, value made) {
        charge(made.tensor);
        outlines[name] = {{made.tensor.shape}, made.type};
        values_[name] = std::move(made);
    }

    value fetch(const std::string& name) {
        if (const auto found = values_.find(name); found != values_.end()) {
            return found->second;
        }
        const auto stored = file_.parsed.main.weights.find(name);
        if (stored == file_.parsed.main.weights.end()) {
            refuse("the tensor ", in_quotes(name),
                   " is a result that is not supported; export the "
                   "model without it");
        }
        value weight{stored_values(file_, *stored->second), stored->second->type};
        charge(weight.tensor);
        return weight;
    }

    value input_of(const node& one, std::size_t input) {
        const std::string& name = one.inputs[input];
        if (name.empty()) {
            return {};
        }
        if (!reads_values(one, input) && outlines.contains(name)) {
            return outlines.at(name);
        }
        return reads_values(one, input) || knows(name) || !outline_of ? fetch(name)
                                                                      : outline_of(name);
    }

    std::vector<value> run_operator(const node& one) {
        std::vector<value> inputs;
        Index entries = 0;
        for (std::size_t k = 0; k < one.inputs.size(); ++k) {
            entries += inputs.emplace_back(input_of(one, k)).tensor.size();
            require(entries <= most_entries, "its inputs have more than the limit of ",
                    most_entries, " entries");
        }
        if (adjust) {
            adjust(one, inputs);
        }
        call c{{build_}, file_,        one,
               inputs,   shapes_only_, inputs.empty() ? float_type : inputs[0].type};
        const bool is_cut = !one.outputs.empty() && given_.contains(one.outputs[0]);
        std::optional<traced> first = is_cut ? std::nullopt : gelus_.see(c);
        std::vector<value> results(1);
        results[0].tensor = first ? std::move(*first) : operators().at(one.kind)(c);
        results[0].type = c.type;
        results[0].sequence = std::move(c.sequence);
        for (traced& more : c.further) {
            results.push_back({std::move(more), c.type});
        }
        return results;
    }

    std::vector<value> run_branch(const node& one) {
        const std::vector<value> inputs{one.inputs.empty() ? value() : input_of(one, 0)};
        const call c{{build_}, file_, one, inputs, shapes_only_, bool_type};
        const char* const side = c.integer("condition", 0, 0) != 0 ? "then_branch" : "else_branch";
        require(c.has(side) && one.attributes.at(side).branch, "it lacks its ", side);
        const body& branch = *one.attributes.at(side).branch;
        for (const node& inner : branch.nodes) {
            run(inner);
        }
        std::vector<value> results;
        for (const declaration& output : branch.outputs) {
            charge(results.emplace_back(fetch(output.name)).tensor);
        }
        return results;
    }

    const source& file_;
    graph_builder& build_;
    bool shapes_only_;
    std::map<std::string, value> values_;
    std::map<std::string, Index> uses_;
    name_set given_;
    gelu_finder gelus_;
    Index entries_ = 0;
};

} // namespace jeffreys::detail::onnx
