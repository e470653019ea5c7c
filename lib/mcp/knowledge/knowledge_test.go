package knowledge

import (
	"slices"
	"testing"

	"perclst/lib/mcp/projecttest"
)

func TestSearch(t *testing.T) {
	p := projecttest.New(t, map[string]string{
		"knowledge/a.md":       "# A\n**Keywords:** retry, timeout\nThe body says backoff.",
		"knowledge/b.MD":       "# B\nBackoff and retry.",
		"knowledge/c.txt":      "retry",
		"knowledge/draft/d.md": "retry",
	})
	for in, want := range map[Input][]string{
		{Query: "ＲＥＴＲＹ"}:               {"A", "B"},
		{Query: "retry AND timeout"}:   {"A"},
		{Query: "backoff"}:             {"B"},
		{Query: "timeout OR backoff"}:  {"A", "B"},
		{Query: "timeout backoff"}:     nil,
		{Query: "retry", Drafts: true}: {"A", "B", ""},
	} {
		out, err := Search(t.Context(), p, in)
		if err != nil {
			t.Fatal(err)
		}
		var titles []string
		for _, found := range out.Results {
			titles = append(titles, found.Title)
		}
		if !slices.Equal(titles, want) || out.Total != len(want) {
			t.Errorf("%+v: got %q of %d, want %q", in, titles, out.Total, want)
		}
	}
	if _, err := Search(t.Context(), p, Input{Query: "OR"}); err == nil {
		t.Error("a query with no term was accepted")
	}
}
