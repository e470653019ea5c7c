package config

import (
	"github.com/tidwall/gjson"

	"perclst/lib/sandbox"
)

// Sandbox says whether agents are confined without a flag, and what each confined one may also do.
type Sandbox struct {
	Enabled bool
	sandbox.Grants
}

func (s *Sandbox) keys() []key {
	wasEnabled := s.Enabled
	clean := func(from layer) (err error) {
		s.Grants, err = s.Clean(from.base)
		return err
	}
	return []key{
		{
			// Turning it on needs trust too, since nothing asks inside. No project turns it off.
			name: "sandbox.enabled", value: &s.Enabled,
			widens: func(v gjson.Result) bool { return v.Bool() && !wasEnabled },
			settle: func(layer) error {
				s.Enabled = s.Enabled || wasEnabled
				return nil
			},
		},
		{name: "sandbox.allow_domains", value: &s.AllowDomains, widens: notEmpty, settle: clean},
		{name: "sandbox.allow_write", value: &s.AllowWrite, widens: notEmpty, settle: clean},
	}
}

func notEmpty(list gjson.Result) bool { return len(list.Array()) > 0 }
