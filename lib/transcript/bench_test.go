package transcript

import (
	"os"
	"testing"

	"perclst/test/generate"
)

func BenchmarkAnalyze(b *testing.B) {
	file, err := os.Create(b.TempDir() + "/s.jsonl")
	if err == nil {
		_, err = generate.Transcript(file, 1, 100<<20, "s", "/p")
	}
	b.SetBytes(100 << 20)
	for err == nil && b.Loop() {
		_, err = (&File{file: file, regular: true}).Analyze()
	}
	if err != nil {
		b.Fatal(err)
	}
}
