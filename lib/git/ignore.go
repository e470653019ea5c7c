package git

// IsIgnored reports whether git ignores path. Outside a repository it does not.
func (r Repo) IsIgnored(path string) bool {
	_, err := r.Run("--no-literal-pathspecs", "check-ignore", "--quiet", "--", path)
	return err == nil
}
