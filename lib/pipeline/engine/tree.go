package engine

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"perclst/lib/content"
	"perclst/lib/disk"
	"perclst/lib/git"
	"perclst/lib/pipeline/spec"
	"perclst/lib/snapshot"
)

// treeNote is the work tree as the run last saw it. With neither field set, it differs from every tree.
type treeNote struct {
	State  content.State `json:"state,omitzero"`
	Digest string        `json:"digest,omitempty"` // where there can be no snapshot
}

// notesTree reports whether the tree is noted after a task, so that a run which is killed has a recent note.
func notesTree(a attempt) bool {
	return a.tree == nil && (a.Head().Kind == spec.KindAgent || a.isCheck() || a.hasWorktrees())
}

// noteTree stores what the work tree holds. The run stops if it cannot.
func (r *Runner) noteTree(ctx context.Context) {
	r.noting.Lock()
	defer r.noting.Unlock()
	ctx, cancel := git.Linger(ctx)
	defer cancel()
	var note treeNote
	err := r.withCapture(ctx, func(store *content.Store, _ string, now content.State) error {
		note.State = now
		return store.Hold(r.folder.tree(), now)
	})
	if err != nil {
		note = treeNote{Digest: r.treeDigest(ctx)}
	}
	encoded, _ := json.Marshal(note) // it holds only strings
	if err := disk.WriteFile(r.folder.tree(), encoded); err != nil {
		r.stop(err)
	}
}

var errNoSnapshots = errors.New("there are no snapshots here")

func (r *Runner) withCapture(ctx context.Context, use func(*content.Store, string, content.State) error) error {
	root, inGit := git.Root(disk.Real(r.env.Dir))
	if !inGit || !r.env.Config.Snapshots {
		return errNoSnapshots
	}
	store, err := content.Open(r.env.Store.Home, root)
	if err != nil {
		return err
	}
	defer store.Close()
	now, err := store.Capture(ctx, root, snapshot.CaptureOptions(r.env.Store.Dir, r.env.Store.Logs))
	if err != nil {
		return err
	}
	return use(store, root, now)
}

// treeDigest is "" if the tree could not be read whole.
func (r *Runner) treeDigest(ctx context.Context) string {
	sum := sha256.New()
	if !describeTree(ctx, sum, r.env.Dir, r.isOwnFile) || ctx.Err() != nil {
		return ""
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// isOwnFile reports whether a path is no part of the work: a file of the pipeline, or one that this run prints to.
func (r *Runner) isOwnFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && slices.ContainsFunc(r.ownFiles, func(own os.FileInfo) bool { return os.SameFile(own, info) })
}

func ownFilesOf(p *spec.Pipeline) (own []os.FileInfo) {
	for _, path := range p.Files {
		if info, err := os.Stat(path); err == nil {
			own = append(own, info)
		}
	}
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := stream.Stat(); err == nil {
			own = append(own, info)
		}
	}
	return own
}

// treeChanged compares the work tree with a run's note. What cannot be compared has changed.
func (r *Runner) treeChanged(ctx context.Context, stored folder) bool {
	encoded, err := os.ReadFile(stored.tree())
	if err != nil {
		return true
	}
	var note treeNote
	if err := json.Unmarshal(encoded, &note); err != nil {
		return true
	}
	if note.State.ID == "" {
		return note.Digest == "" || note.Digest != r.treeDigest(ctx)
	}
	var changed []string
	err = r.withCapture(ctx, func(store *content.Store, root string, now content.State) error {
		difference, err := store.Compare(note.State, now)
		for _, edit := range difference.Edits {
			changed = append(changed, filepath.Join(root, edit.Path))
		}
		for _, unseen := range difference.Hidden {
			if unseen.Reason != content.Ignored && unseen.Reason != content.Own {
				changed = append(changed, filepath.Join(root, unseen.Path))
			}
		}
		return err
	})
	return err != nil || len(slices.DeleteFunc(changed, r.isOwnFile)) > 0
}
