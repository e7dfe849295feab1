// The AVX2 and AVX-512 kernels. kernels.go says what each computes.

#include "go_asm.h"
#include "textflag.h"

// How far ahead memory is fetched: rows in dots, bytes in estimate. Fetching past the end does not fault.
#define ROWS_AHEAD 8
#define BYTES_AHEAD 4096

// NEXT_ROW points AX at the row of the id at SI, and BX at a later one to fetch, and zeroes the offset DX.
// CX ids are left, the rows start at R10 and R9 is their width.
#define NEXT_ROW \
	LEAQ    const_scaleSize(R9), DX; \
	MOVL    (SI), AX;                \
	IMULQ   DX, AX;                  \
	ADDQ    R10, AX;                 \
	MOVQ    $ROWS_AHEAD, BX;         \
	LEAQ    -1(CX), R11;             \
	CMPQ    R11, BX;                 \
	CMOVQLT R11, BX;                 \
	MOVL    (SI)(BX*4), BX;          \
	IMULQ   DX, BX;                  \
	ADDQ    R10, BX;                 \
	XORL    DX, DX;                  \
	PREFETCHT0 (BX)(R9*1)

// STORE_SUM adds up the eight int32 of Y0 into the output at DI, and steps to the next id.
#define STORE_SUM \
	VEXTRACTI128 $1, Y0, X1;    \
	VPADDD       X1, X0, X0;    \
	VPSHUFD      $0x4e, X0, X1; \
	VPADDD       X1, X0, X0;    \
	VPSHUFD      $0xb1, X0, X1; \
	VPADDD       X1, X0, X0;    \
	VMOVD        X0, (DI);      \
	ADDQ         $4, DI;        \
	ADDQ         $4, SI

#define PRODUCTS_AVX2(at, sum) \
	VPMOVSXBW at(AX)(DX*1), Y2;          \
	VPMADDWD  (2*at)(R8)(DX*2), Y2, Y2; \
	VPADDD    Y2, sum, sum

// func dotsAVX2(out []int32, ids []uint32, query []int16, rows []byte)
TEXT ·dotsAVX2(SB), NOSPLIT, $0-96
	MOVQ out_base+0(FP), DI
	MOVQ ids_base+24(FP), SI
	MOVQ ids_len+32(FP), CX
	MOVQ query_base+48(FP), R8
	MOVQ query_len+56(FP), R9
	MOVQ rows_base+72(FP), R10

row:
	NEXT_ROW
	VPXOR Y0, Y0, Y0
	VPXOR Y1, Y1, Y1

lane:
	PREFETCHT0 (BX)(DX*1)
	PRODUCTS_AVX2(0, Y0)
	PRODUCTS_AVX2(16, Y1)
	PRODUCTS_AVX2(32, Y0)
	PRODUCTS_AVX2(48, Y1)
	ADDQ       $64, DX
	CMPQ       DX, R9
	JB         lane

	VPADDD Y1, Y0, Y0
	STORE_SUM
	DECQ   CX
	JNZ    row
	VZEROUPPER
	RET

// func dotsAVX512(out []int32, ids []uint32, query []int16, rows []byte)
TEXT ·dotsAVX512(SB), NOSPLIT, $0-96
	MOVQ out_base+0(FP), DI
	MOVQ ids_base+24(FP), SI
	MOVQ ids_len+32(FP), CX
	MOVQ query_base+48(FP), R8
	MOVQ query_len+56(FP), R9
	MOVQ rows_base+72(FP), R10

row:
	NEXT_ROW
	VPXOR Y0, Y0, Y0
	VPXOR Y1, Y1, Y1

lane:
	PREFETCHT0 (BX)(DX*1)
	VPMOVSXBW  (AX)(DX*1), Z2
	VPMOVSXBW  32(AX)(DX*1), Z3
	VPDPWSSD   (R8)(DX*2), Z2, Z0
	VPDPWSSD   64(R8)(DX*2), Z3, Z1
	ADDQ       $64, DX
	CMPQ       DX, R9
	JB         lane

	VPADDD        Z1, Z0, Z0
	VEXTRACTI64X4 $1, Z0, Y1
	VPADDD        Y1, Y0, Y0
	STORE_SUM
	DECQ          CX
	JNZ           row
	VZEROUPPER
	RET

