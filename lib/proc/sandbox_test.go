package proc

import (
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"perclst/lib/disk"
)

func TestSeatbeltProfileAppliesInnerRulesLast(t *testing.T) {
	box := Sandbox{
		Writable: []string{`/h/.perclst/a "tree"`},
		ReadOnly: []string{`/h/.perclst/a "tree"/.git/hooks`, "/h/.ssh/config"},
		Hidden:   []string{"/h/.ssh", "/h/.perclst"},
		Visible:  []string{"/h/.perclst/outputs", `/h/.perclst/a "tree"`},
	}
	want := []string{
		"-D", "P0=/h/.perclst", "-D", `P1=/h/.perclst/a "tree"`, "-D", `P2=/h/.perclst/a "tree"`,
		"-D", `P3=/h/.perclst/a "tree"/.git/hooks`, "-D", "P4=/h/.perclst/outputs", "-D", "P5=/h/.ssh",
		"-D", `P6=/h/.perclst/a "tree"/.git`, "-D", `P7=/h/.perclst/a "tree"`,
		"-p", seatbeltBase + `(deny file-read* file-write* (subpath (param "P0")))
(allow file-read* (subpath (param "P1")))
(allow file-read* file-write* (subpath (param "P2")))
(deny file-write* (subpath (param "P3")))
(allow file-read* (subpath (param "P4")))
(deny file-read* file-write* (subpath (param "P5")))
(deny file-write-unlink (literal (param "P6")))
(deny file-write-unlink (literal (param "P7")))
(allow file-read-metadata)
`,
	}
	if got := seatbeltArgs(box.rules()); !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

// confinedShell returns a script that may write the folder "work" of a new folder, which it also returns.
func confinedShell(t *testing.T, script string) (Command, string) {
	t.Helper()
	root := disk.Real(t.TempDir())
	for _, name := range []string{"outside", "key", "home/secret", "home/given/note", "work/.git/config"} {
		if err := disk.WriteFile(filepath.Join(root, name), []byte("text\n")); err != nil {
			t.Fatal(err)
		}
	}
	owner := NewOwner(false)
	t.Cleanup(owner.End)
	return Command{
		Path: "/bin/sh", Args: []string{"-c", "exec 2>&1\n" + script}, Dir: root + "/work", Owner: owner,
		Sandbox: &Sandbox{
			Writable: []string{root + "/work"},
			ReadOnly: []string{root + "/work/.git/config", root + "/work/.git/hooks", root + "/work/.claude"},
			Hidden:   []string{root + "/home", root + "/key", root + "/absent"},
			Visible:  []string{root + "/home/given"},
			Environ:  []string{"PATH=" + os.Getenv("PATH")},
		},
	}, root
}

func TestSandboxBoundaries(t *testing.T) {
	t.Setenv("SECRET_OF_THE_TEST", "text")
	server, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	socket, err := net.Listen("unix", filepath.Join(t.TempDir(), "s"))
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	connect := func(to string) string { return `node -e 'net.connect(` + to + `, () => process.exit(0))'` }
	_, port, _ := net.SplitHostPort(server.Addr().String())
	for script, allowed := range map[string]bool{
		"echo x > new && echo x > .git/index":                    true,
		"grep text ../outside":                                   true,
		"grep text ../home/given/note":                           true,
		"node -e 'child_process.execSync(`true`)'":               true,
		"echo x > ../outside":                                    false,
		"ln ../outside link && echo x > link":                    false,
		"echo x > ../home/given/note":                            false,
		"echo x > ../home/new":                                   false,
		"grep text ../home/secret":                               false,
		"grep text ../key":                                       false,
		"echo x > .git/config":                                   false,
		"mv .git moved":                                          false,
		"mkdir -p .git/hooks && echo x > .git/hooks/pre-commit":  false,
		"rm -rf .claude; mkdir -p .claude && echo x > .claude/x": false,
		"env | grep SECRET_OF_THE_TEST":                          false,
		connect(port + `, "127.0.0.1"`):                          false,
		connect(`"` + socket.Addr().String() + `"`):              false,
	} {
		for _, confine := range []bool{true, false} {
			command, _ := confinedShell(t, script)
			if !confine {
				command.Sandbox = nil
			}
			var output strings.Builder
			err := command.Run(t.Context(), nil, &output)
			if want := allowed || !confine; (err == nil) != want {
				t.Errorf("%s: confined %t, error %v\n%s", script, confine, err, &output)
			}
		}
	}
}

func TestConfinedProcessesStopInGoodOrderAndLeaveNothing(t *testing.T) {
	command, root := confinedShell(t, `
		(trap "" TERM; while :; do echo x >> beat; sleep 0.02; done) &
		trap 'sleep 0.2; echo x > tidied; exit 7' TERM
		echo ready; wait`)
	child, err := command.Start()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := child.Output.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	child.Terminate()
	if !disk.Exists(root+"/work/tidied") || child.Status.ExitStatus() != 7 {
		t.Errorf("the script was cut short: %v", child.Err)
	}
	child.End()
	if err := os.Remove(root + "/work/beat"); err != nil {
		t.Fatal(err)
	}
	time.Sleep(100 * time.Millisecond)
	for _, name := range []string{"beat", ".claude", ".git/hooks"} {
		if disk.Exists(filepath.Join(root, "work", name)) {
			t.Errorf("%s is left", name)
		}
	}
}
