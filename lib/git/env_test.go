package git

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"perclst/lib/disk"
)

func TestCleanEnvKnowsGitsOwnList(t *testing.T) {
	names, err := Repo{Dir: t.TempDir()}.Run("rev-parse", "--local-env-vars")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range strings.Fields(names) {
		if left := CleanEnv([]string{name + "=x", "PATH=/bin"}); len(left) != 1 && name != "GIT_CONFIG_COUNT" {
			t.Errorf("%s is kept", name)
		}
	}
}

func TestSafeDirectoryMayComeFromTheEnvironment(t *testing.T) {
	repo := Repo{Dir: t.TempDir()}
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("GIT_CONFIG_COUNT", "0")
	if _, err := repo.Run("init", "--quiet"); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
	if _, err := repo.Index(); err == nil {
		t.Fatal("git trusts the repository of another user")
	}
	t.Setenv("GIT_CONFIG_COUNT", "2")
	t.Setenv("GIT_CONFIG_KEY_0", "safe.directory")
	t.Setenv("GIT_CONFIG_VALUE_0", "*")
	t.Setenv("GIT_CONFIG_KEY_1", "core.hooksPath")
	t.Setenv("GIT_CONFIG_VALUE_1", "hooks")
	if _, err := repo.Index(); err != nil {
		t.Error(err)
	}
	if hooks, _ := repo.Run("config", "core.hooksPath"); hooks != os.DevNull {
		t.Errorf("the hooks in %q would run", hooks)
	}
}

func TestNoHookOrMonitorRuns(t *testing.T) {
	repo := Repo{Dir: t.TempDir()}
	t.Setenv("GIT_OBJECT_DIRECTORY", "/nowhere")
	t.Setenv("GIT_AUTHOR_DATE", "not a date")
	run := func(args ...string) {
		t.Helper()
		if _, err := repo.Run(args...); err != nil {
			t.Fatal(err)
		}
	}
	run("init", "--quiet")
	hook := filepath.Join(repo.Dir, "post-commit")
	if err := os.WriteFile(hook, []byte("#!/bin/sh\ntouch ran\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	run("config", "core.hooksPath", repo.Dir)
	run("config", "core.fsmonitor", hook)
	run("add", ".")
	run("-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "--no-gpg-sign", "-m", "first")
	run("status")
	if disk.Exists(filepath.Join(repo.Dir, "ran")) {
		t.Error("the user's program ran")
	}
}
