//go:build system

package e2e

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"perclst/test/model"
)

// build runs a step with this machine's own Go environment. It starts no claude.
func (w *world) build(dir string, env []string, script string) string {
	w.Helper()
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		w.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

// using returns the world with perclst only from dir.
func (w *world) using(dir string) *world {
	return w.with("PATH=" + strings.Join([]string{dir, claudeDir, "/usr/bin", "/bin"}, ":"))
}

func (w *world) doesTheMainJob() {
	w.Helper()
	w.model.On("add a greeting", calls(writeCall("greet.go", "held")), calls(writeCall("greet.go", "package app")),
		model.Step{Text: "GREETED"})
	w.contains(w.sh("sh "+repo+"/test/demo/demo.sh && perclst doctor").ok().stdout, "skill go-style injected",
		"GREETED", "Session hotfix-session")
	w.contains(w.lastRequest().System(), "You direct this task.")
}

func TestInstallFromAnArchive(t *testing.T) {
	w := newWorld(t)
	w.equal(strings.Count(w.build(repo+"/dist", nil, "shasum -c SHA256SUMS"), ": OK"), 6)
	w.sh("tar --strip-components=1 -xzf " + repo + "/dist/perclst-*-" + runtime.GOOS + "-" + runtime.GOARCH +
		".tar.gz").ok()
	w = w.using(w.dir + "/bin")
	w.doesTheMainJob()
	w.equal(w.sh("perclst --version").ok().stdout,
		"perclst "+w.build(repo, nil, "git describe --tags --always --dirty"))
}

func TestInstallFromADebianPackage(t *testing.T) {
	w := newWorld(t)
	w.sh("dpkg-deb --extract " + repo + "/dist/perclst-*-linux-" + runtime.GOARCH + ".deb .").ok()
	w.using(w.dir + "/usr/bin").doesTheMainJob()
}

func TestInstallFromAClone(t *testing.T) {
	w := newWorld(t)
	w.build(w.dir, []string{"GOBIN=" + w.dir + "/gobin", "GOFLAGS=-buildvcs=true"},
		"git clone --quiet file://"+repo+" clone && cd clone && go install ./cmd/... && cd .. && rm -rf clone")
	w = w.using(w.dir + "/gobin")
	w.doesTheMainJob()
	w.contains(w.sh("perclst --version").ok().stdout,
		w.build(repo, nil, "git describe --tags --exact-match 2>/dev/null || git rev-parse HEAD")[:6])
}

func TestInstallAndUninstall(t *testing.T) {
	w := newWorld(t)
	prefix := w.path("a prefix")
	w.write(prefix+"/bin/perclst-gc", "the user's own")
	w.build(repo, nil, "make install PREFIX='"+prefix+"'")
	w = w.using(prefix + "/bin").with("SHARE=" + prefix + "/share")
	w.sh("perclst-start hi --name 'my session'").ok()
	w.contains(w.sh(`man -M "$SHARE/man" perclst-rewind perclst perclst-transcript`).ok().stdout, "--files",
		"summarize", "redact")

	w.write(prefix+"/bin/perclst-xyz", "")
	w.must(os.Chmod(prefix+"/bin/perclst-xyz", 0o755))
	for line, want := range map[string]string{"rew": "rewind", "xy": "xyz", "resume --mod": "--model",
		"resume --model x my": `my\ session`, "start -p cond": "conductor"} {
		w.equal(w.feed("", "bash", "-c", `. "$SHARE/bash-completion/completions/perclst"; COMP_WORDS=(perclst $0); `+
			`COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _perclst; echo "${COMPREPLY[@]}"`,
			line).ok().line(), want)
		w.equal(w.feed("", "fish", "-c",
			`source "$SHARE/fish/vendor_completions.d/perclst.fish"; complete -C "perclst `+line+`"`).ok().line(),
			strings.ReplaceAll(want, `\`, ""))
	}
	w.write("~/.zshrc", `fpath+=("$SHARE/zsh/site-functions"); autoload -U compinit; compinit -u; PS1='ready> '`)
	term := w.terminal("zsh -i")
	term.expect("ready> ")
	term.send("perclst resol\tmy\t--jq .status; exit\r")
	w.contains(term.exits(0), "completed")

	w.sh("rm '" + prefix + "/bin/perclst-xyz'").ok()
	w.build(repo, nil, "make uninstall PREFIX='"+prefix+"'")
	w.equal(w.sh("find 'a prefix' ! -type d").ok().line(), "a prefix/bin/perclst-gc")
}
