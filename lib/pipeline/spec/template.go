package spec

import (
	"fmt"
	"regexp"
	"strings"
)

// The environment variables through which scripts get values.
const (
	VarPrefix       = "PERCLST_VAR_"
	OutputsVariable = "PERCLST_OUTPUTS"
)

var varKey = regexp.MustCompile(`^\w+$`)

// ParseVars reads assignments of the form KEY=VALUE. The map is never nil.
func ParseVars(assignments []string) (map[string]string, error) {
	vars := map[string]string{}
	for _, assignment := range assignments {
		key, value, assigned := strings.Cut(assignment, "=")
		if !assigned || !varKey.MatchString(key) {
			return nil, fmt.Errorf("%q must be KEY=VALUE, with a KEY of letters, digits and _", assignment)
		}
		vars[key] = value
	}
	return vars, nil
}

// PieceKind says what a Piece stands for.
type PieceKind int

// The kinds of piece.
const (
	Plain     PieceKind = iota
	Variable            // ${{ vars.KEY }}
	Output              // ${{ tasks.NAME.output }}
	Malformed           // a near miss of either
)

// Piece is part of a task's text.
type Piece struct {
	Kind PieceKind
	Text string // as it is written
	Name string // of the variable or task
}

const (
	opening        = "${{"
	closing        = "}}"
	maxPlaceholder = 1000 // bounds the search for a closing, so that a text is read in linear time
)

// Pieces splits a text at its placeholders. Any other ${{ … }} is plain text, and $${{ stands for ${{.
func Pieces(template string) (pieces []Piece) {
	for {
		before, after, found := strings.Cut(template, opening)
		if !found {
			return append(pieces, Piece{Text: template})
		}
		before, escaped := strings.CutSuffix(before, "$")
		piece := Piece{Text: opening}
		if !escaped {
			piece = placeholder(after)
		}
		pieces = append(pieces, Piece{Text: before}, piece)
		template = after[len(piece.Text)-len(opening):]
	}
}

// placeholder reads what follows an opening. If that is none of ours, the piece is the opening alone.
func placeholder(rest string) Piece {
	inner, _, closed := strings.Cut(rest[:min(len(rest), maxPlaceholder)], closing)
	if !closed {
		return Piece{Text: opening}
	}
	written := opening + inner + closing
	space, name, _ := strings.Cut(strings.TrimSpace(inner), ".")
	task, isOutput := strings.CutSuffix(name, ".output")
	switch {
	case space == "vars":
		return Piece{Kind: Variable, Text: written, Name: name}
	case space == "tasks" && isOutput:
		return Piece{Kind: Output, Text: written, Name: task}
	case space == "tasks" || space == "task" || space == "var":
		return Piece{Kind: Malformed, Text: written}
	}
	return Piece{Text: opening}
}

// Escape returns a template that stands for exactly this text.
func Escape(literal string) string { return strings.ReplaceAll(literal, opening, "$"+opening) }
