#pragma once

#include <atomic>

// After fork(), a child has its parent's memory but none of its threads: a lock may be held for
// ever, and a driver or thread pool is unusable. Whatever holds such state notes its process.
namespace windrow::detail {

/// Differs between a process and its forked children. Never 0, and as cheap as a load.
int process_generation();

/// A T that is made on first use in each process, and never destroyed, because a driver may shut
/// down before static destructors run.
template <class T>
T& process_wide() {
    struct Entry {
        int generation;
        Entry* inherited;
        T value;
    };
    static std::atomic<Entry*> current{nullptr};
    const int generation = process_generation();
    Entry* entry = current.load();
    if (entry == nullptr || entry->generation != generation) {
        auto* const fresh = new Entry{generation, entry, {}};
        if (current.compare_exchange_strong(entry, fresh)) {
            return fresh->value;
        }
        delete fresh;
    }
    return entry->value;
}

/// Something that only the first process to use it can use.
class FirstUser {
public:
    /// Whether this process may use it.
    bool claim() {
        const int generation = process_generation();
        int owner = owner_.load();
        return (owner == 0 && owner_.compare_exchange_strong(owner, generation)) ||
               owner == generation;
    }

private:
    std::atomic<int> owner_{0};
};

}  // namespace windrow::detail
