#pragma once

// Makes a model one list of nodes in which each tensor is made once, before it is used.

#include <jeffreys/io/detail/onnx/messages.hpp>

#include <set>
#include <utility>

namespace jeffreys::detail::onnx {

using name_set = std::set<std::string>;

/// Copies each function's nodes to where it is called. The outer tensors that a node's branches use
/// become further inputs of that node.
class function_expander {
public:
    explicit function_expander(const model& whole) : functions_(whole.functions) {}

    std::vector<node> expanded(const body& main) {
        std::vector<node> nodes;
        expand(main, {}, nodes, 0);
        return nodes;
    }

private:
    /// One call of a function, a branch, or by default the main graph.
    struct scope {
        std::string prefix{};
        std::map<std::string, std::string> arguments{};
        std::map<std::string, attribute> attributes{};
        const scope* around = nullptr; ///< Of a branch.

        const scope& outermost() const { return around != nullptr ? around->outermost() : *this; }
    };

    /// Nested calls multiply what is copied.
    void charge(std::size_t bytes) {
        copied_ += static_cast<Index>(bytes) + 32;
        require(copied_ <= most_bytes / 8, "its names and attributes take more than the limit of ",
                most_bytes / 8, " bytes; export the decoder alone");
    }

    std::string renamed(const scope& outer, const std::string& name) {
        const auto found = outer.arguments.find(name);
        if (found == outer.arguments.end() && outer.around != nullptr) {
            return renamed(*outer.around, name);
        }
        std::string full = found != outer.arguments.end() ? found->second
                           : name.empty()                 ? name
                                                          : outer.prefix + name;
        charge(full.size());
        return full;
    }

    /// Its own tensors get names that no other has.
    std::shared_ptr<const body> expand_branch(const body& branch, const scope& outer, int depth,
                                              name_set& captured) {
        scope inner{.around = &outer};
        name_set own{""};
        const std::string mark = text('#', ++count_);
        const auto declare = [&](const std::string& name) {
            charge(name.size());
            return inner.arguments[name] = name.empty() ? name : name + mark;
        };
        const auto flat = std::make_shared<body>();
        for (const auto& [name, tensor] : branch.weights) {
            flat->nodes.push_back(
                {"", "Constant", {}, {declare(name)}, {{"value", {.tensor = tensor}}}});
        }
        for (const declaration& input : branch.inputs) {
            own.insert(declare(input.name));
        }
        for (const node& one : branch.nodes) {
            std::ranges::for_each(one.outputs, declare);
        }
        expand(branch, inner, flat->nodes, depth + 1);
        for (const node& one : flat->nodes) {
            captured.insert(one.inputs.begin(), one.inputs.end());
            own.insert(one.outputs.begin(), one.outputs.end());
        }
        for (const declaration& output : branch.outputs) {
            flat->outputs.push_back({renamed(inner, output.name)});
            captured.insert(flat->outputs.back().name);
        }
        std::erase_if(captured, [&](const std::string& name) { return own.contains(name); });
        return flat;
    }

    node placed(const node& one, const scope& outer, int depth) {
        node copy{one.name.empty() ? "" : outer.outermost().prefix + one.name, one.kind};
        charge(copy.name.size() + copy.kind.size());
        for (const std::string& name : one.inputs) {
            copy.inputs.push_back(renamed(outer, name));
        }
        for (const std::string& name : one.outputs) {
            copy.outputs.push_back(renamed(outer, name));
        }
        for (const auto& [name, given] : one.attributes) {
            const auto passed = outer.outermost().attributes.find(given.reference);
            if (!given.reference.empty() && passed == outer.outermost().attributes.end()) {
                continue;
            }
            attribute& own = copy.attributes[name] =
                given.reference.empty() ? given : passed->second;
            charge(name.size() + given.reference.size() + sizeof own + 8 * own.numbers.size());
            if (own.branch) {
                name_set captured;
                own.branch = expand_branch(*own.branch, outer, depth, captured);
                copy.inputs.insert(copy.inputs.end(), captured.begin(), captured.end());
            }
        }
        return copy;
    }

    void expand(const body& part, const scope& outer, std::vector<node>& nodes, int depth) {
        require(depth <= most_depth, "its functions and branches lie more than the limit of ",
                most_depth, " deep; export it without functions");
        for (const node& one : part.nodes) {
            require(++count_ <= most_nodes, "it has more than the limit of ", most_nodes,
                    " nodes; export the decoder alone");
            node call = placed(one, outer, depth);
            const auto found = functions_.find(one.kind);
            if (found == functions_.end()) {
                nodes.push_back(std::move(call));
                continue;
            }
            const body& function = found->second;
            scope inner{text(call.name, '#', count_, '/'), {}, std::move(call.attributes)};
            for (const auto& [name, usual] : function.defaults) {
                charge(name.size() + sizeof usual + 8 * usual.numbers.size());
                inner.attributes.emplace(name, usual);
            }
            for (std::size_t i = 0; i < function.inputs.size(); ++i) {
                charge(function.inputs[i].name.size());
                inner.arguments[function.inputs[i].name] =
                    i < call.inputs.size() ? call.inputs[i] : "";
            }
            expand(function, inner, nodes, depth + 1);
            for (std::size_t i = 0; i < std::min(function.outputs.size(), call.outputs.size());
                 ++i) {
                nodes.push_back({"",
                                 "Identity",
                                 {renamed(inner, function.outputs[i].name)},
                                 {call.outputs[i]}});
            }
        }
    }

    const std::map<std::string, body>& functions_;
    Index count_ = 0;
    Index copied_ = 0;
};

inline void flatten(model& whole) {
    body& main = whole.main;
    main.nodes = function_expander(whole).expanded(main);
    std::erase_if(main.inputs,
                  [&](const declaration& one) { return main.weights.contains(one.name); });
    name_set made{""};
    for (const declaration& input : main.inputs) {
        require(made.insert(input.name).second, "two inputs are named ", in_quotes(input.name),
                "; export the model again");
    }
    const auto exists = [&](const std::string& name) {
        return made.contains(name) || main.weights.contains(name);
    };
    for (const node& one : main.nodes) {
        for (const std::string& name : one.inputs) {
            if (!exists(name)) {
                refuse(described(one), " uses ", in_quotes(name),
                       ", which no earlier node makes; export the model again");
            }
        }
        for (const std::string& name : one.outputs) {
            if (!name.empty() && exists(name)) {
                refuse("two tensors are named ", in_quotes(name), "; export the model again");
            }
            made.insert(name);
        }
    }
    for (const declaration& output : main.outputs) {
        require(!output.name.empty() && exists(output.name), "no node makes the output ",
                in_quotes(output.name), "; export the model again");
    }
}

} // namespace jeffreys::detail::onnx
