#include "io/tiff/reader.hpp"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <mutex>
#include <optional>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "core/extents.hpp"
#include "core/rasters.hpp"
#include "cpu/parallel.hpp"
#include "io/tiff/contents.hpp"

namespace windrow::detail {
namespace {

/// One thread's share at a time: enough that turning to a page costs little.
constexpr std::int64_t task_bytes = 1 << 20;

/// A window of one slice.
struct Piece {
    std::int64_t slice = 0;
    PixelWindow pixels;
};

/// A byte for each pixel of a piece.
struct MaskRows {
    std::uint8_t* data = nullptr;
    std::int64_t row_stride = 0;
};

/// Clears the mask where the pixel is missing.
template <class T>
void mask_missing(const SampleTarget& samples, int bands, const Missing<T>& missing,
                  const PixelWindow& pixels, MaskRows mask) {
    for (std::int64_t y = 0; y < pixels.height; ++y) {
        const auto* pixel = reinterpret_cast<const T*>(samples.data + (y * samples.row_stride));
        std::uint8_t* const flags = mask.data + (y * mask.row_stride);
        for (std::int64_t x = 0; x < pixels.width; ++x, pixel += samples.bands) {
            flags[x] = missing.pixel(pixel, bands) ? 0 : flags[x];
        }
    }
}

/// Clears the mask where a plane's sample is 0.
void mask_zeros(TiffDecoder& decoder, const TiffPlane& plane, int sample, const PixelWindow& pixels,
                MaskRows mask) {
    const int bytes = plane.page->samples.type().bytes;
    std::vector<std::byte> samples(pixels.width * pixels.height * bytes);
    const BandRoute route{sample, 0};
    decoder.decode(plane, {&route, 1}, pixels, {samples.data(), pixels.width * bytes});
    auto at = samples.begin();
    for (std::int64_t y = 0; y < pixels.height; ++y) {
        for (std::int64_t x = 0; x < pixels.width; ++x, at += bytes) {
            if (std::all_of(at, at + bytes, [](std::byte part) { return part == std::byte{0}; })) {
                mask.data[(y * mask.row_stride) + x] = 0;
            }
        }
    }
}

/// The nodata value as a stored sample, or nothing.
std::vector<std::byte> filler_for(StoredType type, std::optional<double> nodata) {
    const auto bytes_of = [nodata](auto zero) {
        const auto value = Missing<decltype(zero)>(nodata).value().value_or(zero);
        const auto bytes = std::as_bytes(std::span(&value, 1));
        return std::vector(bytes.begin(), bytes.end());
    };
    if (type.is_held_as_stored()) {
        return with_value_type(type.held(), bytes_of);
    }
    if (!type.is_wide()) {
        constexpr std::byte part_of_nan{0x7f};
        return nodata ? std::vector{part_of_nan, part_of_nan} : std::vector<std::byte>();
    }
    if (type.kind == 'f') {
        return bytes_of(double{});
    }
    return type.kind == 'i' ? bytes_of(std::int64_t{}) : bytes_of(std::uint64_t{});
}

/// The file NAME.msk, in which GDAL keeps a mask unless it is told otherwise.
struct SideMask {
    explicit SideMask(const std::string& path)
        : file(path), contents(read_contents(file, {.as_data = true})), decoder(file) {}

    InputFile file;
    TiffContents contents;
    TiffDecoder decoder;
};

}  // namespace

class TiffReader::State {
public:
    State(const InputFile& file, const ReadOptions& options)
        : file_(file),
          contents_(read_contents(file, options)),
          decoder_(file),
          type_(contents_.first().samples.type()),
          filler_(filler_for(type_, description().tags->nodata)) {
        const std::string path = file.name() + ".msk";
        if (std::error_code ignored; !options.volume && std::filesystem::exists(path, ignored)) {
            side_mask_ = std::make_unique<SideMask>(path);
            if (side_mask_->contents.description.format.extent != description().format.extent) {
                file.fail(ErrorCode::io, "its mask ", path, " has another size");
            }
            contents_.description.has_mask = true;
        }
    }

