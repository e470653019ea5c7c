package skill

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"perclst/lib/frontmatter"
)

func TestAGlanceNeverRulesOutAMatch(t *testing.T) {
	pattern := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(strings.Fields(`src SRC / / ** * ? a .go .ts {go,ts} {x,src} [ab] docs ! \ `)), 1, 5),
		func(parts []string) string { return strings.Join(parts, "") })
	layouts := []string{
		"paths: A", "paths: A, B # note", `paths: ["A", "B"]`, "paths: [A,\n  B]", "paths:\n  - A\n\n  - 'B'\nname: n", "Paths:\n- \"A\"\n- B",
		"paths: >\n  A,\n  B", "x: &list [A]\npaths: *list", "paths: &list A", "paths: A\npaths: B", "\"paths\": A", "paths: !!str A",
	}
	rapid.Check(t, func(t *rapid.T) {
		for _, layout := range layouts {
			document := "---\n" + strings.NewReplacer("A", pattern.Draw(t, "a"), "B", pattern.Draw(t, "b")).Replace(layout) + "\n---\nbody"
			header, _, _ := frontmatter.Parse(document)
			for _, file := range []string{"/src/a.go", "/a.ts", "/x/b"} {
				if matched, why := match(header.List("paths"), "/", file); matched && ruledOut([]byte(document), file) {
					t.Fatalf("%q is ruled out for %s, but %s", document, file, why)
				}
			}
		}
	})
	if !ruledOut([]byte("---\nname: n\npaths:\n  - \"docs/**\"\n  - \"*.ts\"\n---\n"), "/src/a.go") {
		t.Error("a plain miss is not ruled out")
	}
}
