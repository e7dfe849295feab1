// The body of a product, with AX pointing at its description. DOT names the instruction, and BLOCKS keeps as many
// of its three arguments as there are blocks. Z0-Z23 hold a tile: eight rows of three blocks.

	MOVQ product_out(AX), DI
	MOVQ product_matrix(AX), R8
	MOVQ product_count(AX), R9
	MOVQ product_rowStride(AX), R10
	MOVQ product_cellStride(AX), R11
	MOVQ product_terms(AX), R12
	LEAQ (R10)(R10*2), R13

tile:
	TILE(CLEAR)
	MOVQ product_lanes(AX), SI
	MOVQ product_depth(AX), CX
	MOVQ R8, BX           // rows 0-3
	LEAQ (R8)(R10*4), DX  // rows 4-7
	LEAQ (R8)(R10*8), R8  // the next tile
	MOVQ R8, R14

	PCALIGN $64
cell:
	BLOCKS(LOAD(0(SI), Z24), LOAD(64(SI), Z25), LOAD(128(SI), Z26))
	ACCUMULATE((BX), Z0, Z1, Z2)
	ACCUMULATE((BX)(R10*1), Z3, Z4, Z5)
	ACCUMULATE((BX)(R10*2), Z6, Z7, Z8)
	ACCUMULATE((BX)(R13*1), Z9, Z10, Z11)
	ACCUMULATE((DX), Z12, Z13, Z14)
	ACCUMULATE((DX)(R10*1), Z15, Z16, Z17)
	ACCUMULATE((DX)(R10*2), Z18, Z19, Z20)
	ACCUMULATE((DX)(R13*1), Z21, Z22, Z23)
	PREFETCHT0 (R14) // the next tile's weights, at the pace at which this one's are read
	ADDQ $32, R14
	ADDQ $ROW, SI
	ADDQ R11, BX
	ADDQ R11, DX
	DECQ CX
	JNZ  cell

	TESTQ R12, R12
	JZ    store
	MOVQ  product_scale(AX), SI
	BLOCKS(LOAD(0(SI), Z24), LOAD(64(SI), Z25), LOAD(128(SI), Z26))
	MOVQ  product_low(AX), SI
	TILE(DEQUANTIZE)

store:
	TILE(STORE)
	SUBQ $const_tileRows, R9
	JG   tile
	VZEROUPPER
	RET
