package adopt

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"strings"

	"perclst/lib/bundle"
	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/session"
)

// IsBundle reports whether what the user asked to import is a file, and not the id of a session.
func IsBundle(source string) bool {
	if source == "-" || !session.ValidID(source) || strings.Contains(source, ".") {
		return true
	}
	return disk.Exists(source) && !disk.IsDir(source)
}

// Unpack reads and checks the bundle at path, or on stdin if that is "-". The caller closes it.
func (i *Importer) Unpack(path string) (*bundle.Bundle, error) {
	var input io.Reader = os.Stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, fault.Errorf(fault.NotFound, "%v", err)
		}
		defer file.Close()
		input = file
	}
	_, stop := i.Progress("unpacking", 0)
	defer stop()
	return bundle.Unpack(input, i.Store.Home)
}

// Bundle imports the sessions of b. It goes on past one that cannot be taken,
// and returns the first such failure beside the results.
func (i *Importer) Bundle(b *bundle.Bundle) (results []Result, firstFailure error) {
	known, err := i.Store.ByAnyID()
	if err != nil {
		return nil, err
	}
	for _, r := range b.Records {
		result, err := i.add(b, r, cmp.Or(known[r.ID], known[r.ClaudeSessionID]))
		switch {
		case err == nil:
			results = append(results, result)
		case firstFailure == nil:
			firstFailure = err
		default:
			i.Log.Warn("not_imported", "%v", err)
		}
	}
	return results, firstFailure
}

// add stores r. known is the store's own record of that session, or nil.
func (i *Importer) add(b *bundle.Bundle, r, known *session.Record) (Result, error) {
	if known == nil {
		if err := i.settle(r); err != nil {
			return Result{}, err
		}
	}
	outcome, err := b.Add(i.Store, r, known)
	if err != nil {
		return Result{}, err
	}
	if known != nil {
		return i.amend(known.ID, outcome)
	}
	return Result{r, outcome}, nil
}

// settle finds a directory and a free name for a session that is new here.
func (i *Importer) settle(r *session.Record) error {
	dir := r.WorkingDir
	if i.Cwd == "" && (!filepath.IsAbs(dir) || !disk.IsDir(dir)) {
		i.Log.Notice("moved", "%s does not exist here, so session %s will run in %s; --cwd changes that",
			dir, r.Title(), i.Dir)
		dir = i.Dir
	}
	if r.HasWorktree() {
		i.Log.Notice("moved", "A bundle holds no worktree, so session %s will run in the checkout.", r.Title())
	}
	r.Worktree = ""
	r.MoveTo(disk.Real(dir))
	i.apply(r)
	err := i.Store.CheckNameFree(r)
	if fault.Is(err, fault.NameTaken) && i.Name == "" {
		i.Log.Warn("name_taken", "this project already has a session named %q, so %s comes in without a name",
			r.Name, r.ShortID())
		r.Name = ""
		return nil
	}
	return err
}
