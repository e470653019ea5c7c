package spec

import "testing"

func TestTabsInsideAValueStay(t *testing.T) {
	for document, want := range map[string]string{
		"k: echo a\tb":               "echo a\tb",
		"k:\techo a\t\tb\t# c\nl: m": "echo a\t\tb",
		"# c\nk: a\tb\n  c\n\n  d\n": "a\tb c\nd",
		"{k: a\tb\t, l: m}":          "a\tb",
		"k: &x a\tb\n":               "a\tb",
		"k: 'a\tb'":                  "a\tb",
		"k: \"a\tb\"":                "a\tb",
		"k: |\n  a\tb\n":             "a\tb\n",
		"k: 1\t2\n":                  "1\t2",
	} {
		root, err := parseYAML(document)
		if err != nil {
			t.Errorf("%q: %v", document, err)
		} else if got := root.items[0].text; got != want {
			t.Errorf("%q gave %q, want %q", document, got, want)
		}
	}
}
