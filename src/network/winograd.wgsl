// A 3x3 convolution with half the multiplications: Winograd's F(4,3), along the column alone (Lavin
// and Gray, "Fast Algorithms for Convolutional Neural Networks", 2016).
//
// Six rows of the source become six points, from which a strip of four rows of the result follows.
// At each point there remains a convolution of three taps along x. A thread does that at one
// point, for a RUN of pixels and PLANES planes, so that it uses each pixel that it loads for three
// taps of many channels, and each weight for a whole run. A workgroup has ACROSS runs in each of
// STRIPS strips, for GROUPS times PLANES planes. Each turn stages DEPTH planes of the source with
// their weights, while the next are fetched. At the end, the points meet in workgroup memory.
#import "network/finish.wgsl"

#define RUNS ACROSS * STRIPS
#define LANES RUNS * GROUPS
#define THREADS 6 * LANES
#define WIDTH ACROSS * RUN
// A column is six rows of one plane, which one thread fetches and transforms.
#define COLUMNS (WIDTH + 2) * STRIPS * DEPTH
#define COLUMNS_EACH (COLUMNS + THREADS - 1) / THREADS
#define PIXEL_ROWS (ACROSS + 1) * STRIPS
// The weights of a turn come in columns too, with one element for each point.
#define SHEET_WEIGHTS GROUPS * WEIGHT_ROWS * RUN
#define WEIGHTS SHEET_WEIGHTS * DEPTH
#define WEIGHTS_EACH (WEIGHTS + THREADS - 1) / THREADS

// The points are 0, A, -A, B, -B and infinity. These round better than 1 and 2.
const A = 0.75;
const B = 1.5;

// In the order in which they are staged. pack_winograd() in weights.cpp describes it.
@group(0) @binding(4) var<storage, read> weights: array<Four>;

// For each plane and point, rows of runs and then of weights. wgpu clamps each index that is not
// constant, so what a thread takes at once differs only in constants. A spare element puts
// neighbouring rows in different banks.
alias Rows = array<array<Four, ${RUN + 1}>, ${STAGED_ROWS}>;
var<workgroup> staged: array<array<Rows, 6>, ${DEPTH}>;

alias Column = array<Four, 6>;

fn to_points(rows: Column) -> Column {
    let even_a = fma(Four(-B * B), rows[2], rows[4]);
    let odd_a = fma(Four(-B * B), rows[1], rows[3]);
    let even_b = fma(Four(-A * A), rows[2], rows[4]);
    let odd_b = fma(Four(-A * A), rows[1], rows[3]);
    return Column(fma(Four(-A * A), fma(Four(-B * B), rows[0], rows[2]), even_a),
                  fma(Four(A), odd_a, even_a), fma(Four(-A), odd_a, even_a),
                  fma(Four(B), odd_b, even_b), fma(Four(-B), odd_b, even_b),
                  fma(Four(-A * A), odd_a, fma(Four(-B * B), rows[3], rows[5])));
}

fn from_points(points: Column) -> array<vec4f, 4> {
    let even_a = vec4f(points[1]) + vec4f(points[2]);
    let odd_a = vec4f(points[1]) - vec4f(points[2]);
    let even_b = vec4f(points[3]) + vec4f(points[4]);
    let odd_b = vec4f(points[3]) - vec4f(points[4]);
    return array(vec4f(points[0]) + even_a + even_b, A * odd_a + B * odd_b,
                 A * A * even_a + B * B * even_b,
                 vec4f(points[5]) + A * A * A * odd_a + B * B * B * odd_b);
}

// A Sum is four channels of a pixel, and a Block the weights from four channels to four.
alias Block = array<Four, 4>;
#if HALF
// Even and odd inputs are summed apart. That suits paired arithmetic, and loses 3 dB less.
struct Sum { x: vec2h, y: vec2h, z: vec2h, w: vec2h }

// The weights have their pairs swapped. The factors are then in registers of different banks,
// which NVIDIA's GPUs read at once.
fn add_pairs(sum: vec2h, swapped: Four, four: Four) -> vec2h {
    return fma(swapped.xy, four.zw, fma(swapped.zw, four.xy, sum));
}

fn add_product(sum: Sum, block: Block, four: Four) -> Sum {
    return Sum(add_pairs(sum.x, block[0], four), add_pairs(sum.y, block[1], four),
               add_pairs(sum.z, block[2], four), add_pairs(sum.w, block[3], four));
}

