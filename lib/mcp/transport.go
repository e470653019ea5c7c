package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"perclst/lib/jsonline"
)

// newTransport gives the SDK only the lines that are JSON-RPC messages, because it ends the session at any other.
func newTransport(in io.Reader, out io.Writer) sdk.Transport {
	replies := &sharedWriter{to: out}
	messages, accepted := io.Pipe()
	go func() { accepted.CloseWithError(screenLines(in, accepted, replies)) }()
	return &sdk.IOTransport{Reader: messages, Writer: replies}
}

// screenLines copies the messages from in to accepted, and answers every other line with an error.
func screenLines(in io.Reader, accepted, replies io.Writer) error {
	lines := bufio.NewReader(in)
	for {
		line, readErr := lines.ReadBytes('\n')
		if err := screenLine(bytes.TrimSpace(line), accepted, replies); err != nil {
			return err
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		}
		if readErr != nil {
			return readErr
		}
	}
}

func screenLine(line []byte, accepted, replies io.Writer) error {
	switch {
	case len(line) == 0:
		return nil
	case !json.Valid(line):
		return refuse(replies, jsonrpc.CodeParseError, "the line is not JSON")
	case !isMessage(line) && !isBatch(line):
		return refuse(replies, jsonrpc.CodeInvalidRequest, "the line is not a JSON-RPC 2.0 message")
	}
	_, err := accepted.Write(append(line, '\n'))
	return err
}

func isMessage(line json.RawMessage) bool {
	_, err := jsonrpc.DecodeMessage(line)
	return err == nil
}

func isBatch(line []byte) bool {
	var items []json.RawMessage
	if json.Unmarshal(line, &items) != nil || len(items) == 0 {
		return false
	}
	return !slices.ContainsFunc(items, func(item json.RawMessage) bool { return !isMessage(item) })
}

// refusal answers a line whose id cannot be known. JSON-RPC wants a null id there, which the SDK would leave out.
type refusal struct {
	Version string        `json:"jsonrpc"`
	ID      *int          `json:"id"`
	Error   jsonrpc.Error `json:"error"`
}

func refuse(replies io.Writer, code int64, message string) error {
	return jsonline.Write(replies, refusal{Version: "2.0", Error: jsonrpc.Error{Code: code, Message: message}})
}

// sharedWriter keeps the SDK's replies and the refusals from mixing. Each is written in one call.
type sharedWriter struct {
	writing sync.Mutex
	to      io.Writer
}

func (w *sharedWriter) Write(line []byte) (int, error) {
	w.writing.Lock()
	defer w.writing.Unlock()
	return w.to.Write(line)
}

// Close leaves the stream open for its owner.
func (*sharedWriter) Close() error { return nil }
