#include "core/system.hpp"

#include <gtest/gtest.h>

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <string>
#include <vector>
#include <windrow/array.hpp>

#include "cpu/prefault.hpp"
#include "io/pending_file.hpp"

namespace windrow::detail {
namespace {

namespace fs = std::filesystem;

#if defined(__linux__) && !defined(WINDROW_PORTABLE)
constexpr bool on_linux = true;
#else
constexpr bool on_linux = false;
#endif

std::string first_word_in(const fs::path& file) {
    std::string word;
    std::ifstream(file) >> word;
    return word;
}

class System : public testing::Test {
protected:
    System() { fs::create_directory(folder); }
    ~System() override {
        std::error_code ignored;
        fs::remove_all(folder, ignored);
    }

    [[nodiscard]] std::ptrdiff_t file_count() const {
        return std::distance(fs::directory_iterator(folder), {});
    }

    fs::path this_program = fs::canonical(WINDROW_THIS_PROGRAM);
    fs::path folder = this_program.string() + ".files";
    fs::path output = folder / "output";
};

TEST_F(System, OnlyLinuxTellsItsMemory) {
    EXPECT_EQ(physical_memory_bytes().value_or(0) > 1 << 20, on_linux);
}

TEST_F(System, LargeArraysHoldTheirValuesWithOrWithoutPrefaulting) {
    const std::vector<std::uint8_t> values(2 * huge_page_bytes, 7);
    const Array plain = upload(Device::cpu(), values);
    const cpu::Prefault prefault(4 * huge_page_bytes);
    EXPECT_TRUE(upload(Device::cpu(), values).read<std::uint8_t>() == values);
    EXPECT_TRUE(plain.read<std::uint8_t>() == values);

    std::byte* const prefaulted = cpu::Prefault::take(1);
    EXPECT_EQ(prefaulted != nullptr, on_linux);
    if (prefaulted != nullptr) {
        cpu::Prefault::give_back(prefaulted, 1);
    }
}

TEST_F(System, AFileAppearsOrIsReplacedOnlyOnCommit) {
    std::string older;
    for (const std::string text : {"first", "second"}) {
        PendingFile file(output);
        file.write(text);
        EXPECT_EQ(first_word_in(file.temporary_path()), text);
        EXPECT_EQ(first_word_in(output), older);
        file.commit();
        EXPECT_EQ(first_word_in(output), text);
        EXPECT_EQ(file_count(), 1);
        older = text;
    }
}

TEST_F(System, AnAbandonedFileLeavesNothing) {
    PendingFile(output).write("part");
    EXPECT_EQ(file_count(), 0);
}

// By this name it runs first, before there are threads.
using SystemDeathTest = System;

TEST_F(SystemDeathTest, ASignalLeavesNothing) {
    const auto interrupted = [&] {
        remove_pending_files_on_signals();
        const PendingFile file(output);
        std::raise(SIGTERM);
    };
    EXPECT_EXIT(interrupted(), testing::KilledBySignal(SIGTERM), "");
    EXPECT_EQ(file_count(), 0);
}

TEST_F(System, FindsTheProgramHoweverItWasStarted) {
    fs::create_symlink(this_program, folder / "linked");
    fs::create_directories(folder / "earlier/linked");
    const std::string search_path = (folder / "earlier").string() + ":" + folder.string();
    ::setenv("PATH", search_path.c_str(), 1);
    for (const fs::path& name :
         {this_program, folder / "linked", fs::relative(folder) / "linked", fs::path("linked")}) {
        set_program_name(name.c_str());
        EXPECT_EQ(program_path(), this_program) << name;
    }
    set_program_name("absent");
    EXPECT_EQ(program_path(), on_linux ? this_program : "");
}

}  // namespace
}  // namespace windrow::detail
