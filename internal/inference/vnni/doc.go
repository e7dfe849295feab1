// Package vnni runs a BERT in int8 on x86 processors with AVX-512 VNNI. Its plain twin is bert's ONNX graph.
//
// Activations are stored by feature, with one token in each lane of a vector register. Layer normalisation,
// softmax and the quantisation of each token then need no sums across lanes, and nothing is ever transposed.
// Linear layers multiply int8 weights, scaled by output, with uint8 activations, scaled by token.
// Attention multiplies int16 by int16, scaled by head.
// Only attention looks across tokens, so several sequences can share a run's registers.
package vnni
