#include "go_asm.h"
#include "textflag.h"

#define ROW (4*const_groupTokens)

#define TILE(STEP) \
	STEP(Z0, Z1, Z2); STEP(Z3, Z4, Z5); STEP(Z6, Z7, Z8); STEP(Z9, Z10, Z11); \
	STEP(Z12, Z13, Z14); STEP(Z15, Z16, Z17); STEP(Z18, Z19, Z20); STEP(Z21, Z22, Z23)

#define LOAD(from, to) VMOVUPS from, to

#define ZERO(z) VPXORD z, z, z
#define CLEAR(a, b, c) BLOCKS(ZERO(a), ZERO(b), ZERO(c))

#define ADD(lanes, sum) DOT Z27, lanes, sum
#define ACCUMULATE(cell, a, b, c) \
	VPBROADCASTD cell, Z27; \
	BLOCKS(ADD(Z24, a), ADD(Z25, b), ADD(Z26, c))

// sum = (sum·scale)·term.scale + (low·term.total + term.bias)
#define FLOAT(sum, scale, low) \
	VCVTDQ2PS   sum, sum; \
	VMULPS      scale, sum, sum; \
	VMOVUPS     low, Z31; \
	VFMADD213PS Z30, Z29, Z31; \
	VFMADD213PS Z31, Z28, sum
#define DEQUANTIZE(a, b, c) \
	VBROADCASTSS term_scale(R12), Z28; \
	VBROADCASTSS term_total(R12), Z29; \
	VBROADCASTSS term_bias(R12), Z30; \
	BLOCKS(FLOAT(a, Z24, 0(SI)), FLOAT(b, Z25, 64(SI)), FLOAT(c, Z26, 128(SI))); \
	ADDQ $term__size, R12

#define STORE(a, b, c) \
	BLOCKS(LOAD(a, 0(DI)), LOAD(b, 64(DI)), LOAD(c, 128(DI))); \
	ADDQ $ROW, DI

#define BLOCKS(a, b, c) a

#define DOT VPDPBUSD
TEXT ·bytes1(SB), NOSPLIT, $0-8
	MOVQ p+0(FP), AX
#include "product_amd64.h"
#undef DOT

#define DOT VPDPWSSD
TEXT ·words1(SB), NOSPLIT, $0-8
	MOVQ p+0(FP), AX
#include "product_amd64.h"
#undef DOT

#undef BLOCKS
#define BLOCKS(a, b, c) a; b

#define DOT VPDPBUSD
TEXT ·bytes2(SB), NOSPLIT, $0-8
	MOVQ p+0(FP), AX
#include "product_amd64.h"
#undef DOT

#define DOT VPDPWSSD
TEXT ·words2(SB), NOSPLIT, $0-8
	MOVQ p+0(FP), AX
#include "product_amd64.h"
#undef DOT

#undef BLOCKS
#define BLOCKS(a, b, c) a; b; c

#define DOT VPDPBUSD
TEXT ·bytes3(SB), NOSPLIT, $0-8
	MOVQ p+0(FP), AX
#include "product_amd64.h"
#undef DOT

#define DOT VPDPWSSD
TEXT ·words3(SB), NOSPLIT, $0-8
	MOVQ p+0(FP), AX
#include "product_amd64.h"
