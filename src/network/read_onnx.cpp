// The field numbers are those of onnx.proto (github.com/onnx/onnx).

#include <hwy/base.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <fstream>
#include <limits>
#include <ranges>
#include <set>

#include "network/graph.hpp"
#include "network/wire.hpp"

namespace windrow::detail::network {
namespace {

namespace fs = std::filesystem;

// Protobuf's own limit, which serves for all external data together too.
constexpr std::uint64_t max_file_bytes = std::uint64_t{1} << 31;
// A part takes two bytes in a file and a hundred in memory. The largest upscalers have 20,000.
constexpr std::int64_t max_parts = 1 << 21;

enum OnnxType : std::uint8_t {
    f32 = 1,
    u8 = 2,
    i8 = 3,
    u16 = 4,
    i16 = 5,
    i32 = 6,
    i64 = 7,
    boolean = 9,
    f16 = 10,
    f64 = 11,
    u32 = 12,
    u64 = 13,
    bf16 = 16,
};

/// 0 for a type that is not read.
std::size_t bytes_of_type(std::int64_t type) {
    switch (type) {
        case u8:
        case i8:
        case boolean:
            return 1;
        case u16:
        case i16:
        case f16:
        case bf16:
            return 2;
        case f32:
        case i32:
        case u32:
            return 4;
        case i64:
        case u64:
        case f64:
            return 8;
        default:
            return 0;
    }
}

void append(Numbers& numbers, std::int64_t type, std::uint64_t bits) {
    switch (type) {
        case f32:
            numbers.reals.push_back(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
            break;
        case bf16:
            append(numbers, f32, bits << 16);
            break;
        case f16:
            numbers.reals.push_back(hwy::F32FromF16(
                hwy::BitCastScalar<hwy::float16_t>(static_cast<std::uint16_t>(bits))));
            break;
        case f64: {
            constexpr double most = std::numeric_limits<float>::max();
            numbers.reals.push_back(
                static_cast<float>(std::clamp(std::bit_cast<double>(bits), -most, most)));
            break;
        }
        case i8:
            numbers.integers.push_back(static_cast<std::int8_t>(bits));
            break;
        case i16:
            numbers.integers.push_back(static_cast<std::int16_t>(bits));
            break;
        case i32:
            numbers.integers.push_back(static_cast<std::int32_t>(bits));
            break;
        default:
            numbers.integers.push_back(static_cast<std::int64_t>(bits));
    }
}

std::optional<DType> dtype_of_type(std::int64_t type) {
    switch (type) {
        case f32:
            return DType::f32;
        case f16:
            return DType::f16;
        case u8:
            return DType::u8;
        case u16:
            return DType::u16;
        case u32:
            return DType::u32;
        case i32:
            return DType::i32;
        default:
            return std::nullopt;
    }
}

/// The last field of that number, or an empty message.
std::string_view member(std::string_view message, std::uint64_t number) {
    std::string_view found;
    for_each_field(message, [&](const Field& field) {
        if (field.number == number) {
            found = field.bytes();
        }
    });
    return found;
}

void append_side(Shape& shape, std::int64_t side) {
    if (side < 0 || side > max_side || shape.size() == max_rank) {
        fail(ErrorCode::model, "a tensor has the absurd shape ", shape, " and then ", side);
    }
    shape.push_back(side);
}

Declared read_declared(std::string_view message) {
    Declared declared{.name = std::string(member(message, 1))};
    for_each_field(member(member(message, 2), 1), [&](const Field& field) {
        if (field.number == 1) {
            declared.dtype = dtype_of_type(field.integer());
        } else if (field.number == 2) {
            for_each_field(field.bytes(), [&](const Field& dimension) {
                std::int64_t side = 0;
                for_each_field(dimension.bytes(), [&](const Field& value) {
                    side = value.number == 1 ? std::max<std::int64_t>(value.integer(), 0) : side;
                });
                append_side(declared.shape, side);
            });
        }
    });
    return declared;
}

/// What people mistake for ONNX. Protocol Buffers have no signature, and could only call it
/// damaged.
void refuse_other_formats(std::string_view file) {
    const auto refuse_if = [](bool matches, std::string_view what) {
        if (matches) {
            fail(ErrorCode::model, "it looks like ", what);
        }
    };
    refuse_if(file.starts_with("PK\3\4") || file.starts_with("\x80\x02\x8a"),
              "a PyTorch file or another archive; export it to ONNX first");
    refuse_if(file.size() > 10 && file.substr(4, 6) == std::string_view("\0\0\0\0{\"", 6),
              "a safetensors file; export it to ONNX first");
    refuse_if(file.starts_with("7767517"), "a model for ncnn");
    refuse_if(file.starts_with("version https://git-lfs"),
              "a pointer of Git LFS, and not the file that it points to");
    refuse_if(file.starts_with("<!") || file.starts_with("<html"),
              "a web page, and not the file that it offers");
}

class ModelReader {
public:
    explicit ModelReader(std::optional<fs::path> folder) : folder_(std::move(folder)) {}

    Graph read(std::string_view model) {
        refuse_other_formats(model);
        bool names_an_opset = false;
        for_each_field(model, [&](const Field& field) {
            names_an_opset |= field.number == 8;
            if (field.number == 7) {
                read_graph(field.bytes());
            } else if (field.number == 8 && is_own_domain(member(field.bytes(), 1))) {
                for_each_field(field.bytes(), [&](const Field& part) {
                    graph_.opset = part.number == 2 ? part.integer() : graph_.opset;
                });
            }
        });
        std::erase_if(graph_.inputs,
                      [&](const Declared& input) { return graph_.constants.contains(input.name); });
        if (graph_.outputs.empty()) {
            fail(ErrorCode::model, "it has no graph with an output");
        }
        if (!names_an_opset) {
            fail(ErrorCode::model, "it names no opset, so its end may be missing");
        }
        check_names();
        if (graph_.unsupported.empty()) {
            drop_unused_nodes();
        }
        return std::move(graph_);
    }

private:
    static bool is_own_domain(std::string_view domain) {
        return domain.empty() || domain == "ai.onnx";
    }

    void lacks(const std::string& what) {
        graph_.unsupported = graph_.unsupported.empty() ? what : graph_.unsupported;
    }

    void count_part() {
        if (++parts_ > max_parts) {
            fail(ErrorCode::model, "it has more than ", max_parts, " parts");
        }
    }

    void read_graph(std::string_view message) {
        for_each_field(message, [&](const Field& field) {
            count_part();
            if (field.number == 1) {
                graph_.nodes.push_back(read_node(field.bytes()));
            } else if (field.number == 5) {
                graph_.constants[std::string(member(field.bytes(), 8))] =
                    read_tensor(field.bytes());
            } else if (field.number == 11 || field.number == 12) {
                (field.number == 11 ? graph_.inputs : graph_.outputs)
                    .push_back(read_declared(field.bytes()));
            } else if (field.number == 15) {
                lacks("sparse weights");
                graph_.constants[std::string(member(member(field.bytes(), 1), 8))] = {};
            }
        });
    }

    Node read_node(std::string_view message) {
        Node node{.type = printable(member(message, 4)), .name = printable(member(message, 3))};
        if (const std::string_view domain = member(message, 7); !is_own_domain(domain)) {
            node.type = printable(domain) + "." + node.type;
        }
        for_each_field(message, [&](const Field& field) {
            count_part();
            if (field.number == 1 || field.number == 2) {
                (field.number == 1 ? node.inputs : node.outputs).emplace_back(field.bytes());
            } else if (field.number == 5) {
                node.attributes[std::string(member(field.bytes(), 1))] =
                    read_attribute(field.bytes(), node);
            }
        });
        return node;
    }

    Attribute read_attribute(std::string_view message, const Node& node) {
        constexpr std::int64_t one_float = 1;
        constexpr std::int64_t one_integer = 2;
        Attribute attribute;
        Numbers numbers;
        std::int64_t kind = 0;
        for_each_field(message, [&](const Field& field) {
            if (field.number == 2 || field.number == 7) {
                for_each_number(field, WireType::fixed32,
                                [&](auto bits) { append(numbers, f32, bits); });
            } else if (field.number == 3 || field.number == 8) {
                for_each_number(field, WireType::varint,
                                [&](auto bits) { append(numbers, i64, bits); });
            } else if (field.number == 4) {
                attribute.text = printable(field.bytes());
            } else if (field.number == 5) {
                attribute.tensor = read_tensor(field.bytes());
            } else if (field.number == 6) {
                lacks("the operator " + node.type);
            } else if (field.number == 20) {
                kind = field.integer();
            }
        });
        if (!attribute.tensor.numbers) {
            numbers.integer = kind != one_float && numbers.reals.empty();
            if (kind == one_float || kind == one_integer) {
                // A writer may leave out a zero.
                numbers.integer ? numbers.integers.resize(1) : numbers.reals.resize(1);
            } else {
                append_side(attribute.tensor.shape, std::ssize(numbers));
            }
            attribute.tensor.numbers = std::make_shared<Numbers>(std::move(numbers));
        }
        return attribute;
    }

    Tensor read_tensor(std::string_view message) {
        const std::string name = printable(member(message, 8));
        Shape shape;
        std::int64_t type = 0;
        bool external = false;
        for_each_field(message, [&](const Field& field) {
            if (field.number == 1) {
                for_each_number(field, WireType::varint, [&](auto side) {
                    append_side(shape, static_cast<std::int64_t>(side));
                });
            }
            type = field.number == 2 ? field.integer() : type;
            external = field.number == 14 ? field.integer() == 1 : external;
        });
        std::int64_t count = 1;
        for (const std::int64_t side : shape) {
            count *= side;
            if (count > max_side) {
                fail(ErrorCode::model, "the tensor \"", name, "\" has the absurd shape ", shape);
            }
        }
        const auto numbers = std::make_shared<Numbers>();
        const std::size_t size = bytes_of_type(type);
        if (size == 0) {
            lacks(concat("tensors of ONNX type ", type));
            return {{0}, numbers};
        }
        numbers->integer = class_of_type(type) != TypeClass::real;

        const std::string outside = external ? read_external(message, count * size) : "";
        const std::string_view raw = external ? outside : member(message, 9);
        numbers->reals.reserve(numbers->integer ? 0 : raw.size() / size);
        for (std::size_t at = 0; at + size <= raw.size(); at += size) {
            append(*numbers, type, WireReader::little_endian(raw.substr(at, size)));
        }
        for_each_field(message, [&](const Field& field) {
            const auto add = [&](std::uint64_t bits) { append(*numbers, type, bits); };
            if (field.number == 4 || field.number == 10) {
                for_each_number(field, field.number == 4 ? WireType::fixed32 : WireType::fixed64,
                                add);
            } else if (field.number == 5 || field.number == 7 || field.number == 11) {
                for_each_number(field, WireType::varint, add);
            }
        });
        if (std::ssize(*numbers) != count || raw.size() % size != 0) {
            fail(ErrorCode::model, "the tensor \"", name, "\" has the shape ", shape, ", but ",
                 numbers->size(), " elements");
        }
        graph_.constant_elements += count;
        return {shape, numbers};
    }

    std::string read_external(std::string_view tensor, std::uint64_t length) {
        std::string_view location;
        std::uint64_t offset = 0;
        for_each_field(tensor, [&](const Field& field) {
            const std::string_view key = field.number == 13 ? member(field.bytes(), 1) : "";
            const std::string_view value = key.empty() ? "" : member(field.bytes(), 2);
            if (key == "location") {
                location = value;
            } else if (key == "offset") {
                const char* const end = std::to_address(value.end());
                if (const auto [stop, error] =
                        std::from_chars(std::to_address(value.begin()), end, offset);
                    error != std::errc() || stop != end) {
                    fail(ErrorCode::model, "its external data has the offset ", printable(value));
                }
            }
        });
        external_bytes_ += length;
        if (external_bytes_ > max_file_bytes) {
            fail(ErrorCode::model, "it has more than ", max_file_bytes, " bytes of external data");
        }
        try {
            return read_bytes(within_folder(location), offset, length);
        } catch (const std::runtime_error& error) {
            fail(ErrorCode::model, "its weights are in \"", printable(location),
                 "\": ", error.what());
        }
    }

    [[nodiscard]] fs::path within_folder(std::string_view location) const {
        if (!folder_) {
            fail(ErrorCode::model, "a model in memory has no folder to find that in");
        }
        // Links are followed first, so that none leads out.
        const fs::path folder = fs::canonical(*folder_);
        fs::path file =
            fs::weakly_canonical(folder / std::u8string(location.begin(), location.end()));
        if (location.find('\0') != std::string_view::npos ||
            std::ranges::mismatch(folder, file).in1 != folder.end()) {
            fail(ErrorCode::model, "that is outside the model's folder, or a link out of it");
        }
        return file;
    }

    void check_names() {
        std::map<std::string_view, std::size_t> known_from;
        for (const auto& [name, tensor] : graph_.constants) {
            known_from[name] = 0;
        }
        for (const Declared& input : graph_.inputs) {
            known_from[input.name] = 0;
        }
        for (std::size_t index = 0; index < graph_.nodes.size(); ++index) {
            for (const std::string& name : graph_.nodes[index].outputs) {
                if (!known_from.emplace(name, index + 1).second && !name.empty()) {
                    fail(ErrorCode::model, "\"", printable(name), "\" is made twice");
                }
            }
        }
        const auto check = [&](const std::string& name, std::size_t index) {
            const auto found = known_from.find(name);
            if (found == known_from.end() || name.empty()) {
                fail(ErrorCode::model, "nothing makes \"", printable(name), "\"");
            }
            if (found->second > index) {
                lacks("nodes that are out of order");
            }
        };
        for (std::size_t index = 0; index < graph_.nodes.size(); ++index) {
            for (const std::string& name : graph_.nodes[index].inputs) {
                if (!name.empty()) {
                    check(name, index);
                }
            }
        }
        for (const Declared& output : graph_.outputs) {
            check(output.name, graph_.nodes.size());
        }
    }

    void drop_unused_nodes() {
        std::set<std::string> needed = {graph_.outputs.front().name};
        std::vector<Node> kept;
        for (Node& node : std::views::reverse(graph_.nodes)) {
            for (std::string& name : node.outputs) {
                name = needed.contains(name) ? name : "";
            }
            if (!std::ranges::all_of(node.outputs, &std::string::empty)) {
                needed.insert(node.inputs.begin(), node.inputs.end());
                kept.push_back(std::move(node));
            }
        }
        std::ranges::reverse(kept);
        graph_.nodes = std::move(kept);
    }

    std::optional<fs::path> folder_;
    Graph graph_;
    std::int64_t parts_ = 0;
    std::uint64_t external_bytes_ = 0;
};

}  // namespace

TypeClass class_of_type(std::int64_t onnx_type) {
    if (onnx_type == f32 || onnx_type == f16 || onnx_type == bf16 || onnx_type == f64) {
        return TypeClass::real;
    }
    if (onnx_type == boolean) {
        return TypeClass::boolean;
    }
    return bytes_of_type(onnx_type) > 0 ? TypeClass::integer : TypeClass::other;
}

Graph read_onnx(std::string_view bytes, const std::optional<fs::path>& folder) {
    return ModelReader(folder).read(bytes);
}

std::string read_bytes(const fs::path& path, std::uint64_t offset,
                       std::optional<std::uint64_t> length) {
    std::error_code error;
    const std::uint64_t size = fs::file_size(path, error);
    if (error) {
        fail(ErrorCode::io, error.message());
    }
    if (offset > size || length.value_or(0) > size - offset) {
        fail(ErrorCode::io, "the file ends too soon, after ", size, " bytes");
    }
    const std::uint64_t wanted = length.value_or(size - offset);
    if (wanted > max_file_bytes) {
        fail(ErrorCode::model, "it has ", wanted, " bytes, and ONNX allows ", max_file_bytes);
    }
    std::string bytes(wanted, '\0');
    std::ifstream file(path, std::ios::binary);
    if (!file.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), std::ssize(bytes))) {
        fail(ErrorCode::io, "the file cannot be read");
    }
    return bytes;
}

std::string printable(std::string_view text) {
    constexpr std::size_t max_letters = 100;
    std::string shown(text.substr(0, max_letters));
    std::ranges::replace_if(shown, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
    return shown;
}

}  // namespace windrow::detail::network
