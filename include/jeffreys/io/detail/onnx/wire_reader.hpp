#pragma once

// From protobuf's fields to the structs. The numbers are those of onnx.proto.

#include <jeffreys/io/detail/onnx/messages.hpp>

#include <protozero/pbf_reader.hpp>

#include <concepts>
#include <cstdint>
#include <cstring>
#include <utility>

namespace jeffreys::detail::onnx {

using wire_type = protozero::pbf_wire_type;

/// The fields of one message in turn. A field of an unexpected wire type reads as empty.
class field_reader {
public:
    explicit field_reader(std::string_view message) : reader_(message.data(), message.size()) {}

    bool next() {
        const char* const start = reader_.data().data();
        if (!reader_.next()) {
            return false;
        }
        tag = reader_.tag();
        type = reader_.wire_type();
        const char* const value = reader_.data().data();
        integer = type == wire_type::varint ? reader_.get_int64() : 0;
        bytes = {};
        if (type == wire_type::length_delimited) {
            const auto view = reader_.get_view();
            bytes = {view.data(), view.size()};
        } else if (type != wire_type::varint) {
            reader_.skip();
            bytes = {value, reader_.data().data()};
        }
        whole = {start, reader_.data().data()};
        return true;
    }

    /// Of a repeated field, packed or not.
    template <std::invocable<std::int64_t> Take>
    void each_integer(const Take& take) const {
        if (type == wire_type::varint) {
            take(integer);
        }
        const char* const end = bytes.data() + bytes.size();
        for (const char* at = bytes.data(); at != end;) {
            take(static_cast<std::int64_t>(protozero::decode_varint(&at, end)));
        }
    }

    template <std::floating_point Real, std::invocable<double> Take>
    void each_real(const Take& take) const {
        for (std::size_t at = 0; at + sizeof(Real) <= bytes.size(); at += sizeof(Real)) {
            Real value = 0;
            std::memcpy(&value, bytes.data() + at, sizeof value);
            take(value);
        }
    }

    std::uint32_t tag = 0;
    wire_type type = wire_type::unknown;
    std::int64_t integer = 0;
    std::string_view bytes;
    std::string_view whole; ///< With its tag and length.

private:
    protozero::pbf_reader reader_;
};

/// The last field with this number.
inline std::string_view field_of(std::string_view message, std::uint32_t tag) {
    std::string_view found;
    for (field_reader field(message); field.next();) {
        found = field.tag == tag ? field.bytes : found;
    }
    return found;
}

inline bool is_standard(std::string_view domain) { return domain.empty() || domain == "ai.onnx"; }

inline std::string full_kind(std::string_view domain, std::string_view name,
                             std::string_view overload) {
    return text(is_standard(domain) ? "" : text(domain, '.'), name, overload.empty() ? "" : ":",
                overload);
}

class model_reader {
public:
    model read(std::string_view bytes) && {
        for (field_reader field(bytes); next(field);) {
            if (field.tag == 2) {
                found_.producer.insert(0, field.bytes);
            } else if (field.tag == 3 && !field.bytes.empty()) {
                found_.producer += text(' ', field.bytes);
            } else if (field.tag == 7) {
                read_graph(field.bytes, found_.main, 0);
            } else if (field.tag == 8) {
                read_opset(field.bytes);
            } else if (field.tag == 14) {
                read_pair(field.bytes, found_.metadata);
            } else if (field.tag == 25) {
                read_function(field.bytes);
            }
        }
        return std::move(found_);
    }

private:
    void count_part() {
        require(++parts_ <= most_parts, "it has more than the limit of ", most_parts,
                " names, nodes and attributes; export the decoder alone");
    }

    bool next(field_reader& field) {
        count_part();
        return field.next();
    }

    static void read_pair(std::string_view bytes, std::map<std::string, std::string>& pairs) {
        pairs[std::string(field_of(bytes, 1))] = field_of(bytes, 2);
    }

    void read_opset(std::string_view bytes) {
        const bool standard = is_standard(field_of(bytes, 1));
        for (field_reader field(bytes); standard && next(field);) {
            if (field.tag == 2) {
                found_.opset = std::max<Index>(found_.opset, field.integer);
            }
        }
    }

