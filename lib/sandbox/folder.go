package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/git"
	"perclst/lib/home"
)

// The names in a sandbox's own folder. Of these, only privateGit can be written from inside.
const (
	privateGit    = "git"
	gitConfig     = "gitconfig"
	gitExcludes   = "excludes"
	sharedCommit  = "commit"    // the commit that the worktree and the private repository last had in common
	workspaceNote = "workspace" // its path, written at each use
	folderLock    = "lock"
)

// Prepare makes all that the policy names in its own folder. It comes before each confined process.
func (p *Policy) Prepare(ctx context.Context) error {
	for _, path := range []string{p.Workspace, p.Own, p.repository.common} {
		if strings.ContainsAny(path, patternCharacters) {
			return fault.Errorf(fault.InvalidInput, "the sandbox cannot protect %s, which has one of %s in its path",
				path, patternCharacters)
		}
	}
	if err := p.prepare(ctx); err != nil {
		return fmt.Errorf("preparing the sandbox: %w", err)
	}
	return nil
}

func (p *Policy) prepare(ctx context.Context) (err error) {
	p.use, err = lockUse(p.Own, syscall.LOCK_SH)
	if err != nil {
		return err
	}
	lock, err := disk.Lock(filepath.Join(p.Own, folderLock))
	if err != nil {
		return err
	}
	defer lock.Close()
	for _, dir := range []string{p.Temp, p.Bin, p.cache()} {
		if err := os.MkdirAll(dir, disk.DirMode); err != nil {
			return err
		}
	}
	if err := os.WriteFile(filepath.Join(p.Own, workspaceNote), []byte(p.Workspace), disk.FileMode); err != nil {
		return err
	}
	for _, dir := range p.Writable {
		if holds(p.Own, dir) {
			continue
		}
		if err := git.Expose(p.store, dir); err != nil {
			return err
		}
	}
	if err := refresh(p.EnvFile(), p.envScript()); err != nil {
		return err
	}
	if p.repository.common == "" {
		return nil
	}
	repo := git.Repo{Dir: p.Workspace}.Until(ctx)
	if err := p.excludePlaceholders(repo); err != nil {
		return err
	}
	if !p.shielded {
		return nil
	}
	if err := p.writeShim(); err != nil {
		return err
	}
	private, err := openPrivate(p.Own, repo)
	if err != nil {
		return err
	}
	defer private.close()
	if err := private.collect(); err != nil { // what a killed run left
		return err
	}
	return private.update(p.repository)
}

// Collect brings the commits that were made in the sandbox to the worktree's branch. It comes after each process.
func (p *Policy) Collect(ctx context.Context) error {
	defer p.leave()
	return collect(ctx, p.Own, p.Workspace)
}

// CollectCommits is Collect for a worktree that may never have had a sandbox.
func CollectCommits(ctx context.Context, store home.Dir, worktree string) error {
	worktree = disk.Real(worktree)
	Tidy(store, worktree)
	return collect(ctx, folderOf(store.Real(), worktree), worktree)
}

func collect(ctx context.Context, own, worktree string) error {
	if !disk.Exists(filepath.Join(own, sharedCommit)) || !repositoryOf(worktree).linked() {
		return nil
	}
	lock, err := disk.Lock(filepath.Join(own, folderLock))
	if err != nil {
		return err
	}
	defer lock.Close()
	private, err := openPrivate(own, git.Repo{Dir: worktree}.Until(ctx))
	if err != nil {
		return err
	}
	defer private.close()
	if err := private.collect(); err != nil {
		return fmt.Errorf("taking the commits from %s: %w", filepath.Join(own, privateGit), err)
	}
	return nil
}

// refresh writes a file unless it already has this content, which saves a flush to the disk in most runs.
func refresh(path, content string) error {
	current, err := os.ReadFile(path)
	if err == nil && string(current) == content {
		return nil
	}
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return disk.WriteFile(path, []byte(content))
}
