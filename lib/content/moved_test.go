package content

import (
	"maps"
	"testing"
	"time"
)

func TestMovedInKnowsWhereAFileWas(t *testing.T) {
	type origins = map[string]string
	for change, want := range map[string]origins{
		"mv .env b":                       {"b": ".env"},
		"mv .env a":                       {"a": ".env"},
		"mv .env b; echo 123456 >c":       {"b": ".env"},
		"mv .env b; ln b c":               {"b": ".env", "c": ""},
		"mv dist out":                     {"out/x": "dist/x", "out/d/y": "dist/d/y"},
		"mv dist out; mv out/d out/e":     {"out/x": "dist/x", "out/e/y": ""},
		"mv dist out; echo more >>out/x":  {"out/x": "", "out/d/y": "dist/d/y"},
		"mv private out":                  {"out/key": ""},
		"mv dist/x b":                     {"b": ""},
		"mv .env b; echo more >>b":        {"b": ""},
		"mv .env b; echo new >.env":       {"b": ""},
		"cp .env b; rm .env":              {"b": ""},
		"cp .env b; mv a c; echo new >d2": {},
	} {
		t.Run(change, func(t *testing.T) {
			p := newProject(t, `printf '.env\ndist\nprivate\n' >.gitignore; commit; echo SECRET >.env
				mkdir -p dist/d; echo x >dist/x; echo y >dist/d/y; mkdir -m 700 private; echo k >private/key`)
			time.Sleep(25 * time.Millisecond) // the disk's clock has steps
			before := p.capture()
			time.Sleep(25 * time.Millisecond)
			p.sh(change)
			after := p.capture()
			got := MovedIn(p.root, before, after, must(p.store.Compare(before, after)).Edits)
			if !maps.Equal(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}
