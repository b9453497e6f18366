// A 3x3 convolution with half the multiplications: Winograd's F(4,3), along the column alone (Lavin
// and Gray, "Fast Algorithms for Convolutional Neural Networks", 2016).
//
// Six rows of the source become six points, from which a band of four rows of the result follows.
// At each point there remains a convolution of three taps along x. A thread does that at one
// point, for a RUN of pixels and PLANES planes, so that it uses each pixel that it loads for three
// taps of many channels, and each weight for a whole run. A workgroup has ACROSS runs in each of
// BANDS bands, for GROUPS times PLANES planes. Each turn stages DEPTH planes of the source with
// their weights, while the next are fetched. At the end, the points meet in workgroup memory.
#import "network/finish.wgsl"

#define RUNS ACROSS * BANDS
#define LANES RUNS * GROUPS
#define THREADS 6 * LANES
#define WIDTH ACROSS * RUN
// A column is six rows of one plane, which one thread fetches and transforms.
#define COLUMNS (WIDTH + 2) * BANDS * DEPTH
#define COLUMNS_EACH (COLUMNS + THREADS - 1) / THREADS
#define POINT_ROWS (ACROSS + 1) * BANDS
#define WEIGHTS 6 * GROUPS * WEIGHT_ROWS * RUN
#define WEIGHTS_EACH (WEIGHTS + THREADS - 1) / THREADS

// The points are 0, A, -A, B, -B and infinity. These round better than 1 and 2.
const A = 0.75;
const B = 1.5;

// In the order in which they are staged. pack_winograd() in weights.cpp describes it.
@group(0) @binding(4) var<storage, read> weights: array<Four>;

// Rows of runs, and then of weights. wgpu clamps each index that is not constant, so the loads of a
// row differ only in constants. The padding puts neighbouring rows in different banks.
var<workgroup> staged: array<array<array<Four, ${RUN + PADDING}>, ${STAGED_ROWS}>, ${DEPTH}>;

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

