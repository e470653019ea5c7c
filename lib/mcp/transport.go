package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"perclst/lib/jsonline"
)

// newTransport gives the SDK only single JSON-RPC messages.
// It ends the session at any other line, and in newer versions of the protocol at a batch too.
func newTransport(in io.Reader, out io.Writer) sdk.Transport {
	replies := &replyWriter{to: out, batches: map[jsonrpc.ID]*batch{}}
	messages, accepted := io.Pipe()
	go func() { accepted.CloseWithError(screenLines(in, accepted, replies)) }()
	return &sdk.IOTransport{Reader: messages, Writer: replies}
}

// screenLines copies the messages from in to accepted, and answers every other line with an error.
func screenLines(in io.Reader, accepted io.Writer, replies *replyWriter) error {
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

func screenLine(line []byte, accepted io.Writer, replies *replyWriter) error {
	switch {
	case len(line) == 0:
		return nil
	case !json.Valid(line):
		return refuse(replies, jsonrpc.CodeParseError, "the line is not JSON")
	case line[0] == '[':
		return splitBatch(line, accepted, replies)
	}
	if _, err := jsonrpc.DecodeMessage(line); err != nil {
		return refuse(replies, jsonrpc.CodeInvalidRequest, "the line is not a JSON-RPC 2.0 message")
	}
	_, err := accepted.Write(append(line, '\n'))
	return err
}

// splitBatch passes on the messages of a batch one by one.
func splitBatch(line []byte, accepted io.Writer, replies *replyWriter) error {
	var items []json.RawMessage
	if json.Unmarshal(line, &items) != nil || len(items) == 0 {
		return refuse(replies, jsonrpc.CodeInvalidRequest, "the batch is empty")
	}
	var calls []jsonrpc.ID
	for _, item := range items {
		message, err := jsonrpc.DecodeMessage(item)
		if err != nil {
			return refuse(replies, jsonrpc.CodeInvalidRequest, "an item of the batch is not a JSON-RPC 2.0 message")
		}
		if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() {
			calls = append(calls, request.ID)
		}
	}
	if err := replies.expectBatch(calls); err != nil {
		return refuse(replies, jsonrpc.CodeInvalidRequest, err.Error())
	}
	for _, item := range items {
		if err := jsonline.Write(accepted, item); err != nil {
			return err
		}
	}
	return nil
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
