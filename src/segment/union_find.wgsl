// Union-find that all threads share, in which the least member is the root. The importer declares
// `parents: array<atomic<u32>>`.

// Halves the path as it goes, so that a component that crosses many tiles leaves no long chain.
fn find(start: u32) -> u32 {
    var at = start;
    var parent = atomicLoad(&parents[at]);
    while parent != at {
        let grandparent = atomicLoad(&parents[parent]);
        if grandparent != parent {
            atomicMin(&parents[at], grandparent);
        }
        at = parent;
        parent = grandparent;
    }
    return at;
}

fn unite(one: u32, other: u32) {
    var a = atomicLoad(&parents[one]);
    var b = atomicLoad(&parents[other]);
    loop {
        a = find(a);
        b = find(b);
        if a == b {
            break;
        }
        let later = max(a, b);
        b = min(a, b);
        let swap = atomicCompareExchangeWeak(&parents[later], later, b);
        if swap.exchanged {
            break;
        }
        // On Direct3D a load may stay stale for ever, but this is the parent that won.
        a = swap.old_value;
    }
}
