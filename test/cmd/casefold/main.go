//go:build linux

// Command casefold runs a command with TMPDIR in a folder that keeps the spelling of names but ignores
// their letter case and Unicode form, as a Mac's disk does. It needs /dev/fuse, and root or fusermount.
//
//	casefold COMMAND [ARG...]
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "casefold:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) == 0 {
		return errors.New("usage: casefold COMMAND [ARG...]")
	}
	// These signals are for the command. This process has to outlive it to unmount.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)

	scratch, err := os.MkdirTemp("", "casefold-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	backing, folder := filepath.Join(scratch, "backing"), filepath.Join(scratch, "disk")
	if err := errors.Join(os.Mkdir(backing, 0o755), os.Mkdir(folder, 0o755)); err != nil {
		return err
	}
	// With no timeouts the kernel asks again for each name, so a change shows under every spelling at once.
	server, err := fs.Mount(folder, &node{volume: newVolume(backing)}, &fs.Options{
		NullPermissions: true,
		MountOptions:    fuse.MountOptions{Name: "casefold", DirectMount: true, DisableXAttrs: true},
	})
	if err != nil {
		return fmt.Errorf("cannot mount %s: %w", folder, err)
	}
	defer unmount(server, folder)

	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	// Tests read FOLDING_DISK to make sure that they are on this disk.
	cmd.Env = append(os.Environ(), "TMPDIR="+folder, "FOLDING_DISK=1")
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() {
		for received := range signals {
			_ = cmd.Process.Signal(received) // it may have ended
		}
	}()
	return cmd.Wait()
}

// unmount detaches the folder even if the command has left a process in it.
func unmount(server *fuse.Server, folder string) {
	if server.Unmount() != nil {
		_ = syscall.Unmount(folder, syscall.MNT_DETACH) // nothing more can be tried
	}
}