    std::shared_ptr<const stored_tensor> read_tensor(std::string_view bytes) {
        stored_tensor tensor{.message = bytes};
        for (field_reader field(bytes); field.next();) {
            if (field.tag == 1) {
                field.each_integer([&](std::int64_t size) {
                    count_part();
                    tensor.shape.push_back(size);
                });
            } else if (field.tag == 2) {
                tensor.type = field.integer;
            } else if (field.tag == 8) {
                tensor.name = field.bytes;
            } else if (field.tag == 9) {
                tensor.raw = field.bytes;
            } else if (field.tag == 13) {
                count_part();
                read_pair(field.bytes, tensor.place);
            } else if (field.tag == 14) {
                tensor.external = field.integer == 1;
            }
        }
        return found_.tensors.emplace_back(std::make_shared<stored_tensor>(std::move(tensor)));
    }

    declaration read_declaration(std::string_view bytes) {
        declaration one{std::string(field_of(bytes, 1))};
        for (field_reader field(field_of(field_of(bytes, 2), 1)); next(field);) {
            if (field.tag == 1) {
                one.type = field.integer;
            } else if (field.tag == 2) {
                one.has_shape = true;
                for (field_reader axis(field.bytes); next(axis);) {
                    one.symbols.emplace_back(field_of(axis.bytes, 2));
                    one.shape.push_back(-1);
                    for (field_reader size(axis.bytes); next(size);) {
                        if (size.tag == 1 && size.integer > 0) {
                            one.shape.back() = size.integer;
                        }
                    }
                }
            }
        }
        return one;
    }

    void read_attribute(std::string_view bytes, std::map<std::string, attribute>& all, int depth) {
        attribute& one = all[std::string(field_of(bytes, 1))];
        const auto keep = [&](double number) {
            count_part();
            one.numbers.push_back(number);
        };
        for (field_reader field(bytes); next(field);) {
            if (field.tag == 2 || field.tag == 7) {
                field.each_real<float>(keep);
            } else if (field.tag == 3 || field.tag == 8) {
                field.each_integer([&](std::int64_t number) { keep(static_cast<double>(number)); });
            } else if (field.tag == 4) {
                one.words = field.bytes;
            } else if (field.tag == 5) {
                one.tensor = read_tensor(field.bytes);
            } else if (field.tag == 6) {
                const auto branch = std::make_shared<body>();
                read_graph(field.bytes, *branch, depth + 1);
                one.branch = branch;
            } else if (field.tag == 21) {
                one.reference = field.bytes;
            }
        }
    }

    node read_node(std::string_view bytes, int depth) {
        node one{std::string(field_of(bytes, 3)),
                 full_kind(field_of(bytes, 7), field_of(bytes, 4), field_of(bytes, 8))};
        for (field_reader field(bytes); next(field);) {
            if (field.tag == 1 || field.tag == 2) {
                (field.tag == 1 ? one.inputs : one.outputs).emplace_back(field.bytes);
            } else if (field.tag == 5) {
                read_attribute(field.bytes, one.attributes, depth);
            }
        }
        return one;
    }

    void read_graph(std::string_view bytes, body& into, int depth) {
        require(depth <= most_depth, "its branches lie more than the limit of ", most_depth,
                " deep; export it with less control flow");
        for (field_reader field(bytes); next(field);) {
            if (field.tag == 1) {
                into.nodes.push_back(read_node(field.bytes, depth));
            } else if (field.tag == 5) {
                const auto tensor = read_tensor(field.bytes);
                into.weights[tensor->name] = tensor;
            } else if (field.tag >= 11 && field.tag <= 13) {
                std::array{&into.inputs, &into.outputs, &into.inner}[field.tag - 11]->push_back(
                    read_declaration(field.bytes));
            }
            require(field.tag != 15, "it has sparse weights; export it with dense ones");
        }
    }

    void read_function(std::string_view bytes) {
        body function;
        for (field_reader field(bytes); next(field);) {
            if (field.tag == 4 || field.tag == 5) {
                (field.tag == 4 ? function.inputs : function.outputs)
                    .push_back({std::string(field.bytes)});
            } else if (field.tag == 7) {
                function.nodes.push_back(read_node(field.bytes, 0));
            } else if (field.tag == 9) {
                read_opset(field.bytes);
            } else if (field.tag == 11) {
                read_attribute(field.bytes, function.defaults, 0);
            }
        }
        found_.functions[full_kind(field_of(bytes, 10), field_of(bytes, 1), field_of(bytes, 13))] =
            std::move(function);
    }

    model found_;
    Index parts_ = 0;
};

} // namespace jeffreys::detail::onnx
