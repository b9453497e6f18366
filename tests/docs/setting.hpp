#pragma once

#include <gtest/gtest.h>

#include <windrow/io.hpp>
#include <windrow/model.hpp>
#include <windrow/video.hpp>
#include <windrow/windrow.hpp>

#include "support/data.hpp"

namespace wr = windrow;

/// What the manual's fragments take for granted.
class Manual : public testing::Test {
protected:
    static wr::Array network(const wr::Array& tiles) { return tiles; }

    wr::Device device = wr::Device::best();
    std::vector<std::uint8_t> samples = wr::test::random_values<std::uint8_t>(90 * 60 * 3);
    wr::ImageView pixels{samples.data(), 90, 60};
    wr::Image image = wr::upload(device, pixels);
};
