// Any convolution, by its definition and in f32.
//
// A thread makes PLANES planes at each of ROWS positions in a column. Taps are unrolled in patches
// of PATCH_Y by PATCH_X. A patch of several rows has no dilation, and a stride of ROW_STEP, so that
// its positions share their loads. A transposed convolution makes params.spread results at each
// position, and each of those counts as a plane. With groups, a block of planes reads only
// params.source_planes of the source, from the one that the core's table names.
#import "network/finish.wgsl"

#define LINES (ROWS - 1) * ROW_STEP + PATCH_Y
#define COLUMNS 4 * PATCH_X * PATCH_Y * PLANES

// Matrices from four channels to four, with a column for each input.
@group(0) @binding(4) var<storage, read> weights: array<vec4f>;
// Those of a patch, for DEPTH planes of the source.
var<workgroup> staged: array<array<vec4f, ${COLUMNS}>, ${DEPTH}>;

fn stage(thread: vec3u, first: u32, count: u32) {
    workgroupBarrier();
    for (var at = thread.y * ${THREADS_X} + thread.x; at < count; at += ${THREADS_X * THREADS_Y}) {
        staged[at / ${COLUMNS}][at % ${COLUMNS}] = weights[first + at];
    }
    workgroupBarrier();
}

fn add_product(sum: vec4f, matrix: mat4x4f, four: vec4f) -> vec4f {
    let two = fma(matrix[1], four.yyyy, fma(matrix[0], four.xxxx, sum));
    return fma(matrix[3], four.wwww, fma(matrix[2], four.zzzz, two));
}

fn finish_column(image: i32, made_plane: i32, position: vec2i, sums: array<vec4f, ${ROWS}>) {
#if SPREADS
    let row = made_plane / params.spread.x;
    let plane = row / params.spread.y;
    let first = position * params.spread - params.crop +
                vec2i(made_plane % params.spread.x, row % params.spread.y);
#else
    let plane = made_plane;
    let first = position;
#endif
    if plane >= params.planes || first.x < 0 || first.x >= params.size.x { return; }
    let per_channel = per_channel_of(plane);
#for row in 0..ROWS
    let y_${row} = first.y + ${row} * params.spread.y;
    let spot_${row} = Spot(image, plane, clamp(y_${row}, 0, params.size.y - 1), first.x);
    let four_${row} = finish(spot_${row}, per_channel, sums[${row}]);
#endfor
#for row in 0..ROWS
    if spot_${row}.y == y_${row} { store(spot_${row}, four_${row}); }
#endfor
}

@compute @workgroup_size(${THREADS_X}, ${THREADS_Y})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) counts: vec3u,
        @builtin(local_invocation_id) thread: vec3u) {
    let workgroup = workgroup_number(id, counts);
    if workgroup >= params.end_workgroup { return; }
    let tile = tile_of(workgroup);
    let position = vec2i(tile.x * ${THREADS_X} + i32(thread.x),
                         (tile.y * ${THREADS_Y} + i32(thread.y)) * ${ROWS});
    let first_plane = u32(constants[params.core_table + tile.plane].x);
    let patches = params.taps / vec2i(${PATCH_X}, ${PATCH_Y});
#if PATCH_Y == 1
    let line_step = params.stride.y;
#else
    let line_step = 1;
#endif

#for plane in 0..PLANES
#for row in 0..ROWS
    var sum_${plane}_${row} = vec4f(0);
#endfor
#endfor
    var weight = u32(tile.plane * patches.x * patches.y) * params.source_planes * ${COLUMNS};
    for (var number = 0; number < patches.x * patches.y; number++) {
        let tap = vec2i(number % patches.x, number / patches.x);
        let corner = position * params.stride - params.pad + tap * params.dilation;
#for x in 0..PATCH_X
#for line in 0..LINES
        let offset_${line}_${x} = source_offset(tile.image, corner.y + ${line} * line_step,
                                                corner.x + ${x} * params.dilation.x);
#endfor
#endfor
        for (var done = 0u; done < params.source_planes; done += ${DEPTH}) {
            let planes = min(params.source_planes - done, ${DEPTH});
            stage(thread, weight, planes * ${COLUMNS});
            weight += planes * ${COLUMNS};
            for (var depth = 0u; depth < planes; depth++) {
                let plane = first_plane + done + depth;
#for x in 0..PATCH_X
#for line in 0..LINES
                let four_${line}_${x} = vec4f(load_source(offset_${line}_${x}, plane));
#endfor
#endfor
#for x in 0..PATCH_X
#for y in 0..PATCH_Y
#for plane in 0..PLANES
#define FIRST 4 * ((x * PATCH_Y + y) * PLANES + plane)
                {
                    let matrix = mat4x4f(staged[depth][${FIRST}], staged[depth][${FIRST + 1}],
                                         staged[depth][${FIRST + 2}], staged[depth][${FIRST + 3}]);
#for row in 0..ROWS
                    sum_${plane}_${row} =
                        add_product(sum_${plane}_${row}, matrix, four_${row * ROW_STEP + y}_${x});
#endfor
                }
#endfor
#endfor
#endfor
            }
        }
    }

    // A real loop, so that the arithmetic of finish() is compiled once for all planes.
    for (var plane = 0; plane < ${PLANES}; plane++) {
        finish_column(tile.image, tile.plane * ${PLANES} + plane, position, array(
#for row in 0..ROWS
            sum_0_${row},
#endfor
        ));
#for plane in 1..PLANES
#for row in 0..ROWS
        sum_${plane - 1}_${row} = sum_${plane}_${row};
#endfor
#endfor
    }
    report_overflow();
}
