// The NEON kernels. kernels.go says what each computes, and kernels_amd64.s how the estimates are summed.

#include "go_asm.h"
#include "textflag.h"

// Instructions that Go's assembler lacks, on 16-bit lanes. Operands are V register numbers, the destination last.
#define SXTL(n, d) WORD $(0x0f08a400 | n<<5 | d)
#define SXTL2(n, d) WORD $(0x4f08a400 | n<<5 | d)
#define SMLAL(m, n, d) WORD $(0x0e608000 | m<<16 | n<<5 | d)
#define SMLAL2(m, n, d) WORD $(0x4e608000 | m<<16 | n<<5 | d)
#define SQRDMULH(m, n, d) WORD $(0x6e60b400 | m<<16 | n<<5 | d)
#define CMGT(m, n, d) WORD $(0x4e603400 | m<<16 | n<<5 | d)

// How far ahead memory is fetched: rows in dots, bytes in estimate. Fetching past the end does not fault.
#define ROWS_AHEAD 8
#define BYTES_AHEAD 4096

// PRODUCTS adds those of 16 bytes of a row with two registers of the query to V0..V3.
#define PRODUCTS(row, low, high) \
	SXTL(row, 8);       \
	SXTL2(row, 9);      \
	SMLAL(8, low, 0);   \
	SMLAL2(8, low, 1);  \
	SMLAL(9, high, 2);  \
	SMLAL2(9, high, 3)

#define ZERO(a, b, c, d) \
	VMOVI $0, a.B16; \
	VMOVI $0, b.B16; \
	VMOVI $0, c.B16; \
	VMOVI $0, d.B16

// func dotsNEON(out []int32, ids []uint32, query []int16, rows []byte)
TEXT ·dotsNEON(SB), NOSPLIT, $0-96
	MOVD out_base+0(FP), R0
	MOVD ids_base+24(FP), R1
	MOVD ids_len+32(FP), R2
	MOVD query_base+48(FP), R3
	MOVD query_len+56(FP), R4
	MOVD rows_base+72(FP), R5
	ADD  $const_scaleSize, R4, R6
	MOVD $ROWS_AHEAD, R11

row:
	// R7 walks this row, R8 a later one to fetch, and R9 the query; R10 dimensions are left.
	SUB     $1, R2
	CMP     R11, R2
	CSEL    LT, R2, R11, R8
	MOVWU   (R1)(R8<<2), R8
	MADD    R6, R5, R8, R8
	MOVWU.P 4(R1), R7
	MADD    R6, R5, R7, R7
	MOVD    R3, R9
	MOVD    R4, R10
	ZERO(V0, V1, V2, V3)

lane:
	PRFM   (R8), PLDL1KEEP
	ADD    $64, R8
	VLD1.P 64(R7), [V4.B16, V5.B16, V6.B16, V7.B16]
	VLD1.P 64(R9), [V16.H8, V17.H8, V18.H8, V19.H8]
	VLD1.P 64(R9), [V20.H8, V21.H8, V22.H8, V23.H8]
	PRODUCTS(4, 16, 17)
	PRODUCTS(5, 18, 19)
	PRODUCTS(6, 20, 21)
	PRODUCTS(7, 22, 23)
	SUBS   $64, R10
	BNE    lane

	PRFM   (R8), PLDL1KEEP
	VADD   V1.S4, V0.S4, V0.S4
	VADD   V3.S4, V2.S4, V2.S4
	VADD   V2.S4, V0.S4, V0.S4
	VADDV  V0.S4, V0
	VMOV   V0.S[0], R7
	MOVW.P R7, 4(R0)
	CBNZ   R2, row
	RET

// LOOKUP replaces 16 bytes of signs with the sum of the bytes that they pick from the tables low and high. V31 masks.
#define LOOKUP(signs, low, high) \
	VUSHR $4, signs.B16, V28.B16;         \
	VAND  V31.B16, signs.B16, signs.B16;  \
	VTBL  signs.B16, [low.B16], signs.B16; \
	VTBL  V28.B16, [high.B16], V28.B16;   \
	VADD  V28.B16, signs.B16, signs.B16

// GATHER looks up a quarter of each of two lines, and adds them to the sums.
#define GATHER(a, b, pairs, highs) \
	LOOKUP(a, V24, V25);             \
	LOOKUP(b, V26, V27);             \
	VADD  b.B16, a.B16, a.B16;       \
	VADD  a.H8, pairs.H8, pairs.H8;  \
	VUSHR $8, a.H8, a.H8;            \
	VADD  a.H8, highs.H8, highs.H8

