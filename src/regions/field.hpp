#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

// Pixels and their corners, for sequential work on the host.
namespace windrow::detail::planar {

/// A pixel, or the corner at its top left.
struct Cell {
    int x = 0;
    int y = 0;

    friend Cell operator+(Cell a, Cell b) { return {a.x + b.x, a.y + b.y}; }
    friend Cell operator-(Cell a, Cell b) { return {a.x - b.x, a.y - b.y}; }
    friend Cell operator*(Cell a, int scale) { return {a.x * scale, a.y * scale}; }
    friend bool operator==(Cell, Cell) = default;
};

/// Clockwise from the right.
inline constexpr std::array<Cell, 4> four_ways{{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}};
/// The four ways, then the diagonals.
inline constexpr std::array<Cell, 8> eight_ways{
    {{1, 0}, {0, 1}, {-1, 0}, {0, -1}, {1, 1}, {-1, 1}, {-1, -1}, {1, -1}}};

/// No paint, face or junction.
inline constexpr std::uint32_t none = 0xffffffff;

/// The first index from `begin` whose value is not `value`, or `end`.
template <class T>
int skip_equal(const T* values, int begin, int end, T value) {
    // Runs in art are long, and a whole block is one or two vector comparisons.
    constexpr int block = 32 / sizeof(T);
    for (; begin + block <= end && values[begin + block - 1] == value; begin += block) {
        T differences = 0;
        for (int i = 0; i < block; ++i) {
            differences |= values[begin + i] ^ value;
        }
        if (differences != 0) {
            break;
        }
    }
    while (begin < end && values[begin] == value) {
        ++begin;
    }
    return begin;
}

/// One value for each pixel, on the host.
template <class T>
struct Field {
    int width = 0;
    int height = 0;
    std::vector<T> values;

    static Field filled(int width, int height, T value) {
        return {width, height, std::vector<T>(static_cast<std::size_t>(width) * height, value)};
    }

    [[nodiscard]] bool contains(Cell at) const {
        return at.x >= 0 && at.y >= 0 && at.x < width && at.y < height;
    }
    [[nodiscard]] std::size_t index(Cell at) const {
        return (static_cast<std::size_t>(at.y) * width) + at.x;
    }
    T& operator[](Cell at) { return values[index(at)]; }
    const T& operator[](Cell at) const { return values[index(at)]; }
    [[nodiscard]] T value_or(Cell at, T outside) const {
        return contains(at) ? (*this)[at] : outside;
    }
    [[nodiscard]] T clamped(Cell at) const {
        return (*this)[{std::clamp(at.x, 0, width - 1), std::clamp(at.y, 0, height - 1)}];
    }

    /// Calls visit(first, end) for each stretch of equal values in each row, with `end` the x past
    /// it.
    template <class Visit>
    void for_each_run(const Visit& visit) const {
        for (int y = 0; y < height; ++y) {
            const T* const row = &(*this)[{0, y}];
            for (int x = 0; x < width;) {
                const int end = skip_equal(row, x + 1, width, row[x]);
                visit(Cell{x, y}, end);
                x = end;
            }
        }
    }

    /// Calls visit(cell) for each cell that holds `value`.
    template <class Visit>
    void for_each_equal(T value, const Visit& visit) const {
        for_each_run([&](Cell first, int end) {
            if ((*this)[first] == value) {
                for (int x = first.x; x < end; ++x) {
                    visit(Cell{x, first.y});
                }
            }
        });
    }

    /// Calls visit(cell) row by row.
    template <class Visit>
    void for_each_cell(const Visit& visit) const {
        for (int y = 0; y < height; ++y) {
            for (int x = 0; x < width; ++x) {
                visit(Cell{x, y});
            }
        }
    }
};

/// Two pixels that touch only at a corner.
enum class Diagonal { neither, falling, rising };

}  // namespace windrow::detail::planar
