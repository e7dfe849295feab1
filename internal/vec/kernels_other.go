package vec

func accelerated() []kernels { return nil }
