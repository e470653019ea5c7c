package sandbox

import (
	"net/netip"
	"regexp"
	"strings"

	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/text"
)

// Grants is what the user has added to a sandbox. Where a *Grants is nil, there is no sandbox.
type Grants struct {
	AllowDomains []string `json:"allow_domains,omitempty"`
	AllowWrite   []string `json:"allow_write,omitempty"`
}

// With returns all that g and more grant.
func (g Grants) With(more Grants) Grants {
	return Grants{
		AllowDomains: text.Union(g.AllowDomains, more.AllowDomains),
		AllowWrite:   text.Union(g.AllowWrite, more.AllowWrite),
	}
}

// IsEmpty reports whether nothing is granted.
func (g Grants) IsEmpty() bool { return len(g.AllowDomains)+len(g.AllowWrite) == 0 }

var hostPattern = regexp.MustCompile(`^(\*\.[a-z0-9_-]+\.)?[a-z0-9_-]+(\.[a-z0-9_-]+)*$`)

// Clean returns the grants with hosts in lower case, and with real paths. Relative ones start from base.
func (g Grants) Clean(base string) (Grants, error) {
	var clean Grants
	for _, domain := range g.AllowDomains {
		host := plainHost(domain)
		if _, err := netip.ParseAddr(host); err != nil && !hostPattern.MatchString(host) {
			return Grants{}, fault.Errorf(fault.Usage, "%q is not a host name", domain).
				WithHint("write it as example.com or *.example.com, with no scheme, port or path")
		}
		clean.AllowDomains = append(clean.AllowDomains, host)
	}
	for _, dir := range g.AllowWrite {
		path := disk.Real(disk.Expand(dir, base))
		if dir == "" || strings.ContainsAny(path, patternCharacters) {
			return Grants{}, fault.Errorf(fault.Usage, "%q is not a folder that the sandbox can open", dir).
				WithHint("name one folder, with none of " + patternCharacters + " in its path")
		}
		clean.AllowWrite = append(clean.AllowWrite, path)
	}
	return Grants{}.With(clean), nil
}

// patternCharacters make Claude Code take a path for a pattern.
const patternCharacters = "*?[]"

func plainHost(host string) string {
	return strings.TrimSuffix(strings.ToLower(strings.TrimSpace(host)), ".")
}
