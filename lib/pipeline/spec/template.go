package spec

import "strings"

// How scripts get values.
const (
	VarPrefix       = "PERCLST_VAR_"
	OutputsVariable = "PERCLST_OUTPUTS"
)

type PieceKind int

const (
	Plain     PieceKind = iota
	Variable            // ${{ vars.KEY }}
	Output              // ${{ tasks.NAME.output }}
	Malformed           // any other ${{ tasks.… }}
)

// Piece is part of a task's text.
type Piece struct {
	Kind       PieceKind
	Text, Name string
}

// Pieces splits a task at its placeholders. Any other ${{ … }} is plain text, and $${{ stands for ${{.
func Pieces(template string) (all []Piece) {
	for {
		before, after, found := strings.Cut(template, "${{")
		if !found {
			return append(all, Piece{Text: template})
		}
		inner, _, closed := strings.Cut(after[:min(len(after), 1000)], "}}")
		p := Piece{Text: "${{" + inner + "}}"}
		switch space, name, _ := strings.Cut(strings.TrimSpace(inner), "."); {
		case strings.HasSuffix(before, "$"):
			before, p.Text = strings.TrimSuffix(before, "$"), "${{"
		case closed && space == "vars":
			p.Kind, p.Name = Variable, name
		case closed && space == "tasks" && strings.HasSuffix(name, ".output"):
			p.Kind, p.Name = Output, strings.TrimSuffix(name, ".output")
		case closed && (space == "tasks" || space == "task" || space == "var"):
			p.Kind = Malformed
		default:
			p.Text = "${{"
		}
		all, template = append(all, Piece{Text: before}, p), after[len(p.Text)-len("${{"):]
	}
}
