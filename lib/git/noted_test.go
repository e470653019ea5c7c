package git

import (
	"fmt"
	"maps"
	"strings"
	"testing"
)

func FuzzParseNoted(f *testing.F) {
	const facts = "\x00  ctime: 1:2\n  mtime: 3:4\n  dev: 9\tino: 5\n  uid: 9\tgid: 9\n  size: %d\tflags: 0\n"
	f.Add("a b", uint32(6), "")
	f.Add("  ctime: 1:2\n", uint32(0), "b\x00  ctime: 1:2\n  another form")
	f.Fuzz(func(t *testing.T, path string, size uint32, more string) {
		parseNoted(more)
		if strings.Contains(path, "\x00") {
			return
		}
		noted := Noted{Object: "abc", Changed: NotedTime{1, 2}, Modified: NotedTime{3, 4}, Inode: 5, Size: size}
		entry := fmt.Sprintf(facts, size)
		const staged = "100644 abc 0\t"
		got := parseNoted(staged + "first" + entry + staged + path + entry + "torn\x00  ctime: 1")
		if want := map[string]Noted{"first": noted, path: noted}; !maps.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
