#include <algorithm>
#include <windrow/staging.hpp>

#include "core/fail.hpp"
#include "io/npy_header.hpp"
#include "io/pending_file.hpp"
#include "job.hpp"
#include "tile_flags.hpp"
#include "tiles/cut.hpp"

namespace windrow::cli {
namespace {

/// Tiles go to the file this many bytes at a time: all of them can be far larger than the picture.
constexpr std::int64_t batch_bytes = 8 << 20;

class TilesJob final : public Job {
public:
    [[nodiscard]] JobTraits traits() const override {
        return {.outputs = {{"--output", Content::array, "The tiles, row by row: .npy"}},
                .needs_srgb = true};
    }

    void add_flags(Flags& flags) override {
        TensorFormat& format = options_.format;
        add_grid_flags(flags, grid_);
        add_range_flag(flags, format.range, "The value of white");
        flags.add("--mean", "M,...", format.mean, "Subtracted: one value, or one for each channel");
        flags.add("--deviation", "D,...", format.deviation, "Divided by, after that");
        flags.add_choice("--layout", format.layout,
                         {{"nchw", Layout::nchw}, {"nhwc", Layout::nhwc}}, "The order of the axes");
        flags.add_choice("--dtype", options_.dtype, {{"f32", DType::f32}, {"f16", DType::f16}},
                         "The element type");
        flags.add_choice("--channels", options_.channels, {{"all", 0}, {"3", 3}},
                         "3 repeats grey and drops alpha");
        flags.add_switch("--swap-red-blue", format.swap_red_blue, "Write BGR");
        add_padding_flag(flags, options_.padding);
        flags.add("--pad-value", "V", options_.pad_value, "The constant, as the tiles hold it");
    }

    void prepare(const Flags& flags, const Settings& /*settings*/) override {
        detail::require(options_.padding == Padding::constant || !flags.given("--pad-value"),
                        "--pad-value needs --padding constant");
        const TileGrid checked(1, 1, grid_);
        const TensorFormat& format = options_.format;
        const auto channels =
            std::max({std::ssize(format.mean), std::ssize(format.deviation), {1}});
        detail::value_map("tiles", format, std::min<std::int64_t>(channels, 4), DType::u8);
    }

    /// Reading tiles back from a GPU takes longer than cutting them on the CPU.
    [[nodiscard]] Workload workload(std::int64_t /*pixels*/) const override { return {}; }

    [[nodiscard]] std::vector<Save> compute(Item& item, const ImageFile& file,
                                            const Device& device) const override {
        const Image frame = file.image.to(device);
        const TileGrid grid(frame.width(), frame.height(), grid_);
        const detail::TensorSize size{grid.count(),
                                      options_.channels == 0 ? frame.channels() : options_.channels,
                                      grid.tile_height(), grid.tile_width()};
        const auto output = std::make_shared<detail::PendingFile>(item.output());
        output->write(detail::npy_header(options_.dtype, size.shape(options_.format.layout)));
        const std::int64_t step =
            1 + (batch_bytes / (size.tile_elements() * size_of(options_.dtype)));
        for (std::int64_t begin = 0; begin < size.count; begin += step) {
            const Readback tiles(
                detail::cut_grid(frame, grid, begin, std::min(begin + step, size.count), options_));
            output->write(tiles.bytes());
        }
        item.facts = {{"tiles", size.count}, {"columns", grid.columns()}, {"rows", grid.rows()}};
        return {[output] { output->commit(); }};
    }

private:
    GridOptions grid_;
    CutOptions options_;
};

}  // namespace

std::unique_ptr<Job> tiles_job() { return std::make_unique<TilesJob>(); }

}  // namespace windrow::cli
