// A scan of one value from each of 256 threads, as 16 groups of 16. The importer names the type Sum.
//
// Threads bring many elements each, so this is a small part of any kernel. Leaving subgroups out
// costs little, and gives floats the same tree on every GPU.

struct WorkgroupSums {
    before: Sum,
    total: Sum,
}

var<workgroup> thread_values: array<Sum, 256>;
var<workgroup> group_totals: array<Sum, 16>;

// All threads must call this. It is also a barrier.
fn workgroup_sums(value: Sum, thread: u32) -> WorkgroupSums {
    let group = thread / 16u;
    let place = thread % 16u;
    thread_values[thread] = value;
    workgroupBarrier();

    var in_group = Sum();
#for i in 0..15
    in_group += select(Sum(), thread_values[group * 16u + ${i}u], ${i}u < place);
#endfor
    if place == 15u {
        group_totals[group] = in_group + value;
    }
    workgroupBarrier();

    var before_group = Sum();
    var total = Sum();
#for i in 0..16
    before_group = select(before_group, total, group == ${i}u);
    total += group_totals[${i}];
#endfor
    return WorkgroupSums(before_group + in_group, total);
}
