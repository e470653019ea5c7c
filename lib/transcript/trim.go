package transcript

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"perclst/lib/jsonscan"
)

// Trim makes a transcript smaller.
type Trim struct {
	MaxResult int      `long:"max-result" value-name:"N" base:"10" default:"2000" description:"cut tool results to N characters (default 2000; -1 keeps them whole)"` //nolint:lll // a tag cannot be wrapped
	Keep      []string `long:"keep" value-name:"WHAT" choices:"images,thinking,copies" description:"keep images, thinking or copies; may be repeated"`                //nolint:lll // a tag cannot be wrapped
	DropUsage bool     `long:"drop-usage" description:"drop token counts, by which claude would still compact the smaller session"`                                   //nolint:lll // a tag cannot be wrapped
}

// smallCopy is the size up to which a tool's second, structured result is not worth dropping.
const smallCopy = 512

var imageNote = []byte(`{"type":"text","text":"[image removed]"}`)

// Write writes f trimmed.
func (t *Trim) Write(w io.Writer, f *File) error {
	dropCopies := !slices.Contains(t.Keep, "copies")
	dropThinking := !slices.Contains(t.Keep, "thinking")
	return f.rewrite(w, func(r *record, e *edits) bool {
		if dropCopies && r.kind == side && bytes.HasPrefix(r.typ.Inner(), []byte("api-request")) {
			return false
		}
		if dropCopies && len(r.toolUseResult) > smallCopy {
			link := []byte("null")
			if r.agentID != nil {
				link = fmt.Appendf(nil, `{"agentId":%s}`, []byte(r.agentID))
			}
			e.replace(r.toolUseResult, link)
		}
		if dropThinking && r.kind == reply {
			e.removeBlocks(r.blocks, isThinking)
		}
		if t.DropUsage {
			e.replace(r.usageText, []byte(`{"input_tokens":0,"output_tokens":0}`))
		}
		if r.is("user") {
			t.trimBlocks(r.blocks, false, e)
		}
		return true
	})
}

func isThinking(b *block) bool { return b.is("thinking") || b.is("redacted_thinking") }

func (t *Trim) trimBlocks(blocks []block, inResult bool, e *edits) {
	for _, b := range blocks {
		switch {
		case b.is("image") && !slices.Contains(t.Keep, "images"):
			e.replace(b.whole, imageNote)
		case b.is("text") && inResult:
			t.shorten(b.text, e)
		case b.is("tool_result") && b.content.Inner() != nil:
			t.shorten(b.content, e)
		case b.is("tool_result") && !inResult && b.content != nil:
			s := jsonscan.New(b.content)
			t.trimBlocks(parseBlocks(&s, b.content, nil), true, e)
		}
	}
}

// shorten keeps a result's start and end, where its subject and its verdict are.
func (t *Trim) shorten(value raw, e *edits) {
	if t.MaxResult < 0 || len(value) <= t.MaxResult {
		return
	}
	text := value.String()
	excess := utf8.RuneCountInString(text) - t.MaxResult
	note := fmt.Sprintf("\n[%d characters trimmed]\n", excess)
	if excess <= 2*len(note) { // also keeps a second trim from cutting the first one's note
		return
	}
	head, tail := 0, len(text)
	for i := range t.MaxResult {
		if i%2 == 0 {
			_, size := utf8.DecodeRuneInString(text[head:])
			head += size
		} else {
			_, size := utf8.DecodeLastRuneInString(text[:tail])
			tail -= size
		}
	}
	e.replace(value, quote(text[:head]+note+text[tail:]))
}
