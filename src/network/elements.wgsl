// A step without a convolution: each thread makes four channels of one pixel.
#import "network/finish.wgsl"

#if RESAMPLES
// The core's table has an index and a weight for each tap of each row, and then of each column.
fn resample(spot: Spot) -> vec4f {
    let rows = params.core_table + spot.y * params.taps.y;
    let columns = params.core_table + params.size.y * params.taps.y + spot.x * params.taps.x;
    var made = vec4f(0);
    for (var down = 0; down < params.taps.y; down++) {
        let row = constants[rows + down];
        for (var across = 0; across < params.taps.x; across++) {
            let column = constants[columns + across];
            let four = read_0(Spot(spot.image, spot.plane, row.x, column.x));
#if TAKES_GREATEST
            made = select(max(made, four), four, down + across == 0);
#else
            made += bitcast<f32>(row.y) * bitcast<f32>(column.y) * four;
#endif
        }
    }
    return made;
}
#endif

@compute @workgroup_size(${THREADS})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) counts: vec3u,
        @builtin(local_invocation_index) thread: u32) {
    let workgroup = workgroup_number(id, counts);
    let index = workgroup * ${THREADS} + thread;
    let size = vec2u(params.size);
    let row = index / size.x;
    let plane = row / size.y;
    let spot = Spot(i32(plane / u32(params.planes)), i32(plane % u32(params.planes)),
                    i32(row % size.y), i32(index % size.x));
    if workgroup >= params.end_workgroup || spot.image >= params.images { return; }
#if RESAMPLES
    let core = resample(spot);
#else
    let core = vec4f(0);
#endif
    store(spot, finish(spot, per_channel_of(spot.plane), core));
    report_overflow();
}
