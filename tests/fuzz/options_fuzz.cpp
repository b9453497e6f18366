// The text that Windrow's own code parses: the values of flags, and the headers of .npy masks.
#include <algorithm>
#include <cstdint>

#include "../../cli/flag_values.hpp"
#include "expect.hpp"
#include "io/npy_header.hpp"

namespace {

using namespace windrow;

template <class Parse>
void allow_refusal(const Parse& parse) {
    try {
        parse();
    } catch (const Error& error) {
        expect(error.code() == ErrorCode::invalid_argument);
    }
}

void try_as_numbers(std::string_view text) {
    allow_refusal([text] {
        const auto whole = cli::parse_number<std::int64_t>("--flag", text);
        expect(cli::parse_number<double>("--flag", text) == static_cast<double>(whole));
    });
    allow_refusal([text] {
        const std::vector<double> values = cli::parse_numbers("--flag", text);
        expect(std::ssize(values) == std::ranges::count(text, ',') + 1);
        expect(std::ranges::all_of(values, [](double value) { return std::isfinite(value); }));
    });
}

void try_as_color(std::string_view text) {
    allow_refusal([text] {
        cli::parse_color("--flag", text);
        expect(text.find_first_not_of("#0123456789abcdefABCDEF") == std::string_view::npos);
    });
}

void try_as_npy(std::string_view text) {
    if (const auto header = detail::parse_npy_header(text)) {
        expect(header->data_offset <= std::ssize(text));
        expect(header->element_bytes >= 1 && header->element_bytes <= 8);
        expect(std::ranges::all_of(header->shape, [](std::int64_t n) { return n >= 0; }));
    }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const std::string_view text(reinterpret_cast<const char*>(data), size);
    try_as_numbers(text);
    try_as_color(text);
    try_as_npy(text);

    // Random bytes are seldom a number or a header, so they also spell one and edit the other.
    constexpr std::string_view symbols = "0123456789,,.-+einfa";
    std::string number;
    std::string header = detail::npy_header(DType::u16, {480, 640});
    for (std::size_t i = 0; i + 1 < std::min<std::size_t>(size, 24); i += 2) {
        number += symbols[data[i] % symbols.size()];
        header[data[i] % header.size()] = static_cast<char>(data[i + 1]);
        try_as_numbers(number);
        try_as_color(number);
        try_as_npy(header);
    }
    return 0;
}
