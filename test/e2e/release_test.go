package e2e

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// releaseRoot is where testdata/release/make.sh worked. Read that script for what the store holds.
const releaseRoot = "/tmp/perclst-release"

// releaseWorld is the machine of a user who has just upgraded from release dd9768d.
func releaseWorld(t *testing.T) *world {
	w := newWorld(t)
	w.feed("", "tar", "--no-same-owner", "-xzf", repo+"/test/e2e/testdata/release/store.tar.gz", "-C", w.root).ok()
	w.must(filepath.WalkDir(w.root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || entry.Name() == "bundle.tar" {
			return err
		}
		if content := w.read(path); strings.Contains(content, releaseRoot) {
			w.write(path, strings.ReplaceAll(content, releaseRoot, w.root))
		}
		return nil
	}))
	w.must(os.Rename(w.lastRunPointer(releaseRoot), w.lastRunPointer(w.root)))
	return w
}

// lastRunPointer is the file by which the release finds the last run of the pipeline. Its name is a hash of paths.
func (w *world) lastRunPointer(root string) string {
	key := sha256.Sum256([]byte(root + "/project\x00" + root + "/project/pipeline.yaml"))
	return w.path(fmt.Sprintf("~/.perclst/runs/%.12x.last", key))
}

func TestReleaseSessionsContinue(t *testing.T) {
	w := releaseWorld(t)
	listed := w.perclst("list", "--here", "-f", "json").ok()
	w.equal(listed.stderr, "")
	w.equal(listed.json().Get("#.name").Raw, `["planner","impl",null,"spoiler","other","impl"]`)
	w.contains(w.perclst("show", "impl").ok().stdout, "write the first draft", "It is revised.")
	w.equal(w.record("other").Get("parent_session_id").Str, w.record("impl").Get("id").Str)

	w.perclst("resume", "other", "go on").ok()
	w.contains(w.lastRequest().Conversation(), "The draft is written.", "try another way", "go on")
	w.perclst("resume", "impl", "go on").ok()
	w.contains(w.lastRequest().Conversation(), "It is revised.")
	w.lacks(w.lastRequest().Conversation(), "try another way")

	w.perclst("restore", "binned").ok()
	w.perclst("resume", "binned", "go on").ok()
	w.contains(w.lastRequest().Conversation(), "say something")

	w.perclst("import", w.root+"/bundle.tar", "--cwd", w.dir).ok()
	w.perclst("resume", "traveller", "go on").ok()
	w.contains(w.lastRequest().Conversation(), "remember the voyage")
}

func TestReleaseSnapshotsStillUndo(t *testing.T) {
	w := releaseWorld(t)
	w.perclst("gc", "--older-than", "36500d").ok()
	w.contains(w.perclst("diff", "impl").ok().stdout, "notes.txt", "+revised")
	w.contains(w.perclst("diff", "other").ok().stdout, "+revised")

	w.equal(w.read("title.txt"), "title\n")
	w.sh(gjson.Get(w.read(w.root+"/rewind.json"), "undo_command").Str).ok()
	w.equal(w.read("title.txt"), "spoiled\n")

	rewound := w.perclst("rewind", "impl", "1", "--files", "-f", "json").ok().json()
	w.equal(w.read("notes.txt"), "draft\n")
	w.sh(rewound.Get("undo_command").Str).ok()
	w.equal(w.read("notes.txt"), "revised\n")
}

func TestReleasePipelineContinues(t *testing.T) {
	w := releaseWorld(t)
	stopped := w.perclst("runs", "-f", "json").ok().json()
	w.equal(stopped.Get("#.status").Raw, `["interrupted"]`)
	w.write("~/go-on", "")
	events := w.perclst("run", "pipeline.yaml", "-f", "json").ok().events()
	w.equal(events.Get("@reverse.0.run_id").Str, stopped.Get("0.run_id").Str)
	w.equal(w.read("left.txt"), "left\n")          // it had finished
	w.equal(w.read("right.txt"), "right\nright\n") // it went on in its worktree
	w.equal(len(w.model.Requests()), 1)
	w.contains(w.lastRequest().Conversation(), "plan the work", "check THE-PLAN")
	w.lacks(w.sh("git worktree list && git branch").ok().stdout, "perclst/")
}

func TestReleaseStoreIsCollected(t *testing.T) {
	w := releaseWorld(t)
	w.perclst("gc", "--older-than", "0s").ok()
	w.equal(w.perclst("restore", "-f", "json").ok().line(), "[]")
	w.equal(w.perclst("list", "--jq", "length").ok().line(), "6")
	w.contains(w.perclst("show", "other").ok().stdout, "try another way")
}

// The release let each worktree have an impl and an other.
func TestReleaseNamesResolveByCheckout(t *testing.T) {
	w := releaseWorld(t)
	side := w.in(w.root + "/side")
	for _, checkout := range []*world{w, side} {
		checkout.perclst("tag", "impl", "kept").ok()
		impl := checkout.record("impl")
		w.equal(impl.Get("workspace").Str, checkout.dir)
		w.equal(impl.Get("project").Str, w.dir)
		w.equal(checkout.perclst("list", "--here", "--label", "kept", "--jq", "length > 0").ok().line(), "true")
	}
	side.perclst("resume", "impl", "go on").ok()
	w.contains(w.lastRequest().Conversation(), "work on the side")
	side.perclst("restore", "other").ok()
	w.equal(side.record("other").Get("workspace").Str, side.dir)
	side.perclst("rename", "other", "planner").fails(4, "name_taken")
	side.perclst("rename", "impl", "sideline").ok()
	w.equal(side.record("impl").Get("workspace").Str, w.dir)
}
