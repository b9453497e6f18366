#include "io/deflate.hpp"

#include <isa-l/igzip_lib.h>
#include <zlib.h>

#include "core/arrays.hpp"
#include "core/fail.hpp"
#include "io/png_chunks.hpp"

namespace windrow::detail {
namespace {

/// Level 1 is no faster. Level 3 is hardly smaller, and eight times slower on labels.
constexpr int level = 2;
constexpr std::int64_t level_bytes = ISAL_DEF_LVL2_DEFAULT;

/// When its main loop starts a stream, ISA-L 2.32 hashes the address of its own state for the third
/// byte's, and one stream in a few thousand then comes out otherwise. A block too short for that
/// loop goes first, so that a file is the same bytes on every run.
constexpr std::size_t lead_bytes = 16;
constexpr std::size_t longest_without_lead = 64;

/// Data that does not shrink is stored, in blocks that each have a small header.
constexpr std::int64_t most_output_bytes(std::int64_t input) { return input + (input / 64) + 1024; }

}  // namespace

Deflater::Deflater(const Device& cpu, std::int64_t most_bytes)
    : scratch_(Array::empty(cpu, DType::u8, {level_bytes + std::int64_t{sizeof(isal_zstream)}})),
      output_(Array::empty(cpu, DType::u8, {most_output_bytes(most_bytes)})) {}

std::string_view Deflater::compress(std::span<const std::byte> bytes, int window_bits,
                                    bool ends_stream) {
    // Its state is too large for the stack of a worker.
    isal_zstream& stream = *new (host_bytes(scratch_)) isal_zstream;
    isal_deflate_init(&stream);
    stream.level = level;
    stream.level_buf = host_data<std::uint8_t>(scratch_) + sizeof(isal_zstream);
    stream.level_buf_size = level_bytes;
    stream.hist_bits = window_bits;
    stream.next_in = reinterpret_cast<std::uint8_t*>(const_cast<std::byte*>(bytes.data()));
    stream.next_out = host_data<std::uint8_t>(output_);
    stream.avail_out = capacity_bytes(output_);
    const auto add = [&](std::size_t count, int flush, bool is_last) {
        stream.avail_in = count;
        stream.flush = flush;
        stream.end_of_stream = is_last ? 1 : 0;
        const int status = isal_deflate(&stream);
        if (status != COMP_OK || stream.avail_in != 0 || stream.avail_out == 0) {
            fail(ErrorCode::internal, "ISA-L could not compress ", bytes.size(),
                 " bytes: ", status);
        }
    };
    const std::size_t lead = bytes.size() > longest_without_lead ? lead_bytes : 0;
    if (lead > 0) {
        add(lead, SYNC_FLUSH, false);
    }
    add(bytes.size() - lead, FULL_FLUSH, ends_stream);
    return {host_data<char>(output_), stream.total_out};
}

Adler32::Adler32(std::span<const std::byte> bytes)
    : value_(isal_adler32(1, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size())),
      bytes_(std::ssize(bytes)) {}

void Adler32::append(const Adler32& later) {
    value_ = adler32_combine(value_, later.value_, later.bytes_);
    bytes_ += later.bytes_;
}

std::string zlib_compress(const Device& cpu, std::span<const std::byte> bytes, int window_bits) {
    Deflater deflater(cpu, std::ssize(bytes));
    return std::string(zlib_header)
        .append(deflater.compress(bytes, window_bits, true))
        .append(big_endian_bytes(Adler32(bytes).value()));
}

}  // namespace windrow::detail
