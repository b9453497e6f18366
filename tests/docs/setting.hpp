#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <random>
#include <span>
#include <string>
#include <windrow/io.hpp>
#include <windrow/model.hpp>
#include <windrow/video.hpp>
#include <windrow/windrow.hpp>

#include "support/data.hpp"

namespace wr = windrow;

/// What the manual's fragments take for granted.
class Manual : public testing::Test {
protected:
    // Fragments write files, so they run in a folder of their own.
    void SetUp() override {
        std::filesystem::create_directory(folder_);
        std::filesystem::current_path(folder_);
    }
    void TearDown() override {
        std::filesystem::current_path(start_);
        std::filesystem::remove_all(folder_);
    }

    static wr::Array network(const wr::Array& tiles) { return tiles; }
    void decode(int /*frame*/, std::span<std::uint8_t> into) const {
        std::ranges::copy(samples, into.begin());
    }
    static void consume(std::span<const std::uint32_t> labels) {
        EXPECT_EQ(labels.size(), 90 * 60);
    }

    wr::Device device = wr::Device::best();
    std::vector<std::uint8_t> samples = wr::test::random_values<std::uint8_t>(90 * 60 * 3);
    wr::ImageView pixels{samples.data(), 90, 60};
    wr::Image image = wr::upload(device, pixels);

private:
    std::filesystem::path start_ = std::filesystem::current_path();
    std::filesystem::path folder_ =
        testing::TempDir() + "windrow-manual-" + std::to_string(std::random_device()());
};
