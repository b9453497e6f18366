#include "io/read_npy.hpp"

#include <bit>
#include <cstring>
#include <mutex>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "core/images.hpp"
#include "cpu/parallel.hpp"
#include "io/read_file.hpp"
#include "io/stored_samples.hpp"
#include "io/tiff/tags.hpp"

namespace windrow::detail {
namespace {

constexpr std::int64_t piece_bytes = 1 << 20;

/// In Fortran's order, neighbours in a row lie far apart. Taking this many columns at once keeps
/// the writes together.
constexpr std::int64_t columns_together = 16;

/// Gives runs of voxels, in the file's order, with the chosen bands side by side.
class VoxelRuns {
public:
    VoxelRuns(const InputFile& file, const NpyHeader& header, std::vector<int> bands)
        : file_(file),
          header_(header),
          bands_(std::move(bands)),
          stored_bands_(header.shape.size() == 4 ? header.shape[3] : 1),
          voxels_(header.shape[0] * header.shape[1] * header.shape[2]) {
        if ((file.size() - header.data_offset) / header.element_bytes / stored_bands_ < voxels_) {
            file.fail(ErrorCode::io, "damaged array: the file is cut short");
        }
    }

    /// Calls action(first, count, samples) on several threads. In Fortran's order, a run is whole
    /// columns of all slices.
    template <class Action>
    void for_each(const Device& cpu, const Action& action) const {
        const std::int64_t least = ceil_div(piece_bytes, stored_bands_ * header_.element_bytes);
        const std::int64_t run =
            header_.fortran_order
                ? round_up(least, columns_together * header_.shape[0] * header_.shape[1])
                : least;
        cpu::parallel_for(cpu, voxels_, run, [&](std::int64_t begin, std::int64_t end) {
            for (std::int64_t first = begin; first < end; first += run) {
                const std::int64_t count = std::min(run, end - first);
                const std::string samples = gather(first, count);
                action(first, count, reinterpret_cast<const std::byte*>(samples.data()));
            }
        });
    }

private:
    [[nodiscard]] std::string elements(std::int64_t first, std::int64_t count) const {
        const int size = header_.element_bytes;
        std::string bytes = file_.read(header_.data_offset + (first * size), count * size);
        if (std::ssize(bytes) < count * size) {
            file_.fail(ErrorCode::io, "damaged array: the file is cut short");
        }
        if (header_.big_endian != (std::endian::native == std::endian::big)) {
            reverse_bytes(std::as_writable_bytes(std::span(bytes)), size);
        }
        return bytes;
    }

    [[nodiscard]] std::string gather(std::int64_t first, std::int64_t count) const {
        const std::int64_t kept = std::ssize(bands_);
        if (stored_bands_ == 1 && kept == 1) {
            return elements(first, count);
        }
        const std::int64_t size = header_.element_bytes;
        const bool planar = header_.fortran_order;
        std::string stored = planar ? "" : elements(first * stored_bands_, count * stored_bands_);
        std::string samples(count * kept * size, '\0');
        for (std::int64_t band = 0; band < kept; ++band) {
            if (planar) {
                stored = elements((bands_[band] * voxels_) + first, count);
            }
            for (std::int64_t i = 0; i < count; ++i) {
                const std::int64_t from = planar ? i : (i * stored_bands_) + bands_[band];
                std::memcpy(&samples[((i * kept) + band) * size], &stored[from * size], size);
            }
        }
        return samples;
    }

    const InputFile& file_;
    const NpyHeader& header_;
    std::vector<int> bands_;
    std::int64_t stored_bands_;
    std::int64_t voxels_;
};

void place_columns(const Raster& raster, std::int64_t first, std::int64_t count,
                   const std::byte* voxels) {
    const auto [width, height, depth, axes] = raster.extent;
    const std::int64_t column = depth * height;
    const std::int64_t size = raster.pixel_bytes();
    std::byte* const corner = host_bytes(raster.samples) + (first / column * size);
    for (std::int64_t y = 0; y < height; ++y) {
        for (std::int64_t z = 0; z < depth; ++z) {
            std::byte* const to = corner + (((z * height) + y) * raster.row_stride);
            for (std::int64_t x = 0; x < count / column; ++x) {
                std::memcpy(to + (x * size), voxels + (((x * column) + (y * depth) + z) * size),
                            size);
            }
        }
    }
}

}  // namespace

NpyHeader read_npy_header(const InputFile& file) {
    std::optional<NpyHeader> header = parse_npy_header(file.read(0, max_npy_header_bytes));
    if (!header || (header->kind == 'f' && header->element_bytes == 1)) {
        file.fail(ErrorCode::unsupported, "not an array of booleans or numbers");
    }
    return std::move(*header);
}

DecodedFile read_npy_volume(const Device& cpu, const InputFile& file, const ReadOptions& options,
                            const SizeHook& on_size) {
    const NpyHeader header = read_npy_header(file);
    const Shape& shape = header.shape;
    if ((shape.size() != 3 && shape.size() != 4) || shape.back() == 0) {
        file.fail(ErrorCode::unsupported,
                  "a volume must have shape (depth, height, width), or that and bands, got ",
                  shape);
    }
    const std::vector<int> chosen =
        chosen_bands(file, options.band_numbers, shape.size() == 4 ? shape[3] : 1);
    const int bands = static_cast<int>(chosen.size());
    const StoredType type{header.kind == 'b' ? 'u' : header.kind, header.element_bytes};
    RasterFormat format{{shape[2], shape[1], shape[0], 3}, {bands, Meaning::bands}, type.held()};
    std::ranges::copy(options.spacing, format.spacing.begin());
    check_size(file, format, options.max_pixels);
    const VoxelRuns runs(file, header, chosen);
    if (on_size) {
        on_size(shape[2], shape[1], shape[0]);
    }

    const auto values_of = [&](std::int64_t count, const std::byte* samples) {
        std::vector<double> values(count * bands);
        to_doubles(type, samples, values);
        return values;
    };
    if (type.is_wide()) {
        OriginSurvey survey(bands);
        std::mutex mutex;
        runs.for_each(cpu,
                      [&](std::int64_t /*first*/, std::int64_t count, const std::byte* samples) {
                          const std::vector<double> values = values_of(count, samples);
                          const std::scoped_lock lock(mutex);
                          survey.add(values, nullptr);
                      });
        format.origins = survey.origins(file);
    }
    const Raster raster = empty_raster(cpu, format);
    runs.for_each(cpu, [&](std::int64_t first, std::int64_t count, const std::byte* samples) {
        std::vector<float> floats;
        if (!type.is_held_as_stored()) {
            floats.resize(count * bands);
            narrow(values_of(count, samples), format.origins, floats.data());
            samples = reinterpret_cast<const std::byte*>(floats.data());
        }
        if (header.fortran_order) {
            place_columns(raster, first, count, samples);
        } else {
            std::memcpy(host_bytes(raster.samples) + (first * format.pixel_bytes()), samples,
                        count * format.pixel_bytes());
        }
    });

    DecodedFile result;
    result.image = image_of(raster);
    result.tags =
        std::make_shared<const TiffTags>(TiffTags{.bands = bands, .is_wide = type.is_wide()});
    if (type.is_wide() && type.kind != 'f') {
        result.notes.emplace_back("its 64-bit integers were taken as floats");
    }
    return result;
}

}  // namespace windrow::detail
