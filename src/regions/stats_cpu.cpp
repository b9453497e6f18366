// The twin of stats_sum.wgsl and stats_finish.wgsl. Runs lie along rows here, and meet in a table
// that is private to the task.

#include <algorithm>
#include <atomic>
#include <bit>
#include <utility>

#include "core/arrays.hpp"
#include "core/images.hpp"
#include "cpu/parallel.hpp"
#include "regions/labels.hpp"
#include "regions/stats.hpp"

namespace windrow::detail {
namespace {

using Wide = __uint128_t;
using Word = std::uint64_t;

// A record's words. Left and top are inverted, so that all four bounds are maxima.
enum Field { left, top, right, bottom, area, sum_x, sum_y, first_moment };
// Then each channel has Σv, and Σv² as two sums that cannot overflow: of its low and high halves.
constexpr std::int64_t moment_words = 3;
// Of a task's table. Labels that lie side by side are mostly close in number.
constexpr std::int64_t table_words = 32 << 10;

std::int64_t record_words(const StatsJob& job) {
    return first_moment + (moment_words * job.channels);
}

template <class T>
void raise_to(T& shared, T value) {
    const std::atomic_ref cell(shared);
    T seen = cell.load(std::memory_order_relaxed);
    while (seen < value && !cell.compare_exchange_weak(seen, value, std::memory_order_relaxed)) {
    }
}

/// Calls visit(label, y, begin, end) for each run of one region in rows [first, last).
template <class Visit>
void for_each_run_in_rows(const Regions& regions, std::int64_t first, std::int64_t last,
                          const Visit& visit) {
    const std::int64_t width = capacity_shape(regions.labels())[1];
    const auto* const labels = host_data<const std::uint32_t>(regions.labels());
    std::vector<std::uint32_t> positions(width + position_slack);
    for (std::int64_t y = first; y < last; ++y) {
        for_each_run(labels + (y * width), width, regions.count(), positions.data(),
                     [&](auto label, auto begin, auto end) { visit(label, y, begin, end); });
    }
}

std::uint32_t exponent_of(float value) {
    return std::max((std::bit_cast<std::uint32_t>(value) >> 23) & 0xff, 1U);
}

Word whole_sample(float value, std::uint32_t largest) {
    const auto bits = std::bit_cast<std::uint32_t>(value);
    const std::uint32_t significand = (bits & 0x7fffff) | ((bits & 0x7f800000) != 0 ? 0x800000 : 0);
    const std::uint32_t magnitude =
        (((significand << 1) >> std::min(largest - exponent_of(value), 31U)) + 1) >> 1;
    return bits >= 0x80000000 ? float_bias - magnitude : float_bias + magnitude;
}

void find_exponents(const StatsJob& job, std::uint32_t* exponents, std::int64_t first,
                    std::int64_t last) {
    const std::int64_t width = capacity_shape(job.samples)[1];
    const auto* const samples = host_data<const float>(job.samples);
    for_each_run_in_rows(job.regions, first, last, [&](auto label, auto y, auto begin, auto end) {
        for (std::int64_t c = 0; c < job.channels; ++c) {
            std::uint32_t largest = 0;
            for (std::int64_t x = begin; x < end; ++x) {
                largest =
                    std::max(largest, exponent_of(samples[(((y * width) + x) * job.channels) + c]));
            }
            raise_to(exponents[((label - 1) * job.channels) + c], largest);
        }
    });
}

/// Adds `Channels` neighbouring channels of a run of pixels that are `stride` samples apart.
template <int Channels, class T>
void add_moments(const T* samples, std::int64_t count, std::int64_t stride,
                 [[maybe_unused]] const std::uint32_t* exponents, Word* moments) {
    std::array<Word, moment_words * Channels> sums{};
    for (std::int64_t x = 0; x < count; ++x, samples += stride) {
        for (int c = 0; c < Channels; ++c) {
            if constexpr (std::is_floating_point_v<T>) {
                const Word value = whole_sample(samples[c], exponents[c]);
                sums[moment_words * c] += value;
                sums[(moment_words * c) + 1] += value * value & 0xffffffff;
                sums[(moment_words * c) + 2] += value * value >> 32;
            } else {
                sums[moment_words * c] += samples[c];
                sums[(moment_words * c) + 1] += Word{samples[c]} * samples[c];
            }
        }
    }
    std::ranges::transform(sums, std::span(moments, sums.size()), moments, std::plus());
}

void add_bit_fields(const std::uint32_t* words, std::int64_t count, const BitFields& fields,
                    Word* moments) {
    std::array<Word, 3> sums{};
    std::array<Word, 3> squares{};
    for (const std::uint32_t word : std::span(words, count)) {
        for (std::size_t c = 0; c < 3; ++c) {
            const Word value = (word >> fields.shifts[c]) & fields.masks[c];
            sums[c] += value;
            squares[c] += value * value;
        }
    }
    for (std::size_t c = 0; c < 3; ++c) {
        moments[moment_words * c] += sums[c];
        moments[(moment_words * c) + 1] += squares[c];
    }
}

/// Adds the samples of `count` pixels from the one at `pixel`. u32 stands for bit fields.
template <class T>
void add_run(const T* samples, std::int64_t pixel, std::int64_t count, const StatsJob& job,
             const std::uint32_t* exponents, Word* moments) {
    if constexpr (std::is_same_v<T, std::uint32_t>) {
        add_bit_fields(samples + pixel, count, job.fields.value_or(BitFields{}), moments);
    } else {
        for (std::int64_t c = 0; c < job.channels;) {
            const bool three = job.channels - c >= 3;
            (three ? add_moments<3, T>
                   : add_moments<1, T>)(samples + (pixel * job.channels) + c, count, job.channels,
                                        exponents + (std::is_floating_point_v<T> ? c : 0),
                                        moments + (moment_words * c));
            c += three ? 3 : 1;
        }
    }
}

template <class T>
void sum_rows(const StatsJob& job, const std::uint32_t* exponents, Word* totals, std::int64_t first,
              std::int64_t last) {
    const std::int64_t width = capacity_shape(job.regions.labels())[1];
    const std::int64_t channels = job.channels;
    const std::int64_t words = record_words(job);
    const auto slots = std::bit_floor(static_cast<Word>(
        std::clamp<std::int64_t>(table_words / words, 1, 2 * job.regions.count())));
    const T* const samples = channels > 0 ? host_data<const T>(job.samples) : nullptr;
    std::vector<std::uint32_t> owners(slots);
    std::vector<Word> table(slots * words);

    const auto flush = [&](std::size_t slot) {
        for (std::int64_t field = 0; owners[slot] != 0 && field < words; ++field) {
            Word& total = totals[((owners[slot] - 1) * words) + field];
            const Word part = std::exchange(table[(slot * words) + field], 0);
            if (field < area) {
                raise_to(total, part);
            } else if (part != 0) {
                std::atomic_ref(total).fetch_add(part, std::memory_order_relaxed);
            }
        }
    };
    for_each_run_in_rows(
        job.regions, first, last, [&](std::uint32_t label, Word y, Word begin, Word end) {
            const std::size_t slot = label & (slots - 1);
            if (owners[slot] != label) {
                flush(slot);
                owners[slot] = label;
            }
            Word* const record = &table[slot * words];
            const Word count = end - begin;
            record[left] = std::max(record[left], ~begin);
            record[top] = std::max(record[top], ~y);
            record[right] = std::max(record[right], end);
            record[bottom] = y + 1;
            record[area] += count;
            record[sum_x] += (begin + end - 1) * count / 2;
            record[sum_y] += y * count;
            add_run(samples, (y * width) + begin, count, job,
                    exponents + (std::is_floating_point_v<T> ? (label - 1) * channels : 0),
                    record + first_moment);
        });
    for (std::size_t slot = 0; slot < slots; ++slot) {
        flush(slot);
    }
}

int bit_width(Wide value) {
    const auto high = static_cast<Word>(value >> 64);
    return static_cast<int>(high != 0 ? 64 + std::bit_width(high)
                                      : std::bit_width(static_cast<Word>(value)));
}

/// The float nearest to numerator / denominator * 2^scale. Halves round up, and what is too small
/// to be normal is 0.
float quotient(Wide numerator, Wide denominator, int scale) {
    if (numerator == 0) {
        return 0;
    }
    int shift = 25 + bit_width(denominator) - bit_width(numerator);
    auto digits = static_cast<std::uint32_t>(
        (shift >= 0 ? numerator << shift : numerator >> -shift) / denominator);
    if (digits >= 1U << 25) {
        digits >>= 1;
        --shift;
    }
    const int exponent = 127 + scale + 24 - shift;
    const std::uint32_t bits =
        (static_cast<std::uint32_t>(std::clamp(exponent, 1, 255) - 1) << 23) + ((digits + 1) >> 1);
    return exponent < 1 ? 0 : std::bit_cast<float>(std::min(bits, 0x7f800000U));
}

void finish_shapes(const StatsJob& job, const Word* totals, std::int64_t first, std::int64_t last) {
    auto* const areas = host_data<std::uint32_t>(job.stats.area);
    auto* const centroids = host_data<float>(job.stats.centroid);
    auto* const bounds = host_data<std::uint32_t>(job.stats.bounds);
    for (std::int64_t region = first; region < last; ++region) {
        const Word* const record = totals + (region * record_words(job));
        areas[region] = static_cast<std::uint32_t>(record[area]);
        centroids[2 * region] = quotient(record[sum_x], record[area], 0);
        centroids[(2 * region) + 1] = quotient(record[sum_y], record[area], 0);
        for (const int side : {left, top, right, bottom}) {
            const bool inverted = side < right && record[area] > 0;
            bounds[(4 * region) + side] =
                static_cast<std::uint32_t>(inverted ? ~record[side] : record[side]);
        }
    }
}

/// `exponents` is null for integers.
void finish_moments(const StatsJob& job, const Word* totals, const std::uint32_t* exponents,
                    std::int64_t first, std::int64_t last) {
    auto* const means = host_data<float>(job.stats.mean);
    auto* const variances = host_data<float>(job.stats.variance);
    for (std::int64_t index = first * job.channels; index < last * job.channels; ++index) {
        const Word* const record = totals + (index / job.channels * record_words(job));
        const Word* const moments = record + first_moment + (moment_words * (index % job.channels));
        if (exponents != nullptr && exponents[index] == 255) {
            means[index] = variances[index] = std::numeric_limits<float>::quiet_NaN();
            continue;
        }
        const int scale = exponents != nullptr ? static_cast<int>(exponents[index]) - 150 : 0;
        const Wide count = record[area];
        const Wide sum = moments[0];
        const Wide bias = exponents != nullptr ? count * float_bias : 0;
        const Wide squares = moments[1] + (Wide{moments[2]} << 32);
        means[index] =
            sum >= bias ? quotient(sum - bias, count, scale) : -quotient(bias - sum, count, scale);
        variances[index] = quotient((squares * count) - (sum * sum), count * count, 2 * scale);
    }
}

}  // namespace

void stats_cpu(const StatsJob& job) {
    const Device device = job.regions.labels().device();
    const auto [height, width] = label_extent("region_stats", job.regions.labels());
    const std::int64_t count = job.regions.count();
    const DType dtype = job.channels > 0 ? job.samples.dtype() : DType::u8;
    const bool floats = dtype == DType::f32;
    const Array total_memory = Array::zeros(device, DType::u32, {count, record_words(job), 2});
    const Array exponent_memory =
        Array::zeros(device, DType::u32, {floats ? count * job.channels : 0});
    auto* const totals = host_data<Word>(total_memory);
    auto* const exponents = host_data<std::uint32_t>(exponent_memory);

    if (floats) {
        cpu::parallel_for(device, height, rows_per_task(width), [&](auto first, auto last) {
            find_exponents(job, exponents, first, last);
        });
    }
    const auto sum = job.fields ? &sum_rows<std::uint32_t>
                                : with_sample_type(dtype, []<class T>(T) { return &sum_rows<T>; });
    cpu::parallel_for(device, height, rows_per_task(width),
                      [&](auto first, auto last) { sum(job, exponents, totals, first, last); });
    cpu::parallel_for(device, count, 1024, [&](auto first, auto last) {
        finish_shapes(job, totals, first, last);
        if (job.channels > 0) {
            finish_moments(job, totals, floats ? exponents : nullptr, first, last);
        }
    });
}

}  // namespace windrow::detail
