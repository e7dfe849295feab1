// The kernels that walk down one block of rows. kernels_amd64.go says what each does.

#include "go_asm.h"
#include "textflag.h"

#define ROW (4*const_groupTokens)

#define CONSTANT(value, z) MOVSS $value, X0; VBROADCASTSS X0, z

// FRACTION is x - floor(x).
#define FRACTION(x, out) VREDUCEPS $9, x, out

// NEXT moves SI on by some rows, and loops until CX rows are done.
#define NEXT(rows, label) ADDQ $(rows*ROW), SI; SUBQ $rows, CX; JG label

// RANGE stores Z22 and Z23, which a kernel has lowered and raised.
#define RANGE(low, high) MOVQ low, AX; MOVQ high, BX; VMOVUPS Z22, (AX); VMOVUPS Z23, (BX)
#define EMPTY_RANGE CONSTANT(3e38, Z22); CONSTANT(-3e38, Z23)

TEXT ·measure(SB), NOSPLIT, $0-32
	MOVQ x+0(FP), SI
	MOVQ count+8(FP), CX
	EMPTY_RANGE

four:
	VMOVUPS (SI), Z2
	VMOVUPS ROW(SI), Z3
	VMOVUPS (2*ROW)(SI), Z4
	VMOVUPS (3*ROW)(SI), Z5
	VMINPS  Z2, Z3, Z6
	VMINPS  Z4, Z5, Z7
	VMINPS  Z6, Z7, Z6
	VMINPS  Z6, Z22, Z22
	VMAXPS  Z2, Z3, Z6
	VMAXPS  Z4, Z5, Z7
	VMAXPS  Z6, Z7, Z6
	VMAXPS  Z6, Z23, Z23
	NEXT(4, four)
	RANGE(low+16(FP), high+24(FP))
	VZEROUPPER
	RET

// LARGER is the greater magnitude, made positive.
#define LARGER(a, b, out) VRANGEPS $11, a, b, out

TEXT ·raise(SB), NOSPLIT, $0-32
	MOVQ    x+0(FP), SI
	MOVQ    count+8(FP), CX
	KMOVW   mask+16(FP), K2
	MOVQ    m+24(FP), AX
	VMOVUPS (AX), Z0

four:
	VMOVUPS.Z (SI), K2, Z2
	VMOVUPS.Z ROW(SI), K2, Z3
	VMOVUPS.Z (2*ROW)(SI), K2, Z4
	VMOVUPS.Z (3*ROW)(SI), K2, Z5
	LARGER(Z2, Z3, Z2)
	LARGER(Z4, Z5, Z4)
	LARGER(Z2, Z4, Z2)
	LARGER(Z2, Z0, Z0)
	NEXT(4, four)
	VMOVUPS   Z0, (AX)
	VZEROUPPER
	RET

TEXT ·move(SB), NOSPLIT, $0-32
	MOVQ  x+0(FP), SI
	MOVQ  count+8(FP), CX
	KMOVW mask+16(FP), K2
	MOVQ  out+24(FP), DI

one:
	VMOVUPS.Z (SI), K2, Z0
	VMOVUPS   Z0, K2, (DI)
	ADDQ      $ROW, DI
	NEXT(1, one)
	VZEROUPPER
	RET

// BYTE_OF is round((x - low) / step), with -low in Z16 and 1/step in Z17.
#define BYTE_OF(x, z) VADDPS x, Z16, z; VMULPS Z17, z, z; VCVTPS2DQ z, z

TEXT ·packBytes(SB), NOSPLIT, $0-40
	MOVQ    x+0(FP), SI
	MOVQ    count+8(FP), CX
	MOVQ    out+16(FP), DI
	MOVQ    low+24(FP), AX
	MOVQ    high+32(FP), BX
	CONSTANT(255.0, Z18)
	CONSTANT(1e-20, Z19)
	VPXORD  Z16, Z16, Z16
	VSUBPS  (AX), Z16, Z16
	VADDPS  (BX), Z16, Z1
	VMAXPS  Z1, Z19, Z1
	VDIVPS  Z1, Z18, Z17
	VDIVPS  Z18, Z1, Z1
	VMOVUPS Z1, (BX)

