package content

import (
	"strings"
	"testing"
)

func FuzzParseEntry(f *testing.F) {
	for _, line := range []string{
		"file 644 0123abcd a b", "link 0 0123abcd \xff\n", "ignored 0  d/", "large 0 11@22 f",
		" 0 x a", "file 9 x a", "file 644 x ", "file", "",
	} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		parsed, err := parseEntry(line)
		if err != nil {
			return
		}
		if parsed.path == "" || (parsed.reason == "") == (parsed.version.Kind == Absent) {
			t.Fatalf("%+v needs a path, and either a version or a reason", parsed)
		}
		again, err := parseEntry(strings.TrimSuffix(string(parsed.appendTo(nil)), "\x00"))
		if err != nil || again != parsed {
			t.Fatalf("%+v is read back as %+v, %v", parsed, again, err)
		}
	})
}
