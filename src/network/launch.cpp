#include "network/launch.hpp"

#include <bit>

#include "core/fail.hpp"
#include "gpu/durations.hpp"

namespace windrow::detail::network {
namespace {

constexpr std::int64_t element_threads = 256;
constexpr std::int64_t direct_threads_x = 32;
constexpr std::int64_t direct_threads_y = 4;
// Multiply-adds a second on an H100, as the definition counts them.
constexpr double winograd_rate = 30e12;
constexpr double direct_rate = 10e12;
constexpr double resampling_rate = 1e12;

using Entry = std::array<std::int32_t, 4>;

std::array<std::int32_t, 2> pair(std::int64_t x, std::int64_t y) { return {as_i32(x), as_i32(y)}; }

/// Turns places in a value into offsets in its buffer.
class Addresses {
public:
    Addresses(const Program& program, int index)
        : value_(program.values[index]),
          layers_(is_flat() ? value_.shape[1] : program.values[value_.home].planes_at_home) {}

    [[nodiscard]] bool is_flat() const { return value_.kind != Value::Kind::planes; }
    [[nodiscard]] std::int64_t area() const { return value_.shape[2] * value_.shape[3]; }
    [[nodiscard]] std::int64_t start() const { return value_.first_plane * area(); }
    [[nodiscard]] std::int64_t image_step() const { return layers_ * area(); }

