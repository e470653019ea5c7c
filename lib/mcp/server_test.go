package mcp

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

type reply struct {
	ID     json.RawMessage
	Error  jsonrpc.Error
	Result struct{ Tools []struct{ Name string } }
}

func TestTheServerGoesOnAfterABadLine(t *testing.T) {
	t.Chdir(t.TempDir())
	in, requests := io.Pipe()
	answers, out := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		ended <- new(Server).Serve(t.Context(), in, out)
		out.Close()
	}()
	replies := json.NewDecoder(answers)
	ask := func(line string) (got reply) {
		t.Helper()
		fmt.Fprintln(requests, line)
		if err := replies.Decode(&got); err != nil {
			t.Fatalf("no reply to %q: %v", line, err)
		}
		return got
	}
	ask(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18"}}`)
	for line, want := range map[string]int64{
		"hello":                  jsonrpc.CodeParseError,
		`{"jsonrpc":"2.0","id":`: jsonrpc.CodeParseError,
		"42":                     jsonrpc.CodeInvalidRequest,
		"{}":                     jsonrpc.CodeInvalidRequest,
		"[]":                     jsonrpc.CodeInvalidRequest,
		"[1]":                    jsonrpc.CodeInvalidRequest,
	} {
		if got := ask(line); got.Error.Code != want || string(got.ID) != "null" {
			t.Errorf("%s: got code %d and id %s, want %d and null", line, got.Error.Code, got.ID, want)
		}
	}
	var names []string
	for _, tool := range ask("\n" + `{"jsonrpc":"2.0","id":2,"method":"tools/list"}` + " \r").Result.Tools {
		names = append(names, tool.Name)
	}
	want := []string{"git_pending_changes", "knowledge_search", "ts_checker", "ts_test_strategist"}
	if !slices.Equal(names, want) {
		t.Errorf("got the tools %q, want %q", names, want)
	}
	requests.Close()
	if err := <-ended; err != nil {
		t.Errorf("at the end of input: %v", err)
	}
}