fn add_pairs(sum: vec2h, block: Four, four: Four) -> vec2h {
    return fma(block.zw, four.zw, fma(block.xy, four.xy, sum));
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

// Makes the four rows of one pixel of a run, from the points that the threads have staged.
fn finish_column(tile: Spot, plane_in_group: i32, pixel: u32) {
    let run = pixel / ${RUN};
    let x = tile.x * ${WIDTH} + i32(pixel % ${WIDTH});
    let y = (tile.y * ${BANDS} + i32(run / ${ACROSS} % ${BANDS})) * 4;
    let plane = (tile.plane * ${GROUPS} + i32(run / ${RUNS})) * ${PLANES} + plane_in_group;
    if x >= params.size.x || y >= params.size.y || plane >= params.planes { return; }
    let rows = from_points(Column(
#for point in 0..6
        staged[${point % DEPTH}][${point / DEPTH * LANES} + run][pixel % ${RUN}],
#endfor
    ));
#if HALF
    // These two hold all six points. An activation could hide that one has overflowed.
    note_unless_finite(rows[0] + rows[3]);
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

    // Each thread shares its pixels with one neighbour and its weights with another, which lets
    // NVIDIA's GPUs serve twice as many loads at once.
#define PAIR 2 - GROUPS % 2
    let point = thread / ${LANES};
    let run = thread / ${PAIR} % ${RUNS};
    let group = thread % ${LANES} / ${PAIR * RUNS} * ${PAIR} + thread % ${PAIR};
    let run_row = point * ${POINT_ROWS} + run;
    let weight_row = ${6 * POINT_ROWS} + point * ${GROUPS} + group;

#for c in 0..COLUMNS_EACH
    let has_column_${c} = thread + ${c * THREADS} < ${COLUMNS};
    let x_${c} = (thread + ${c * THREADS}) % ${WIDTH + 2};
    let band_${c} = (thread + ${c * THREADS}) / ${WIDTH + 2} % ${BANDS};
    let depth_${c} = (thread + ${c * THREADS}) / ${(WIDTH + 2) * BANDS};
    let corner_${c} = vec2i(tile.x * ${WIDTH} + i32(x_${c}),
                            (tile.y * ${BANDS} + i32(band_${c})) * 4) - params.pad;
#for row in 0..6
    let offset_${c}_${row} =
        select(-1, source_offset(tile.image, corner_${c}.y + ${row}, corner_${c}.x), has_column_${c});
#endfor
    // Rows in the padding are never fetched, and stay zero.
    var column_${c} = Column();
#endfor
#for depth in 0..DEPTH
#for w in 0..WEIGHTS_EACH
    var weight_${depth}_${w} = Four();
#endfor
#endfor
#for plane in 0..PLANES
#for x in 0..RUN
    var sum_${plane}_${x} = Sum();
#endfor
#endfor

    for (var turn = 0; ; turn++) {
        if turn < turns {
#for c in 0..COLUMNS_EACH
            // A plane past the last has weights of zero.
            let plane_${c} = min(turn * ${DEPTH} + i32(depth_${c}), params.source_planes - 1);
#for row in 0..6
            if offset_${c}_${row} >= 0 {
                column_${c}[${row}] = load_0(offset_${c}_${row} + plane_${c} * params.origins[0].w);
            }
#endfor
#endfor
            let first = u32(tile.plane * turns + turn) * ${DEPTH * WEIGHTS};
#for depth in 0..DEPTH
#for w in 0..WEIGHTS_EACH
            if ${(w + 1) * THREADS} <= ${WEIGHTS} || thread + ${w * THREADS} < ${WEIGHTS} {
                weight_${depth}_${w} = weights[first + thread + ${depth * WEIGHTS + w * THREADS}];
            }
#endfor
#endfor
        }

        if turn > 0 {
#for depth in 0..DEPTH
#for x in 0..RUN + 2
            let four_${depth}_${x} = staged[${depth}][run_row + ${x / RUN * BANDS}][${x % RUN}];
#endfor
#for tap in 0..3
#for plane in 0..PLANES
            {
                let block = Block(
#for w in (tap * PLANES + plane) * 4..(tap * PLANES + plane + 1) * 4
                    staged[${depth}][weight_row + ${w / RUN * 6 * GROUPS}][${w % RUN}],
#endfor
                );
#for x in 0..RUN
                sum_${plane}_${x} = add_product(sum_${plane}_${x}, block, four_${depth}_${x + tap});
#endfor
            }
#endfor
#endfor
#endfor
        }
        if turn == turns { break; }

        workgroupBarrier();
#for c in 0..COLUMNS_EACH
        if has_column_${c} {
            let points = to_points(column_${c});
            let row = x_${c} / ${RUN} * ${BANDS} + band_${c};
#for point in 0..6
            staged[depth_${c}][row + ${point * POINT_ROWS}][x_${c} % ${RUN}] = points[${point}];
#endfor
        }
#endfor
#for w in 0..WEIGHTS_EACH
        if ${(w + 1) * THREADS} <= ${WEIGHTS} || thread + ${w * THREADS} < ${WEIGHTS} {
            let index = thread + ${w * THREADS};
#for depth in 0..DEPTH
            staged[${depth}][${6 * POINT_ROWS} + index / ${RUN}][index % ${RUN}] = weight_${depth}_${w};
#endfor
        }
#endfor
        workgroupBarrier();
    }

#for plane in 0..PLANES
#for x in 0..RUN
    var total_${plane}_${x} = total(sum_${plane}_${x});
#endfor
#endfor
    let row = point / ${DEPTH} * ${LANES} + (group * ${BANDS} + run % ${BANDS}) * ${ACROSS} +
              run / ${BANDS};
    // Real loops, so that the arithmetic of finish() is compiled once for all planes.
    for (var plane = 0; plane < ${PLANES}; plane++) {
        workgroupBarrier();
#for x in 0..RUN
        staged[point % ${DEPTH}][row][${x}] = total_0_${x};
#for plane in 1..PLANES
        total_${plane - 1}_${x} = total_${plane}_${x};
#endfor
#endfor
        workgroupBarrier();
        for (var pixel = thread; pixel < ${LANES * RUN}; pixel += ${THREADS}) {
            finish_column(tile, plane, pixel);
        }
    }
}
