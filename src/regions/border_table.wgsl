// Adds to the table that adjacency.hpp describes. The importer declares `pairs` and `lengths`, and
// if the table MAY_FILL, `used`.

fn pair_hash(low: u32, high: u32) -> u32 {
    let mixed = ((low * ${HASH_FIRST}u) ^ high) * ${HASH_SECOND}u;
    return mixed ^ (mixed >> ${HASH_SHIFT}u);
}

// Whether the word holds `label`, after setting it if it was free.
fn claim(word: u32, label: u32) -> bool {
    var held = atomicLoad(&pairs[word]);
    while held == 0u {
        let attempt = atomicCompareExchangeWeak(&pairs[word], 0u, label);
#if MAY_FILL
        if attempt.exchanged && (word & 1u) == 1u {
            atomicAdd(&used, 1u);
        }
#endif
        held = select(attempt.old_value, label, attempt.exchanged);
    }
    return held == label;
}

fn add_border(low: u32, high: u32, length: u32) {
    let slots = arrayLength(&lengths);
    var slot = pair_hash(low, high);
    // On Direct3D a load of `used` may be stale, so the turns are counted too.
    for (var turn = 0u; turn < slots; turn++) {
        slot &= slots - 1u;
        // Not `&&`: wgpu evaluates both of its sides.
        if claim(2u * slot, low) {
            if claim(2u * slot + 1u, high) {
                atomicAdd(&lengths[slot], length);
                return;
            }
        }
#if MAY_FILL
        if atomicLoad(&used) > slots / 2u {
            return;
        }
#endif
        slot++;
    }
}
