// Package knowledge is the MCP tool that searches a project's Markdown notes.
package knowledge

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"perclst/lib/disk"
	"perclst/lib/mcp/project"
	"perclst/lib/text"
)

const (
	maxNoteSize = 4 << 20
	maxNotes    = 50
)

// Input is what to search for.
type Input struct {
	Query  string `json:"query" jsonschema:"such as: retry timeout OR backoff"`
	Drafts bool   `json:"include_draft,omitempty" jsonschema:"also search knowledge/draft/"`
}

// Output lists the first notes that match, and counts them all.
type Output struct {
	Query      string   `json:"query"`
	Total      int      `json:"total"`
	Results    []note   `json:"results"`
	Unreadable []string `json:"unreadable,omitempty"`
}

type note struct {
	Path     string `json:"path"`
	Title    string `json:"title"`
	Keywords string `json:"keywords,omitempty"`
	Excerpt  string `json:"excerpt"`
}

// fold makes letter case and full or half width not matter.
func fold(s string) string { return strings.ToLower(norm.NFKC.String(s)) }

// parseQuery splits a query at each OR into groups of terms.
func parseQuery(query string) [][]string {
	groups := [][]string{nil}
	for word := range strings.FieldsSeq(norm.NFKC.String(query)) {
		if word == "OR" {
			groups = append(groups, nil)
		} else if word != "AND" {
			groups[len(groups)-1] = append(groups[len(groups)-1], fold(word))
		}
	}
	return slices.DeleteFunc(groups, func(terms []string) bool { return terms == nil })
}

// matches reports whether content has every term of one of the groups.
func matches(groups [][]string, content string) bool {
	content = fold(content)
	isMissing := func(term string) bool { return !strings.Contains(content, term) }
	return slices.ContainsFunc(groups, func(terms []string) bool { return !slices.ContainsFunc(terms, isMissing) })
}

// Search is the tool knowledge_search. A note that lists keywords is found by those alone.
func Search(_ context.Context, p project.Project, in Input) (*Output, error) {
	groups := parseQuery(in.Query)
	if len(groups) == 0 {
		return nil, errors.New("the query has no term")
	}
	home, _ := p.Nearest(p.Dir, "knowledge")
	folder, err := p.Resolve(filepath.Join(cmp.Or(home, p.Root), "knowledge"))
	if err != nil {
		return nil, err
	}
	if !disk.Exists(folder) {
		return nil, errors.New("this project has no knowledge/ folder")
	}
	out := &Output{Query: in.Query, Results: []note{}}
	return out, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && strings.EqualFold(path, filepath.Join(folder, "draft")) && !in.Drafts {
			return fs.SkipDir
		}
		if err != nil || entry.IsDir() || !strings.EqualFold(filepath.Ext(path), ".md") {
			return err
		}
		content, err := p.Read(path, maxNoteSize)
		if err != nil {
			out.Unreadable = append(out.Unreadable[:min(len(out.Unreadable), maxNotes)], err.Error())
			return nil
		}
		found := describeNote(content)
		if !matches(groups, cmp.Or(found.Keywords, content)) {
			return nil
		}
		out.Total++
		if out.Total <= maxNotes {
			found.Path = p.Show(path)
			found.Keywords = text.Head(found.Keywords, 300)
			out.Results = append(out.Results, found)
		}
		return nil
	})
}

func describeNote(content string) (n note) {
	var body []string
	for line := range strings.Lines(content) {
		line = strings.TrimSpace(line)
		label, rest, _ := strings.Cut(strings.Replace(line, "：", ":", 1), ":")
		switch {
		case strings.Contains(label, "**") && strings.EqualFold(strings.Trim(label, "-* "), "keywords"):
			n.Keywords = strings.TrimSpace(n.Keywords + " " + strings.Trim(rest, "* "))
		case strings.HasPrefix(line, "#") && n.Title == "":
			n.Title = text.Head(strings.TrimLeft(line, "# "), 200)
		case line != "" && len(body) < 10:
			body = append(body, line)
		}
	}
	n.Excerpt = text.Head(strings.Join(body, " "), 300)
	return n
}
