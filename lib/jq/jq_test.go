package jq

import (
	"math/rand/v2"
	"strings"
	"testing"
)

const input = `{"z":1, "type":"t","a":{"y":[3, {"b":"<\u00e9>"}],"b":[]},` +
	`"b":[{"a":2,"type":"u"},{"a":null}],"big":12345678901234567890}`

func run(t *testing.T, q *Query) string {
	t.Helper()
	out, err := q.Append(nil, []byte(input))
	if err != nil {
		return string(out) + "error"
	}
	return string(out)
}

func TestUntouchedValuesKeepTheirBytes(t *testing.T) {
	for expression, want := range map[string]string{
		`select(.type=="t")`: input, `.a.y`: `[3, {"b":"<\u00e9>"}]`, `.a.y[1].b`: "<é>",
		`.big`: "12345678901234567890", `{k:.a.y[1]}`: `{"k":{"b":"<\u00e9>"}}`, `.a.y[:1]`: "[3]",
		`.a|.b=1|.y[0]=4`: `{"b":1,"y":[4,{"b":"<\u00e9>"}]}`, `"\(.z)!"`: "1!",
	} {
		q, err := Compile(expression)
		if err != nil {
			t.Fatal(err)
		}
		if got := run(t, q); got != want+"\n" {
			t.Errorf("%s: got %s, want %s", expression, got, want)
		}
	}
}

// Decoding less must never change an answer.
func TestPartialDecodingAgreesWithWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	leaves := strings.Fields(`. .a .b .type .a.y .[] .[]? .[0] .[-1]? .b[1] .["a"] ."z" length keys not type empty
		1 "t" null .. tojson {a} .b[1:] add .a? has("z")? {"b"}`)
	shapes := []string{
		"X|X", "X|X", "(X,X)", "select(X)", "map(X)", "[X]", "{k:(X)}", "(X)//(X)", "(X)==(X)", "(X)+(X)",
		"(X) and (X)", `"\(X)"`, "(X)[]?", "(X).a", "(X)?",
		"if X then X else X end", "if X then X end", "if X then X elif X then X end",
		"(X) as $v|X,$v", ".[X]", "(X)[X]", "{(X):1}", "@json \"\\(X)\"", "del(X)", "[path(X)]",
	}
	var generate func(depth int) string
	generate = func(depth int) string {
		if depth == 0 || random.IntN(4) == 0 {
			return leaves[random.IntN(len(leaves))]
		}
		parts := strings.Split(shapes[random.IntN(len(shapes))], "X")
		for i := range len(parts) - 1 {
			parts[i] += generate(depth-1) + " "
		}
		return strings.Join(parts, "")
	}
	for range 20000 {
		expression := generate(3)
		q, err := Compile(expression)
		if err != nil {
			t.Fatalf("%s: %v", expression, err)
		}
		if got, want := run(t, q), run(t, &Query{q.code, everything}); got != want {
			t.Fatalf("%s:\ngot  %s\nwant %s", expression, got, want)
		}
	}
}
