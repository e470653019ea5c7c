package sandbox

import (
	"os/exec"
	"runtime"
	"strings"

	"perclst/lib/fault"
)

const installHint = "install them with: sudo apt install bubblewrap socat (or dnf, pacman or apk), " +
	"or run with --no-sandbox"

const namespaceHint = "allow user namespaces: Ubuntu needs an AppArmor profile for bwrap, " +
	"and a container the right to make them"

// Available fails if this machine cannot confine a process, and says how to change that.
func Available() error {
	if runtime.GOOS == "darwin" {
		if _, err := exec.LookPath("/usr/bin/sandbox-exec"); err != nil {
			return fault.Errorf(fault.CommandMissing, "the sandbox needs /usr/bin/sandbox-exec, a part of macOS")
		}
		return nil
	}
	for _, program := range []string{"bwrap", "socat"} {
		if _, err := exec.LookPath(program); err != nil {
			return fault.Errorf(fault.CommandMissing, "the sandbox needs bubblewrap and socat, and %s is missing",
				program).WithHint(installHint)
		}
	}
	//nolint:forbidigo // this is not git, and it ends at once
	trial := exec.Command("bwrap", "--ro-bind", "/", "/", "--unshare-net", "--unshare-pid", "--proc", "/proc", "true")
	complaint, err := trial.CombinedOutput()
	if err != nil {
		return fault.Errorf(fault.CommandMissing, "bubblewrap cannot make a sandbox here: %s (%v)",
			strings.TrimSpace(string(complaint)), err).WithHint(namespaceHint)
	}
	return nil
}
