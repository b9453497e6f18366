// A scan of one value from each of 256 threads, as 16 groups of 16. The importer names the type
// Sum, and defines SCRATCH_WORDS: what it wants of `scratch` for itself between scans.
//
// Threads bring many elements each, so this is a small part of any kernel. Leaving subgroups out
// costs little, and gives floats the same tree on every GPU.

struct WorkgroupSums {
    before: Sum,
    total: Sum,
}

// Atomic only so that importers can count in it. Its loads and stores cost what plain ones do.
var<workgroup> scratch: array<atomic<u32>, ${max(256 + 16, SCRATCH_WORDS)}>;

fn load_scratch(index: u32) -> Sum {
    return bitcast<Sum>(atomicLoad(&scratch[index]));
}

fn store_scratch(index: u32, value: Sum) {
    atomicStore(&scratch[index], bitcast<u32>(value));
}

// All threads must call this. It is also a barrier.
fn workgroup_sums(value: Sum, thread: u32) -> WorkgroupSums {
    let group = thread / 16u;
    let place = thread % 16u;
    store_scratch(thread, value);
    workgroupBarrier();

    var in_group = Sum();
#for i in 0..15
    in_group += select(Sum(), load_scratch(group * 16u + ${i}u), ${i}u < place);
#endfor
    if place == 15u {
        store_scratch(256u + group, in_group + value);
    }
    workgroupBarrier();

    var before_group = Sum();
    var total = Sum();
#for i in 0..16
    before_group = select(before_group, total, group == ${i}u);
    total += load_scratch(${256 + i}u);
#endfor
    return WorkgroupSums(before_group + in_group, total);
}
