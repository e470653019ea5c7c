package spec

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxShellDepth bounds the search through scripts that are quoted inside scripts.
const maxShellDepth = 8

var plainUse = regexp.MustCompile(`\$\{?` + VarPrefix + `(\w+)(:?[-=+])?`)

// variableUses is what a script does with variables.
type variableUses struct {
	required []string
	handled  map[string]bool // set by the script so far, or tested for a value
}

// requiredVars returns the keys of the --var values that a command reads with no default.
func requiredVars(command string) []string {
	uses := variableUses{handled: map[string]bool{}}
	uses.script(command, 0)
	return uses.required
}

func (u *variableUses) read(name string) {
	key, ours := strings.CutPrefix(name, VarPrefix)
	if ours && !u.handled[name] && !slices.Contains(u.required, key) {
		u.required = append(u.required, key)
	}
}

func (u *variableUses) script(source string, depth int) {
	if !strings.Contains(source, VarPrefix) || depth > maxShellDepth {
		return
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(source), "")
	if err != nil { // the shell may still run it, or its first lines
		for _, use := range plainUse.FindAllStringSubmatch(source, -1) {
			if use[2] == "" {
				u.read(VarPrefix + use[1])
			}
		}
		return
	}
	u.walk(file, depth)
}

func (u *variableUses) walk(root syntax.Node, depth int) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.ParamExp:
			return u.expansion(node, depth)
		case *syntax.Assign:
			if node.Value != nil {
				u.walk(node.Value, depth)
			}
			if node.Name != nil && !node.Naked {
				u.handled[node.Name.Value] = true
			}
			return node.Value == nil
		case *syntax.WordIter:
			u.handled[node.Name.Value] = true
		case *syntax.ArithmExp:
			u.arithmetic(node)
		case *syntax.Stmt:
			u.command(node, depth)
		}
		return true
	})
}

// expansion notes what a ${…} reads or sets. It returns whether the walk should go inside it too.
func (u *variableUses) expansion(exp *syntax.ParamExp, depth int) bool {
	if exp.Param == nil || exp.Names != 0 {
		return true
	}
	name := exp.Param.Value
	if exp.Exp != nil {
		switch exp.Exp.Op {
		case syntax.AssignUnset, syntax.AssignUnsetOrNull:
			u.handled[name] = true
			return false
		case syntax.DefaultUnset, syntax.DefaultUnsetOrNull:
			return false // the default is read only if this one is unset
		case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
			before := u.handled[name]
			u.handled[name] = true
			if exp.Exp.Word != nil {
				u.walk(exp.Exp.Word, depth)
			}
			u.handled[name] = before
			return false
		}
	}
	u.read(name)
	return true
}

// arithmetic finds the variables that $((…)) reads without a dollar sign.
func (u *variableUses) arithmetic(exp *syntax.ArithmExp) {
	syntax.Walk(exp, func(node syntax.Node) bool {
		word, isWord := node.(*syntax.Word)
		if isWord {
			u.read(word.Lit())
		}
		return !isWord
	})
}

// command follows what a simple command sets, and the scripts that it hands to another shell.
func (u *variableUses) command(statement *syntax.Stmt, depth int) {
	call, isCall := statement.Cmd.(*syntax.CallExpr)
	if !isCall || len(call.Args) == 0 {
		return
	}
	for _, assign := range call.Assigns {
		u.walk(assign, depth)
	}
	program := call.Args[0].Lit()
	inShell := false                                   // an earlier word named a shell
	isScript := program == "eval" || program == "trap" // the next word is run as a script
	for _, word := range call.Args {
		argument := literalText(word.Parts, false)
		name, _, assigns := strings.Cut(argument, "=")
		switch {
		case isScript:
			u.script(argument, depth+1)
			isScript = !inShell
		case program == "[" || program == "test":
			u.guard(word)
		case program == "read", program == "env" && assigns:
			u.walk(word, depth)
			u.handled[name] = true
		case slices.Contains([]string{"sh", "bash", "dash", "zsh", "ksh"}, path.Base(argument)):
			inShell = true
		case inShell && strings.HasPrefix(argument, "-") && !strings.HasPrefix(argument, "--"):
			isScript = strings.Contains(argument, "c")
		}
	}
	for _, redirect := range statement.Redirs {
		if inShell && redirect.Hdoc != nil {
			u.script(literalText(redirect.Hdoc.Parts, redirect.Word.Lit() == ""), depth+1)
		}
	}
}

// guard notes that a test such as [ -n "${x:-}" ] lets the script do without x.
func (u *variableUses) guard(word *syntax.Word) {
	syntax.Walk(word, func(node syntax.Node) bool {
		exp, isExpansion := node.(*syntax.ParamExp)
		if !isExpansion || exp.Param == nil || exp.Exp == nil {
			return true
		}
		switch exp.Exp.Op {
		case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
			u.handled[exp.Param.Value] = true
		}
		return true
	})
}

// literalText is a word as a command gets it, with "_" for whatever the shell fills in.
func literalText(parts []syntax.WordPart, verbatim bool) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			if verbatim {
				text.WriteString(part.Value)
			} else {
				text.WriteString(strings.NewReplacer(`\\`, `\`, `\$`, "$", `\"`, `"`).Replace(part.Value))
			}
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(literalText(part.Parts, verbatim))
		default:
			text.WriteString("_")
		}
	}
	return text.String()
}
