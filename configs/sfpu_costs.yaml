# Cycles that Wormhole's vector unit takes for one tile. It has 32 lanes, so an instruction of a routine's loop costs 32.
#   Buda:     measured on silicon, tt-budabackend perf_lib/op_model/scripts/perf_data/wormhole_b0
#   ttnn:     measured on silicon, the slope of device kernel time over tiles a core in ttnn's profiles
#   tt-llk:   stated in tt-llk's ckernel_sfpu_typecast.h
#   N instr.: counted, with the loads and the store; a multiply-add whose result is needed at once counts twice
sfpu:
  cycles:
    fill: 32                  # 1 instr.: a store
    copy: 64                  # 2 instr.
    transpose: 256            # 8 instr.: row swaps and lane rotations
    mask_padding: 128         # 4 instr.: two lane tests and a store
    cast: 96                  # tt-llk, f32 to bf16
    cast_wrap: 64             # tt-llk, u32 to u16
    cast_from_int: 128        # tt-llk, i32 to bf16 or f32
    cast_to_int: 768          # 24 instr.: exponent, shift, sign, two saturations, NaN
    cast_half: 576            # 18 instr.: rebias, rounding, denormals, infinity and NaN
    broadcast_row: 64         # 2 instr.
    broadcast_column: 128     # 4 instr.: a store, and lane rotations once for four rows
    fold_rows: 256            # 8 instr.: load, combine, store, and lane rotations once for four rows
    fold_columns: 160         # 5 instr.: load, combine, store, one lane transpose
    scan_columns: 192         # 6 instr.: load, lane transposes, combine, store
    iota: 64                  # 2 instr.: an add and a store
    order_key: 224            # 7 instr.
    abs: 183                  # Buda
    neg: 183                  # as abs
    sign: 288                 # 9 instr.
    signbit: 192              # 6 instr.
    square: 210               # Buda
    sqrt: 913                 # Buda
    rsqrt: 1826               # sqrt, then reciprocal
    cbrt: 1152                # 36 instr.: a seed and two Newton steps
    reciprocal: 1130          # ttnn
    exp: 1763                 # ttnn, less what the rest of a tile takes
    exp2: 1839                # exp and 2 instr.
    expm1: 2031               # exp and 8 instr. for small arguments
    log: 721                  # Buda
    log1p: 977                # log and 8 instr. for small arguments
    log_base: 785             # log and 2 instr.
    sin: 1551                 # as cos
    cos: 1551                 # Buda
    tan: 2464                 # cos and reciprocal
    asin: 1792                # 56 instr.: a root and a polynomial of degree 11
    acos: 1856                # 58 instr.: asin and a subtraction
    atan: 1617                # reciprocal and 22 instr.
    atan2: 2001               # atan and 12 instr. for the quadrant
    sinh: 2880                # exp, reciprocal and 6 instr.
    cosh: 2816                # exp, reciprocal and 4 instr.
    tanh: 2880                # exp, reciprocal and 6 instr.
    erf: 1536                 # 48 instr.: polynomials over three ranges
    erfc: 1600                # 50 instr.: erf and a subtraction
    erfinv: 2995              # log, two roots and 14 instr.
    i0: 832                   # 26 instr.: a polynomial of degree 11 in the square
    i1: 896                   # 28 instr.: i0 and a multiply
    sigmoid: 2784             # exp, reciprocal and 3 instr.
    silu: 2848                # sigmoid and 2 instr.
    gelu: 1680                # ttnn
    gelu_tanh: 3104           # sigmoid and 10 instr.
    relu: 192                 # 6 instr.
    relu6: 256                # 8 instr.
    hardsigmoid: 320          # 10 instr.
    hardswish: 384            # 12 instr.
    mish: 2944                # exp, reciprocal and 8 instr.
    logit: 1762               # log, reciprocal and 4 instr.
    leaky_relu: 324           # Buda
    elu: 1967                 # exp and 6 instr.
    heaviside: 288            # 9 instr.
    clamp: 256                # 8 instr.
    softplus: 2816            # exp, log and 10 instr.
    floor: 448                # 14 instr.
    ceil: 448                 # 14 instr.
    trunc: 320                # 10 instr.
    frac: 384                 # 12 instr.
    round: 512                # 16 instr.
    isnan: 256                # 8 instr.
    isinf: 224                # 7 instr.
    isposinf: 192             # 6 instr.
    isneginf: 192             # 6 instr.
    isfinite: 192             # 6 instr.
    add: 160                  # 5 instr.
    subtract: 160             # 5 instr.
    multiply: 160             # 5 instr.
    divide: 1009              # reciprocal and 3 instr.
    power: 2816               # log, exp and 10 instr. for signs
    maximum: 335              # Buda
    minimum: 335              # as maximum
    fmod: 1521                # divide and 16 instr.
    remainder: 1649           # fmod and 4 instr.
    compare: 320              # 10 instr.
    compare_int: 320          # 10 instr.
    compare_zero: 224         # 7 instr.
    compare_mixed: 896        # 28 instr.: two exact splits and two compares
    add_int: 128              # 4 instr.
    subtract_int: 128         # 4 instr.
    multiply_int: 1280        # 40 instr.: from 11-bit pieces, as there is no integer multiplier
    divide_int: 4096          # 128 instr.: reciprocal, two multiplies and a correction
    fmod_int: 5376            # 168 instr.: divide_int and multiply_int
    remainder_int: 5568       # 174 instr.: fmod_int and a sign correction
    power_int: 12800          # 400 instr.: ten multiplies: the squarings and products of a five-bit exponent
    abs_int: 96               # 3 instr.
    sign_magnitude: 64        # 2 instr.: a store that converts, after the load
    maximum_int: 256          # 8 instr.
    minimum_int: 256          # 8 instr.
    maximum_uint: 288         # 9 instr.
    minimum_uint: 288         # 9 instr.
    bitwise_and: 128          # 4 instr.
    bitwise_or: 128           # 4 instr.
    bitwise_xor: 128          # 4 instr.
    bitwise_not: 96           # 3 instr.
    shift_left: 224           # 7 instr.
    shift_right: 384          # 12 instr.
    shift_right_logical: 256  # 8 instr.
    mask: 160                 # 5 instr.
    where: 192                # 6 instr.
  # With math_approx_mode, where the vendor has a faster form.
  approx_cycles:
    exp: 817                  # Buda
    exp2: 881                 # exp and 2 instr.
    reciprocal: 785           # Buda
    gelu: 274                 # Buda
    sigmoid: 274              # Buda
    silu: 338                 # sigmoid and 2 instr.
    tanh: 210                 # Buda
