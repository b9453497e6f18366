// The twin of stats_sum.wgsl and stats_finish.wgsl. Runs lie along rows here, and meet in a table
// that is private to the task.

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstring>
#include <tuple>
#include <utility>

#include "core/arrays.hpp"
#include "core/extents.hpp"
#include "cpu/parallel.hpp"
#include "regions/labels.hpp"
#include "regions/stats.hpp"
#include "regions/stats_runs.hpp"

namespace windrow::detail {
namespace {

using namespace stats_runs;
using Wide = __uint128_t;

// A record's words, which each channel's moments follow. Left, top and front are inverted, so that
// all the bounds are maxima.
enum Field { left, top, front, right, bottom, back, area, sum_x, sum_y, sum_z, first_moment };
// Of a task's table. Labels that lie side by side are mostly close in number.
constexpr std::int64_t table_words = 64 << 10;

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

/// Calls visit(label, row, begin, end) for each run of one region in rows [first, last).
template <class Visit>
void for_each_run_in_rows(const StatsJob& job, std::int64_t first, std::int64_t last,
                          const Visit& visit) {
    const Regions& regions = job.regions;
    const std::int64_t width = job.extent.width;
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

/// An unsigned number in the order of the samples. For integers it is the one that is summed.
template <class T>
std::uint32_t order_key(T sample) {
    if constexpr (std::is_floating_point_v<T>) {
        const auto bits = std::bit_cast<std::uint32_t>(sample);
        return bits ^ (bits >= 0x80000000 ? 0xffffffff : 0x80000000);
    } else {
        return static_cast<std::uint32_t>(std::int64_t{sample} + bias_of(dtype_of<T>));
    }
}

float float_of_key(Word key) {
    return std::bit_cast<float>(
        static_cast<std::uint32_t>(key ^ (key >= 0x80000000 ? 0x80000000 : 0xffffffff)));
}

std::uint32_t least_key(const Word* moments) { return ~static_cast<std::uint32_t>(moments[least]); }

std::uint32_t largest_exponent(const Word* moments) {
    return std::max(exponent_of(float_of_key(least_key(moments))),
                    exponent_of(float_of_key(moments[greatest])));
}

bool suits_vectors(const StatsJob& job, std::int64_t pixel, std::int64_t count) {
    return count <= max_run_pixels && pixel + count + run_overread <= job.extent.pixels();
}

/// Floats need theirs before they can be summed.
void find_extremes(const StatsJob& job, Word* totals, std::int64_t first, std::int64_t last) {
    const auto* const samples = host_data<const float>(job.samples);
    const RunAdder raise_vectors = vector_adders(DType::f32, job.channels).extremes;
    std::vector<Word> run(moment_words * job.channels);
    for_each_run_in_rows(job, first, last, [&](auto label, auto y, auto begin, auto end) {
        const std::int64_t pixel = (y * job.extent.width) + begin;
        const float* const start = samples + (pixel * job.channels);
        if (raise_vectors != nullptr && suits_vectors(job, pixel, end - begin)) {
            raise_vectors(start, end - begin, nullptr, run.data());
        } else {
            for (std::int64_t c = 0; c < job.channels; ++c) {
                std::uint32_t low = 0xffffffff;
                std::uint32_t high = 0;
                for (std::int64_t x = 0; x < end - begin; ++x) {
                    const std::uint32_t key = order_key(start[(x * job.channels) + c]);
                    low = std::min(low, key);
                    high = std::max(high, key);
                }
                run[(moment_words * c) + least] = Word{~low};
                run[(moment_words * c) + greatest] = high;
            }
        }
        Word* const moments = totals + ((label - 1) * record_words(job)) + first_moment;
        for (std::int64_t at = 0; at < std::ssize(run); at += moment_words) {
            raise_to(moments[at + least], std::exchange(run[at + least], 0));
            raise_to(moments[at + greatest], std::exchange(run[at + greatest], 0));
        }
    });
}

/// The extremes of one or three neighbouring channels of integers. Three share a vector, so that
/// they cost little beside the sums.
template <int Channels, class T>
class RunExtremes {
public:
    explicit RunExtremes(const T* first) {
        for (int c = 0; c < Channels; ++c) {
            lows_[spare + c] = highs_[spare + c] = first[c];
        }
    }

    /// Any pixel but the first: a spare lane reads the sample before it.
    void add(const T* pixel) {
        Vector next;
        std::memcpy(&next, pixel - spare, sizeof(next));
        lows_ = next < lows_ ? next : lows_;
        highs_ = next > highs_ ? next : highs_;
    }

    void raise(Word* moments) const {
        for (int c = 0; c < Channels; ++c, moments += moment_words) {
            moments[least] = std::max(moments[least], Word{~order_key<T>(lows_[spare + c])});
            moments[greatest] = std::max(moments[greatest], Word{order_key<T>(highs_[spare + c])});
        }
    }

private:
    static constexpr int spare = Channels == 3 ? 1 : 0;
    using Vector [[gnu::vector_size((spare + Channels) * sizeof(T))]] = T;

    Vector lows_{};
    Vector highs_{};
};

/// Adds `Channels` neighbouring channels of a run of pixels that are `stride` samples apart.
/// `found` is the same place in the totals, which has the extremes of floats.
template <int Channels, bool Extremes, class T>
void add_moments(const T* samples, std::int64_t count, std::int64_t stride,
                 [[maybe_unused]] const Word* found, Word* moments) {
    std::array<Word, Channels> sums{};
    std::array<Word, Channels> lows{};
    std::array<Word, Channels> highs{};
    std::array<std::uint32_t, Channels> exponents{};
    for (int c = 0; std::is_floating_point_v<T> && c < Channels; ++c) {
        exponents[c] = largest_exponent(found + (moment_words * c));
    }
    const auto add_pixel = [&] {
        for (int c = 0; c < Channels; ++c) {
            Word value = 0;
            if constexpr (std::is_floating_point_v<T>) {
                value = whole_sample(samples[c], exponents[c]);
            } else {
                value = order_key(samples[c]);
            }
            sums[c] += value;
            lows[c] += sizeof(T) == 4 ? value * value & 0xffffffff : value * value;
            highs[c] += sizeof(T) == 4 ? value * value >> 32 : 0;
        }
    };
    RunExtremes<Channels, T> extremes(samples);
    add_pixel();
    for (std::int64_t x = 1; x < count; ++x) {
        samples += stride;
        add_pixel();
        if constexpr (Extremes) {
            extremes.add(samples);
        }
    }
    if constexpr (Extremes) {
        extremes.raise(moments);
    }
    for (int c = 0; c < Channels; ++c, moments += moment_words) {
        moments[sum_v] += sums[c];
        moments[low_squares] += lows[c];
        moments[high_squares] += highs[c];
    }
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

/// Adds the samples of `count` pixels from the one at `pixel`.
template <bool Extremes, class T>
void add_run(const T* samples, std::int64_t pixel, std::int64_t count, const StatsJob& job,
             const Word* found, Word* moments) {
    if constexpr (std::is_same_v<T, std::uint32_t>) {
        if (job.fields) {
            add_bit_fields(samples + pixel, count, *job.fields, moments);
            return;
        }
    }
    for (std::int64_t c = 0; c < job.channels;) {
        const bool three = job.channels - c >= 3;
        (three ? add_moments<3, Extremes, T>
               : add_moments<1, Extremes, T>)(samples + (pixel * job.channels) + c, count,
                                              job.channels, found + (moment_words * c),
                                              moments + (moment_words * c));
        c += three ? 3 : 1;
    }
}

constexpr bool is_maximum(std::int64_t field) {
    return field < area ||
           (field >= first_moment && (field - first_moment) % moment_words >= least);
}

template <class T, bool Extremes>
void sum_rows(const StatsJob& job, Word* totals, std::int64_t first, std::int64_t last) {
    const std::int64_t width = job.extent.width;
    const auto height = static_cast<Word>(job.extent.height);
    const bool is_volume = job.extent.axes == 3;
    const std::int64_t channels = job.channels;
    const std::int64_t words = record_words(job);
    const auto slots = std::bit_floor(static_cast<Word>(
        std::clamp<std::int64_t>(table_words / words, 1, 2 * job.regions.count())));
    const T* const samples = channels > 0 ? host_data<const T>(job.samples) : nullptr;
    const RunAdder add_vectors = vector_adders(dtype_of<T>, channels).sums;
    std::vector<std::uint32_t> owners(slots);
    std::vector<Word> table(slots * words);

    const auto flush = [&](std::size_t slot) {
        for (std::int64_t field = 0; owners[slot] != 0 && field < words; ++field) {
            Word& total = totals[((owners[slot] - 1) * words) + field];
            const Word part = std::exchange(table[(slot * words) + field], 0);
            if (is_maximum(field)) {
                raise_to(total, part);
            } else if (part != 0) {
                std::atomic_ref(total).fetch_add(part, std::memory_order_relaxed);
            }
        }
    };
    for_each_run_in_rows(
        job, first, last, [&](std::uint32_t label, Word row, Word begin, Word end) {
            const std::size_t slot = label & (slots - 1);
            if (owners[slot] != label) {
                flush(slot);
                owners[slot] = label;
            }
            Word* const record = &table[slot * words];
            const Word count = end - begin;
            Word y = row;
            if (is_volume) {
                const Word z = row / height;
                y = row % height;
                record[front] = std::max(record[front], ~z);
                record[back] = z + 1;
                record[sum_z] += z * count;
            }
            record[left] = std::max(record[left], ~begin);
            record[top] = std::max(record[top], ~y);
            record[right] = std::max(record[right], end);
            record[bottom] = std::max(record[bottom], y + 1);
            record[area] += count;
            record[sum_x] += (begin + end - 1) * count / 2;
            record[sum_y] += y * count;
            const auto pixel = static_cast<std::int64_t>((row * width) + begin);
            const auto pixels = static_cast<std::int64_t>(count);
            const Word* const found = totals + ((label - 1) * words) + first_moment;
            if (add_vectors == nullptr || !suits_vectors(job, pixel, pixels)) {
                add_run<Extremes>(samples, pixel, pixels, job, found, record + first_moment);
                return;
            }
            std::array<std::uint32_t, max_run_channels> exponents{};
            for (std::int64_t c = 0; std::is_floating_point_v<T> && c < channels; ++c) {
                exponents[c] = largest_exponent(found + (moment_words * c));
            }
            add_vectors(samples + (pixel * channels), pixels, exponents.data(),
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
        const std::int64_t axes = job.extent.axes;
        for (std::int64_t axis = 0; axis < axes; ++axis) {
            centroids[(axes * region) + axis] = quotient(record[sum_x + axis], record[area], 0);
            bounds[(2 * axes * region) + axis] =
                static_cast<std::uint32_t>(record[area] > 0 ? ~record[left + axis] : 0);
            bounds[(2 * axes * region) + axes + axis] =
                static_cast<std::uint32_t>(record[right + axis]);
        }
    }
}

/// (sum - bias) / count * 2^scale.
float unbiased(Wide sum, Wide bias, Wide count, int scale) {
    return sum >= bias ? quotient(sum - bias, count, scale) : -quotient(bias - sum, count, scale);
}

std::pair<float, float> extremes_of(const Word* moments, DType dtype) {
    if (dtype != DType::f32) {
        return {unbiased(least_key(moments), bias_of(dtype), 1, 0),
                unbiased(moments[greatest], bias_of(dtype), 1, 0)};
    }
    const float low = float_of_key(least_key(moments));
    const float high = float_of_key(moments[greatest]);
    constexpr float nan = std::numeric_limits<float>::quiet_NaN();
    return std::isunordered(low, high) ? std::pair(nan, nan) : std::pair(low, high);
}

void finish_moments(const StatsJob& job, const Word* totals, std::int64_t first,
                    std::int64_t last) {
    auto* const means = host_data<float>(job.stats.mean);
    auto* const variances = host_data<float>(job.stats.variance);
    auto* const minima = job.extremes ? host_data<float>(job.stats.minimum) : nullptr;
    auto* const maxima = job.extremes ? host_data<float>(job.stats.maximum) : nullptr;
    const DType dtype = job.samples.dtype();
    for (std::int64_t index = first * job.channels; index < last * job.channels; ++index) {
        const Word* const record = totals + (index / job.channels * record_words(job));
        const Word* const moments = record + first_moment + (moment_words * (index % job.channels));
        const Wide count = record[area];
        if (minima != nullptr && maxima != nullptr) {
            std::tie(minima[index], maxima[index]) =
                count > 0 ? extremes_of(moments, dtype) : std::pair(0.0F, 0.0F);
        }
        // 150 is the exponent at which a float's significand counts ones.
        const std::uint32_t exponent =
            dtype == DType::f32 && count > 0 ? largest_exponent(moments) : 150;
        if (exponent == 255) {
            means[index] = variances[index] = std::numeric_limits<float>::quiet_NaN();
            continue;
        }
        const int scale = static_cast<int>(exponent) - 150;
        const Wide sum = moments[sum_v];
        const Wide squares = moments[low_squares] + (Wide{moments[high_squares]} << 32);
        means[index] = unbiased(sum, count * bias_of(dtype), count, scale);
        variances[index] = quotient((squares * count) - (sum * sum), count * count, 2 * scale);
    }
}

}  // namespace

void stats_cpu(const StatsJob& job) {
    const Device device = job.regions.labels().device();
    const std::int64_t rows = job.extent.rows();
    const std::int64_t grain = rows_per_task(job.extent.width);
    const std::int64_t count = job.regions.count();
    const DType dtype = job.channels > 0 ? job.samples.dtype() : DType::u8;
    const Array total_memory = Array::zeros(device, DType::u32, {count, record_words(job), 2});
    auto* const totals = host_data<Word>(total_memory);

    if (dtype == DType::f32) {
        cpu::parallel_for(device, rows, grain,
                          [&](auto first, auto last) { find_extremes(job, totals, first, last); });
    }
    const auto sum = with_value_type(dtype, [&]<class T>(T) {
        return job.extremes ? &sum_rows<T, std::is_integral_v<T>> : &sum_rows<T, false>;
    });
    cpu::parallel_for(device, rows, grain,
                      [&](auto first, auto last) { sum(job, totals, first, last); });
    cpu::parallel_for(device, count, 1024, [&](auto first, auto last) {
        finish_shapes(job, totals, first, last);
        if (job.channels > 0) {
            finish_moments(job, totals, first, last);
        }
    });
}

}  // namespace windrow::detail