fn total(sum: Sum) -> Four {
    return Four(sum.x.x, sum.y.x, sum.z.x, sum.w.x) + Four(sum.x.y, sum.y.y, sum.z.y, sum.w.y);
}
#else
alias Sum = vec4f;

fn add_product(sum: Sum, block: Block, four: Four) -> Sum {
    let two = fma(block[1], four.yyyy, fma(block[0], four.xxxx, sum));
    return fma(block[3], four.wwww, fma(block[2], four.zzzz, two));
}

fn total(sum: Sum) -> Four { return sum; }
#endif

// Where a column goes in `staged`.
struct Slot { depth: u32, row: u32, x: u32 }

// What a thread fetches and stages in each turn. One that has less to do than the others fetches
// the last column too, so that there is no branch to wait in.
struct Share {
    offsets: array<array<u32, 6>, ${COLUMNS_EACH}>,
    pixel_slots: array<Slot, ${COLUMNS_EACH}>,
    weight_offsets: array<u32, ${WEIGHTS_EACH}>,
    weight_slots: array<Slot, ${WEIGHTS_EACH}>,
}

struct Fetched {
    pixels: array<Column, ${COLUMNS_EACH}>,
    weights: array<Column, ${WEIGHTS_EACH}>,
}

fn share_of(thread: u32, tile: Spot, turns: u32) -> Share {
    var share = Share();
#for c in 0..COLUMNS_EACH
    {
        let column = min(thread + ${c * THREADS}, ${COLUMNS - 1});
        let x = column % ${WIDTH + 2};
        let strip = column / ${WIDTH + 2} % ${STRIPS};
        let corner =
            vec2i(tile.x * ${WIDTH} + i32(x), (tile.y * ${STRIPS} + i32(strip)) * 4) - params.pad;
#for row in 0..6
        share.offsets[${c}][${row}] = source_offset(tile.image, corner.y + ${row}, corner.x);
#endfor
        share.pixel_slots[${c}] = Slot(column / ${(WIDTH + 2) * STRIPS},
                                       x / ${RUN} * ${STRIPS} + strip, x % ${RUN});
    }
#endfor
#for w in 0..WEIGHTS_EACH
    {
        // From the last thread, which has the fewest pixels.
        let column = min(${(w + 1) * THREADS - 1} - thread, ${WEIGHTS - 1});
        let depth = column / ${SHEET_WEIGHTS};
        let index = column % ${SHEET_WEIGHTS};
        share.weight_offsets[${w}] =
            (u32(tile.plane) * turns * ${DEPTH} + depth) * ${6 * SHEET_WEIGHTS} + index;
        share.weight_slots[${w}] = Slot(depth, ${PIXEL_ROWS} + index / ${RUN}, index % ${RUN});
    }
#endfor
    return share;
}

fn fetch(share: Share, turn: u32) -> Fetched {
    var fetched = Fetched();
#for c in 0..COLUMNS_EACH
    // A plane past the last has weights of zero.
    let plane_${c} = min(turn * ${DEPTH} + share.pixel_slots[${c}].depth, params.source_planes - 1);
    fetched.pixels[${c}] = Column(
#for row in 0..6
        load_source(share.offsets[${c}][${row}], plane_${c}),
#endfor
    );
#endfor
#for w in 0..WEIGHTS_EACH
    fetched.weights[${w}] = Column(
#for point in 0..6
        weights[share.weight_offsets[${w}] + turn * ${6 * WEIGHTS} + ${point * SHEET_WEIGHTS}],
#endfor
    );
#endfor
    return fetched;
}

fn put(slot: Slot, column: Column) {
#for point in 0..6
    staged[slot.depth][${point}][slot.row][slot.x] = column[${point}];
#endfor
}

fn stage(fetched: Fetched, share: Share, thread: u32) {
#for c in 0..COLUMNS_EACH
    if ${(c + 1) * THREADS} <= ${COLUMNS} || thread + ${c * THREADS} < ${COLUMNS} {
        put(share.pixel_slots[${c}], to_points(fetched.pixels[${c}]));
    }
#endfor
#for w in 0..WEIGHTS_EACH
    if ${(w + 1) * THREADS} <= ${WEIGHTS} || ${(w + 1) * THREADS - 1} - thread < ${WEIGHTS} {
        put(share.weight_slots[${w}], fetched.weights[${w}]);
    }
#endfor
}

