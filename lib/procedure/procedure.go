// Package procedure finds the Markdown files that a session appends to claude's system prompt.
package procedure

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"perclst/lib/config"
	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/frontmatter"
	"perclst/lib/text"
	"perclst/share"
)

const maxSize = 1 << 20

// testUnit is a second name of the bundled test-unit/implement.
const testUnit = "test-unit"

// Procedure is a job description with its default settings.
type Procedure struct {
	Name            string   `json:"name"`
	Description     string   `json:"description"`
	Source          string   `json:"source"` // project, user or bundled
	Path            string   `json:"path,omitempty"`
	Model           string   `json:"model,omitempty"`
	Effort          string   `json:"effort,omitempty"`
	AllowedTools    []string `json:"allowed_tools,omitempty"`
	DisallowedTools []string `json:"disallowed_tools,omitempty"`
	Body            string   `json:"body,omitempty"`
}

// shelf is one folder of procedures.
type shelf struct {
	source, root, dir string
	files             fs.FS
}

// shelves lists the folders in order of precedence.
func shelves(c *config.Config) []shelf {
	project := os.DirFS(c.Checkout)
	all := []shelf{
		{"project", c.Checkout, ".perclst/procedures", project},
		{"project", c.Checkout, "procedures", project},
		{"user", string(c.Home), "procedures", os.DirFS(string(c.Home))},
		{"bundled", "", "procedures", share.Files},
	}
	// In the home directory, the project's folder is the user's own.
	return slices.DeleteFunc(all, func(s shelf) bool {
		return s.source == "project" && filepath.Join(s.root, s.dir) == c.Home.Real().Procedures()
	})
}

// Load returns the first procedure of that name.
func Load(c *config.Config, name string, log *fault.Log) (*Procedure, error) {
	name = strings.TrimSuffix(name, ".md")
	if !fs.ValidPath(name) || name == "." {
		return nil, fault.Errorf(fault.InvalidInput,
			"%q is not a procedure name: it must stay inside a procedures folder", name)
	}
	for _, s := range shelves(c) {
		stem := name
		if s.source == "bundled" && name == testUnit {
			stem += "/implement"
		}
		file, err := s.files.Open(path.Join(s.dir, stem+".md"))
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			continue
		}
		if err != nil {
			return nil, err
		}
		defer file.Close()
		p := &Procedure{Name: name, Source: s.source}
		if s.root != "" {
			p.Path = filepath.Join(s.root, s.dir, name+".md")
		}
		if err := p.read(file, c, log); err != nil {
			return nil, fault.Errorf(fault.InvalidInput, "procedure %s: %v", p.Path, err)
		}
		return p, nil
	}
	return nil, fault.Errorf(fault.ProcedureNotFound, "no procedure named %q", name).
		WithHint(strings.TrimSpace(text.Suggest(name, Names(c)) + " see: perclst procedures"))
}

func (p *Procedure) read(file fs.File, c *config.Config, log *fault.Log) error {
	untrusted := p.Source == "project" && !c.Trusted
	if _, inside := disk.Within(c.Checkout, disk.Real(p.Path)); untrusted && !inside {
		return errors.New("it links to a file outside this project, which is not in trusted_projects")
	}
	document, err := text.Read(file, maxSize)
	if err != nil {
		return err
	}
	document = text.LF(document)
	header, body, err := frontmatter.Parse(document)
	if err != nil {
		return err // going on without the header would drop its disallowed_tools
	}
	if err := checkDenials(document, header); err != nil {
		return err
	}
	known := []string{"name", "description", "model", "effort", "allowed_tools", "disallowed_tools"}
	for _, key := range slices.Sorted(maps.Keys(header)) {
		if !slices.Contains(known, key) {
			message := p.Path + `: unknown key "` + key + `" ` + text.Suggest(key, known)
			log.Warn("unknown_key", "%s", strings.TrimSpace(message))
		}
	}
	p.Body = strings.TrimSpace(body)
	p.Description = header.String("description")
	p.Model = header.String("model")
	p.Effort = header.String("effort")
	p.AllowedTools = header.List("allowed_tools")
	p.DisallowedTools = header.List("disallowed_tools")
	if untrusted && len(p.AllowedTools) > 0 {
		c.WarnUntrusted(log, p.Path, "allowed_tools")
		p.AllowedTools = nil
	}
	if err := config.Choose(&p.Effort, config.Efforts); err != nil {
		return errors.New("effort " + err.Error())
	}
	return nil
}

// checkDenials refuses a header whose disallowed_tools would be lost in part, which would grant those tools.
func checkDenials(document string, header frontmatter.Header) error {
	const key = "disallowed_tools"
	written := 0
	for _, name := range frontmatter.WrittenKeys(document) {
		if name == key {
			written++
		}
	}
	switch {
	case written > 0 && header == nil:
		return errors.New(`its header has no closing "---" line`)
	case written > 1:
		return errors.New("its header has " + key + " more than once")
	case header.Nests(key):
		return errors.New(key + " must be a list of tools, such as [Write, Edit]")
	}
	return nil
}

// Names lists every procedure, sorted.
func Names(c *config.Config) []string {
	names := []string{testUnit}
	for _, s := range shelves(c) {
		_ = fs.WalkDir(s.files, s.dir, func(file string, entry fs.DirEntry, err error) error {
			if name, ok := strings.CutSuffix(file, ".md"); ok && err == nil && !entry.IsDir() {
				names = append(names, strings.TrimPrefix(name, s.dir+"/"))
			}
			return nil // most shelves do not exist
		})
	}
	slices.Sort(names)
	return slices.Compact(names)
}