    [[nodiscard]] Entry move(const Place& place) const {
        const std::int64_t offset =
            (place.image * image_step()) + (place.y * value_.shape[3]) + place.x;
        return is_flat() ? Entry{as_i32(offset + (place.channel * area())), 0, place.outside}
                         : Entry{as_i32(offset), place.channel, place.outside};
    }

private:
    const Value& value_;
    std::int64_t layers_;
};

/// The rest of the constants follow these.
void add_arithmetic(Launch& launch, const Step& step) {
    std::int64_t is_tensor = 0;
    for (std::size_t index = 0; index < step.operands.size(); ++index) {
        const std::vector<float>& numbers = step.operands[index].per_channel;
        is_tensor |= std::int64_t{numbers.empty()} << index;
        for (std::size_t channel = 0; channel < numbers.size(); ++channel) {
            Entry& entry =
                channel % 4 == 0 ? launch.constants.emplace_back() : launch.constants.back();
            entry[channel % 4] = std::bit_cast<std::int32_t>(numbers[channel]);
        }
    }
    const auto number_of = [&](const Term& term) -> std::int64_t {
        const std::int64_t before =
            term.kind == Term::Kind::operand ? 1 : 1 + std::ssize(step.operands);
        return term.kind == Term::Kind::core ? 0 : before + term.index;
    };
    for (std::size_t index = 0; index < step.instructions.size(); ++index) {
        const auto& [operation, a, b] = step.instructions[index];
        launch.defines.insert(
            launch.defines.end(),
            {{concat("OPERATION_", index), operation_names[static_cast<std::size_t>(operation)]},
             {concat("FIRST_", index), number_of(a)},
             {concat("SECOND_", index), number_of(b)}});
    }
    launch.defines.insert(launch.defines.end(), {{"OPERANDS", std::ssize(step.operands)},
                                                 {"IS_TENSOR", is_tensor},
                                                 {"FIRST_TENSOR", step.has_core()},
                                                 {"INSTRUCTIONS", std::ssize(step.instructions)},
                                                 {"OUTCOME", number_of(step.outcome)}});
}

void add_views(Launch& launch, const Program& program, const Step& step, const Memory& memory) {
    std::int64_t flat = 0;
    std::int64_t keeps_planes = 0;
    std::int64_t padded = 0;
    std::int64_t in_result = 0;
    std::int64_t listed = 0;
    const std::vector<const View*> views = step.reads();
    for (std::size_t index = 0; index < views.size(); ++index) {
        const View& view = *views[index];
        const Addresses addresses(program, view.value);
        const std::int64_t bit = std::int64_t{1} << index;
        Entry& origin = launch.params.origins[index] = addresses.move(view.origin);
        origin[0] += as_i32(addresses.start());
        origin[3] = as_i32(addresses.area());
        if (addresses.is_flat()) {
            flat |= bit;
        } else if (view.keeps_planes()) {
            keeps_planes |= bit;
            origin[0] += origin[1] / 4 * origin[3];
        }
        padded |= view.has_padding() ? bit : 0;
        launch.params.fills[index] = view.fill;
        if (const int buffer = memory.buffer_of[view.value]; buffer == launch.result_buffer) {
            in_result |= bit;
        } else {
            launch.read_buffers.push_back(buffer);
        }
        for (std::size_t axis = 0; axis < 4; ++axis) {
            Entry& move = launch.params.moves[(4 * index) + axis] =
                addresses.move(view.axes[axis].step);
            if (const auto& list = view.axes[axis].list) {
                listed |= std::int64_t{1} << ((4 * index) + axis);
                move[3] = as_i32(std::ssize(launch.constants));
                for (const Place& place : *list) {
                    launch.constants.push_back(addresses.move(place));
                }
            }
        }
    }
    launch.defines.insert(launch.defines.end(), {{"TENSORS", std::ssize(views)},
                                                 {"FLAT", flat},
                                                 {"KEEPS_PLANES", keeps_planes},
                                                 {"PADDED", padded},
                                                 {"IN_RESULT", in_result},
                                                 {"LISTED", listed}});
}

void add_elements(Launch& launch, const Resampling* core) {
    StepParams& params = launch.params;
    launch.file = "network/elements.wgsl";
    launch.defines.insert(launch.defines.end(),
                          {{"THREADS", element_threads},
                           {"RESAMPLES", core != nullptr},
                           {"TAKES_GREATEST", core != nullptr && core->greatest}});
    launch.workgroups =
        ceil_div(element_count({params.images, params.planes, params.size[0], params.size[1]}),
                 element_threads);
    if (core != nullptr) {
        params.taps = pair(core->x.count, core->y.count);
        for (const Taps* taps : {&core->y, &core->x}) {
            for (std::size_t tap = 0; tap < taps->indices.size(); ++tap) {
                launch.constants.push_back(
                    {as_i32(taps->indices[tap]), std::bit_cast<std::int32_t>(taps->weights[tap])});
            }
        }
    }
}

void add_tiles(Launch& launch, const Convolution& core, std::int64_t width, std::int64_t height,
               std::int64_t blocks) {
    StepParams& params = launch.params;
    params.tiles = {as_u32(ceil_div(core.x.position_of(params.size[0] - 1) + 1, width)),
                    as_u32(ceil_div(core.y.position_of(params.size[1] - 1) + 1, height))};
    params.blocks = as_u32(blocks);
    launch.workgroups = blocks * params.tiles[0] * params.tiles[1] * params.images;
}

void add_winograd(Launch& launch, const Convolution& core, const WinogradShape& shape) {
    launch.file = "network/winograd.wgsl";
    launch.defines.insert(launch.defines.end(), {{"RUN", shape.run},
                                                 {"PLANES", shape.planes},
                                                 {"ACROSS", shape.across},
                                                 {"STRIPS", shape.strips},
                                                 {"GROUPS", shape.groups},
                                                 {"DEPTH", shape.depth},

                                                 {"WEIGHT_ROWS", shape.weight_rows()},
                                                 {"STAGED_ROWS", shape.staged_rows()}});
    launch.params.source_planes = as_u32(planes_of(core.inputs));
    add_tiles(launch, core, shape.across * shape.run, shape.strips * 4,
              ceil_div(launch.params.planes, shape.block_planes()));
}

void add_direct(Launch& launch, const Convolution& core, const DirectLayout& layout) {
    launch.file = "network/direct.wgsl";
    launch.defines.insert(launch.defines.end(),
                          {{"THREADS_X", direct_threads_x},
                           {"THREADS_Y", direct_threads_y},
                           {"ROWS", layout.rows},
                           {"DEPTH", layout.depth},
                           {"PLANES", layout.planes},
                           {"PATCH_Y", layout.patch_y},
                           {"PATCH_X", layout.patch_x},
                           {"ROW_STEP", layout.patch_y > 1 ? core.y.stride : 1},
                           {"SPREADS", core.y.spread * core.x.spread > 1}});
    launch.params.source_planes = as_u32(layout.source_planes);
    for (const std::int64_t first : layout.first_planes) {
        launch.constants.push_back({as_i32(first)});
    }
    add_tiles(launch, core, direct_threads_x, direct_threads_y * layout.rows,
              std::ssize(layout.first_planes));
}

/// Returns the kernel's rate.
double add_convolution(Launch& launch, const Convolution& core, const View& source,
                       const Tuning& tuning) {
    StepParams& params = launch.params;
    params.source_size = pair(source.axes[3].size, source.axes[2].size);
    params.taps = pair(core.x.taps, core.y.taps);
    params.stride = pair(core.x.stride, core.y.stride);
    params.dilation = pair(core.x.dilation, core.y.dilation);
    params.pad = pair(core.x.pad, core.y.pad);
    params.spread = pair(core.x.spread, core.y.spread);
    params.crop = pair(core.x.crop, core.y.crop);
    const WeightLayout& layout = launch.weights.emplace(choose_layout(core, tuning));
    if (const auto* shape = std::get_if<WinogradShape>(&layout)) {
        add_winograd(launch, core, *shape);
        return winograd_rate;
    }
    add_direct(launch, core, std::get<DirectLayout>(layout));
    return direct_rate;
}

}  // namespace

Launch make_launch(const Program& program, const Step& step, const Memory& memory,
                   const Tuning& tuning, Precision precision) {
    const Shape& shape = program.values[step.result].shape;
    const Addresses result(program, step.result);
    Launch launch{.defines = {{"HALF", precision == Precision::f16},
                              {"CONVOLVES", std::holds_alternative<Convolution>(step.core)},
                              {"FLAT_RESULT", result.is_flat()},
                              {"FEW_CHANNELS", shape[1] < 4 ? shape[1] : 0},
                              {"FILLS_PLANES", shape[1] % 4 == 0}},
                  .result_buffer = memory.buffer_of[step.result]};
    StepParams& params = launch.params;
    params.images = as_i32(shape[0]);
    params.channels = as_i32(shape[1]);
    params.planes = as_i32(planes_of(shape[1]));
    params.size = pair(shape[3], shape[2]);
    params.result_start = as_i32(result.start());
    params.result_image_step = as_i32(result.image_step());

    add_arithmetic(launch, step);
    add_views(launch, program, step, memory);
    params.core_table = as_i32(std::ssize(launch.constants));
    double rate = resampling_rate;
    if (const auto* convolution = std::get_if<Convolution>(&step.core)) {
        const Memory::Buffer& source = memory.buffers[memory.buffer_of[step.source.value]];
        params.zeros = as_u32((source.bytes - Memory::zero_bytes) / element_bytes(precision));
        rate = add_convolution(launch, *convolution, step.source, tuning);
    } else {
        add_elements(launch, std::get_if<Resampling>(&step.core));
    }
    // WebGPU cannot bind an empty array.
    launch.constants.emplace_back();

    const std::int64_t bytes =
        element_count(shape) * (1 + std::ssize(step.reads())) * element_bytes(precision) / 4;
    launch.seconds = (multiply_adds(program, step) / rate) +
                     (static_cast<double>(bytes) / gpu::memory_bytes_per_second);
    return launch;
}

}  // namespace windrow::detail::network
