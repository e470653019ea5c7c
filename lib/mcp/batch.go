package mcp

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"perclst/lib/jsonline"
)

// batch gathers the replies to calls that came in one array, which go back in one array.
type batch struct {
	calls   int
	replies []json.RawMessage
}

// replyWriter keeps the SDK's replies and the refusals from mixing. Each is written in one call.
type replyWriter struct {
	mu      sync.Mutex
	to      io.Writer
	batches map[jsonrpc.ID]*batch // by the calls that they still wait for
}

// expectBatch holds back the replies to these calls until all have come. It fails if an id is already in use.
func (w *replyWriter) expectBatch(calls []jsonrpc.ID) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	seen := map[jsonrpc.ID]bool{}
	for _, id := range calls {
		if seen[id] || w.batches[id] != nil {
			return errors.New("the batch repeats an id")
		}
		seen[id] = true
	}
	gathered := &batch{calls: len(calls)}
	for _, id := range calls {
		w.batches[id] = gathered
	}
	return nil
}

func (w *replyWriter) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	message, _ := jsonrpc.DecodeMessage(line) // a refusal has no id, and so belongs to no batch
	response, isResponse := message.(*jsonrpc.Response)
	if !isResponse || w.batches[response.ID] == nil {
		return w.to.Write(line)
	}
	gathered := w.batches[response.ID]
	delete(w.batches, response.ID)
	gathered.replies = append(gathered.replies, bytes.Clone(line))
	if len(gathered.replies) < gathered.calls {
		return len(line), nil
	}
	return len(line), jsonline.Write(w.to, gathered.replies)
}

// Close leaves the stream open for its owner.
func (*replyWriter) Close() error { return nil }
