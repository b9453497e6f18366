#pragma once

#include <filesystem>
#include <windrow/io.hpp>

namespace windrow::cli {

/// What --mask names: nothing, one mask for all inputs, or a folder of masks with the inputs'
/// stems.
class Masks {
public:
    Masks() = default;
    /// Reads a mask that all inputs share, unless it might be streamed.
    Masks(std::filesystem::path path, const CpuOptions& cpu, const ReadOptions& options);

    /// Null if there are no masks. On the host.
    [[nodiscard]] Array read(const std::filesystem::path& input) const;

    /// The input's mask, or nothing if there are no masks.
    [[nodiscard]] std::filesystem::path file_for(const std::filesystem::path& input) const;

    /// The same, but nothing too if a folder lacks it.
    static std::filesystem::path find(const std::filesystem::path& path,
                                      const std::filesystem::path& input);

private:
    std::filesystem::path path_;
    CpuOptions cpu_;
    ReadOptions options_;
    Array shared_;
};

}  // namespace windrow::cli
