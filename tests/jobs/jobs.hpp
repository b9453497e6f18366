#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>
#include <windrow/windrow.hpp>

namespace windrow::test {

/// A whole job, from host pixels to the bytes of its results.
struct Job {
    std::string name;
    std::function<std::string(const Device&, const ImageView&)> run;
};

std::vector<Job> jobs();

std::string bytes_of(const Array& array);

/// Blobs of colour with a little noise, in rows that have `padding` spare bytes.
class Scene {
public:
    Scene(std::int64_t width, std::int64_t height, int channels = 3, DType dtype = DType::u8,
          std::int64_t padding = 0, unsigned seed = 1);

    [[nodiscard]] ImageView view() const {
        ImageView view = layout_;
        view.data = bytes_.data();
        return view;
    }

private:
    ImageView layout_;
    std::vector<std::uint8_t> bytes_;
};

}  // namespace windrow::test