four:
	BYTE_OF((SI), Z1)
	BYTE_OF(ROW(SI), Z2)
	BYTE_OF((2*ROW)(SI), Z3)
	BYTE_OF((3*ROW)(SI), Z4)
	VPSLLD     $8, Z2, Z2
	VPSLLD     $16, Z3, Z3
	VPSLLD     $24, Z4, Z4
	VPTERNLOGD $0xFE, Z3, Z2, Z1 // or
	VPORD      Z4, Z1, Z1
	VMOVUPS    Z1, (DI)
	ADDQ       $ROW, DI
	NEXT(4, four)
	VZEROUPPER
	RET

TEXT ·packRowPairs(SB), NOSPLIT, $0-44
	MOVQ         x+0(FP), SI
	MOVQ         count+8(FP), CX
	KMOVW        mask+16(FP), K2
	MOVQ         out+24(FP), DI
	MOVQ         stride+32(FP), DX
	VBROADCASTSS factor+40(FP), Z0
	MOVL         $0x55555555, AX
	KMOVD        AX, K1 // the low half of each cell

two:
	VMULPS.Z  (SI), Z0, K2, Z1
	VMULPS.Z  ROW(SI), Z0, K2, Z2
	VCVTPS2DQ Z1, Z1
	VCVTPS2DQ Z2, Z2
	VPSLLD    $16, Z2, Z2
	VMOVDQU16 Z1, K1, Z2
	VMOVUPS   Z2, K2, (DI)
	ADDQ      DX, DI
	NEXT(2, two)
	VZEROUPPER
	RET

TEXT ·packLanePairs(SB), NOSPLIT, $0-44
	MOVQ         x+0(FP), SI
	MOVQ         count+8(FP), CX
	KMOVW        mask+16(FP), K2
	MOVQ         out+24(FP), DI
	MOVQ         stride+32(FP), DX
	VBROADCASTSS factor+40(FP), Z0

one:
	VMULPS.Z  (SI), Z0, K2, Z1
	VCVTPS2DQ Z1, Z1
	VPMOVDW   Z1, (DI)
	ADDQ      DX, DI
	NEXT(1, one)
	VZEROUPPER
	RET

// WEIGHT is round(2^(score·Z16 + Z17)): a cubic for the exponent's fraction, scaled by its floor.
#define WEIGHT(score, z) \
	VCVTDQ2PS   score, Z4; \
	VFMADD213PS Z17, Z16, Z4; \
	FRACTION(Z4, Z5); \
	VMOVAPS     Z21, z; \
	VFMADD213PS Z20, Z5, z; \
	VFMADD213PS Z19, Z5, z; \
	VFMADD213PS Z18, Z5, z; \
	VSCALEFPS   Z4, z, z; \
	VCVTPS2DQ   z, z; \
	VPADDD      z, Z3, Z3

TEXT ·softmax(SB), NOSPLIT, $0-32
	CONSTANT(1.0, Z18)
	CONSTANT(0.69511679, Z19)
	CONSTANT(0.22764499, Z20)
	CONSTANT(0.07706704, Z21)
	MOVQ         scores+0(FP), DI
	VBROADCASTSS factor+16(FP), Z16
	VBROADCASTSS bits+20(FP), Z17

	MOVQ    DI, SI
	MOVQ    count+8(FP), CX
	VMOVUPS (SI), Z1

highest:
	VPMAXSD (SI), Z1, Z1
	NEXT(1, highest)
	VCVTDQ2PS    Z1, Z1
	VFNMADD231PS Z1, Z16, Z17

	MOVQ   DI, SI
	MOVQ   count+8(FP), CX
	VPXORD Z3, Z3, Z3

two:
	WEIGHT((SI), Z1)
	CMPQ   CX, $1
	JE     store
	WEIGHT(ROW(SI), Z2)
	VPSLLD $16, Z2, Z2
	VPORD  Z2, Z1, Z1

store:
	VMOVUPS Z1, (DI)
	ADDQ    $ROW, DI
	NEXT(2, two)

	MOVQ      inverse+24(FP), AX
	VCVTDQ2PS Z3, Z3
	VDIVPS    Z3, Z18, Z3
	VMOVUPS   Z3, (AX)
	VZEROUPPER
	RET

