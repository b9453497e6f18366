#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/fail.hpp"

// The wire format of Protocol Buffers (protobuf.dev/programming-guides/encoding). Every read is
// checked against the end of its message, and a fault is ErrorCode::model.
namespace windrow::detail::network {

enum class WireType { varint = 0, fixed64 = 1, bytes = 2, fixed32 = 5 };

/// One field of a message. Its bytes point into the message.
struct Field {
    std::uint64_t number = 0;
    WireType type = WireType::varint;
    std::uint64_t bits = 0;
    std::string_view payload;

    [[nodiscard]] std::uint64_t scalar(WireType wanted) const {
        if (type != wanted) {
            fail(ErrorCode::model, "field ", number, " has the wrong type");
        }
        return bits;
    }
    [[nodiscard]] std::int64_t integer() const {
        return static_cast<std::int64_t>(scalar(WireType::varint));
    }
    [[nodiscard]] std::string_view bytes() const {
        (void)scalar(WireType::bytes);
        return payload;
    }
};

class WireReader {
public:
    explicit WireReader(std::string_view message) : rest_(message) {}

    [[nodiscard]] bool done() const { return rest_.empty(); }

    std::optional<Field> next() {
        if (done()) {
            return std::nullopt;
        }
        const std::uint64_t key = varint();
        const std::uint64_t type = key & 7;
        if (key < 8 || (type > 2 && type != 5)) {
            fail(ErrorCode::model, "it holds something that is not a field");
        }
        Field field{.number = key >> 3, .type = static_cast<WireType>(type)};
        if (field.type == WireType::bytes) {
            field.payload = take(varint());
        } else {
            field.bits = scalar(field.type);
        }
        return field;
    }

    std::uint64_t scalar(WireType type) {
        return type == WireType::varint ? varint()
                                        : little_endian(take(type == WireType::fixed32 ? 4 : 8));
    }

    static std::uint64_t little_endian(std::string_view bytes) {
        std::uint64_t bits = 0;
        for (std::size_t at = 0; at < bytes.size(); ++at) {
            bits |= std::uint64_t{static_cast<std::uint8_t>(bytes[at])} << (8 * at);
        }
        return bits;
    }

private:
    std::string_view take(std::uint64_t size) {
        if (size > rest_.size()) {
            fail(ErrorCode::model, "it ends in the middle of a field");
        }
        const std::string_view taken = rest_.substr(0, size);
        rest_.remove_prefix(size);
        return taken;
    }

    std::uint64_t varint() {
        std::uint64_t value = 0;
        for (int shift = 0; shift < 64; shift += 7) {
            const auto byte = static_cast<std::uint8_t>(take(1)[0]);
            value |= std::uint64_t{byte & 0x7FU} << shift;
            if (byte < 0x80) {
                return value;
            }
        }
        fail(ErrorCode::model, "a number in it has more than 64 bits");
    }

    std::string_view rest_;
};

/// Calls visit(field) for each field of a message.
template <class Visit>
void for_each_field(std::string_view message, const Visit& visit) {
    WireReader reader(message);
    while (const std::optional<Field> field = reader.next()) {
        visit(*field);
    }
}

/// Calls visit(bits) for each number of a repeated field, be it packed or not.
template <class Visit>
void for_each_number(const Field& field, WireType type, const Visit& visit) {
    if (field.type != WireType::bytes) {
        visit(field.scalar(type));
        return;
    }
    for (WireReader reader(field.payload); !reader.done();) {
        visit(reader.scalar(type));
    }
}

}  // namespace windrow::detail::network
