package frontmatter

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

var forms = map[string][]string{
	"paths:\n\u00a0\u00a0-\u00a0a":                               {"a"},
	"paths: **/*.go":                                             {"**/*.go"},
	"paths: *.go # Go only":                                      {"*.go"},
	"Paths: src/**, *.{ts,tsx}":                                  {"src/**", "*.{ts,tsx}"},
	"paths: {src,lib}/**":                                        {"{src,lib}/**"},
	`paths: ["a", 'b']`:                                          {"a", "b"},
	`paths: "a", "b"`:                                            {"a", "b"},
	`paths: "a, b"`:                                              {"a", "b"},
	"paths: [**/*.go, src/*.{a,b}]":                              {"**/*.go", "src/*.{a,b}"},
	"paths:\n  - **/*.go\n  - !vendor\n\n  - \"x\"":              {"**/*.go", "!vendor", "x"},
	"name: n\npaths:\n- *.go":                                    {"*.go"},
	"paths:\n\t- a\n\t- b":                                       {"a", "b"},
	"paths: [\n  \"a\",\n  \"b\"\n]":                             {"a", "b"},
	"description: use when: editing\npaths: a":                   {"a"},
	"description: >\n  Folded: text\n  - *not* a list\npaths: a": {"a"},
	"argument-hint: [file] [mode]\npaths: a":                     {"a"},
	"common: &c [a, b]\npaths: *c":                               {"a", "b"},
	"paths:\n  - Bash(git commit -m fix: *)":                     {"Bash(git commit -m fix: *)"},
	"description: nothing":                                       {},
}

func TestFormsThatPeopleWrite(t *testing.T) {
	for source, want := range forms {
		header, body, err := Parse("\n--- \n" + source + "\n---\nbody\n---\n")
		if got := header.List("paths"); err != nil || !slices.Equal(got, want) || body != "body\n---\n" {
			t.Errorf("%q: paths %s, body %q, error %v; want %s", source, got, body, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	bomb := "a0: &a0 [x,x,x,x,x,x,x,x,x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	for _, source := range []string{
		"a: [1", bomb, "a: " + strings.Repeat("[", 50_000) + `"`,
		"a: " + strings.Repeat("x", 1<<20), "a:\n" + strings.Repeat("- ", 20_000),
	} {
		if _, body, err := Parse("---\n" + source + "\n---\nbody"); err == nil || body != "body" {
			t.Errorf("%.40q: body %q, error %v", source, body, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for source := range forms {
		f.Add("---\n" + source + "\n---\nbody")
	}
	f.Fuzz(func(t *testing.T, document string) {
		header, body, _ := Parse(document)
		header.List("paths")
		if !strings.HasSuffix(document, body) {
			t.Fatalf("the body %q is not the end of the document", body)
		}
	})
}

func TestOfTwoSpellingsTheLowerCaseKeyWins(t *testing.T) {
	for range 100 {
		header, _, err := Parse("---\npaths: right\nPaths: wrong\nPATHS: wrong\n---\n")
		if err != nil || header.String("paths") != "right" {
			t.Fatal(header, err)
		}
	}
}