    [[nodiscard]] const TiffDescription& description() const { return contents_.description; }

    Raster read(const Device& cpu, const PixelWindow& window) {
        RasterFormat format = description().format;
        require(window.left >= 0 && window.top >= 0 && window.width >= 1 && window.height >= 1 &&
                    window.left + window.width <= format.extent.width &&
                    window.top + window.height <= format.extent.height,
                "read_image: the window reaches outside the TIFF");
        if (!description().needs_conversion.empty()) {
            decoder_.check(contents_.first());
        }
        format.extent.width = window.width;
        format.extent.height = window.height;
        format.origins = origins(cpu);
        Raster raster = empty_raster(cpu, format);
        if (description().has_mask) {
            raster.mask = Array::empty(cpu, DType::u8, pixel_shape(format.extent));
        }
        for_each_piece(cpu, window, [&](const Piece& piece) {
            const PixelWindow& pixels = piece.pixels;
            const std::int64_t first =
                (((piece.slice * window.height) + pixels.top - window.top) * window.width) +
                pixels.left - window.left;
            const MaskRows mask{
                raster.mask ? host_data<std::uint8_t>(raster.mask) + first : nullptr, window.width};
            std::byte* const samples = host_bytes(raster.samples) + (first * format.pixel_bytes());
            if (type_.is_held_as_stored() && type_.held() == format.dtype) {
                read_as_stored(piece, {samples, raster.row_stride, bands(), filler_}, mask);
                return;
            }
            const std::vector<double> values = read_values(piece, mask);
            const std::int64_t row = pixels.width * bands();
            for (std::int64_t y = 0; y < pixels.height; ++y) {
                narrow(std::span(values).subspan(y * row, row), format.origins,
                       reinterpret_cast<float*>(samples + (y * raster.row_stride)));
            }
        });
        return raster;
    }

private:
    [[nodiscard]] int bands() const { return description().format.channels.count; }
    [[nodiscard]] int colors() const { return description().format.channels.colors(); }

    /// Pieces are whole blocks where the window has those, so that none is decoded twice. But
    /// values that are converted need room, so a long strip of those is taken in turns.
    template <class Action>
    void for_each_piece(const Device& cpu, const PixelWindow& window, const Action& action) const {
        const TiffDescription& about = description();
        const std::int64_t pixels = std::max<std::int64_t>(task_bytes / bands() / type_.bytes, 1);
        const std::int64_t width =
            round_up(std::min(ceil_div(pixels, about.block_height), about.format.extent.width),
                     about.block_width);
        const std::int64_t height = round_up(ceil_div(pixels, width), about.block_height);
        const std::int64_t turn =
            contents_.first().tiled ? height : std::min(height, ceil_div(8 * pixels, width));
        const std::int64_t right = window.left + window.width;
        const std::int64_t bottom = window.top + window.height;
        const std::int64_t across = ceil_div(right, width) - (window.left / width);
        const std::int64_t down = ceil_div(bottom, height) - (window.top / height);
        const auto run = [&](std::int64_t task) {
            const std::int64_t x = ((window.left / width) + (task % across)) * width;
            const std::int64_t y = ((window.top / height) + (task / across % down)) * height;
            const std::int64_t left = std::max(x, window.left);
            const std::int64_t end = std::min(y + height, bottom);
            for (std::int64_t top = std::max(y, window.top); top < end; top += turn) {
                action(Piece{
                    task / across / down,
                    {left, top, std::min(x + width, right) - left, std::min(turn, end - top)}});
            }
        };
        cpu::parallel_for(cpu, across * down * about.format.extent.depth, 1,
                          [&](std::int64_t begin, std::int64_t end) {
                              for (std::int64_t task = begin; task < end; ++task) {
                                  run(task);
                              }
                          });
    }

