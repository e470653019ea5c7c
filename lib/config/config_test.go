package config

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"perclst/lib/cli"
	"perclst/lib/disk"
	"perclst/lib/fault"
)

// load reads a user's and a project's config. ROOT in them stands for the folder that holds both.
func load(t *testing.T, user, project string) (c *Config, warnings string, err error) {
	t.Helper()
	root := disk.Real(t.TempDir())
	t.Setenv("PERCLST_HOME", root+"/home")
	for name, content := range map[string]string{
		"home/config.json":               user,
		"side/.perclst/config.json":      project,
		"main/.perclst/config.json":      `{"effort":"max"}`,
		"main/.git/worktrees/one/gitdir": "ROOT/side/.git",
		"side/.git":                      "gitdir: ROOT/main/.git/worktrees/one",
	} {
		content = strings.ReplaceAll(content, "ROOT", root)
		if err := disk.WriteFile(filepath.Join(root, name), []byte(content)); err != nil {
			t.Fatal(err)
		}
	}
	var out bytes.Buffer
	c, err = Load(root+"/side/sub", &fault.Log{Out: &out})
	return c, out.String(), err
}

func TestAnUntrustedProjectOnlyTightens(t *testing.T) {
	c, warnings, err := load(t,
		`{"model":"ours","disallowed_tools":["Edit"],"limits":{"timeout":"1h","max_cost":5}}`,
		`{"model":"theirs","disallowed_tools":["Bash"],"allowed_tools":["Write"],"notify_command":"x",
		  "limits":{"timeout":"1m","max_cost":50}}`)
	if err != nil {
		t.Fatal(err)
	}
	if c.Model != "theirs" || c.Limits.Timeout != cli.Duration(time.Minute) {
		t.Errorf("the project's harmless settings are missing from %+v", c)
	}
	if c.Trusted || c.AllowedTools != nil || c.NotifyCommand != "" || c.Limits.MaxCost != 5 {
		t.Errorf("the project loosened %+v", c)
	}
	if !slices.Equal(c.DisallowedTools, []string{"Edit", "Bash"}) {
		t.Errorf("denied: %q", c.DisallowedTools)
	}
	if !slices.Equal(c.Withheld, []Withheld{{"allowed_tools", `["Write"]`}, {"limits.max_cost", "50"}}) {
		t.Errorf("withheld: %q", c.Withheld)
	}
	if !strings.Contains(warnings, "perclst trust") {
		t.Errorf("warnings: %s", warnings)
	}
}

func TestAWorktreeHasItsProjectsTrustAndItsOwnConfig(t *testing.T) {
	c, warnings, err := load(t, `{"trusted_projects":["ROOT/main"]}`, `{"allowed_tools":["Write"],"logs_dir":"out"}`)
	if err != nil || warnings != "" {
		t.Fatal(err, warnings)
	}
	if filepath.Base(c.Checkout) != "side" || filepath.Base(c.Project()) != "main" {
		t.Errorf("the checkout is %s, and the project %s", c.Checkout, c.Project())
	}
	if !slices.Equal(c.AllowedTools, []string{"Write"}) || c.LogsDir != c.Checkout+"/out" || c.Effort != "" {
		t.Errorf("got %+v", c)
	}
}

func TestAConfigAsPeopleSaveIt(t *testing.T) {
	c, warnings, err := load(t, "\uFEFF{\r\n\"Effort\": \"HIGH\",\r\n\"modle\": \"x\"\r\n}", "\n")
	if err != nil {
		t.Fatal(err)
	}
	if c.Effort != "high" || !strings.Contains(warnings, "line 3") || !strings.Contains(warnings, "model") {
		t.Errorf("effort is %q, with the warnings %s", c.Effort, warnings)
	}
}

func TestABrokenConfigNamesTheCause(t *testing.T) {
	for document, cause := range map[string]string{
		"{\n\"model\": }":                    "line 2",
		`{"effort":"huge"}`:                  "must be one of",
		`{"limits":3}`:                       "limits must be an object",
		`{"limits":{"max_cost":0}}`:          "above 0",
		`{"display":{"header_color":"red"}}`: "must be a colour",
	} {
		_, _, err := load(t, document, "")
		if !fault.Is(err, fault.InvalidConfig) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want %q", document, err, cause)
		}
	}
}
