package main

import (
	"bytes"
	"io"
	"os"
	"slices"

	"perclst/lib/jsonline"
	"perclst/lib/render"
	"perclst/lib/text"
	"perclst/lib/transcript"
)

type showCommand struct {
	Head   *uint  `long:"head" value-name:"N" base:"10" description:"only the N oldest turns"`
	Tail   *uint  `long:"tail" value-name:"N" base:"10" description:"only the N newest turns (of those, with --head)"`
	Order  string `long:"order" value-name:"ORDER" choices:"asc,desc" description:"asc (default) or desc"`
	Length uint   `long:"length" value-name:"N" base:"10" description:"cut each text to N characters"`
	output
}

func (c *showCommand) run(a *app, args []string) error {
	_, tree, err := read(a, args[0], (*transcript.File).Tree)
	if err != nil {
		return err
	}
	indexes := tree.Indexes()
	if c.Head != nil {
		indexes = indexes[:min(*c.Head, uint(len(indexes)))]
	}
	if c.Tail != nil {
		indexes = indexes[uint(len(indexes))-min(*c.Tail, uint(len(indexes))):]
	}
	if c.Order == "desc" {
		slices.Reverse(indexes)
	}
	format := func(turn *transcript.Turn) ([]byte, error) {
		if c.Format == "markdown" {
			return []byte(render.Markdown(turn, int(c.Length))), nil
		}
		return []byte(a.style.Turn(turn, int(c.Length))), nil
	}
	if !a.json {
		return tree.WriteTurns(os.Stdout, indexes, transcript.Everything, format)
	}
	return a.printStream(func(w io.Writer) error { return c.writeJSON(w, tree, indexes) })
}

// writeJSON writes an array one turn at a time, because a transcript may not fit in memory.
func (c *showCommand) writeJSON(w io.Writer, tree *transcript.Tree, indexes []int) error {
	if _, err := io.WriteString(w, "["); err != nil {
		return err
	}
	err := tree.WriteTurns(w, indexes, transcript.Everything, func(turn *transcript.Turn) ([]byte, error) {
		shorten(turn, int(c.Length))
		encoded, err := jsonline.Marshal(turn)
		if err != nil {
			return nil, err
		}
		encoded = bytes.TrimSpace(encoded)
		if turn.Index != indexes[len(indexes)-1] {
			encoded = append(encoded, ',')
		}
		return encoded, nil
	})
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, "]\n")
	return err
}

// shorten cuts each of a turn's texts to length characters, unless that is 0.
func shorten(turn *transcript.Turn, length int) {
	texts := []*string{&turn.Prompt, &turn.Answer}
	for i := range turn.Thinking {
		texts = append(texts, &turn.Thinking[i])
	}
	for _, call := range turn.ToolCalls {
		texts = append(texts, call.Result)
	}
	for _, s := range texts {
		if s != nil && length > 0 {
			*s = text.Head(*s, length)
		}
	}
}