    /// All but what the samples' own values say.
    void decode(const Piece& piece, const SampleTarget& samples, MaskRows mask) {
        const auto& [slice, pixels] = piece;
        for (const auto& [channel, routes] : contents_.channels) {
            decoder_.decode(contents_.plane(slice, channel), routes, pixels, samples);
        }
        if (mask.data == nullptr) {
            return;
        }
        for (std::int64_t y = 0; y < pixels.height; ++y) {
            std::memset(mask.data + (y * mask.row_stride), 1, pixels.width);
        }
        if (contents_.masking_alpha) {
            mask_zeros(decoder_, contents_.plane(slice, 0), *contents_.masking_alpha, pixels, mask);
        }
        if (const TiffPage* const page = contents_.mask(slice)) {
            decoder_.check(*page);
            mask_zeros(decoder_, {page}, 0, pixels, mask);
        }
        if (side_mask_) {
            side_mask_->decoder.check(side_mask_->contents.first());
            mask_zeros(side_mask_->decoder, side_mask_->contents.plane(0, 0), 0, pixels, mask);
        }
    }

    void read_as_stored(const Piece& piece, const SampleTarget& samples, MaskRows mask) {
        decode(piece, samples, mask);
        if (contents_.has_missing_samples) {
            with_value_type(type_.held(), [&]<class T>(T) {
                mask_missing(samples, colors(), Missing<T>(description().tags->nodata),
                             piece.pixels, mask);
            });
        }
    }

    /// Nodata that floats would round becomes NaN.
    std::vector<double> read_values(const Piece& piece, MaskRows mask) {
        const std::int64_t row = piece.pixels.width * bands();
        std::vector<double> values(row * piece.pixels.height);
        std::vector<std::byte> stored(values.size() * type_.bytes);
        const SampleTarget target{stored.data(), row * type_.bytes, bands(), filler_};
        if (type_.is_held_as_stored()) {
            read_as_stored(piece, target, mask);
            with_value_type(type_.held(), [&]<class T>(T) {
                std::copy_n(reinterpret_cast<const T*>(stored.data()), values.size(),
                            values.begin());
            });
            return values;
        }
        decode(piece, target, mask);
        to_doubles(type_, stored.data(), values);
        if (contents_.has_missing_samples) {
            const Missing<double> missing(description().tags->nodata);
            const SampleTarget wide{reinterpret_cast<std::byte*>(values.data()), row * 8, bands()};
            mask_missing(wide, colors(), missing, piece.pixels, mask);
            if (type_.is_wide() && missing.value() != 0.0) {
                std::ranges::replace_if(
                    values, [&](double value) { return missing.sample(value); },
                    std::numeric_limits<double>::quiet_NaN());
            }
        }
        return values;
    }

    std::vector<double> origins(const Device& cpu) {
        if (!type_.is_wide()) {
            return {};
        }
        // No lock is held over the survey: a thread that waits in it may take up another read.
        std::unique_lock lock(mutex_);
        if (!origins_) {
            lock.unlock();
            OriginSurvey survey(bands());
            const Extent& extent = description().format.extent;
            for_each_piece(cpu, {0, 0, extent.width, extent.height}, [&](const Piece& piece) {
                const PixelWindow& pixels = piece.pixels;
                std::vector<std::uint8_t> mask(pixels.width * pixels.height);
                const std::vector<double> values = read_values(piece, {mask.data(), pixels.width});
                const std::scoped_lock turn(mutex_);
                survey.add(values, mask.data());
            });
            lock.lock();
            origins_ = survey.origins(file_);
        }
        return *origins_;
    }

    const InputFile& file_;
    TiffContents contents_;
    TiffDecoder decoder_;
    StoredType type_;
    std::vector<std::byte> filler_;
    std::unique_ptr<SideMask> side_mask_;
    std::mutex mutex_;
    std::optional<std::vector<double>> origins_;
};

TiffReader::TiffReader(const InputFile& file, const ReadOptions& options)
    : state_(std::make_unique<State>(file, options)) {}

TiffReader::~TiffReader() = default;

const TiffDescription& TiffReader::description() const { return state_->description(); }

Raster TiffReader::read(const Device& cpu, const PixelWindow& window) const {
    return state_->read(cpu, window);
}

}  // namespace windrow::detail
