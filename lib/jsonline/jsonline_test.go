package jsonline

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"perclst/lib/text"
)

func TestWrite(t *testing.T) {
	for _, c := range []struct {
		value any
		want  string
	}{
		{"<a> & 語", `"<a> & 語"`},
		{"\x1b\x7f\u009b\u202e\u061c", `"\u001b\u007f\u009b\u202e\u061c"`},
		{List([]int(nil)), "[]"},
		{List([]int{1}), "[1]"},
	} {
		var out strings.Builder
		if err := Write(&out, c.value); err != nil || out.String() != c.want+"\n" {
			t.Errorf("got %q, %v; want %q and a newline", out.String(), err, c.want)
		}
	}
}

func TestNothingIsWrittenOfAValueThatIsNotJSON(t *testing.T) {
	var out strings.Builder
	if err := Write(&out, []any{1, func() {}}); err == nil || out.Len() > 0 {
		t.Errorf("got %q, %v", out.String(), err)
	}
}

func TestAnyTextComesBackFromOneHarmlessLine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.String().Draw(t, "text")
		line, err := Marshal(want)
		if err != nil || strings.ContainsFunc(string(line), text.Live) || strings.Count(string(line), "\n") != 1 {
			t.Fatalf("got %q, %v", line, err)
		}
		var got string
		if err := json.Unmarshal(line, &got); err != nil || got != want {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}