// ADD_ROW adds a row of y to x, and that to a sum and to a sum of squares.
#define ADD_ROW(offset, sum, squares) \
	VMOVUPS     offset(SI), Z0; \
	VADDPS      offset(DI), Z0, Z0; \
	VMOVUPS     Z0, offset(SI); \
	VADDPS      Z0, sum, sum; \
	VFMADD231PS Z0, Z0, squares

TEXT ·addAndNormalize(SB), NOSPLIT, $0-60
	CONSTANT(1.0, Z16)
	EMPTY_RANGE
	MOVQ         count+16(FP), CX
	VPBROADCASTD CX, Z17
	VCVTDQ2PS    Z17, Z17
	VBROADCASTSS epsilon+56(FP), Z18
	MOVQ         x+0(FP), SI
	MOVQ         y+8(FP), DI
	VPXORD       Z1, Z1, Z1
	VPXORD       Z2, Z2, Z2
	VPXORD       Z3, Z3, Z3
	VPXORD       Z4, Z4, Z4

two:
	ADD_ROW(0, Z1, Z2)
	ADD_ROW(ROW, Z3, Z4)
	ADDQ $(2*ROW), DI
	NEXT(2, two)

	// Z1 becomes the mean, and Z2 the inverse of the deviation.
	VADDPS       Z3, Z1, Z1
	VADDPS       Z4, Z2, Z2
	VDIVPS       Z17, Z1, Z1
	VDIVPS       Z17, Z2, Z2
	VFNMADD231PS Z1, Z1, Z2
	VPXORD       Z3, Z3, Z3
	VMAXPS       Z3, Z2, Z2
	VADDPS       Z18, Z2, Z2
	VSQRTPS      Z2, Z2
	VDIVPS       Z2, Z16, Z2

	MOVQ x+0(FP), SI
	MOVQ count+16(FP), CX
	MOVQ gain+24(FP), AX
	MOVQ bias+32(FP), BX

scale:
	VMOVUPS          (SI), Z0
	VSUBPS           Z1, Z0, Z0
	VMULPS           Z2, Z0, Z0
	VBROADCASTSS     (BX), Z3
	VFMADD231PS.BCST (AX), Z0, Z3
	VMOVUPS          Z3, (SI)
	VMINPS           Z3, Z22, Z22
	VMAXPS           Z3, Z23, Z23
	ADDQ             $4, AX
	ADDQ             $4, BX
	NEXT(1, scale)
	RANGE(low+40(FP), high+48(FP))
	VZEROUPPER
	RET

TEXT ·gelu(SB), NOSPLIT, $0-40
	EMPTY_RANGE
	MOVQ         x+0(FP), SI
	MOVQ         count+8(FP), CX
	MOVQ         curve+16(FP), AX
	VMOVUPS      geluCurve_constant(AX), Z16
	VMOVUPS      geluCurve_linear(AX), Z17
	VMOVUPS      geluCurve_square(AX), Z18
	VBROADCASTSS geluCurve_stepsPerUnit(AX), Z19
	VBROADCASTSS geluCurve_lastStep(AX), Z20
	VPXORD       Z21, Z21, Z21

one:
	VMOVUPS     (SI), Z0
	VMULPS      Z19, Z0, Z1
	VRANGEPS    $10, Z20, Z1, Z1 // the lesser magnitude, made positive
	VCVTTPS2DQ  Z1, Z2
	FRACTION(Z1, Z1)
	VPERMPS     Z18, Z2, Z3
	VPERMPS     Z17, Z2, Z4
	VPERMPS     Z16, Z2, Z5
	VFMADD213PS Z4, Z1, Z3
	VFMADD213PS Z5, Z1, Z3
	VMAXPS      Z0, Z21, Z0
	VADDPS      Z3, Z0, Z0
	VMOVUPS     Z0, (SI)
	VMINPS      Z0, Z22, Z22
	VMAXPS      Z0, Z23, Z23
	NEXT(1, one)
	RANGE(low+24(FP), high+32(FP))
	VZEROUPPER
	RET
