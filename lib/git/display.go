package git

import "strings"

// Pager returns the shell command through which git would show a diff, or "" for none.
func (r Repo) Pager() string {
	if r.IsExposed() { // the repository's own config may be an agent's work
		r.Dir = "/"
	}
	pager, _ := r.Run("config", "--get", "pager.diff") // it fails if that is not set
	switch strings.ToLower(pager) {
	case "false", "no", "off", "0":
		return ""
	case "", "true", "yes", "on", "1":
		pager, _ = r.Run("var", "GIT_PAGER") // without one, the diff is just printed
	}
	if pager == "cat" {
		return ""
	}
	return pager
}

// DiffColours are the escape sequences that start each part of a diff. The zero value is no colour.
type DiffColours struct{ Meta, Hunk, Old, New string }

// DiffColours returns those that git would use on a terminal.
func (r Repo) DiffColours() DiffColours {
	if wanted, _ := r.Run("config", "--get-colorbool", "color.diff", "true"); wanted != "true" {
		return DiffColours{}
	}
	colour := func(part, usual string) string {
		sequence, _ := r.Run("config", "--get-color", "color.diff."+part, usual) // a bad one is no colour
		return sequence
	}
	return DiffColours{
		Meta: colour("meta", "bold"), Hunk: colour("frag", "cyan"),
		Old: colour("old", "red"), New: colour("new", "green"),
	}
}
