package adopt

import (
	"cmp"
	"os"
	"path/filepath"
	"time"

	"perclst/lib/bundle"
	"perclst/lib/claude"
	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/git"
	"perclst/lib/session"
	"perclst/lib/transcript"
)

// One imports the session that Claude Code has under id.
func (i *Importer) One(id string) (Result, error) {
	known, err := i.Store.ByAnyID()
	if err != nil {
		return Result{}, err
	}
	if r := known[id]; r != nil {
		i.Store.Keep(r)
		return i.amend(r.ID, bundle.Unchanged)
	}
	path := transcript.Locate(id, cmp.Or(i.Cwd, i.Dir))
	if path == "" {
		return Result{}, fault.Errorf(fault.TranscriptNotFound,
			"Claude Code has no session %s under %s", id, claude.ConfigDir())
	}
	return i.adopt(path)
}

// All imports each of Claude Code's sessions that is neither stored nor in the trash.
// It goes on past one that cannot be taken, and returns the first such failure beside the results.
func (i *Importer) All() (results []Result, firstFailure error) {
	paths, err := i.newTranscripts()
	if err != nil {
		return nil, err
	}
	done, stop := i.Progress("importing", int64(len(paths)))
	defer stop()
	for _, path := range paths {
		result, err := i.adopt(path)
		done.Add(1)
		switch {
		case err == nil:
			results = append(results, result)
		case fault.Is(err, fault.TranscriptNotFound): // it holds no conversation
		case fault.Is(err, fault.Conflict): // it is in two of Claude Code's folders
		default:
			i.Log.Warn("not_imported", "%v", err)
			if firstFailure == nil {
				firstFailure = err
			}
		}
	}
	return results, firstFailure
}

func (i *Importer) newTranscripts() ([]string, error) {
	known, err := i.Store.ByAnyID()
	if err != nil {
		return nil, err
	}
	deleted, err := i.Store.Trash().ByAnyID()
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, path := range transcript.All() {
		id := transcript.SessionID(path)
		if known[id] == nil && deleted[id] == nil && session.ValidID(id) {
			paths = append(paths, path)
		}
	}
	return paths, nil
}

func (i *Importer) adopt(path string) (Result, error) {
	r, err := describe(path, i.Cwd)
	if err != nil {
		return Result{}, err
	}
	i.apply(r)
	if err := i.Store.Create(r); err != nil {
		return Result{}, err
	}
	i.Store.Keep(r)
	return Result{r, bundle.Imported}, nil
}

// describe returns a record for a transcript. It runs in dir, or if that is "" where the transcript says that it ran.
func describe(path, dir string) (*session.Record, error) {
	origin, began, ok := transcript.Origin(path)
	info, err := os.Stat(path)
	if err != nil || !ok {
		return nil, fault.Errorf(fault.TranscriptNotFound, "%s holds no conversation", path)
	}
	dir = cmp.Or(dir, origin)
	if !filepath.IsAbs(dir) {
		return nil, fault.Errorf(fault.InvalidInput, "%s does not say where it ran", path).
			WithHint("give the directory with --cwd")
	}
	r := session.New(dir, git.Checkout(disk.Real(dir)))
	r.ID = transcript.SessionID(path)
	r.ClaudeSessionID = r.ID
	r.Metadata.Status = event.Completed
	r.UpdatedAt = info.ModTime().UTC().Truncate(time.Millisecond)
	r.FirstPrompt = session.Gist(transcript.FirstPrompt(path))
	r.CreatedAt = began
	if began.IsZero() {
		r.CreatedAt = r.UpdatedAt
	}
	return r, nil
}