// The estimates take two lines at a time, whose four table bytes add up within a byte. Those bytes are then summed
// as 16-bit pairs, and the high bytes alone as well; taking the second sum out of the first leaves the low bytes'.

// LOOKUP_AVX2 sets out to the sum of the bytes that half a line picks from the tables low and high. Y15 masks.
#define LOOKUP_AVX2(at, low, high, out) \
	VMOVDQU at(SI), out;    \
	VPSRLW  $4, out, Y6;    \
	VPAND   Y15, out, out;  \
	VPAND   Y15, Y6, Y6;    \
	VPSHUFB out, low, out;  \
	VPSHUFB Y6, high, Y6;   \
	VPADDB  Y6, out, out

// GATHER adds the bytes a + b to the sums, spoiling a.
#define GATHER(a, b, pairs, highs) \
	VPADDB b, a, a;         \
	VPADDW a, pairs, pairs; \
	VPSRLW $8, a, a;        \
	VPADDW a, highs, highs

// SPLIT turns the sum of pairs into the sum of their low bytes.
#define SPLIT(pairs, highs, tmp) \
	VPSLLW $8, highs, tmp; \
	VPSUBW tmp, pairs, pairs

// WEIGH turns the sums of the rows whose numbers start at byte at into their estimates.
#define WEIGH(at, sums, bias, along, tmp) \
	VPSUBW    bias, sums, sums;         \
	VPMULHRSW (128+at)(SI), sums, sums; \
	VPMULHRSW at(SI), along, tmp;       \
	VPADDW    tmp, sums, sums

// func estimateAVX2(out []int16, blocks, tables []byte, bias, along int16)
TEXT ·estimateAVX2(SB), NOSPLIT, $0-76
	MOVQ         out_base+0(FP), DI
	MOVQ         out_len+8(FP), CX
	MOVQ         blocks_base+24(FP), SI
	MOVQ         tables_base+48(FP), R8
	MOVQ         tables_len+56(FP), R9
	MOVW         bias+72(FP), AX
	VMOVD        AX, X13
	VPBROADCASTW X13, Y13
	MOVW         along+74(FP), AX
	VMOVD        AX, X14
	VPBROADCASTW X14, Y14
	MOVL         $15, AX
	VMOVD        AX, X15
	VPBROADCASTB X15, Y15

block:
	VPXOR Y0, Y0, Y0
	VPXOR Y1, Y1, Y1
	VPXOR Y2, Y2, Y2
	VPXOR Y3, Y3, Y3
	XORL  DX, DX

lines:
	PREFETCHT0     BYTES_AHEAD(SI)
	PREFETCHT0     (BYTES_AHEAD+64)(SI)
	VBROADCASTI128 (R8)(DX*1), Y8
	VBROADCASTI128 16(R8)(DX*1), Y9
	VBROADCASTI128 32(R8)(DX*1), Y10
	VBROADCASTI128 48(R8)(DX*1), Y11
	LOOKUP_AVX2(0, Y8, Y9, Y4)
	LOOKUP_AVX2(64, Y10, Y11, Y5)
	GATHER(Y4, Y5, Y0, Y2)
	LOOKUP_AVX2(32, Y8, Y9, Y4)
	LOOKUP_AVX2(96, Y10, Y11, Y5)
	GATHER(Y4, Y5, Y1, Y3)
	ADDQ           $128, SI
	ADDQ           $64, DX
	CMPQ           DX, R9
	JB             lines

	SPLIT(Y0, Y2, Y4)
	SPLIT(Y1, Y3, Y4)
	WEIGH(0, Y0, Y13, Y14, Y4)
	WEIGH(32, Y1, Y13, Y14, Y4)
	WEIGH(64, Y2, Y13, Y14, Y4)
	WEIGH(96, Y3, Y13, Y14, Y4)
	VMOVDQU Y0, (DI)
	VMOVDQU Y1, 32(DI)
	VMOVDQU Y2, 64(DI)
	VMOVDQU Y3, 96(DI)
	ADDQ    $256, SI
	ADDQ    $128, DI
	SUBQ    $64, CX
	JNZ     block
	VZEROUPPER
	RET

