package vec

import (
	"bytes"
	"fmt"
	"io"
	"testing"
)

func BenchmarkAdd(b *testing.B) {
	vectors, w := draw(cloud(1, 384, 1, 0), 1000), must(NewWriter(io.Discard, 384))
	for i := 0; b.Loop(); i++ {
		if err := w.Add(vectors[i%len(vectors)]); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkSearch(b *testing.B) {
	defer func(set kernels) { fastest = set }(fastest)
	for _, rows := range []int{exactRows, 100_000, 1_000_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			var file bytes.Buffer
			next, w := cloud(1, 384, 0.5, 0), must(NewWriter(&file, 384))
			for range rows {
				if err := w.Add(next()); err != nil {
					b.Fatal(err)
				}
			}
			if err := w.Close(); err != nil {
				b.Fatal(err)
			}
			s, queries := must(Open(file.Bytes())), draw(next, 1000)
			for _, fastest = range append(accelerated(), portable) {
				b.Run(fastest.name, func(b *testing.B) {
					for i := 0; b.Loop(); i++ {
						must(s.Search(queries[i%len(queries)], 100, nil))
					}
				})
			}
		})
	}
}
