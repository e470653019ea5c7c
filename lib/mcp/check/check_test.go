package check

import (
	"reflect"
	"strings"
	"testing"

	"perclst/lib/mcp/project"
	"perclst/lib/mcp/projecttest"
)

func TestSiftSortsTheOutput(t *testing.T) {
	long := strings.Repeat("x", 5000) + " error\n"
	output := "> lint --max-warnings 0\n\x1b[31merror\x1b[0m: a\nWarning: b\n1 problem (0 errors)\n" +
		long + "not ok 1\n"
	var got stage
	tail := got.sift(strings.NewReader(output))
	want := stage{Errors: []string{"error: a", "not ok 1"}, Warnings: []string{"Warning: b"}}
	if !reflect.DeepEqual(got, want) || len(tail) != 6 {
		t.Errorf("got %+v and %d last lines, want %+v and 6", got, len(tail), want)
	}
}

func TestSiftCountsWhatItLeavesOut(t *testing.T) {
	var got stage
	tail := got.sift(strings.NewReader(strings.Repeat("FAIL\n", maxLines+7)))
	if len(got.Errors) != maxLines || got.Omitted != 7 || len(tail) != tailLines {
		t.Errorf("got %d errors, %d omitted and %d last lines", len(got.Errors), got.Omitted, len(tail))
	}
}

func TestPackageManager(t *testing.T) {
	for _, c := range []struct{ file, declared, want string }{
		{"README", "", "npm"},
		{"package-lock.json", "", "npm"},
		{"pnpm-lock.yaml", "", "pnpm"},
		{"bun.lockb", "", "bun"},
		{"yarn.lock", "pnpm@9.1.0", "pnpm"},
		{"yarn.lock", "unknown@1", "yarn"},
	} {
		p := projecttest.New(t, map[string]string{c.file: ""})
		if got := packageManager(p, p.Root, project.Manifest{PackageManager: c.declared}); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestNothingCheckedIsNotOK(t *testing.T) {
	t.Setenv("PERCLST_HOME", t.TempDir())
	p := projecttest.New(t, map[string]string{"package.json": `{"scripts":{"test":"echo no test specified"}}`})
	out, err := Run(t.Context(), p, Input{})
	if err != nil || out.OK || !out.Test.Skipped || !strings.Contains(out.Note, "Nothing was checked") {
		t.Errorf("got %+v, %v", out, err)
	}
}
