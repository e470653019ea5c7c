package e2e

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var flagName = regexp.MustCompile(`--[a-z][a-z-]*`)

func TestEveryCommandAndFlagIsInHelpAndManual(t *testing.T) {
	w := newWorld(t)
	overview, manual := w.perclst("help").ok().stdout, w.read(repo+"/docs/commands.md")
	shared, _, _ := strings.Cut(manual, "\n## Commands")
	for _, command := range w.perclst("help", "-f", "json").ok().json().Get(`#(kind=="builtin")#`).Array() {
		name := command.Get("name").Str
		row := regexp.MustCompile("(?m)^\\| `" + name + "[ `].*$").FindString(manual)
		w.contains(overview, "\n  "+name+" ")
		w.contains(row, name)
		help := w.perclst(name, "--help").ok().stdout
		for _, flag := range command.Get("flags").Array() {
			w.contains(help, flag.Str+" ")
			w.contains(strings.Join(flagName.FindAllString(row+shared, -1), " ")+" ", flag.Str+" ")
		}
		w.contains(help, flagName.FindAllString(row, -1)...) // nor does the manual have one that is gone
	}
	plumbing := w.read(repo+"/docs/plumbing.md") + w.read(repo+"/docs/transcripts.md")
	helps := w.sh(`for p in spawn hook tty mcp; do perclst-$p -h; done; for v in filter cut trim redact; do ` +
		`perclst-transcript $v -h; done`).ok().stdout
	w.contains(plumbing, flagName.FindAllString(helps, -1)...)
	for _, key := range strings.Fields(w.perclst("config", "--jq", ".[].key").ok().stdout) {
		w.contains(w.read(repo+"/docs/configuration.md"), "`"+key+"`")
	}
}

func TestLinksInTheManualLeadSomewhere(t *testing.T) {
	w := newWorld(t)
	pages, err := filepath.Glob(repo + "/docs/*.md")
	w.must(err)
	for _, readme := range []string{"/README.md", "/README.ja.md"} {
		for _, page := range pages {
			w.contains(w.read(repo+readme), "(docs/"+filepath.Base(page)+")")
		}
	}
	for _, page := range append(pages, repo+"/README.md", repo+"/README.ja.md") {
		for _, link := range regexp.MustCompile(`\]\(([^):#]+)[)#]`).FindAllStringSubmatch(w.read(page), -1) {
			if !w.exists(filepath.Join(filepath.Dir(page), link[1])) {
				t.Errorf("%s links to %s", page, link[1])
			}
		}
	}
}

// Each recipe is a sh block whose "# => " lines are what it prints.
func TestRecipes(t *testing.T) {
	w := newWorld(t)
	w.model.On("fix the build", bash("ls"), bash("ls nowhere"), calls(writeCall(w.path("main.go"), "")), say("Fixed."))
	w.perclst("start", "fix the build", "-n", "fixer", "-l", "nightly", "--yes").ok()
	recipes := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(w.read(repo+"/docs/recipes.md"), -1)
	w.equal(len(recipes) > 5, true)
	for _, recipe := range recipes {
		_, want, _ := strings.Cut(recipe[1], "# => ")
		w.equal(strings.ReplaceAll(w.sh("set -e\n"+recipe[1]).ok().stdout, w.dir, "/work/app"),
			strings.ReplaceAll(want, "# => ", ""))
	}
}

func TestExampleExtensions(t *testing.T) {
	w := newWorld(t)
	build := exec.Command("go", "build", "-o", w.root+"/bin/", "./examples/extensions/perclst-touched")
	build.Dir = repo
	w.must(build.Run())
	w.script("perclst-costs", w.read(repo+"/examples/extensions/perclst-costs"))
	w.model.On("CUE", calls(writeCall(w.path("a.go"), "")))
	w.perclst("start", "CUE", "-n", "s", "-l", "x", "y", "--yes").ok()
	w.perclst("start", "other", "-l", "x").ok()
	w.perclst("start", "other").ok()
	w.equal(w.perclst("touched", "a.go").ok().stdout, "s\t0\tCUE\n")
	w.equal(w.perclst("costs").ok().stdout, "x\t2\t0.0024\ny\t1\t0.0016\n(none)\t1\t0.0008\n")
}