// SPLIT turns the sum of pairs into the sum of their low bytes, and takes the bias in V29 from both sums.
#define SPLIT(pairs, highs) \
	VSHL $8, highs.H8, V28.H8;       \
	VSUB V28.H8, pairs.H8, pairs.H8; \
	VSUB V29.H8, pairs.H8, pairs.H8; \
	VSUB V29.H8, highs.H8, highs.H8

// WEIGH stores the estimates of 32 rows from their sums in four registers. R1 points at their along; V30 is the query's.
#define WEIGH(a, b, c, d) \
	ADD    $128, R1, R7;                             \
	VLD1   (R7), [V16.H8, V17.H8, V18.H8, V19.H8];   \
	VLD1.P 64(R1), [V20.H8, V21.H8, V22.H8, V23.H8]; \
	SQRDMULH(a, 16, 16);                             \
	SQRDMULH(b, 17, 17);                             \
	SQRDMULH(c, 18, 18);                             \
	SQRDMULH(d, 19, 19);                             \
	SQRDMULH(30, 20, 20);                            \
	SQRDMULH(30, 21, 21);                            \
	SQRDMULH(30, 22, 22);                            \
	SQRDMULH(30, 23, 23);                            \
	VADD   V20.H8, V16.H8, V16.H8;                   \
	VADD   V21.H8, V17.H8, V17.H8;                   \
	VADD   V22.H8, V18.H8, V18.H8;                   \
	VADD   V23.H8, V19.H8, V19.H8;                   \
	VST1.P [V16.H8, V17.H8, V18.H8, V19.H8], 64(R0)

// func estimateNEON(out []int16, blocks, tables []byte, bias, along int16)
TEXT ·estimateNEON(SB), NOSPLIT, $0-76
	MOVD  out_base+0(FP), R0
	MOVD  out_len+8(FP), R2
	MOVD  blocks_base+24(FP), R1
	MOVD  tables_base+48(FP), R3
	MOVD  tables_len+56(FP), R4
	MOVH  bias+72(FP), R5
	VDUP  R5, V29.H8
	MOVH  along+74(FP), R5
	VDUP  R5, V30.H8
	VMOVI $15, V31.B16

block:
	ZERO(V0, V1, V2, V3)
	ZERO(V4, V5, V6, V7)
	MOVD R3, R5
	MOVD R4, R6

lines:
	ADD    $BYTES_AHEAD, R1, R7
	PRFM   (R7), PLDL1KEEP
	PRFM   64(R7), PLDL1KEEP
	VLD1.P 64(R1), [V16.B16, V17.B16, V18.B16, V19.B16]
	VLD1.P 64(R1), [V20.B16, V21.B16, V22.B16, V23.B16]
	VLD1.P 64(R5), [V24.B16, V25.B16, V26.B16, V27.B16]
	GATHER(V16, V20, V0, V4)
	GATHER(V17, V21, V1, V5)
	GATHER(V18, V22, V2, V6)
	GATHER(V19, V23, V3, V7)
	SUBS   $64, R6
	BNE    lines

	SPLIT(V0, V4)
	SPLIT(V1, V5)
	SPLIT(V2, V6)
	SPLIT(V3, V7)
	WEIGH(0, 1, 2, 3)
	WEIGH(4, 5, 6, 7)
	ADD  $128, R1
	SUBS $64, R2
	BNE  block
	RET

// ABOVE compares 32 estimates with V30, and leaves in out each one's bit of V31, added in pairs.
#define ABOVE(out) \
	VLD1.P 64(R1), [V0.H8, V1.H8, V2.H8, V3.H8]; \
	CMGT(30, 0, 0);                              \
	CMGT(30, 1, 1);                              \
	CMGT(30, 2, 2);                              \
	CMGT(30, 3, 3);                              \
	VUZP1  V1.B16, V0.B16, V0.B16;               \
	VUZP1  V3.B16, V2.B16, V2.B16;               \
	VAND   V31.B16, V0.B16, V0.B16;              \
	VAND   V31.B16, V2.B16, V2.B16;              \
	VADDP  V2.B16, V0.B16, out.B16

// func aboveNEON(out []uint64, estimates []int16, floor int16)
TEXT ·aboveNEON(SB), NOSPLIT, $0-50
	MOVD out_base+0(FP), R0
	MOVD out_len+8(FP), R2
	MOVD estimates_base+24(FP), R1
	MOVH floor+48(FP), R3
	VDUP R3, V30.H8
	MOVD $0x8040201008040201, R3
	VDUP R3, V31.D2

word:
	ABOVE(V4)
	ABOVE(V5)
	VADDP  V5.B16, V4.B16, V4.B16
	VADDP  V4.B16, V4.B16, V4.B16
	VMOV   V4.D[0], R3
	MOVD.P R3, 8(R0)
	SUBS   $1, R2
	BNE    word
	RET
