struct ColorParams {
    width: u32,
    height: u32,
    frames: u32,
    lab: u32,
}

@group(0) @binding(0) var<uniform> params: ColorParams;

const GROUP = ${GROUP_THREADS}u;
