//go:build !amd64 && !arm64

package vec

func accelerated() []kernels { return nil }
