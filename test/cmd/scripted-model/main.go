// Command scripted-model runs a command against the scripted model, with a
// scratch HOME and no account:
//
//	scripted-model SCENES.json COMMAND [ARG…]
//
// The requests that the model received are left in the file named by
// SCRIPTED_MODEL_LOG, if that is set.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/signal"
	"strings"

	"perclst/test/model"
)

func main() {
	err := run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		os.Exit(exit.ExitCode())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "scripted-model:", err)
		os.Exit(2)
	}
}

func run() error {
	if len(os.Args) < 3 {
		return errors.New("usage: scripted-model SCENES.json COMMAND [ARG…]")
	}
	script, err := os.ReadFile(os.Args[1])
	if err != nil {
		return err
	}
	var scenes []model.Scene
	if err := json.Unmarshal(script, &scenes); err != nil {
		return err
	}
	scripted := new(model.Server)
	for _, scene := range scenes {
		scripted.On(scene.Cue, scene.Steps...)
	}
	server := httptest.NewServer(scripted)
	defer server.Close()
	home, err := os.MkdirTemp("", "perclst-home-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)

	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // Ctrl-C is for the command
	cmd := exec.Command(os.Args[2], os.Args[3:]...)
	cmd.Env = model.Env(server.URL, home, os.Getenv("PATH"))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return errors.Join(cmd.Run(), saveRequests(scripted))
}

func saveRequests(scripted *model.Server) error {
	path := os.Getenv("SCRIPTED_MODEL_LOG")
	if path == "" {
		return nil
	}
	var lines strings.Builder
	for _, request := range scripted.Requests() {
		lines.WriteString(request.Raw + "\n")
	}
	return os.WriteFile(path, []byte(lines.String()), 0o600)
}
