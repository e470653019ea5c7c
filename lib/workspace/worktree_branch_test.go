package workspace

import (
	"strings"
	"testing"

	"perclst/lib/git"
)

func TestFreeBranch(t *testing.T) {
	for _, c := range []struct{ name, taken, want string }{
		{"login", "main", "perclst/run/login"},
		{"fix: the ../page.lock", "", "perclst/run/fix-the-page-lock"},
		{"直す", "", "perclst/run/直す"},
		{"@{}", "", "perclst/run/work"},
		{strings.Repeat("x", 300), "", "perclst/run/" + strings.Repeat("x", 40)},
		{"login", "Perclst", "perclst-run/login"},
		{"login", "perclst/run", "perclst/run-login"},
		{"login", "perclst/run/LOGIN perclst/run/login-2/old", "perclst/run/login-3"},
	} {
		got := freeBranch([]string{"run", c.name}, strings.Fields(c.taken))
		if got != c.want {
			t.Errorf("%q beside %q: got %q, want %q", c.name, c.taken, got, c.want)
		}
		if _, err := (git.Repo{Dir: t.TempDir()}).Run("check-ref-format", "refs/heads/"+got); err != nil {
			t.Errorf("git refuses %q", got)
		}
	}
}
