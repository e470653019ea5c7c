package jsonscan

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

func check(data []byte) error {
	s := New(data)
	s.Value()
	return s.End()
}

// walk reads through the iterators, which must judge a text as Value does.
func walk(s *Scanner) {
	if s.Peek() == '[' {
		for range s.Array() {
			walk(s)
		}
		return
	}
	for range s.Object() {
		walk(s)
	}
}

func agree(t *testing.T, data []byte) {
	t.Helper()
	s := New(data)
	walk(&s)
	err := check(data)
	if !errors.Is(err, ErrTooDeep) && ((err == nil) != json.Valid(data) || !errors.Is(s.End(), err)) {
		t.Fatalf("%q: Value says %v, the iterators %v, encoding/json %v", data, err, s.End(), json.Valid(data))
	}
	var want string
	s = New(data)
	if utf8.Valid(data) && json.Unmarshal(data, &want) == nil && s.Value().String() != want {
		t.Fatalf("%q does not decode to %q", data, want)
	}
}

const sample = ` {"a":[1,-0.5e+3,true,false,null,{}],` +
	`"long key with \"escapes\"":"text \\ \u00e9\ud83d\n日本語 and more than eight bytes!#","b":[[]]} `

func FuzzAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{sample, "", "01", "1.", "-", `"\x"`, "\"\t\"",
		`{"a":}`, `[1,]`, `{"a":1,}`, `"\u12g4"`, "nul", "{} x",
		`"\ud83d\ude00 \ud83d \ude00\ud83d\u0041 \b\f\/\ud83d"`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(agree)
}

func TestEveryByteInEveryPlace(t *testing.T) {
	for at := range len(sample) {
		agree(t, []byte(sample[:at]))
		for b := range 256 {
			changed := []byte(sample)
			changed[at] = byte(b)
			agree(t, changed)
		}
	}
}

// The word-wide tests carry from one byte into the next, so every short run of
// the bytes that they tell apart, and of their neighbours, is tried at every alignment.
func TestEveryRunOfTellingBytes(t *testing.T) {
	const telling = "\\]\"#notx\x1f\xdc\xee\xa2"
	for n := range len(telling) * len(telling) * len(telling) * len(telling) {
		var run []byte
		for ; len(run) < 4; n /= len(telling) {
			run = append(run, telling[n%len(telling)])
		}
		for gap := range 34 {
			agree(t, []byte(`"\n`+strings.Repeat("a", gap)+string(run)+strings.Repeat("b", 40)+`"`))
		}
	}
}

func TestStringsDecodeAsWritten(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	alphabet := []rune("ab \"\\\n\x00<é語😀")
	for range 2000 {
		want := make([]rune, random.IntN(30))
		for i := range want {
			want[i] = alphabet[random.IntN(len(alphabet))]
		}
		encoded, _ := json.Marshal(string(want))
		if s := New(encoded); s.Value().String() != string(want) {
			t.Fatalf("%s does not decode to %q", encoded, string(want))
		}
	}
}

func TestNestingLimit(t *testing.T) {
	nested := func(depth int) []byte { return []byte(strings.Repeat("[", depth) + "0" + strings.Repeat("]", depth)) }
	if err := check(nested(MaxDepth)); err != nil {
		t.Error(err)
	}
	if err := check(nested(10_000_000)); !errors.Is(err, ErrTooDeep) {
		t.Error(err)
	}
}
