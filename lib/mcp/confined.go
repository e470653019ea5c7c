package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"perclst/lib/fault"
	"perclst/lib/home"
	"perclst/lib/mcp/code"
	"perclst/lib/mcp/project"
	"perclst/lib/proc"
	"perclst/lib/sandbox"
)

// policyFor returns the prepared sandbox that --sandbox asks for, or nil without that flag.
func (s *Server) policyFor(ctx context.Context, dir string) (*sandbox.Policy, error) {
	if s.Sandbox == nil {
		return nil, nil
	}
	var grants sandbox.Grants
	if err := json.Unmarshal([]byte(*s.Sandbox), &grants); err != nil {
		return nil, fault.Errorf(fault.Usage, "--sandbox takes a JSON object, such as {}: %v", err)
	}
	grants, err := grants.Clean(dir)
	if err != nil {
		return nil, err
	}
	store, err := home.Find()
	if err != nil {
		return nil, err
	}
	policy, err := sandbox.New(store, dir, grants)
	if err != nil {
		return nil, err
	}
	return policy, policy.Prepare(ctx)
}

// pendingChanges runs in the agent's sandbox, if it has one: a repository can point git at any file.
func pendingChanges(ctx context.Context, p project.Project, in struct{}) (*code.Changes, error) {
	if p.Policy == nil {
		return code.PendingChanges(ctx, p, in)
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	owner := proc.NewOwner(false)
	defer owner.End()
	var output, complaint bytes.Buffer
	err = proc.Command{
		Path: self, Args: []string{"--print-changes"}, Dir: p.Dir,
		Owner: owner, Sandbox: p.Policy.ForProcess(self), Stderr: &complaint,
	}.Run(ctx, nil, &output)
	if err != nil {
		return nil, fmt.Errorf("%s (%w)", strings.TrimSpace(complaint.String()), err)
	}
	changes := new(code.Changes)
	return changes, json.Unmarshal(output.Bytes(), changes)
}

func printChanges(ctx context.Context, p project.Project, out io.Writer) error {
	changes, err := code.PendingChanges(ctx, p, struct{}{})
	if err != nil {
		return err
	}
	return json.NewEncoder(out).Encode(changes)
}
