package mcp

import (
	"context"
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

// client talks to a server that has been initialized, and that must end well when the test does.
type client struct {
	requests io.Writer
	replies  *json.Decoder
}

func connect(t *testing.T, protocolVersion string) client {
	t.Chdir(t.TempDir())
	in, requests := io.Pipe()
	answers, out := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		ended <- new(Server).Serve(context.Background(), in, out)
		out.Close()
	}()
	t.Cleanup(func() {
		requests.Close()
		if err := <-ended; err != nil {
			t.Errorf("at the end of input: %v", err)
		}
	})
	c := client{requests, json.NewDecoder(answers)}
	const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":%q}}`
	ask[reply](t, c, fmt.Sprintf(initialize, protocolVersion))
	return c
}

func ask[Reply any](t *testing.T, c client, line string) (got Reply) {
	t.Helper()
	fmt.Fprintln(c.requests, line)
	if err := c.replies.Decode(&got); err != nil {
		t.Fatalf("no reply to %q: %v", line, err)
	}
	return got
}

func TestABatchIsAnsweredInOneArray(t *testing.T) {
	const ping = `{"jsonrpc":"2.0","id":2,"method":"ping"}`
	const unknown = `{"jsonrpc":"2.0","id":"x","method":"unknown"}`
	const notice = `{"jsonrpc":"2.0","method":"notifications/roots/list_changed"}`
	for _, version := range []string{"2025-03-26", "2025-06-18"} {
		t.Run(version, func(t *testing.T) {
			c := connect(t, version)
			fmt.Fprintln(c.requests, "["+notice+","+notice+"]") // gets no reply
			var ids []string
			for _, got := range ask[[]reply](t, c, "["+ping+","+notice+","+unknown+"]") {
				ids = append(ids, string(got.ID))
			}
			slices.Sort(ids)
			if want := []string{`"x"`, "2"}; !slices.Equal(ids, want) {
				t.Errorf("got replies to %q, want %q", ids, want)
			}
			if got := ask[reply](t, c, "["+ping+","+ping+"]"); got.Error.Code != jsonrpc.CodeInvalidRequest {
				t.Errorf("a repeated id: got %+v", got)
			}
			if got := ask[reply](t, c, ping); string(got.ID) != "2" {
				t.Errorf("after the batches: got %+v", got)
			}
		})
	}
}

func TestTheServerGoesOnAfterABadLine(t *testing.T) {
	c := connect(t, "2025-06-18")
	for line, want := range map[string]int64{
		"hello":                  jsonrpc.CodeParseError,
		`{"jsonrpc":"2.0","id":`: jsonrpc.CodeParseError,
		"42":                     jsonrpc.CodeInvalidRequest,
		"{}":                     jsonrpc.CodeInvalidRequest,
		"[]":                     jsonrpc.CodeInvalidRequest,
		"[1]":                    jsonrpc.CodeInvalidRequest,
	} {
		if got := ask[reply](t, c, line); got.Error.Code != want || string(got.ID) != "null" {
			t.Errorf("%s: got code %d and id %s, want %d and null", line, got.Error.Code, got.ID, want)
		}
	}
	var names []string
	for _, tool := range ask[reply](t, c, "\n"+`{"jsonrpc":"2.0","id":2,"method":"tools/list"}`+" \r").Result.Tools {
		names = append(names, tool.Name)
	}
	want := []string{"git_pending_changes", "knowledge_search", "ts_checker", "ts_test_strategist"}
	if !slices.Equal(names, want) {
		t.Errorf("got the tools %q, want %q", names, want)
	}
}