// LOOKUP_AVX512 sets out to the sum of the bytes that a line picks from its two tables. Z15 masks.
#define LOOKUP_AVX512(line, out) \
	PREFETCHT0      (BYTES_AHEAD+64*line)(SI);   \
	VBROADCASTI32X4 (32*line)(R8)(DX*1), Z8;     \
	VBROADCASTI32X4 (32*line+16)(R8)(DX*1), Z9;  \
	VMOVDQU64       (64*line)(SI), out;          \
	VPSRLW          $4, out, Z6;                 \
	VPANDQ          Z15, out, out;               \
	VPANDQ          Z15, Z6, Z6;                 \
	VPSHUFB         out, Z8, out;                \
	VPSHUFB         Z6, Z9, Z6;                  \
	VPADDB          Z6, out, out

// func estimateAVX512(out []int16, blocks, tables []byte, bias, along int16)
TEXT ·estimateAVX512(SB), NOSPLIT, $0-76
	MOVQ         out_base+0(FP), DI
	MOVQ         out_len+8(FP), CX
	MOVQ         blocks_base+24(FP), SI
	MOVQ         tables_base+48(FP), R8
	MOVQ         tables_len+56(FP), R9
	MOVW         bias+72(FP), AX
	VPBROADCASTW AX, Z13
	MOVW         along+74(FP), AX
	VPBROADCASTW AX, Z14
	MOVL         $15, AX
	VPBROADCASTB AX, Z15

block:
	VPXOR Y0, Y0, Y0
	VPXOR Y1, Y1, Y1
	XORL  DX, DX

lines:
	LOOKUP_AVX512(0, Z4)
	LOOKUP_AVX512(1, Z5)
	GATHER(Z4, Z5, Z0, Z1)
	ADDQ $128, SI
	ADDQ $64, DX
	CMPQ DX, R9
	JB   lines

	SPLIT(Z0, Z1, Z4)
	WEIGH(0, Z0, Z13, Z14, Z4)
	WEIGH(64, Z1, Z13, Z14, Z4)
	VMOVDQU64 Z0, (DI)
	VMOVDQU64 Z1, 64(DI)
	ADDQ      $256, SI
	ADDQ      $128, DI
	SUBQ      $64, CX
	JNZ       block
	VZEROUPPER
	RET

// ABOVE_AVX2 compares 32 estimates with Y15. Packing interleaves the 128-bit halves, which VPERMQ undoes.
#define ABOVE_AVX2(half) \
	VMOVDQU   (64*half)(SI), Y0;    \
	VMOVDQU   (64*half+32)(SI), Y1; \
	VPCMPGTW  Y15, Y0, Y0;          \
	VPCMPGTW  Y15, Y1, Y1;          \
	VPACKSSWB Y1, Y0, Y0;           \
	VPERMQ    $0xd8, Y0, Y0;        \
	VPMOVMSKB Y0, AX;               \
	MOVL      AX, (4*half)(DI)

// func aboveAVX2(out []uint64, estimates []int16, floor int16)
TEXT ·aboveAVX2(SB), NOSPLIT, $0-50
	MOVQ         out_base+0(FP), DI
	MOVQ         out_len+8(FP), CX
	MOVQ         estimates_base+24(FP), SI
	MOVW         floor+48(FP), AX
	VMOVD        AX, X15
	VPBROADCASTW X15, Y15

word:
	ABOVE_AVX2(0)
	ABOVE_AVX2(1)
	ADDQ $128, SI
	ADDQ $8, DI
	DECQ CX
	JNZ  word
	VZEROUPPER
	RET

// func aboveAVX512(out []uint64, estimates []int16, floor int16)
TEXT ·aboveAVX512(SB), NOSPLIT, $0-50
	MOVQ         out_base+0(FP), DI
	MOVQ         out_len+8(FP), CX
	MOVQ         estimates_base+24(FP), SI
	MOVW         floor+48(FP), AX
	VPBROADCASTW AX, Z15

word:
	VPCMPW   $1, (SI), Z15, K1   // floor < estimate
	VPCMPW   $1, 64(SI), Z15, K2
	KUNPCKDQ K1, K2, K1
	KMOVQ    K1, (DI)
	ADDQ     $128, SI
	ADDQ     $8, DI
	DECQ     CX
	JNZ      word
	VZEROUPPER
	RET
