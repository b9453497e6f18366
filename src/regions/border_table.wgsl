// The twin of border_table.hpp. The importer declares `pairs` and `lengths`, a `spacing` in its
// `params`, and if the table MAY_FILL, `used`.
#import "regions/wide.wgsl"

const NEAR_TURNS = ${NEAR_TURNS}u;

fn pair_hash(low: u32, high: u32) -> u32 {
    let mixed = ((low * ${HASH_FIRST}u) ^ high) * ${HASH_SECOND}u;
    return mixed ^ (mixed >> ${HASH_SHIFT}u);
}

// Whether the word holds `label`, after setting it if it was free.
fn claim(word: u32, label: u32) -> bool {
    var held = atomicLoad(&pairs[word]);
    while held == 0u {
        let attempt = atomicCompareExchangeWeak(&pairs[word], 0u, label);
        held = select(attempt.old_value, label, attempt.exchanged);
    }
    return held == label;
}

// Returns whether the border is new to the table.
fn add_border(low: u32, high: u32, length: u32) -> bool {
    let slots = arrayLength(&lengths);
    let hash = pair_hash(low, high);
    let place = full_product(low + high, params.spacing);
    let home = (place.x >> 16u) | (place.y << 16u);
    // On Direct3D a load of `used` may be stale, so the turns are counted too.
    for (var turn = 0u; turn < NEAR_TURNS + slots; turn++) {
        let near = home + (hash + turn) % NEAR_TURNS;
        let slot = select(hash + turn * ((hash >> 16u) | 1u), near, turn < NEAR_TURNS) & (slots - 1u);
        // Not `&&`: wgpu evaluates both of its sides.
        if claim(2u * slot, low) {
            if claim(2u * slot + 1u, high) {
                return atomicAdd(&lengths[slot], length) == 0u;
            }
        }
#if MAY_FILL
        if turn >= NEAR_TURNS {
            if atomicLoad(&used) > slots / 2u {
                break;
            }
        }
#endif
    }
    return false;
}
