#include "network/memory.hpp"

#include <map>

#include "network/tuning.hpp"

namespace windrow::detail::network {
namespace {

std::int64_t bytes_of(const Value& home, Precision precision) {
    const Shape& shape = home.shape;
    return home.kind == Value::Kind::planes
               ? element_count({shape[0], home.planes_at_home, shape[2], shape[3]}) *
                     element_bytes(precision)
               : element_count(shape) * std::int64_t{sizeof(float)};
}

std::vector<int> homes_touched(const Program& program, const Step& step) {
    std::vector<int> homes = {program.values[step.result].home};
    for (const View* view : step.reads()) {
        homes.push_back(program.values[view->value].home);
    }
    return homes;
}

/// Free buffers by their size.
using FreeBuffers = std::multimap<std::int64_t, int>;

/// The smallest free buffer that is large enough, or else the largest, which then grows.
int take_buffer(Memory& memory, FreeBuffers& free, const Value& home, std::int64_t bytes) {
    if (home.kind == Value::Kind::input || home.kind == Value::Kind::output) {
        const int buffer = home.kind == Value::Kind::input ? Memory::input : Memory::output;
        memory.buffers[buffer].bytes = bytes;
        return buffer;
    }
    if (home.kind != Value::Kind::constant) {
        bytes = round_up(bytes, Memory::zero_bytes) + Memory::zero_bytes;
    }
    if (home.kind == Value::Kind::constant || free.empty()) {
        memory.buffers.push_back({bytes, home.numbers});
        return static_cast<int>(memory.buffers.size()) - 1;
    }
    const auto fitting = free.lower_bound(bytes);
    const int buffer = free.extract(fitting == free.end() ? std::prev(fitting) : fitting).mapped();
    memory.buffers[buffer].bytes = std::max(memory.buffers[buffer].bytes, bytes);
    return buffer;
}

}  // namespace

Memory plan_memory(const Program& program, Precision precision) {
    const std::vector<Value>& values = program.values;
    std::vector<int> uses_left(values.size());
    for (const Step& step : program.steps) {
        for (const int home : homes_touched(program, step)) {
            ++uses_left[home];
        }
    }
    Memory memory{std::vector<Memory::Buffer>(2), std::vector<int>(values.size(), -1)};
    FreeBuffers free;
    for (const Step& step : program.steps) {
        const std::vector<int> homes = homes_touched(program, step);
        for (const int home : homes) {
            if (memory.buffer_of[home] < 0) {
                memory.buffer_of[home] =
                    take_buffer(memory, free, values[home], bytes_of(values[home], precision));
            }
        }
        for (const int home : homes) {
            const Value::Kind kind = values[home].kind;
            if (--uses_left[home] == 0 &&
                (kind == Value::Kind::planes || kind == Value::Kind::flat)) {
                free.emplace(memory.buffers[memory.buffer_of[home]].bytes, memory.buffer_of[home]);
            }
        }
    }
    for (std::size_t value = 0; value < values.size(); ++value) {
        memory.buffer_of[value] = memory.buffer_of[values[value].home];
    }
    return memory;
}

}  // namespace windrow::detail::network