// Makes the four rows of one pixel of a run, from the points that the threads have staged.
fn finish_column(tile: Spot, plane_in_group: i32, pixel: u32) {
    let run = pixel / ${RUN};
    let x = tile.x * ${WIDTH} + i32(pixel % ${WIDTH});
    let y = (tile.y * ${STRIPS} + i32(run / ${ACROSS} % ${STRIPS})) * 4;
    let plane = (tile.plane * ${GROUPS} + i32(run / ${RUNS})) * ${PLANES} + plane_in_group;
    if x >= params.size.x || y >= params.size.y || plane >= params.planes { return; }
    let rows = from_points(Column(
#for point in 0..6
        staged[run % ${DEPTH}][${point}][run / ${DEPTH}][pixel % ${RUN}],
#endfor
    ));
#if HALF
    // These two hold all six points. An activation could hide that one has overflowed.
    note_unless_finite(dot(rows[0] + rows[3], vec4f(1)));
#endif
    let per_channel = per_channel_of(plane);
#for row in 0..4
    let spot_${row} = Spot(tile.image, plane, min(y + ${row}, params.size.y - 1), x);
    let four_${row} = finish(spot_${row}, per_channel, rows[${row}]);
#endfor
#for row in 0..4
    if y + ${row} < params.size.y { store(spot_${row}, four_${row}); }
#endfor
}

@compute @workgroup_size(${THREADS})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) counts: vec3u,
        @builtin(local_invocation_index) thread: u32) {
    let workgroup = workgroup_number(id, counts);
    if workgroup >= params.end_workgroup { return; }
    let tile = tile_of(workgroup);
    let turns = (params.source_planes + ${DEPTH - 1}) / ${DEPTH};
    let share = share_of(thread, tile, turns);

    // Each thread shares its pixels with one neighbour and its weights with another, so that
    // workgroup memory serves more loads at once.
#define PAIR 2 - GROUPS % 2
    let point = thread / ${LANES};
    let run = thread / ${PAIR} % ${RUNS};
    let group = thread % ${LANES} / ${PAIR * RUNS} * ${PAIR} + thread % ${PAIR};

#for plane in 0..PLANES
#for x in 0..RUN
    var sum_${plane}_${x} = Sum();
#endfor
#endfor
    // Both orders fetch the next turn during this one. NVIDIA's compiler takes f16 vectors apart
    // if they pass from turn to turn, and is short of registers in f32 if they do not.
#if HALF
    stage(fetch(share, 0), share, thread);
#else
    var next = fetch(share, 0);
#endif
    for (var turn = 0u; turn < turns; turn++) {
#if HALF
        let next = fetch(share, min(turn + 1, turns - 1));
#else
        workgroupBarrier();
        stage(next, share, thread);
        if turn + 1 < turns { next = fetch(share, turn + 1); }
#endif
        workgroupBarrier();
#for depth in 0..DEPTH
        {
#for x in 0..RUN + 2
            let four_${x} = staged[${depth}][point][run + ${x / RUN * STRIPS}][${x % RUN}];
#endfor
#for tap in 0..3
#for plane in 0..PLANES
            let block_${tap}_${plane} = Block(
#for w in (tap * PLANES + plane) * 4..(tap * PLANES + plane + 1) * 4
                staged[${depth}][point][group + ${PIXEL_ROWS + w / RUN * GROUPS}][${w % RUN}],
#endfor
            );
#endfor
#endfor
#for x in 0..RUN + 2
#for to in max(x - 2, 0)..min(x + 1, RUN)
#for plane in 0..PLANES
            sum_${plane}_${to} =
                add_product(sum_${plane}_${to}, block_${x - to}_${plane}, four_${x});
#endfor
#endfor
#endfor
        }
#endfor
#if HALF
        workgroupBarrier();
        stage(next, share, thread);
#endif
    }

#for plane in 0..PLANES
#for x in 0..RUN
    var total_${plane}_${x} = total(sum_${plane}_${x});
#endfor
#endfor
    let row = (group * ${STRIPS} + run % ${STRIPS}) * ${ACROSS} + run / ${STRIPS};
    // Real loops, so that the arithmetic of finish() is compiled once for all planes.
    for (var plane = 0; plane < ${PLANES}; plane++) {
        workgroupBarrier();
#for x in 0..RUN
        staged[row % ${DEPTH}][point][row / ${DEPTH}][${x}] = total_0_${x};
#for plane in 1..PLANES
        total_${plane - 1}_${x} = total_${plane}_${x};
#endfor
#endfor
        workgroupBarrier();
        for (var pixel = thread; pixel < ${LANES * RUN}; pixel += ${THREADS}) {
            finish_column(tile, plane, pixel);
        }
    }
    report_overflow();
}
