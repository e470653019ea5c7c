package transcript

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestSieveMissesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func(most int) []byte {
		text := make([]byte, random.IntN(most+1))
		for i := range text {
			text[i] = "ab\xff"[random.IntN(3)]
		}
		return text
	}
	for round := range 500 {
		var s sieve
		texts := make([][]byte, 1+round%100)
		for i := range texts {
			texts[i] = word(6)
			s.add(i, texts[i])
		}
		data := word(12)
		for i, text := range texts {
			there, exact := bytes.Contains(data, text), len(text) <= 4 && len(texts) <= 64
			if found := s.find(data)&sieveBit(i) != 0; found != there && (there || exact) {
				t.Fatalf("%q in %q: found is %v", text, data, found)
			}
		}
	}
}
