// What a step can do to each element. Those from do_abs() on ignore their second argument.
const ZERO = vec4f(0);

fn do_add(a: vec4f, b: vec4f) -> vec4f { return a + b; }
fn do_subtract(a: vec4f, b: vec4f) -> vec4f { return a - b; }
fn do_multiply(a: vec4f, b: vec4f) -> vec4f { return a * b; }
fn do_divide(a: vec4f, b: vec4f) -> vec4f { return a / b; }
fn do_least(a: vec4f, b: vec4f) -> vec4f { return min(a, b); }
fn do_greatest(a: vec4f, b: vec4f) -> vec4f { return max(a, b); }
fn do_leak(a: vec4f, b: vec4f) -> vec4f { return select(a, a * b, a < ZERO); }
fn do_elu(a: vec4f, b: vec4f) -> vec4f { return select(a, b * (exp(min(a, ZERO)) - 1), a < ZERO); }
fn do_less(a: vec4f, b: vec4f) -> vec4f { return vec4f(a < b); }
fn do_equal(a: vec4f, b: vec4f) -> vec4f { return vec4f(a == b); }
fn do_mask(a: vec4f, b: vec4f) -> vec4f { return select(a, ZERO, b == ZERO); }

// WGSL's pow() is undefined for a base of zero or less.
fn do_power(a: vec4f, b: vec4f) -> vec4f {
    let size = select(pow(abs(a), b), select(ZERO, 1 / abs(a), b < ZERO), a == ZERO);
    let is_odd = fract(b * 0.5) == vec4f(0.5);
    let of_negative = select(sqrt(a), select(size, -size, is_odd), b == floor(b));
    return select(select(size, of_negative, a < ZERO), vec4f(1), b == ZERO);
}

fn do_abs(a: vec4f, b: vec4f) -> vec4f { return abs(a); }
fn do_floor(a: vec4f, b: vec4f) -> vec4f { return floor(a); }
fn do_round(a: vec4f, b: vec4f) -> vec4f { return round(a); }
fn do_trunc(a: vec4f, b: vec4f) -> vec4f { return trunc(a); }
fn do_sqrt(a: vec4f, b: vec4f) -> vec4f { return sqrt(a); }
fn do_exp(a: vec4f, b: vec4f) -> vec4f { return exp(a); }
fn do_log(a: vec4f, b: vec4f) -> vec4f { return log(a); }
fn do_sin(a: vec4f, b: vec4f) -> vec4f { return sin(a); }
fn do_cos(a: vec4f, b: vec4f) -> vec4f { return cos(a); }
fn do_sigmoid(a: vec4f, b: vec4f) -> vec4f { return 1 / (1 + exp(min(-a, vec4f(80)))); }
fn do_softplus(a: vec4f, b: vec4f) -> vec4f { return max(a, ZERO) + log(1 + exp(-abs(a))); }

// Some drivers divide two exponentials, which would overflow.
fn do_tanh(a: vec4f, b: vec4f) -> vec4f { return tanh(clamp(a, vec4f(-15), vec4f(15))); }

// Abramowitz and Stegun, "Handbook of Mathematical Functions", 7.1.26.
fn do_erf(a: vec4f, b: vec4f) -> vec4f {
    let t = 1 / (1 + 0.3275911 * abs(a));
    let tail = 1.421413741 + t * (-1.453152027 + t * 1.061405429);
    return sign(a) * (1 - t * (0.254829592 + t * (-0.284496736 + t * tail)) * exp(-a * a));
}
